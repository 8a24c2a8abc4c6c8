"""Plot what `spacy project run experiment-prefix-length` measured.

python benchmarks/plot_prefix_length.py metrics/casie/experiments/prefix-length.json docs/prefix-length.png
"""

import sys

import srsly
from matplotlib.figure import Figure


def main(results_path: str, picture_path: str) -> None:
    results = srsly.read_json(results_path)
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    for shift, metric, name in ((-0.07, "trg_c", "Trg-C"), (0.07, "arg_c", "Arg-C")):
        gains = [
            {key: 100 * value for key, value in row[metric]["difference"].items()} for row in results.values()
        ]
        errors = [[gain["f"] - gain["low"] for gain in gains], [gain["high"] - gain["f"] for gain in gains]]
        places = [index + shift for index in range(len(gains))]
        axes.errorbar(places, [gain["f"] for gain in gains], errors, fmt="o", capsize=3, label=name)
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.set_xticks(range(len(results)), list(results))
    axes.set(xlabel="Prefix length", ylabel="F1 gained over no prefix")
    axes.legend(loc="lower left")
    figure.savefig(picture_path, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
