"""What scores are worth: the best cut, precision against recall, and calibration."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Any

from spacy_gtee.scoring.comparison import Pairs, compare
from spacy_gtee.scoring.counts import prf

BINS = 10
# Each candidate's score, and whether it is correct.
_Scored = list[tuple[float, bool]]


def best_threshold(scored: Iterable[tuple[float, bool]], n_gold: int) -> float:
    """The cut with the best F1 when candidates with `score >= cut` are kept.

    It lies midway between the lowest score kept and the next below, or 0. Of equal cuts the highest wins.
    Where nothing is correct there is no evidence, and it is 0.5.
    """
    groups = [
        (score, [is_correct for _, is_correct in group])
        for score, group in groupby(sorted(scored, reverse=True), key=itemgetter(0))
    ]
    best_f, best_cut = 0.0, 0.5
    correct = kept = 0
    for (score, outcomes), (below, _) in zip(groups, [*groups[1:], (0.0, [])], strict=False):
        correct += sum(outcomes)
        kept += len(outcomes)
        if (f := prf(correct, kept, n_gold)["f"]) > best_f:
            best_f, best_cut = f, (score + below) / 2
    return float(best_cut)


def _at_threshold(scored: _Scored, n_gold: int, threshold: float) -> dict[str, float]:
    kept = [is_correct for score, is_correct in scored if score >= threshold]
    return {"threshold": threshold, **prf(sum(kept), len(kept), n_gold)}


def _calibration(scored: _Scored) -> list[dict[str, float]]:
    bins: dict[int, _Scored] = {}
    for score, is_correct in scored:
        bins.setdefault(min(int(score * BINS), BINS - 1), []).append((score, is_correct))
    return [
        {
            "low": index / BINS,
            "high": (index + 1) / BINS,
            "predicted": len(members),
            "mean_score": fmean(score for score, _ in members),
            "precision": fmean(is_correct for _, is_correct in members),
        }
        for index, members in sorted(bins.items())
    ]


def score_thresholds(pairs: Pairs, *, match: str = "exact") -> dict[str, Any]:
    """For Trg-C by the event's score and Arg-C by the argument's: the curve, the best cut and calibration."""
    documents = list(compare(pairs, match))
    results = {}
    for metric in ("trg_c", "arg_c"):
        comparisons = [document[metric] for document in documents]
        scored = [
            (item.score, key in each.gold) for each in comparisons for key, item in each.predicted.items()
        ]
        n_gold = sum(len(each.gold) for each in comparisons)
        table = _calibration(scored)
        error = sum(row["predicted"] * abs(row["mean_score"] - row["precision"]) for row in table)
        results[metric] = {
            "curve": [_at_threshold(scored, n_gold, step / BINS) for step in range(BINS)],
            "best": _at_threshold(scored, n_gold, best_threshold(scored, n_gold)),
            "calibration": table,
            "ece": error / max(len(scored), 1),
        }
    return results
