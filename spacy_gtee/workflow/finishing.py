"""From trained components to a finished pipeline, its scores, and the bundled model."""

import re
import shutil
import time
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc

from spacy_gtee.errors import InputError
from spacy_gtee.formats import write_docs
from spacy_gtee.pipeline.evaluation import pipeline_ontology, predict_pairs
from spacy_gtee.scoring import bootstrap, format_scores, score_docs
from spacy_gtee.workflow.presets import Step
from spacy_gtee.workflow.run import COMPONENTS, Run


def assemble(run: Run) -> None:
    """Save the extractor, with PAIE and the classifier wherever they raise the dev scores."""
    dev, tried = run.docs("dev"), {}

    def dev_score(steps: list[Step]) -> float:
        if (key := " + ".join(steps)) not in tried:
            scores = score_docs(predict_pairs(run.pipeline(*steps), dev))
            tried[key] = {metric: scores[metric] for metric in ("trg_c_f", "arg_c_f")}
            print(f"Dev, {key}: Trg-C {100 * scores['trg_c_f']:.1f}, Arg-C {100 * scores['arg_c_f']:.1f}")
        return sum(tried[key].values())

    steps: list[Step] = ["stage3"] if run.has("stage3") else ["paie"]
    if run.has("stage3") and run.has("paie"):
        steps = max(steps, [*steps, "paie"], key=dev_score)
    if run.has("classifier"):
        steps = max(steps, ["classifier", *steps], key=dev_score)
    nlp = run.pipeline(*steps)
    nlp.meta["name"] = re.sub(r"\W", "_", run.name)  # `spacy package` makes a module of it
    shutil.rmtree(run.finished, ignore_errors=True)
    nlp.to_disk(run.finished)
    srsly.write_json(
        run.training / "assembled.json", {"pipeline": nlp.pipe_names, "dev": tried, "time": time.time()}
    )
    print(f"Saved {nlp.pipe_names} to {run.finished}")


def measure(nlp: Language, gold: list[Doc], output: Path, *, gold_triggers: bool = False) -> dict[str, Any]:
    """Score a pipeline on raw text. Writes `output` as .json, and the predictions beside it as .jsonl."""
    pairs = predict_pairs(nlp, gold, gold_triggers=gold_triggers)
    scores = score_docs(pairs, ontology=pipeline_ontology(nlp)) | {"intervals": bootstrap(pairs)}
    for predicted, reference in pairs:
        predicted.user_data["id"] = reference.user_data.get("id")
    write_docs([predicted for predicted, _ in pairs], output.with_suffix(".jsonl"))
    srsly.write_json(output.with_suffix(".json"), scores)
    return scores


def evaluate(run: Run, split: str) -> None:
    gold = run.docs(split)
    run.metrics.mkdir(parents=True, exist_ok=True)
    for step in COMPONENTS:
        if not run.has(step):
            continue
        # A Run of its own, so that one stage's weights are freed before the next is loaded.
        nlp = Run(run.corpus, run.name).pipeline(step)
        if step == "classifier":
            examples = [spacy.training.Example(*pair) for pair in predict_pairs(nlp, gold)]
            scores = spacy.scorer.Scorer(nlp).score(examples)
            scores = {key: value for key, value in scores.items() if key.startswith("relevance")}
            srsly.write_json(run.metrics / "classifier.json", scores)
            report = "\n".join(f"{key:24}{value:8.3g}" for key, value in scores.items())
        else:
            report = format_scores(measure(nlp, gold, run.metrics / step, gold_triggers=step == "paie"))
        print(f"\n=== {step}{' on gold triggers' * (step == 'paie')}, {split} set ===\n{report}")
    scores = measure(
        spacy.load(run.finished), gold, run.metrics / "final", gold_triggers=not run.has("stage3")
    )
    print(f"\n=== The finished pipeline, {split} set ===\n{format_scores(scores)}")


def bundle(run: Run, output: Path) -> None:
    """Write the tuned weights alone, as the package ships them."""
    steps: list[Step] = ["classifier", "stage3", "paie"]
    if missing := [step for step in steps if not run.has(step)]:
        raise InputError(f"{run.training} has no {missing[0]}: run `spacy project run all` first")
    component: Any
    for name, component in run.pipeline(*steps).pipeline:
        component.save(output / name, tuned_only=True)
