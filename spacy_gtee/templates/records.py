"""What the networks read and write: words, and events as ranges of those words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

Range = tuple[int, int]  # of words, end exclusive
_Scored = TypeVar("_Scored", "Filler", "Record")


class Filler(NamedTuple):
    role: str
    span: Range
    score: float = 1.0


@dataclass
class Record:
    type: str
    trigger: Range
    fillers: list[Filler] = field(default_factory=list)
    score: float = 1.0
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Passage:
    """Words and their events. Where the words are several sentences, `sentence` is the trigger's."""

    words: list[str]
    records: list[Record] = field(default_factory=list)
    sentence: Range | None = None


def without_rivals(
    candidates: Iterable[_Scored], place: Callable[[_Scored], tuple[str, Range]]
) -> list[_Scored]:
    """Of overlapping spans with one label, keep the best. The result is in the order of the text."""
    kept = []
    taken: set[tuple[str, int]] = set()
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        label, span = place(candidate)
        if taken.isdisjoint(words := {(label, word) for word in range(*span)}):
            taken |= words
            kept.append(candidate)
    return sorted(kept, key=lambda candidate: place(candidate)[1])


def best_fillers(fillers: Iterable[Filler], threshold: float) -> list[Filler]:
    likely = (filler for filler in fillers if filler.score >= threshold)
    return without_rivals(likely, lambda filler: (filler.role, filler.span))
