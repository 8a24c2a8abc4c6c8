"""Where one run of the workflow keeps its files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_gtee.formats import read_docs
from spacy_gtee.workflow.presets import Step

CLASSIFIER, EXTRACTOR, PAIE = "gtee_irrelevance", "gtee_event_extractor", "paie_argument_extractor"
COMPONENTS: dict[Step, str] = {
    "classifier": CLASSIFIER,
    "stage1": EXTRACTOR,
    "stage2": EXTRACTOR,
    "stage3": EXTRACTOR,
    "paie": PAIE,
}


@dataclass(frozen=True)
class Run:
    """Paths are relative to the project's folder. `name` is the corpus's, except in an experiment."""

    corpus: Path
    name: str
    gpu: int = -1

    @property
    def training(self) -> Path:
        return Path("training", self.name)

    @property
    def metrics(self) -> Path:
        return Path("metrics", self.name)

    @property
    def finished(self) -> Path:
        return self.training / "model-best"

    def best(self, step: Step) -> Path:
        return self.training / step / "model-best"

    def has(self, step: Step) -> bool:
        return self.best(step).is_dir()

    def docs(self, split: str) -> list[Doc]:
        return list(read_docs(self.corpus / f"{split}.spacy", spacy.blank("en")))

    @cached_property
    def _loaded(self) -> dict[Step, Language]:
        return {}

    def pipeline(self, *steps: Step) -> Language:
        """The steps' best components in one pipeline."""
        nlp = spacy.blank("en")
        for step in steps:
            if step not in self._loaded:
                self._loaded[step] = spacy.load(self.best(step))
            nlp.add_pipe(COMPONENTS[step], source=self._loaded[step])
        return nlp
