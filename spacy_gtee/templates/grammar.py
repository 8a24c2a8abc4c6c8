"""The copy grammar: the only outputs that the decoder can write.

The triggers are known, and the template's words are fixed. What is left to choose, at each slot and
again after each filler, is a run of the sentence's words, or None to close the slot. Training
targets come from walking the same grammar with the gold events.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spacy_gtee.templates.prompts import Template
from spacy_gtee.templates.records import Range, Record


class Cursor(NamedTuple):
    """A point where the decoder has a choice. A slot's next filler must sort after its `previous` one."""

    event: int
    slot: int
    previous: Range | None = None


class Step(NamedTuple):
    """The tokens that are now certain, and the choice that follows them: None at the end of the output."""

    ids: list[int]
    cursor: Cursor | None


class Choice(NamedTuple):
    position: int  # of the target token from whose state the choice is made
    trigger: Range
    previous: Range | None
    span: Range | None


@dataclass(frozen=True)
class Grammar:
    template: Template
    words: Sequence[list[int]]
    triggers: Sequence[Range]

    def start(self) -> Step:
        return self._open_event(0) if self.triggers else Step(self.template.no_event, None)

    def advance(self, cursor: Cursor, span: Range | None) -> Step:
        if span is not None:
            separator = self.template.between_fillers if cursor.previous else []
            return Step(separator + self._copy(span), cursor._replace(previous=span))
        placeholder = [] if cursor.previous else [self.template.markers.arg]
        return self._open_slot(placeholder, cursor.event, cursor.slot + 1)

    def _copy(self, span: Range) -> list[int]:
        return [piece for word in self.words[span[0] : span[1]] for piece in word]

    def _open_event(self, event: int, written: Sequence[int] = ()) -> Step:
        trigger_part = [*self.template.trigger_word, *self._copy(self.triggers[event])]
        return self._open_slot([*written, *trigger_part, self.template.markers.in_sep], event, 0)

    def _open_slot(self, written: list[int], event: int, slot: int) -> Step:
        written = written + self.template.texts[slot]
        if slot < len(self.template.slots):
            return Step(written, Cursor(event, slot))
        if event + 1 < len(self.triggers):
            return self._open_event(event + 1, [*written, self.template.markers.out_sep])
        return Step(written, None)


def _fill_slots(slots: list[str], record: Record) -> list[list[Range]]:
    """Each slot's fillers. A role's slots fill in order, and the last takes the overflow."""
    filled: list[list[Range]] = [[] for _ in slots]
    for role in set(slots):
        indices = [index for index, slot in enumerate(slots) if slot == role]
        for rank, span in enumerate(
            sorted({filler.span for filler in record.fillers if filler.role == role})
        ):
            filled[indices[min(rank, len(indices) - 1)]].append(span)
    return filled


def write_target(
    template: Template, words: Sequence[list[int]], records: Sequence[Record]
) -> tuple[list[int], list[Choice]]:
    """The paper's ground truth for one type's events, and the choices that lead to it."""
    records = sorted(records, key=lambda record: record.trigger)
    waiting = [_fill_slots(template.slots, record) for record in records]
    grammar = Grammar(template, words, [record.trigger for record in records])
    ids, cursor = grammar.start()
    choices = []
    while cursor is not None:
        fillers = waiting[cursor.event][cursor.slot]
        span = fillers.pop(0) if fillers else None
        choices.append(Choice(len(ids) - 1, grammar.triggers[cursor.event], cursor.previous, span))
        written, cursor = grammar.advance(cursor, span)
        ids = ids + written
    return ids, choices
