"""Presets: the models, and how long and how fast each step trains."""

import math
from pathlib import Path
from typing import Any, Literal

import srsly
from confection import Config
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from spacy_gtee.errors import InputError
from spacy_gtee.settings import GTEEArchitecture, PAIEArchitecture

Step = Literal["classifier", "stage1", "stage2", "stage3", "paie"]
_MAX_EXTRA_PASSES = 4


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Schedule(_Strict):
    epochs: float = Field(gt=0)
    batch_size: int = Field(gt=0)  # in sentences
    rate: float = Field(gt=0)
    accumulation: int = Field(1, gt=0)
    dropout: float = 0.1
    min_steps: int = 0
    max_steps: int | None = None
    evaluations: int = Field(2, gt=0)

    def steps_per_evaluation(self, n_examples: int) -> int:
        steps = self.epochs * n_examples / self.batch_size
        # A small corpus needs more passes; a tiny one should still finish quickly.
        steps = max(steps, min(self.min_steps, _MAX_EXTRA_PASSES * steps))
        return math.ceil(min(steps, self.max_steps or steps) / self.evaluations)


class ClassifierModel(_Strict):
    encoder: str | None = None
    lora_rank: int | None = None


class Preset(_Strict):
    classifier: ClassifierModel = ClassifierModel()
    extractor: GTEEArchitecture = GTEEArchitecture()
    # A preset that gives `paie` starts from PAIE's own defaults, which are the bundled model's.
    paie: PAIEArchitecture = PAIEArchitecture(tagger="FacebookAI/roberta-base", reach=0.97)
    steps: dict[Step, Schedule] = Field(min_length=5)
    dev_words: int = 0  # of the dev set, for choosing checkpoints; 0 takes all
    seed: int = 0


def _read(path: Path) -> Config:
    if not path.is_file():
        known = ", ".join(sorted(other.stem for other in path.parent.glob("*.yml")))
        raise InputError(f"{path}: no such preset; there are: {known}")
    data: Any = srsly.read_yaml(path)
    parent = data.pop("extends", None)
    return (_read(path.with_stem(parent)) if parent else Config()).merge(data)


def load_preset(path: Path) -> Preset:
    try:
        return Preset.model_validate(dict(_read(path)))
    except ValidationError as error:
        raise InputError.from_validation(str(path), error) from None
