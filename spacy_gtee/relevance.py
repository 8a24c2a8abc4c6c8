"""How a Doc holds the irrelevance classifier's verdict on each sentence."""

from bisect import bisect_right
from collections.abc import Iterable

from spacy.tokens import Doc, Span

from spacy_gtee.events import format_score, token_range
from spacy_gtee.span_groups import stored_span

RELEVANCE_KEY = "gtee_relevance_v1"
_KEPT, _RULED_OUT = "relevant", "irrelevant"


def set_relevance(doc: Doc, scored: Iterable[tuple[Span, float]], threshold: float) -> None:
    doc.spans[RELEVANCE_KEY] = [
        Span(
            doc, span.start, span.end, _KEPT if score >= threshold else _RULED_OUT, kb_id=format_score(score)
        )
        for span, score in scored
    ]


def ruled_out_tokens(doc: Doc) -> set[int]:
    group = doc.spans.get(RELEVANCE_KEY, [])
    stored = (stored_span(group, index) for index in range(len(group)))
    return {token for span in stored if span.label_ == _RULED_OUT for token in range(*token_range(span))}


def get_relevance(span: Span) -> float | None:
    """The probability of an event in the sentence where the span starts; None if none was computed."""
    if not (group := span.doc.spans.get(RELEVANCE_KEY)):
        return None
    after = bisect_right(
        range(len(group)), span.start_char, key=lambda index: stored_span(group, index).start_char
    )
    return float(stored_span(group, max(after - 1, 0)).kb_id_)


Span.set_extension("relevance", getter=get_relevance, force=True)
