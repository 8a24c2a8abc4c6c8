"""PAIE: a joint prompt's slots select argument spans in a window around a marked trigger."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from spacy_gtee.errors import InputError
from spacy_gtee.nn.arguments import TRIGGER_MARKER_WORDS, ArgumentNetwork, ArgumentSettings
from spacy_gtee.nn.backbone import Backbone, normalized
from spacy_gtee.nn.network import WEIGHTS_FILE, read_settings
from spacy_gtee.nn.packing import Packing
from spacy_gtee.nn.spans import NO_FILLER, SpanPointer
from spacy_gtee.ontology import words_of
from spacy_gtee.settings import GTEEArchitecture
from spacy_gtee.templates.joint_prompts import joint_prompt
from spacy_gtee.templates.pieces import Source
from spacy_gtee.templates.records import Filler, Passage, Range

_SPANS_PER_SLOT = 3


def assign_slots(gains: np.ndarray, slot_roles: Sequence[str], filler_roles: Sequence[str]) -> dict[int, int]:
    """Match each role's slots to its fillers. `gains[slot, filler]` is the log odds against "no filler"."""
    assigned: dict[int, int] = {}
    for role in set(filler_roles):
        slots, fillers = (np.flatnonzero(np.array(roles) == role) for roles in (slot_roles, filler_roles))
        rows, columns = linear_sum_assignment(gains[np.ix_(slots, fillers)], maximize=True)
        assigned.update(zip(slots[rows].tolist(), fillers[columns].tolist(), strict=True))
    return assigned


class PAIE(ArgumentNetwork):
    def __init__(self, settings: ArgumentSettings, stored: Path | None = None) -> None:
        super().__init__(settings)
        shape, types = settings.architecture, settings.ontology.types
        roles = self.roles if shape.prompt == "soft" else []
        self.marker_labels = [*TRIGGER_MARKER_WORDS, *((role, side) for role in roles for side in range(2))]
        self.backbone = Backbone(
            shape.backbone,
            stored and stored / "backbone",
            seq2seq=True,
            lora_rank=shape.lora_rank,
            decoder_layers=shape.decoder_layers,
            marker_words=[*TRIGGER_MARKER_WORDS, *(words_of(role) for role in roles for _ in range(2))],
        )
        first = self.backbone.first_marker + len(TRIGGER_MARKER_WORDS)
        soft_tokens = {role: (first + 2 * index, first + 2 * index + 1) for index, role in enumerate(roles)}
        self.prompts = {
            name: joint_prompt(
                name,
                kind,
                shape.prompt,
                settings.slot_counts.get(name, {}),
                self.backbone.pieces,
                soft_tokens,
            )
            for name, kind in types.items()
        }
        self.pointer = SpanPointer(self.backbone.width)

    def row_labels(self) -> dict[str, list[Any]]:
        return {"backbone.markers": self.marker_labels}

    def learn_from(self, extractor: Path) -> None:
        """Start from a saved extractor's generator and pointer, which already know the roles."""
        theirs, ours = read_settings(extractor)["architecture"], self.settings.architecture
        if not ours.can_learn_from(GTEEArchitecture(**theirs)):
            raise InputError(f"{extractor} has another backbone, decoder_layers or lora_rank than PAIE.")
        with safe_open(extractor / WEIGHTS_FILE, "pt") as tensors:
            for name, weight in self.tuned_parameters().items():
                if name != "backbone.markers":
                    weight.data.copy_(tensors.get_tensor(name.replace("backbone.", "generator.", 1)))

    def _log_probs(self, passages: Sequence[Passage], sources: Sequence[Source]) -> Tensor:
        """`[passages, slots, options]`: equations 1 to 3."""
        backbone, start = self.backbone, self.backbone.decoder_start
        encoded = backbone.encode(sources)
        prompts = [self.prompts[passage.records[0].type] for passage in passages]
        wanted = [[len(start) + at for slot in prompt.slots for at in range(*slot)] for prompt in prompts]
        states = backbone.decode(
            [start + prompt.ids for prompt in prompts], backbone.remember(encoded), wanted
        )
        if self.settings.architecture.decode_window:
            window_states = backbone.decode([source.ids for source in sources], backbone.remember(encoded))
            encoded = encoded._replace(states=window_states)
        layout = Packing([len(prompt.slots) for prompt in prompts], self.device)
        names = Packing([end - first for prompt in prompts for first, end in prompt.slots], self.device)
        # Normalising makes this sum the paper's mean.
        slots = layout.pad(normalized((names.pad(states) * names.real[..., None]).sum(1)))
        triggers, sentences = self.places(passages)
        triggers = triggers[:, None].expand(*slots.shape[:2], 2)
        keys = self.pointer.keys(encoded.words())
        return self.pointer(slots, keys, triggers, self.settings.max_argument_words, sentences).log_softmax(
            -1
        )

    def loss(self, passages: Sequence[Passage]) -> Tensor:
        records = [self.learnable(passage.records[0]) for passage in passages]
        options = np.full((len(records), 1 + max(len(record.fillers) for record in records)), NO_FILLER)
        for row, record in enumerate(records):
            options[row, 1 : 1 + len(record.fillers)] = [
                self.option(filler.span) for filler in record.fillers
            ]
        log_probs = self._log_probs(passages, [self.source(passage) for passage in passages])
        gold = log_probs.gather(
            2, torch.tensor(options, device=self.device)[:, None].expand(-1, log_probs.shape[1], -1)
        )
        gains = (gold[..., 1:] - gold[..., :1]).detach().cpu().numpy()
        chosen = np.zeros(gold.shape, dtype=np.float32)
        for row, record in enumerate(records):
            roles = self.prompts[record.type].roles
            assigned = assign_slots(gains[row], roles, [filler.role for filler in record.fillers])
            for slot in range(len(roles)):
                chosen[row, slot, 1 + assigned.get(slot, -1)] = 1.0
        return -(gold * torch.tensor(chosen, device=self.device)).sum() / len(passages)

    def candidates(self, passages: Sequence[Passage], sources: Sequence[Source]) -> list[list[Filler]]:
        """A span's score is its probability summed over the role's slots, which may share it between them."""
        best = self._log_probs(passages, sources)[..., 1:].topk(_SPANS_PER_SLOT)
        found = []
        for passage, probs, options in zip(
            passages, best.values.exp().tolist(), (best.indices + 1).tolist(), strict=True
        ):
            scores: dict[tuple[str, Range], float] = defaultdict(float)
            for slot, role in enumerate(self.prompts[passage.records[0].type].roles):
                for prob, option in zip(probs[slot], options[slot], strict=True):
                    if prob and (span := self.span(option)):
                        scores[role, span] += prob
            found.append([Filler(role, span, min(score, 1.0)) for (role, span), score in scores.items()])
        return found
