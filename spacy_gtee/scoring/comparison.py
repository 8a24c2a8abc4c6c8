"""One predicted Doc against its gold Doc, as a set of items for each metric."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from spacy.tokens import Doc

from spacy_gtee.events import Event, get_events
from spacy_gtee.ontology import type_key
from spacy_gtee.scoring.matching import Offsets, check_match, offsets, span_identity
from spacy_gtee.scoring.pairing import check_text
from spacy_gtee.sentences import sentences

Pairs = Iterable[tuple[Doc, Doc]]
METRICS = {"trg_i": "Trg-I", "trg_c": "Trg-C", "arg_i": "Arg-I", "arg_c": "Arg-C", "arg_c_plus": "Arg-C+"}
_MUST_AGREE = {
    "trg_i": attrgetter("trigger"),
    "trg_c": attrgetter("trigger", "type"),
    "arg_i": attrgetter("span", "type"),
    "arg_c": attrgetter("span", "type", "role"),
    "arg_c_plus": attrgetter("span", "type", "role", "trigger"),
}


class Item(NamedTuple):
    """A trigger or an argument, free of its Doc's tokens."""

    trigger: Offsets
    type: str
    spelling: str
    score: float
    attributes: dict[str, Any]
    span: Hashable = None
    role: str = ""
    distance: int = 0
    fillers: int = 0


@dataclass(frozen=True)
class Comparison:
    """Items by what must agree. A prediction is correct when gold has its key."""

    predicted: dict[Hashable, Item]
    gold: dict[Hashable, Item]

    def counts(self) -> tuple[int, int, int]:
        """Correct, predicted and gold."""
        return len(self.predicted.keys() & self.gold.keys()), len(self.predicted), len(self.gold)


def _trigger(event: Event) -> Item:
    return Item(offsets(event.trigger), type_key(event.type), event.type, event.score, event.attributes)


def _arguments(events: list[Event], identity: Callable[[Offsets], Hashable], starts: list[int]) -> list[Item]:
    items = []
    for event in events:
        trigger = _trigger(event)
        sentence = bisect_right(starts, event.trigger.start_char)
        distinct = {(argument.role, identity(offsets(argument.span))) for argument in event.arguments}
        fillers = Counter(role for role, _ in distinct)
        items += [
            trigger._replace(
                score=argument.score,
                span=identity(offsets(argument.span)),
                role=argument.role,
                distance=bisect_right(starts, argument.span.start_char) - sentence,
                fillers=fillers[argument.role],
            )
            for argument in event.arguments
        ]
    return items


def _distinct(items: list[Item], metric: str) -> dict[Hashable, Item]:
    """Of items that are the same to this metric, keep the best scored, and then the nearest its trigger."""
    ranked = sorted(items, key=lambda item: (item.score, -abs(item.distance)))
    return {_MUST_AGREE[metric](item): item for item in ranked}


def _compare(predicted: Doc, gold: Doc, match: str) -> dict[str, Comparison]:
    identity = span_identity(gold, match)
    starts = [sentence.start_char for sentence in sentences(gold)]
    sides = get_events(predicted), get_events(gold)
    items = {
        "trg": [[_trigger(event) for event in events] for events in sides],
        "arg": [_arguments(events, identity, starts) for events in sides],
    }
    return {
        metric: Comparison(*(_distinct(side, metric) for side in items[metric[:3]])) for metric in METRICS
    }


def compare(pairs: Pairs, match: str) -> Iterator[dict[str, Comparison]]:
    """For each pair, a comparison by metric."""
    pairs = list(pairs)
    check_match(match, [gold for _, gold in pairs])
    for number, (predicted, gold) in enumerate(pairs, 1):
        check_text(predicted, gold, f"document {gold.user_data.get('id', number)}")
        yield _compare(predicted, gold, match)
