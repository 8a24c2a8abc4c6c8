"""Time the default path beside its baselines, on the same sentences, each in a process of its own.

python benchmarks/speed.py GOLD SIDE... [--model PIPELINE] [--sentences 200]

A side written SIDE=PIPELINE runs on that pipeline in place of --model.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
import torch
from ctranslate2_side import use_ctranslate2

from spacy_gtee.cli.models import load_pipeline
from spacy_gtee.ontology import parse_ontology
from spacy_gtee.pipeline.corpus import EventCorpus
from spacy_gtee.scoring import score_docs

EXTRACTOR, PAIE, CLASSIFIER = "gtee_event_extractor", "paie_argument_extractor", "gtee_irrelevance"
PRECISIONS = ("float32", "bfloat16", "int8")
SIDES = ("default", "with-paie", "paie-alone", *PRECISIONS, "paper", "ctranslate2", "roberta", "115-types")


def roberta_pass() -> Callable[[list[str]], list]:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = (
        auto.from_pretrained("FacebookAI/roberta-base") for auto in (AutoTokenizer, AutoModel)
    )

    @torch.inference_mode()
    def run(texts: list[str]) -> list:
        ordered = sorted(tokenizer(texts)["input_ids"], key=len)
        for start in range(0, len(ordered), 32):
            model(**tokenizer.pad({"input_ids": ordered[start : start + 32]}, return_tensors="pt"))
        return []

    return run


def add_absent_types(extractor: Any, total: int) -> None:
    """Types that the selector never proposes, as for those that no sentence mentions."""
    old = extractor.network
    added = {f"Added{index}": "<Agent> changed <Theme>" for index in range(total - len(old.templates))}
    ontology = parse_ontology(
        {"types": old.settings.ontology.types | added, "attributes": old.settings.ontology.attributes}
    )
    network = type(old)(old.settings.model_copy(update={"ontology": ontology}))
    network.inherit(old)
    network.selector.each_type.bias.data[len(old.templates) :] = -100
    extractor.model.shims[0].hold(network.eval())


def pipeline_pass(side: str, model: str | None, gold: list) -> Callable[[list[str]], list]:
    nlp: Any = load_pipeline(model)
    if "paie" in side and PAIE not in nlp.pipe_names:
        nlp.add_pipe(PAIE)
    if side == "paie-alone":
        from spacy_gtee.pipeline.evaluation import with_gold_triggers

        return lambda texts: list(
            nlp.get_pipe(PAIE).pipe(map(with_gold_triggers, map(nlp.make_doc, texts), gold))
        )
    extractor = nlp.get_pipe(EXTRACTOR)
    if side in PRECISIONS:
        extractor.precision = side
    elif side == "paper":
        extractor.decoding, extractor.precision = "paper", "float32"
    elif side == "ctranslate2":
        use_ctranslate2(extractor)
    elif side == "115-types":
        add_absent_types(extractor, 115)
    # The paper's procedure starts with the classifier, where the pipeline has one.
    disabled = {"with-paie": [CLASSIFIER], "paper": [PAIE]}.get(side, [CLASSIFIER, PAIE])
    return lambda texts: list(nlp.pipe(texts, disable=disabled))


def measure(side: str, model: str | None, options: argparse.Namespace) -> tuple[float, str]:
    examples = EventCorpus(options.gold, split=True)(spacy.blank("en"))
    gold = [example.reference for example in islice(examples, options.sentences)]
    texts = [doc.text for doc in gold]
    run = roberta_pass() if side == "roberta" else pipeline_pass(side, model, gold)
    run(texts[: 1 if side == "paper" else 16])  # keeps loading and weight packing out of the timing
    started = time.perf_counter()
    docs = run(texts)
    speed = len(texts) / (time.perf_counter() - started)
    scores = score_docs(zip(docs, gold, strict=True)) if docs else {}
    cells = [f"{100 * scores[key]:.1f}" if scores.get(key) else "" for key in ("trg_c_f", "arg_c_f")]
    return speed, " | ".join([*cells, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("sides", nargs="+", help=", ".join(SIDES))
    parser.add_argument("--model", help="a pipeline's folder; by default the bundled model")
    parser.add_argument("--sentences", type=int, default=200)
    options = parser.parse_args()
    sides = [given.partition("=")[::2] for given in options.sides]
    if unknown := [side for side, _ in sides if side not in SIDES]:
        parser.error(f"{unknown[0]} is not one of {', '.join(SIDES)}")
    print(
        "| Side | Sentences/s | First side's speed over this | Trg-C | Arg-C | Peak GB |\n" + "|---" * 6 + "|"
    )
    first = None
    for given, (side, model) in zip(options.sides, sides, strict=True):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            speed, rest = pool.submit(measure, side, model or options.model, options).result()
        first = first or speed
        print(f"| {given} | {speed:.3g} | {first / speed:.3g} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
