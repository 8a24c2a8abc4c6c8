"""The five metrics over a corpus, and their breakdowns."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from spacy_gtee.ontology import Ontology
from spacy_gtee.scoring.attributes import score_attributes
from spacy_gtee.scoring.comparison import METRICS, Comparison, Item, Pairs, compare
from spacy_gtee.scoring.counts import prf

# The last row of a breakdown takes everything beyond it.
MAX_DISTANCE = 3
MAX_FILLERS = 4


def _breakdown(comparisons: list[Comparison], group: Callable[[Item], Any]) -> dict[Any, dict[str, float]]:
    """Scores by group. A correct prediction counts in its gold item's group, so that the groups add up."""
    correct, wrong, gold = (Counter[Any]() for _ in range(3))
    for comparison in comparisons:
        gold.update(map(group, comparison.gold.values()))
        correct.update(group(item) for key, item in comparison.gold.items() if key in comparison.predicted)
        wrong.update(group(item) for key, item in comparison.predicted.items() if key not in comparison.gold)
    return {
        name: prf(correct[name], correct[name] + wrong[name], gold[name]) for name in sorted(gold | wrong)
    }


def _per_type(by_metric: dict[str, list[Comparison]], ontology: Ontology | None) -> dict[str, Any]:
    """Each type under the ontology's spelling, or else gold's."""
    spellings = {
        item.type: item.spelling
        for side in ("predicted", "gold")
        for comparison in by_metric["trg_c"]
        for item in getattr(comparison, side).values()
    }
    tables = {name: _breakdown(by_metric[name], attrgetter("type")) for name in METRICS if name != "trg_i"}
    return {
        (ontology and ontology.find(spelling)) or spelling: {
            metric: table.get(key, prf(0, 0, 0)) for metric, table in tables.items()
        }
        for key, spelling in sorted(spellings.items())
    }


def _per_distance(arguments: list[Comparison]) -> dict[str, Any]:
    table = _breakdown(arguments, lambda item: max(-MAX_DISTANCE, min(item.distance, MAX_DISTANCE)))
    signs = {-MAX_DISTANCE: "<=", MAX_DISTANCE: ">="}
    return {f"{signs.get(distance, '')}{distance}": scores for distance, scores in table.items()}


def _per_fillers(arguments: list[Comparison]) -> dict[str, Any]:
    table = _breakdown(arguments, lambda item: min(item.fillers, MAX_FILLERS))
    return {f"{'>=' if count == MAX_FILLERS else ''}{count}": scores for count, scores in table.items()}


def score_docs(pairs: Pairs, *, match: str = "exact", ontology: Ontology | None = None) -> dict[str, Any]:
    """Micro-averaged scores from 0 to 1, under keys such as `arg_c_f`, with nested breakdowns.

    `match` says how arguments are compared; triggers always need exact offsets. An ontology spells the
    types and declares the attributes. Gold that it lacks still counts against recall.
    """
    documents = list(compare(pairs, match))
    by_metric = {metric: [document[metric] for document in documents] for metric in METRICS}
    totals = {
        metric: _breakdown(comparisons, lambda _: "all").get("all", prf(0, 0, 0))
        for metric, comparisons in by_metric.items()
    }
    return {
        **{f"{metric}_{part}": totals[metric][part] for metric in METRICS for part in "prf"},
        "match": match,
        "documents": len(documents),
        "per_metric": totals,
        "per_type": _per_type(by_metric, ontology),
        "per_role": _breakdown(by_metric["arg_c"], attrgetter("role")),
        "per_distance": _per_distance(by_metric["arg_c"]),
        "per_fillers": _per_fillers(by_metric["arg_c"]),
        "attributes": score_attributes(by_metric["trg_c"], ontology),
    }
