"""One training step: `spacy train` on a file in `configs/` with a preset's overrides, then calibration."""

import shutil
import time
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.cli.train import train

from spacy_gtee.nn.network import read_settings
from spacy_gtee.pipeline import calibration
from spacy_gtee.pipeline.corpus import EventCorpus
from spacy_gtee.workflow.presets import Preset, Step
from spacy_gtee.workflow.run import CLASSIFIER, COMPONENTS, EXTRACTOR, Run

_STAGES: list[Step] = ["stage1", "stage2", "stage3"]
_MIN_IRRELEVANT_SHARE = 0.1
_WARMUP_SHARE = 0.1


def _model_overrides(run: Run, step: Step, preset: Preset, start_from: Path | None) -> dict[str, Any]:
    name = COMPONENTS[step]
    model = f"components.{name}.model"
    if step == "classifier":
        given = {
            f"{model}.tok2vec.name": preset.classifier.encoder,
            f"{model}.lora_rank": preset.classifier.lora_rank,
        }
        return {key: value for key, value in given.items() if value is not None}
    overrides: dict[str, Any] = {
        f"{model}.settings": (preset.paie if step == "paie" else preset.extractor).model_dump(),
        "paths.ontology": str(run.corpus / "ontology.yml"),
    }
    if step in _STAGES:
        stage = overrides[f"initialize.components.{name}.stage"] = _STAGES.index(step) + 1
        start_from = start_from or (run.best(_STAGES[stage - 2]) if stage > 1 else None)
    elif start_from and (start_from / name).is_dir():  # it goes on with PAIE or the tagger, whichever it has
        overrides[f"{model}.settings"] = read_settings(start_from / name)["architecture"]
    else:
        start_from = None  # a finished pipeline may lack PAIE, which then starts afresh
        if run.has("stage1") and preset.paie.can_learn_from(preset.extractor):
            overrides[f"initialize.components.{name}.extractor"] = str(run.best("stage1") / EXTRACTOR)
    if start_from:
        overrides["paths.weights"] = str(start_from / name)
    return overrides


def _reason_to_skip(run: Run, step: Step, has_events: list[bool]) -> str | None:
    if step != "paie" and any(doc.user_data.get("arguments_only") for doc in run.docs("dev")):
        return "only some of this corpus's triggers are labelled"
    if step == "classifier" and has_events.count(False) < _MIN_IRRELEVANT_SHARE * len(has_events):
        return "nearly every sentence has an event"
    return None


def _calibrate(run: Run, step: Step) -> None:
    name, dev, nlp = COMPONENTS[step], run.docs("dev"), spacy.load(run.best(step))
    component: Any = nlp.get_pipe(name)
    print("Setting thresholds on the dev set")
    if name == EXTRACTOR:
        calibration.calibrate_triggers(component, dev)
    if name == CLASSIFIER:
        calibration.calibrate_classifier(component, dev)
    else:
        calibration.calibrate_arguments(nlp, name, dev, gold_triggers=step == "paie")
    component.to_disk(run.best(step) / name)


def train_step(run: Run, step: Step, preset: Preset, start_from: Path | None = None) -> None:
    """`start_from` is a pipeline whose weights the step takes over, in place of the previous stage's."""
    started, output = time.monotonic(), run.training / step
    sentences = EventCorpus(run.corpus / "train.spacy", split=True)(spacy.blank("en"))
    has_events = [bool(example.reference._.events) for example in sentences]
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    if reason := _reason_to_skip(run, step, has_events):
        print(f"Skipping {step}: {reason}.")
        srsly.write_json(output / "done.json", {"skipped": reason})
        return
    schedule = preset.steps[step]
    interval = schedule.steps_per_evaluation(sum(has_events) if step == "paie" else len(has_events))
    steps = interval * schedule.evaluations
    overrides = _model_overrides(run, step, preset, start_from) | {
        "paths.train": str(run.corpus / "train.spacy"),
        "paths.dev": str(run.corpus / "dev.spacy"),
        "system.seed": preset.seed,
        "corpora.dev.max_words": preset.dev_words,
        "training.max_steps": steps,
        "training.eval_frequency": interval,
        "training.dropout": schedule.dropout,
        "training.accumulate_gradient": schedule.accumulation,
        "training.batcher.size": schedule.batch_size,
        "training.optimizer.learn_rate.initial_rate": schedule.rate,
        "training.optimizer.learn_rate.warmup_steps": max(round(_WARMUP_SHARE * steps), 1),
    }
    config = Path("configs", "extractor.cfg" if step in _STAGES else f"{step}.cfg")
    train(config, output, use_gpu=run.gpu, overrides=overrides)
    shutil.rmtree(output / "model-last")
    if step != "stage2":  # which keeps stage 1's thresholds
        _calibrate(run, step)
    srsly.write_json(output / "done.json", {"steps": steps, "seconds": round(time.monotonic() - started, 1)})
