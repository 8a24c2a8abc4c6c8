"""What the extractor's and PAIE's networks share: modes, storage, and starting from earlier weights."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import torch
from pydantic import BaseModel, ConfigDict
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from spacy_gtee.errors import InputError
from spacy_gtee.nn.backbone import Backbone
from spacy_gtee.nn.linear import has_fast_bfloat16
from spacy_gtee.nn.spans import NO_FILLER
from spacy_gtee.ontology import Ontology
from spacy_gtee.templates.records import Passage, Range, Record

FORMAT_VERSION = 1
SETTINGS_FILE, WEIGHTS_FILE = "settings.json", "weights.safetensors"


class Settings(BaseModel):
    """All that a network needs beside its weights. Training and calibration fill it in."""

    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    ontology: Ontology
    max_argument_words: int
    argument_threshold: float = 0.0


def read_settings(path: Path) -> dict[str, Any]:
    if not (path / SETTINGS_FILE).is_file():
        raise InputError(f"{path} holds no trained component: it has no {SETTINGS_FILE}.")
    settings = json.loads((path / SETTINGS_FILE).read_text(encoding="utf-8"))
    if settings["version"] > FORMAT_VERSION:
        raise InputError(f"{path} has format version {settings['version']}; upgrade spacy-gtee to open it.")
    return settings


def covering(values: Iterable[int], share: float, at_least: int) -> int:
    """The smallest limit that lets `share` of the values through."""
    ordered = sorted(values)
    return max(at_least, ordered[math.ceil(share * len(ordered)) - 1]) if ordered else at_least


def argument_limit(records: Iterable[Record]) -> int:
    return covering(
        (end - start for record in records for _, (start, end), _ in record.fillers), 0.998, at_least=8
    )


class Network(nn.Module):
    settings_type: ClassVar[type[Settings]]
    settings: Any

    def __init__(self, settings: Any, stored: Path | None = None) -> None:
        super().__init__()
        self.settings = settings

    def loss(self, passages: Sequence[Passage]) -> Tensor:
        raise NotImplementedError

    def trainable_parameters(self) -> list[nn.Parameter]:
        return list(self.tuned_parameters().values())

    def row_labels(self) -> dict[str, list[Any]]:
        """For each tensor with a row per type, role or attribute value, the names of those rows."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def batch_tokens(self) -> int:
        """On a CPU, larger batches gain nothing and make tensors that the allocator maps afresh each time."""
        return 2048 if self.device.type == "cpu" else 16384

    @property
    def backbones(self) -> dict[str, Backbone]:
        return {name: child for name, child in self.named_children() if isinstance(child, Backbone)}

    def piece_count(self, word: str) -> int:
        raise NotImplementedError

    def option(self, span: Range | None) -> int:
        """A span's index among the pointer's options. Options are in the order of their spans."""
        return NO_FILLER if span is None else span[0] * self.settings.max_argument_words + span[1] - span[0]

    def span(self, option: int) -> Range | None:
        start, extra_words = divmod(option - 1, self.settings.max_argument_words)
        return None if option == NO_FILLER else (start, start + extra_words + 1)

    def learnable(self, record: Record) -> Record:
        """The record without the fillers that are too long for the pointer."""
        limit = self.settings.max_argument_words
        return replace(record, fillers=[one for one in record.fillers if one.span[1] - one.span[0] <= limit])

    def tuned_parameters(self) -> dict[str, nn.Parameter]:
        """All but the pretrained weights that adapters leave as they are."""
        backbones = self.backbones.values()
        fixed = {weight for backbone in backbones for weight in backbone.parameters()}
        fixed -= {weight for backbone in backbones for weight in backbone.tuned_parameters()}
        return {name: weight for name, weight in self.named_parameters() if weight not in fixed}

    def forget_copies(self) -> None:
        for backbone in self.backbones.values():
            backbone.forget_copies()

    @contextmanager
    def learning(self, dropout: float) -> Iterator[None]:
        if not self.training:
            self.train()
            self.forget_copies()
            self.requires_grad_(False)
            for weight in self.trainable_parameters():
                weight.requires_grad_()
        for backbone in self.backbones.values():
            backbone.dropout = dropout
        in_int8 = any(backbone.trains_in_int8 for backbone in self.backbones.values())
        with torch.autocast(self.device.type, torch.bfloat16, not in_int8 and has_fast_bfloat16(self.device)):
            yield

    @contextmanager
    def predicting(self, precision: str) -> Iterator[None]:
        if self.training:
            self.eval()
            self.forget_copies()
        for backbone in self.backbones.values():
            backbone.precision = precision
        with torch.inference_mode():
            yield

    def save(self, path: Path, *, tuned_only: bool = False) -> None:
        """With `tuned_only`, write half precision and leave out the backbones, which then load by name."""
        path.mkdir(parents=True, exist_ok=True)
        (path / SETTINGS_FILE).write_text(self.settings.model_dump_json(indent=1), encoding="utf-8")
        if tuned_only:
            tensors = {name: weight.half() for name, weight in self.tuned_parameters().items()}
        else:
            tensors = self._tensors()
            for name, backbone in self.backbones.items():
                backbone.save_description(path / name)
        save_file(
            {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()},
            path / WEIGHTS_FILE,
        )

    def _tensors(self) -> dict[str, Tensor]:
        """The state, with tied weights listed once."""
        state = self.state_dict()
        return {
            name: tensor
            for name, tensor in [*self.named_parameters(), *self.named_buffers()]
            if name in state
        }

    @classmethod
    def load(cls, path: Path) -> Self:
        network = cls(cls.settings_type.model_validate(read_settings(path)), path)
        tensors = load_file(path / WEIGHTS_FILE)
        for name, backbone in network.backbones.items():
            # Flan-T5 has an output layer of its own, though its config says that it is tied.
            if (weight := tensors.get(f"{name}.model.lm_head.weight")) is not None:
                backbone.model.lm_head.weight = nn.Parameter(weight, requires_grad=not backbone.has_lora)
        is_whole = all((path / name).is_dir() for name in network.backbones)
        expected = network._tensors() if is_whole else network.tuned_parameters()
        if differing := expected.keys() ^ tensors.keys():
            raise InputError(f"{path / WEIGHTS_FILE} does not fit its settings: see {min(differing)}.")
        network.load_state_dict(tensors, strict=False)
        return network.eval()

    @torch.no_grad()
    def inherit(self, earlier: "Network") -> None:
        """Take over an earlier network's weights. Rows for new types, roles and values stay as they are."""
        old, old_labels, new_labels = earlier._tensors(), earlier.row_labels(), self.row_labels()
        for name, tensor in self._tensors().items():
            # Prefixes that stage 1 never used start afresh, so they may change size.
            if name.startswith("prefixes.") and earlier.settings.stage == 1:
                continue
            if name in new_labels and old[name].shape[1:] == tensor.shape[1:]:
                for row, label in enumerate(new_labels[name]):
                    if label in old_labels[name]:
                        tensor[row] = old[name][old_labels[name].index(label)]
            elif name in old and old[name].shape == tensor.shape:
                tensor.copy_(old[name])
            else:
                raise InputError(f"The earlier weights come from other model settings: {name} does not fit.")
        self.forget_copies()
