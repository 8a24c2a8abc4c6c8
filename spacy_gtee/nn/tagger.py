"""An encoder that tags each role's arguments in a window around a marked trigger."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spacy_gtee.nn.arguments import TRIGGER_MARKER_WORDS, ArgumentNetwork, ArgumentSettings
from spacy_gtee.nn.backbone import Backbone, Words
from spacy_gtee.nn.packing import Packing
from spacy_gtee.nn.spans import (
    DISTANCE_BUCKETS,
    RULED_OUT,
    WIDTH_BUCKETS,
    by_end,
    distance_buckets,
    width_buckets,
)
from spacy_gtee.ontology import words_of
from spacy_gtee.templates.pieces import Source
from spacy_gtee.templates.records import Filler, Passage, best_fillers

_LOWEST_SCORE = 0.001


def log_partition(grid: Tensor) -> Tensor:
    """Of scores `[…, words, max width]`: the log of the summed weights of all sets of disjoint spans."""
    # For each of the next words, the total over the text from there on.
    ahead = torch.zeros_like(grid[..., 0, :])
    for spans in reversed(grid.unbind(-2)):
        total = torch.cat([ahead[..., :1], spans + ahead], -1).logsumexp(-1, keepdim=True)
        ahead = torch.cat([total, ahead[..., :-1]], -1)
    return ahead[..., 0]


def span_probabilities(grid: Tensor) -> Tensor:
    """Each span's chance of being in the set, which is the gradient of the log partition."""
    with torch.inference_mode(False), torch.enable_grad():
        scores = grid.clone().requires_grad_()
        return torch.autograd.grad(log_partition(scores).sum(), scores)[0]


class RoleHead(nn.Module):
    """A span's score for a role adds up its first word's, its last word's, all its words' and its width's."""

    HIDDEN = 512

    def __init__(self, width: int, n_roles: int) -> None:
        super().__init__()
        self.first, self.last, self.trigger = (nn.Linear(width, self.HIDDEN) for _ in range(3))
        self.distances = nn.Parameter(0.1 * torch.randn(DISTANCE_BUCKETS, self.HIDDEN))
        # Rare roles learn what an argument looks like from the common ones.
        self.any_role = nn.Linear(self.HIDDEN, 3)
        self.each_role = nn.Parameter(0.01 * torch.randn(n_roles, 3, self.HIDDEN))
        self.widths = nn.Parameter(-5.0 - 0.3 * torch.arange(WIDTH_BUCKETS).repeat(n_roles, 1))

    def forward(
        self, words: Words, roles: Tensor, triggers: Tensor, sentences: Tensor, max_width: int
    ) -> Tensor:
        """`[rows, roles, words, max_width]`, for the roles `[rows, roles]` of each row's type."""
        rows = torch.arange(len(roles), device=roles.device)
        buckets = distance_buckets(words.real.shape[1], triggers[:, None], sentences)[:, 0]
        trigger = self.trigger(words.firsts[rows, triggers[:, 0]])[:, None]
        hidden = F.gelu(self.first(words.firsts) + self.last(words.lasts) + trigger + self.distances[buckets])
        tags = torch.einsum("rwh,roth->rotw", hidden, self.each_role[roles]).float()
        starts, ends, insides = (tags + self.any_role(hidden).mT[:, None]).unbind(2)
        widths = self.widths[roles][..., width_buckets(max_width, roles.device)]
        grid = starts[..., None] + by_end(ends, max_width) + by_end(insides, max_width).cumsum(-1)
        return (grid + widths[:, :, None]).masked_fill(~by_end(words.real, max_width)[:, None], RULED_OUT)


class Tagger(ArgumentNetwork):
    """A semi-Markov CRF for each role: any number of fillers, of which overlapping ones compete."""

    def __init__(self, settings: ArgumentSettings, stored: Path | None = None) -> None:
        super().__init__(settings)
        shape, types = settings.architecture, settings.ontology.types
        assert shape.tagger
        self.backbone = Backbone(
            shape.tagger,
            stored and stored / "backbone",
            seq2seq=False,
            lora_rank=shape.lora_rank,
            marker_words=TRIGGER_MARKER_WORDS,
        )
        self.role_rows = {name: list(map(self.roles.index, kind.roles)) for name, kind in types.items()}
        self.prompts = {name: self.backbone.pieces.text(words_of(name)) for name in types}
        self.head = RoleHead(self.backbone.width, len(self.roles))

    @property
    def max_window_pieces(self) -> int:
        return super().max_window_pieces - max(map(len, self.prompts.values()))

    def row_labels(self) -> dict[str, list[Any]]:
        return dict.fromkeys(["head.each_role", "head.widths"], self.roles)

    def encoder_prompt(self, name: str) -> list[int]:
        return self.prompts[name]

    def _grid(self, passages: Sequence[Passage], sources: Sequence[Source]) -> Tensor:
        roles = [self.role_rows[passage.records[0].type] for passage in passages]
        layout = Packing([len(row) for row in roles], self.device)
        grid = self.head(
            self.backbone.encode(sources).words(),
            layout.pad(layout.join(roles)),
            *self.places(passages),
            self.settings.max_argument_words,
        )
        return grid.masked_fill(~layout.real[..., None, None], RULED_OUT)

    def _roles_of(self, passage: Passage) -> Sequence[str]:
        return self.settings.ontology.types[passage.records[0].type].roles

    def loss(self, passages: Sequence[Passage]) -> Tensor:
        grid = self._grid(passages, [self.source(passage) for passage in passages])
        # A set with overlapping spans has no probability, so one of them stands for the others.
        cells = [
            (row, self._roles_of(passage).index(role), start, end - start - 1)
            for row, passage in enumerate(passages)
            for role, (start, end), _ in best_fillers(self.learnable(passage.records[0]).fillers, 0)
        ]
        gold = grid[tuple(torch.tensor(cells, dtype=torch.long, device=self.device).view(-1, 4).T)]
        return (log_partition(grid).sum() - gold.sum()) / len(passages)

    def candidates(self, passages: Sequence[Passage], sources: Sequence[Source]) -> list[list[Filler]]:
        probabilities = span_probabilities(self._grid(passages, sources)).clamp_max(1)
        likely = probabilities >= _LOWEST_SCORE
        found: list[list[Filler]] = [[] for _ in passages]
        for (row, role, start, extra), score in zip(
            likely.nonzero().tolist(), probabilities[likely].tolist(), strict=True
        ):
            found[row].append(Filler(self._roles_of(passages[row])[role], (start, start + extra + 1), score))
        return found
