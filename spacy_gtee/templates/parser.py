"""The paper's parser (sections 3.4 and 5.2): from freely generated tokens back to spans."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from spacy_gtee.templates.prompts import Template
from spacy_gtee.templates.records import Filler, Range, Record


def _find(ids: list[int], wanted: list[int], start: int, end: int) -> int | None:
    return next(
        (at for at in range(start, end - len(wanted) + 1) if ids[at : at + len(wanted)] == wanted), None
    )


def _split(ids: list[int], separator: list[int], start: int, end: int) -> Iterator[Range]:
    while (at := _find(ids, separator, start, end)) is not None:
        yield start, at
        start = at + len(separator)
    yield start, end


def _occurrences(words: Sequence[list[int]], wanted: list[int]) -> Iterator[Range]:
    for start in range(len(words)):
        matched = 0
        for end in range(start, len(words)):
            if wanted[matched : matched + len(words[end])] != words[end]:
                break
            matched += len(words[end])
            if matched == len(wanted):
                yield start, end + 1


def _slot_contents(template: Template, ids: list[int], start: int, end: int) -> list[Range]:
    """Where each slot's content lies in `ids[start:end]`; nothing if that does not match the template."""
    first, *between, last = template.texts if template.slots else [[], []]
    if ids[start : start + len(first)] != first or ids[end - len(last) : end] != last:
        return []
    start, end = start + len(first), end - len(last)
    contents = []
    for text in between:
        if (at := _find(ids, text, start + 1, end)) is None:
            return []
        contents.append((start, at))
        start = at + len(text)
    return [*contents, (start, end)]


def parse_output(
    template: Template, words: Sequence[list[int]], ids: list[int], log_probs: Sequence[float]
) -> list[Record]:
    """Triggers take successive occurrences of their text, and arguments the one nearest their trigger."""
    records = []
    seen: Counter[tuple[int, ...]] = Counter()
    for start, end in _split(ids, [template.markers.out_sep], 0, len(ids)):
        (_, trigger_end), *argument_parts = _split(ids, [template.markers.in_sep], start, end)
        trigger_start = start + len(template.trigger_word)
        text = ids[trigger_start:trigger_end]
        unused = list(_occurrences(words, text))[seen[tuple(text)] :]
        if ids[start:trigger_start] != template.trigger_word or not unused:
            continue
        seen[tuple(text)] += 1
        record = Record(template.type, unused[0], score=math.exp(sum(log_probs[trigger_start:trigger_end])))
        contents = _slot_contents(template, ids, *argument_parts[0]) if argument_parts else []
        for role, content in zip(template.slots, contents, strict=False):
            for first, last in _split(ids, template.between_fillers, *content):
                if spans := list(_occurrences(words, ids[first:last])):
                    nearest = min((abs(span[0] - record.trigger[0]), span) for span in spans)[1]
                    record.fillers.append(Filler(role, nearest, math.exp(sum(log_probs[first:last]))))
        records.append(record)
    return records
