"""How far a score could move on another sample of documents."""

from typing import Any

import numpy as np

from spacy_gtee.errors import InputError
from spacy_gtee.scoring.comparison import METRICS, Pairs, compare


def _counts(pairs: Pairs, match: str) -> np.ndarray:
    """Shape (documents, metrics, 3): correct, predicted and gold."""
    return np.array([[each.counts() for each in document.values()] for document in compare(pairs, match)])


def _f1(totals: np.ndarray) -> np.ndarray:
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def _interval(value: float, resampled: np.ndarray, confidence: float) -> dict[str, float]:
    low, high = np.quantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2])
    return {"f": float(value), "low": float(low), "high": float(high)}


def bootstrap(
    pairs: Pairs,
    baseline_pairs: Pairs | None = None,
    *,
    match: str = "exact",
    samples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, dict[str, Any]]:
    """Percentile intervals over documents: `f`, `low` and `high` for each metric.

    With a second system's pairs, for the same gold in the same order, each metric also has those three
    under `baseline` and under `difference`. Both systems are scored on the same resampled documents.
    """
    systems = [list(pairs)] + ([] if baseline_pairs is None else [list(baseline_pairs)])
    if not systems[0] or samples < 1:
        raise InputError("bootstrap: needs at least one document and one sample")
    if len({tuple(gold.text for _, gold in system) for system in systems}) > 1:
        raise InputError("bootstrap: both systems need the same gold documents, in the same order")
    counts = np.stack([_counts(system, match) for system in systems], axis=1)
    random, size = np.random.default_rng(seed), len(counts)
    # Shapes (systems, metrics) and (samples, systems, metrics).
    whole = _f1(counts.sum(axis=0))
    drawn = _f1(np.array([counts[random.integers(size, size=size)].sum(axis=0) for _ in range(samples)]))
    results: dict[str, dict[str, Any]] = {}
    for index, metric in enumerate(METRICS):
        f, resampled = whole[:, index], drawn[:, :, index].T
        results[metric] = _interval(f[0], resampled[0], confidence)
        if baseline_pairs is not None:
            results[metric]["baseline"] = _interval(f[1], resampled[1], confidence)
            results[metric]["difference"] = _interval(f[0] - f[1], resampled[0] - resampled[1], confidence)
    return results
