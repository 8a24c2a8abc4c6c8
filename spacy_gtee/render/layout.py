"""A document as passages, short enough that each event's card stands near its words."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from spacy.tokens import Doc

from spacy_gtee.render.cards import Card, pair_cards
from spacy_gtee.render.limits import check_overlap
from spacy_gtee.render.marks import Piece, marks_of, split_text
from spacy_gtee.sentences import sentences

_PASSAGE_CHARACTERS = 400
_PASSAGE_EVENTS = 3


@dataclass
class Passage:
    pieces: list[Piece]
    cards: list[Card]

    @property
    def lanes(self) -> int:
        return max((mark.lane for piece in self.pieces for mark in piece.marks), default=0)


@dataclass
class Article:
    """`sides` and each row have one item, or with gold two: predicted, then gold."""

    name: str
    sides: list[list[Card]]
    rows: list[tuple[Passage, ...]]


def _trigger_start(card: Card) -> int:
    return card.event.trigger.start_char


def _between(cards: list[Card], start: int, end: int) -> list[Card]:
    return cards[bisect_left(cards, start, key=_trigger_start) : bisect_left(cards, end, key=_trigger_start)]


def _cuts(doc: Doc, text: str, sides: list[list[Card]]) -> list[int]:
    cuts = [0]
    for sentence in sentences(doc)[1:]:
        start = sentence.start_char
        is_crowded = any(len(_between(cards, cuts[-1], start)) >= _PASSAGE_EVENTS for cards in sides)
        is_paragraph = text.endswith(("\n\n", "\n\r\n"), 0, start)
        if is_paragraph or is_crowded or start - cuts[-1] >= _PASSAGE_CHARACTERS:
            cuts.append(start)
    return [*cuts, len(text)] if text else []


def lay_out(docs: tuple[Doc, ...], position: int, numbers: Iterator[int]) -> Article:
    """`docs` is one Doc, or a predicted and a gold one with the same text. Their tokens may differ."""
    name = str(docs[-1].user_data.get("id", f"Document {position}"))
    sides = []
    for doc in docs:
        events = doc._.events
        check_overlap(events, name)
        sides.append([Card(event, next(numbers)) for event in events])
    if len(sides) == 2:
        pair_cards(*sides)
    # The two may differ in trailing space.
    text = max((doc.text for doc in docs), key=len)
    cuts = _cuts(docs[0], text, sides)
    columns = [
        [
            Passage(pieces, _between(cards, *edges))
            for pieces, edges in zip(split_text(text, marks_of(cards), cuts), pairwise(cuts), strict=True)
        ]
        for cards in sides
    ]
    return Article(name, sides, list(zip(*columns, strict=True)))
