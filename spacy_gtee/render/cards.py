"""What the page says about one event, and how it compares with the other side's."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from spacy_gtee.events import Argument, Event
from spacy_gtee.ontology import type_key
from spacy_gtee.scoring.matching import offsets

# Attributes by which ACE, ERE, CASIE, PHEE and BioNLP say that an event is not a stated fact.
_UNREAL_FLAGS = {"negated", "negation", "speculated", "speculation"}
_UNREAL_VALUES = {
    "realis": {"other", "generic", "general"},
    "polarity": {"negative"},
    "modality": {"other"},
    "genericity": {"generic"},
    "tense": {"future"},
}


def _is_unreal(name: str, value: Any) -> bool:
    name, spelt = name.casefold(), str(value).casefold()
    if name in _UNREAL_FLAGS:
        return bool(value) and spelt not in ("false", "no")
    return spelt in _UNREAL_VALUES.get(name, ())


@dataclass
class Row:
    """An argument, and whether the event's partner has it too."""

    argument: Argument
    matched: bool = False

    @property
    def key(self) -> tuple[str, int, int]:
        return type_key(self.argument.role), *offsets(self.argument.span)


@dataclass(eq=False)
class Card:
    """`partner` is the other side's event on the same trigger, of this type if there is one."""

    event: Event
    number: int
    partner: "Card | None" = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.type_key = type_key(self.event.type)
        self.rows = [Row(argument) for argument in self.event.arguments]
        self.attributes = {
            name if value is True else f"{name}: {value}": _is_unreal(name, value)
            for name, value in self.event.attributes.items()
            if value is not False and value is not None
        }
        self.unreal = any(self.attributes.values())
        self.label = re.split(r"[:.]", self.event.type, maxsplit=1)[-1] or self.event.type

    @property
    def verdict(self) -> str:
        if self.partner is None:
            return "alone"
        if self.partner.type_key != self.type_key:
            return "type"
        if not all(row.matched for row in self.rows + self.partner.rows):
            return "arguments"
        # A model is not wrong about an attribute that it does not predict.
        ours, theirs = self.event.attributes, self.partner.event.attributes
        return "same" if all(ours[name] == theirs[name] for name in ours.keys() & theirs) else "attributes"


def _row_keys(card: Card) -> Counter[tuple[str, int, int]]:
    return Counter(row.key for row in card.rows)


def _likeness(pair: tuple[Card, Card]) -> tuple[bool, int, int, float]:
    predicted, gold = pair
    shared = (_row_keys(predicted) & _row_keys(gold)).total()
    size = len(predicted.rows) + len(gold.rows)
    return predicted.type_key == gold.type_key, shared, -size, predicted.event.score


def _join(card: Card, partner: Card) -> None:
    card.partner = partner
    if card.type_key == partner.type_key:
        unused = _row_keys(partner)
        for row in card.rows:
            row.matched = unused[row.key] > 0
            unused[row.key] -= 1


def pair_cards(predicted: list[Card], gold: list[Card]) -> None:
    """Give partners to events with the same trigger, the most alike first and each at most once."""
    gold_at = defaultdict(list)
    for card in gold:
        gold_at[offsets(card.event.trigger)].append(card)
    pairs = [(card, other) for card in predicted for other in gold_at[offsets(card.event.trigger)]]
    for card, other in sorted(pairs, key=_likeness, reverse=True):
        if card.partner is None and other.partner is None:
            _join(card, other)
            _join(other, card)
