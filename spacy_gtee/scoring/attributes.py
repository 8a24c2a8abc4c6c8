"""Scores for attributes such as realis, on the events whose trigger and type were found."""

from collections import Counter
from statistics import fmean
from typing import Any

from spacy_gtee.ontology import Ontology
from spacy_gtee.scoring.comparison import Comparison
from spacy_gtee.scoring.counts import prf

# Each correct event's attributes: (predicted, gold).
_Found = list[tuple[dict[str, Any], dict[str, Any]]]


def _observed(found: _Found) -> Ontology:
    """Stands in for an ontology: it declares the attributes that have been predicted."""
    values: dict[str, set[Any]] = {}
    for predicted, _ in found:
        for name, value in predicted.items():
            if isinstance(value, str | bool):
                values.setdefault(name, set()).update([value] if isinstance(value, str) else [False, True])
    return Ontology.model_construct(types={}, attributes={name: list(each) for name, each in values.items()})


def _per_value(labels: list[tuple[str, str]]) -> dict[str, dict[str, float]]:
    correct = Counter(gold for predicted, gold in labels if predicted == gold)
    predicted, gold = (Counter(side) for side in zip(*labels, strict=True))
    return {value: prf(correct[value], predicted[value], gold[value]) for value in sorted(gold)}


def _macro_f(labels: list[tuple[str, str]]) -> float:
    return fmean(scores["f"] for scores in _per_value(labels).values())


def score_attributes(triggers: list[Comparison], ontology: Ontology | None) -> dict[str, Any]:
    found = [
        (item.attributes, comparison.gold[key].attributes)
        for comparison in triggers
        for key, item in comparison.predicted.items()
        if key in comparison.gold
    ]
    declared = ontology or _observed(found)
    scores = {}
    for name in declared.attributes:
        values = [[declared.attribute_value(name, side) for side in pair] for pair in found]
        # A stray label that the ontology does not declare would weigh as much as a real one in the mean.
        labels = [
            (str(predicted), str(gold))
            for predicted, gold in values
            if gold is not None and (ontology is None or gold in ontology.attributes[name])
        ]
        if labels:
            majority = Counter(gold for _, gold in labels).most_common(1)[0][0]
            scores[name] = {
                "events": len(labels),
                "accuracy": fmean(predicted == gold for predicted, gold in labels),
                "macro_f": _macro_f(labels),
                "majority": majority,
                "majority_macro_f": _macro_f([(majority, gold) for _, gold in labels]),
                "per_value": _per_value(labels),
            }
    return scores
