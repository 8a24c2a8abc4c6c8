"""How much one page may hold. A browser slows to a halt some way past these."""

from collections.abc import Iterable
from itertools import accumulate

from spacy.tokens import Doc

from spacy_gtee.errors import InputError
from spacy_gtee.events import EVENTS_KEY, Event

MAX_DOCS = 20_000
MAX_CHARACTERS = 10_000_000
MAX_SPANS = 200_000
MAX_OVERLAP = 200


def within_limits(docs: Iterable[Doc]) -> list[Doc]:
    """The Docs as a list. Stops reading at the first one too many."""
    kept: list[Doc] = []
    characters = spans = 0
    for doc in docs:
        if not isinstance(doc, Doc):
            raise TypeError(f"render takes Docs, such as nlp(text), not {type(doc).__name__}.")
        kept.append(doc)
        characters += doc[:].end_char
        spans += len(doc.spans.get(EVENTS_KEY, ()))
        for used, limit, unit in (
            (len(kept), MAX_DOCS, "documents"),
            (characters, MAX_CHARACTERS, "characters"),
            (spans, MAX_SPANS, "triggers, arguments and links"),
        ):
            if used > limit:
                raise InputError(
                    f"one page holds at most {limit:,} {unit}, and document {len(kept):,} passes that; "
                    "render the input in parts"
                )
    return kept


def check_overlap(events: list[Event], name: str) -> None:
    spans = [span for event in events for span in (event.trigger, *(a.span for a in event.arguments))]
    steps = sorted(step for span in spans for step in ((span.start, 1), (span.end, -1)))
    if (depth := max(accumulate(step for _, step in steps), default=0)) > MAX_OVERLAP:
        raise InputError(f"{name}: {depth:,} spans cover one word, and a page shows at most {MAX_OVERLAP}")
