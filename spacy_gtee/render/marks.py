"""Overlapping spans as flat pieces of text, since HTML elements cannot cross."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, pairwise

from spacy_gtee.render.cards import Card


@dataclass(eq=False)
class Mark:
    """A labelled span. Events that have the same words in the same role share one."""

    start: int
    end: int
    label: str
    is_trigger: bool
    cards: list[Card] = field(default_factory=list)
    lane: int = 0


@dataclass
class Piece:
    """Characters that lie under the same marks, outermost first."""

    text: str
    end: int
    marks: list[Mark]


def marks_of(cards: Iterable[Card]) -> list[Mark]:
    marks: dict[tuple[int, int, str, int | None], Mark] = {}
    for card in cards:
        spans = [(row.argument.span, row.argument.role, None) for row in card.rows]
        for span, label, trigger_of in [(card.event.trigger, card.label, card.number), *spans]:
            key = span.start_char, span.end_char, label, trigger_of
            marks.setdefault(key, Mark(*key[:3], is_trigger=trigger_of is not None)).cards.append(card)
    return list(marks.values())


def split_text(text: str, marks: list[Mark], cuts: list[int]) -> list[list[Piece]]:
    """The pieces between each two cuts. Gives each underline the first lane that is free along it."""
    starting = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.end):
        starting[mark.start].append(mark)
    passage_starts = set(cuts)
    passages: list[list[Piece]] = []
    covering: list[Mark] = []
    for start, end in pairwise(sorted({*cuts, *starting, *(mark.end for mark in marks)})):
        covering = [mark for mark in covering if mark.end > start]
        for mark in starting.get(start, ()):
            if not mark.is_trigger:
                taken = {other.lane for other in covering}
                mark.lane = next(lane for lane in count(1) if lane not in taken)
            covering.append(mark)
        # What ends last goes outermost, so that its line runs on under the labels of the rest.
        covering.sort(key=lambda mark: (-mark.end, mark.is_trigger))
        if start in passage_starts:
            passages.append([])
        passages[-1].append(Piece(text[start:end], end, covering))
    return passages
