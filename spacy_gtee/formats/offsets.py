"""Finding the characters that an annotation means."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Literal
from unicodedata import normalize

from spacy_gtee.errors import InputError
from spacy_gtee.formats.record import Mention, Record
from spacy_gtee.formats.report import Report

Range = tuple[int, int]

_UTF16 = "UTF-16 units"
# How far one character moves an offset, in each way of counting that annotation tools use.
UNITS: dict[str, Callable[[str], int]] = {
    "characters": lambda char: 1,
    _UTF16: lambda char: 1 + (char > "\uffff"),
    "UTF-8 bytes": lambda char: len(char.encode()),
    "characters, CRLF as one": lambda char: char != "\r",
    "characters, LF as two": lambda char: 1 + (char == "\n"),
}
_ACCENT_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
SEARCH_RADIUS = 2000
# Of several matches, the nearest is taken only if it is this near and the next is this many times as far.
NEAR, MARGIN = 20, 4


def _cuts_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()


def _matches(text: str, quote: str, first: int, last: int) -> list[Range]:
    """Where the quote occurs: as whole words if it ever does, otherwise anywhere."""
    found = []
    while (first := text.find(quote, first, last) + 1) > 0:
        found.append((first - 1, first - 1 + len(quote)))
    return [span for span in found if not any(_cuts_word(text, edge) for edge in span)] or found


def _fits(text: str, quote: str | None, start: int | None, end: int | None) -> bool:
    if start is None or end is None or not 0 <= start < end <= len(text):
        return False
    if quote is not None:
        return text[start:end] == quote
    return not any(map(str.isspace, (text[start], text[end - 1]))) and not (
        _cuts_word(text, start) or _cuts_word(text, end)
    )


def _recount(record: Record, mentions: list[Mention], report: Report) -> None:
    """Convert offsets to characters, from the unit in which most of them fit."""
    text = record.text
    placed = [m for m in mentions if m.start is not None and not m.from_tokens]
    quoted = [m for m in placed if m.quote is not None]
    if all(_fits(text, m.quote, m.start, m.end) for m in quoted) and record.units == ("characters",):
        return
    readings = {}
    for unit in UNITS if quoted else record.units:
        edges = list(accumulate(map(UNITS[unit], text), initial=0))
        # Where a character counts for nothing, a span starts after it and ends before it.
        starts: dict[int | None, int] = {edge: index for index, edge in enumerate(edges)}
        ends: dict[int | None, int] = {edge: index for index, edge in reversed(list(enumerate(edges)))}
        readings[unit] = [(starts.get(m.start), ends.get(m.end)) for m in placed]
    fitting = {
        unit: sum(_fits(text, m.quote, *span) for m, span in zip(placed, spans, strict=True))
        for unit, spans in readings.items()
    }
    if not quoted:
        # With no quotes to go by, a unit is ruled out by one offset that it cannot reach.
        fitting = {u: n for u, n in fitting.items() if all(None not in span for span in readings[u])}
        if not fitting:
            raise InputError("an offset lies outside the text, or inside a character")
    best = max(fitting, key=fitting.__getitem__)
    if not quoted and fitting.get(_UTF16) == fitting[best] and readings[_UTF16] != readings[best]:
        raise InputError(
            "offsets after an emoji may count characters or UTF-16 units, and both fit; "
            "say which with --from doccano-characters or --from doccano-utf16"
        )
    # A unit that explains only some quotes is a coincidence: each span is then mended by itself.
    if quoted and fitting[best] < 0.9 * len(quoted):
        return
    for mention, span in zip(placed, readings[best], strict=True):
        if None not in span and span != (mention.start, mention.end):
            report.add("mended", f"offsets counted in {best}", repr(text[span[0] : span[1]]))
            mention.start, mention.end = span


def _search(text: str, quote: str) -> Range:
    found = _matches(text, quote, 0, len(text))
    if len(found) != 1:
        cause = f"occurs {len(found)} times; give its start and end" if found else "is not in the text"
        raise InputError(f"{quote[:80]!r} {cause}")
    return found[0]


def _mend(text: str, quote: str, start: int) -> Range | None:
    window = max(start - SEARCH_RADIUS, 0), max(min(start + len(quote) + SEARCH_RADIUS, len(text)), 0)
    found = _matches(text, quote, *window)
    if not found and quote.strip():
        # The same words, spaced otherwise or with accents composed otherwise.
        forms = {normalize(form, "".join(quote.split())) for form in _ACCENT_FORMS}
        respaced = re.compile("|".join(r"\s*".join(map(re.escape, form)) for form in sorted(forms)))
        found = [match.span() for match in respaced.finditer(text, min(window), window[1])]
    if not found and start + len(quote) > len(text):
        # The text was cut short after annotation, by its closing punctuation.
        kept = quote.rstrip(".!?\"' ")
        return (len(text) - len(kept), len(text)) if kept and text.endswith(kept) else None
    found.sort(key=lambda span: abs(span[0] - start))
    shifts = [abs(span[0] - start) for span in found[:2]]
    if len(found) == 1 or (found and shifts[0] <= NEAR and shifts[1] >= MARGIN * shifts[0]):
        return found[0]
    return None


def _place(text: str, mention: Mention, report: Report) -> Range | None:
    start, end, quote = mention.start, mention.end, mention.quote
    if start is None or end is None:
        if not quote or start != end:
            raise InputError("a span needs its text, or its start and end")
        return _search(text, quote)
    if not quote:
        if not 0 <= start < end <= len(text):
            raise InputError(f"offsets {start} to {end} are not a span of the {len(text)} characters")
        return start, end
    if _fits(text, quote, start, end):
        return start, end
    detail = f"{quote!r} at {start}"
    if mended := _mend(text, quote, start):
        report.add("mended", "offsets that missed their text", f"{detail}, moved by {mended[0] - start}")
    elif mention.from_tokens:
        report.add("assumed", "token indices are right where their text differs", detail)
        return start, end
    return mended


def _place_whole(text: str, mention: Mention, report: Report) -> Range | None:
    if not mention.fragments:
        return _place(text, mention, report)
    pieces = [span for piece in mention.fragments if (span := _place(text, piece, report))]
    if len(pieces) < len(mention.fragments):
        return None
    start, end = min(first for first, _ in pieces), max(last for _, last in pieces)
    if text[start:end].split() != [word for first, last in pieces for word in text[first:last].split()]:
        report.add("mended", "discontinuous span, replaced by the span that covers it", repr(mention.quote))
    return start, end


def locate(record: Record, report: Report) -> dict[Mention, Range]:
    """The characters of each mention that can be placed, less any white space at its edges."""
    mentions = list(dict.fromkeys(record.mentions()))
    _recount(record, [piece for mention in mentions for piece in mention.fragments or [mention]], report)
    ranges = {}
    for mention in mentions:
        if (span := _place_whole(record.text, mention, report)) is None:
            continue
        covered = record.text[span[0] : span[1]]
        if trimmed := covered.strip():
            start = span[0] + covered.index(trimmed)
            ranges[mention] = start, start + len(trimmed)
            if trimmed != covered:
                report.add("mended", "white space at the edge of a span", repr(covered))
    return ranges
