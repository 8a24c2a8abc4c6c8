"""Sentences of a Doc: its own where it has them, otherwise found by rule. The Doc is never changed."""

import re
from collections.abc import Iterator

from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span, Token

_STOPS = frozenset(Sentencizer.default_punct_chars)
# Abbreviations that spaCy's tokenizer parts from their full stop.
_ABBREVIATION = re.compile(
    r"capt|cpl|col|det|insp|lt|maj|pfc|pvt|sgt|spc|supt|gen|gov|sen|rep|vs|al|fig|approx|no"
)


def _is_stop(token: Token) -> bool:
    if token.text == "." and token.i:
        before = token.nbor(-1)
        return not _ABBREVIATION.fullmatch(before.lower_) or bool(before.whitespace_)
    return set(token.text) <= _STOPS


def _closes(token: Token) -> bool:
    """Whether this is a quote or bracket that belongs to the sentence which has just ended."""
    before = token.nbor(-1)
    return token.is_punct and not before.whitespace_ and not before.is_space


def _starts(doc: Doc) -> Iterator[int]:
    after_stop = after_gap = False
    for token in doc:
        if token.is_space:
            # A single line break may be hard wrapping; a blank line ends a headline or a paragraph.
            after_gap = after_gap or token.text.count("\n") > 1
            continue
        is_stop = _is_stop(token)
        if after_stop and not after_gap and (is_stop or _closes(token)):
            continue
        if after_gap or (after_stop and not token.is_lower and token.text not in ",;:)]"):
            yield token.i
        after_stop, after_gap = is_stop, False


def sentences(doc: Doc) -> list[Span]:
    """Spans that cover the whole Doc."""
    if not len(doc):
        return []
    if doc.has_annotation("SENT_START"):
        return list(doc.sents)
    edges = [0, *_starts(doc), len(doc)]
    return [doc[start:end] for start, end in zip(edges, edges[1:], strict=False) if start < end]
