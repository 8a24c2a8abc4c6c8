"""From a reader's record to a Doc."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_gtee.errors import InputError
from spacy_gtee.events import Argument, Event
from spacy_gtee.formats.offsets import Range, locate
from spacy_gtee.formats.record import Mention, Record
from spacy_gtee.formats.report import Report

ENTITIES_KEY = "gold_entities"
MAX_CHARACTERS = 1_000_000
MAX_SPANS = 200_000
# spaCy's tokenizer takes quadratic time on a run of punctuation.
MAX_SYMBOL_RUN = 1000
_SYMBOL_RUN = re.compile(r"[^\w\s]+")


def _split(tokens: list[Range], edges: list[int], text: str, report: Report) -> Iterator[Range]:
    for start, end in tokens:
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if inside:
            report.add("mended", "token split at the edge of a span", repr(text[start:end]))
        if start < end:
            yield from pairwise([start, *inside, end])


def _make_doc(record: Record, tokens: list[Range], nlp: Language) -> Doc:
    """A Doc whose text is exactly the record's: what lies between tokens becomes a space or a token."""
    text, position = record.text, 0
    words: list[str] = []
    spaces: list[bool] = []
    starts: list[Any] = []
    for start, end in [*tokens, (len(text), len(text))]:
        gap = text[position:start]
        if words and gap.startswith(" "):
            spaces[-1], gap = True, gap[1:]
        for word, opens in ((gap, False), (text[start:end], start in (record.sentence_starts or ()))):
            if word:
                starts.append(opens or not words)
                words.append(word)
                spaces.append(False)
        position = end
    return Doc(nlp.vocab, words, spaces, sent_starts=starts if record.sentence_starts else None)


def _events(record: Record, spans: dict[Mention, Span], report: Report) -> Iterator[Event]:
    def is_placed(mention: Mention, kind: str, name: str) -> bool:
        if mention not in spans:
            detail = f"{name} {mention.quote!r} at {mention.start}"
            report.add("lost", f"{kind} whose text is missing, or ambiguous, near its offsets", detail)
        return mention in spans

    for event in record.events:
        if is_placed(event.trigger, "event", event.type):
            arguments = []
            for raw in event.arguments:
                if is_placed(raw.mention, "argument", raw.role):
                    links = {name: spans[m] for name, m in raw.links.items() if is_placed(m, "link", name)}
                    arguments.append(Argument(raw.role, spans[raw.mention], raw.score, **links))
            yield Event(event.type, spans[event.trigger], arguments, event.score, event.attributes)


def build_doc(record: Record, nlp: Language, report: Report) -> Doc:
    if len(record.text) > MAX_CHARACTERS:
        raise InputError(f"a document may have at most {MAX_CHARACTERS:,} characters; split it")
    if sum(1 for _ in record.mentions()) > MAX_SPANS:
        raise InputError(f"a document may have at most {MAX_SPANS:,} annotated spans; split it")
    ranges = locate(record, report)
    tokens = record.tokens
    if tokens is None:
        if any(len(run) > MAX_SYMBOL_RUN for run in _SYMBOL_RUN.findall(record.text)):
            raise InputError(
                f"a text may have at most {MAX_SYMBOL_RUN:,} punctuation marks or symbols in a row"
            )
        tokens = [(token.idx, token.idx + len(token)) for token in nlp.tokenizer(record.text)]
    edges = sorted({edge for span in ranges.values() for edge in span})
    doc = _make_doc(record, list(_split(tokens, edges, record.text, report)), nlp)
    offsets = [token.idx for token in doc]
    spans = {
        m: Span(
            doc, bisect_left(offsets, start), bisect_left(offsets, end), m.label, kb_id=m.kb_id, span_id=m.id
        )
        for m, (start, end) in ranges.items()
    }
    doc._.events = list(_events(record, spans, report))
    for entity in record.entities:
        if entity not in spans:
            report.add("skipped", "entity that is not at its offsets", repr(entity.quote))
    if record.entities:
        doc.spans[ENTITIES_KEY] = [spans[entity] for entity in record.entities if entity in spans]
    doc.user_data.update(record.user_data, id=record.id)
    return doc
