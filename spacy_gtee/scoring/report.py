"""Scores as plain-text tables."""

from collections.abc import Iterator
from typing import Any

from spacy_gtee.scoring.comparison import METRICS

_COUNTS = ("correct", "predicted", "gold")


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in [header, *rows]
    )


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"


def _prf_table(title: str, scores: dict[str, Any]) -> str:
    rows = [
        [name, *(_percent(row[part]) for part in "prf"), *(str(row[count]) for count in _COUNTS)]
        for name, row in scores.items()
    ]
    return _table([title, "P", "R", "F1", *_COUNTS], rows)


def _breakdowns(scores: dict[str, Any]) -> Iterator[str]:
    tables = {
        f"{METRICS[metric]} by type": {name: row[metric] for name, row in scores["per_type"].items()}
        for metric in ("trg_c", "arg_c")
    }
    tables["Arg-C by role"] = scores["per_role"]
    # A single row would only repeat the total.
    for title, key in [("Arg-C by sentence distance", "per_distance"), ("Arg-C by fillers", "per_fillers")]:
        if len(scores[key]) > 1:
            tables[title] = scores[key]
    yield from (_prf_table(title, table) for title, table in tables.items() if table)
    for name, result in scores["attributes"].items():
        yield (
            f"{_prf_table(f'Attribute {name}', result['per_value'])}\n"
            f"macro F1 {_percent(result['macro_f'])}; "
            f"always {result['majority']}: {_percent(result['majority_macro_f'])}"
        )


def _intervals(intervals: dict[str, Any]) -> str:
    def cell(interval: dict[str, float]) -> str:
        return "{} [{}, {}]".format(*(_percent(interval[part]) for part in ("f", "low", "high")))

    others = [name for name in ("baseline", "difference") if name in intervals["trg_c"]]
    rows = [
        [METRICS[name], cell(row), *(cell(row[key]) for key in others)] for name, row in intervals.items()
    ]
    return _table(["Bootstrap", "F1", *others], rows)


def _thresholds(metric: str, result: dict[str, Any]) -> Iterator[str]:
    curve = {f"{row['threshold']:.1f}": row for row in result["curve"]}
    curve[f"best: {result['best']['threshold']:.4f}"] = result["best"]
    yield _prf_table(f"{metric} by threshold", curve)
    rows = [
        [f"{row['low']:.1f} to {row['high']:.1f}", str(row["predicted"])]
        + [_percent(row["mean_score"]), _percent(row["precision"])]
        for row in result["calibration"]
    ]
    table = _table([f"{metric} by score", "predicted", "mean score", "P"], rows)
    yield f"{table}\nexpected calibration error {_percent(result['ece'])}"


def format_scores(scores: dict[str, Any]) -> str:
    """The result of `score_docs` in percent.

    Results of `bootstrap` and `score_thresholds` are shown too when put under `intervals` and `thresholds`.
    """
    totals = {METRICS[metric]: row for metric, row in scores["per_metric"].items()}
    sections = [_prf_table(f"Documents: {scores['documents']}, match: {scores['match']}", totals)]
    if "intervals" in scores:
        sections.append(_intervals(scores["intervals"]))
    sections += _breakdowns(scores)
    for metric, result in scores.get("thresholds", {}).items():
        sections += _thresholds(METRICS[metric], result)
    return "\n\n".join(sections)
