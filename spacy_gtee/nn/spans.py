"""Heads that score runs of words. A span is `(start, width - 1)` on a grid `[words, max width]`."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spacy_gtee.nn.backbone import Words
from spacy_gtee.templates.records import Range

RULED_OUT = -1e4  # finite, so that no loss or gradient becomes NaN
NO_FILLER = 0
WIDTH_BUCKETS = 16
_DISTANCE_EDGES = [-48, -32, -22, -15, -10, -7, *range(-5, 7), 8, 11, 16, 23, 33, 49]
DISTANCE_BUCKETS = 2 * (len(_DISTANCE_EDGES) + 1)


def by_end(values: Tensor, max_width: int) -> Tensor:
    """`[…, words]` to `[…, words, max_width]`: the value at each span's last word, zero past the end."""
    return F.pad(values, (0, max_width - 1)).unfold(-1, max_width, 1)


def width_buckets(max_width: int, device: torch.device) -> Tensor:
    return torch.arange(max_width, device=device).clamp_max(WIDTH_BUCKETS - 1)


def distance_buckets(n_words: int, triggers: Tensor, sentences: Tensor | None) -> Tensor:
    """`[rows, slots, words]`: how far each word is from the trigger, and whether outside its sentence."""
    positions = torch.arange(n_words, device=triggers.device)
    distances = positions - positions.clamp(triggers[..., :1], triggers[..., 1:] - 1)
    buckets = 2 * torch.bucketize(distances, triggers.new_tensor(_DISTANCE_EDGES), right=True)
    if sentences is None:
        return buckets
    return buckets + ((positions < sentences[:, :1]) | (positions >= sentences[:, 1:]))[:, None]


class TriggerHead(nn.Module):
    """For each span and type, the logit that the span triggers an event of that type."""

    HIDDEN = 256

    def __init__(self, width: int, n_types: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(width, self.HIDDEN), nn.Linear(width, self.HIDDEN)
        self.widths = nn.Parameter(torch.zeros(WIDTH_BUCKETS, self.HIDDEN))
        # Rare types learn what a trigger looks like from the common ones.
        self.any_type, self.each_type = nn.Linear(self.HIDDEN, 1), nn.Linear(self.HIDDEN, n_types)
        nn.init.constant_(self.each_type.bias, -6.0)

    def forward(self, words: Words, max_width: int) -> Tensor:
        """Returns `[rows, words, max_width, types]`."""
        lasts = by_end(self.last(words.lasts).transpose(1, 2), max_width).permute(0, 2, 3, 1)
        widths = self.widths[width_buckets(max_width, lasts.device)]
        hidden = F.gelu(self.first(words.firsts)[:, :, None] + lasts + widths)
        logits = (self.any_type(hidden) + self.each_type(hidden)).float()
        return logits.masked_fill(~by_end(words.real, max_width)[..., None], RULED_OUT)

    @staticmethod
    def loss(logits: Tensor, gold: Sequence[tuple[int, Range, int]]) -> Tensor:
        """`gold` lists the row, span and type of each trigger."""
        targets = torch.zeros_like(logits)
        cells = [(row, start, end - start - 1, kind) for row, (start, end), kind in gold]
        if cells := [cell for cell in cells if cell[2] < logits.shape[2]]:
            targets[tuple(torch.tensor(cells, device=logits.device).T)] = 1.0
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum")


class PointerKeys(NamedTuple):
    words: Words
    extras: Words

    def select(self, rows: list[int]) -> "PointerKeys":
        return PointerKeys(self.words.select(rows), self.extras.select(rows))


class SpanPointer(nn.Module):
    """A slot's distribution over spans. Option 0 is "no filler"; the rest are the grid, row by row.

    The selectors are PAIE's equations 2 and 3. Our additions are a small term that knows the trigger,
    the distance from it and the span's width, and one softmax over whole spans.
    """

    HIDDEN = 128

    def __init__(self, width: int) -> None:
        super().__init__()
        self.selectors = nn.Parameter(torch.full((2, width), 0.1))
        self.slot, self.trigger, self.first, self.last = (nn.Linear(width, self.HIDDEN) for _ in range(4))
        self.distances = nn.ModuleList(nn.Linear(self.HIDDEN, DISTANCE_BUCKETS) for _ in range(2))
        self.widths = nn.Linear(self.HIDDEN, WIDTH_BUCKETS)
        self.no_filler = nn.Linear(self.HIDDEN, 1)
        nn.init.constant_(self.no_filler.bias, 4.0)

    def keys(self, words: Words) -> PointerKeys:
        return PointerKeys(words, Words(self.first(words.firsts), self.last(words.lasts), words.real))

    def forward(
        self,
        slots: Tensor,
        keys: PointerKeys,
        triggers: Tensor,
        max_width: int,
        sentences: Tensor | None = None,
    ) -> Tensor:
        """Logits `[rows, slots, options]` for normalised `slots [rows, slots, width]`.

        `triggers` is `[rows, slots, 2]`, and `sentences`, where a row has more than one, `[rows, 2]`.
        """
        words, extras = keys
        rows = torch.arange(len(slots), device=slots.device)[:, None]
        hidden = F.gelu(self.slot(slots) + self.trigger(words.firsts[rows, triggers[..., 0]]))
        buckets = distance_buckets(words.real.shape[1], triggers, sentences)
        starts, ends = (
            (slots * self.selectors[edge] @ words[edge].mT).float() * slots.shape[-1] ** -0.5
            + (hidden @ extras[edge].mT).float() * self.HIDDEN**-0.5
            + self.distances[edge](hidden).gather(2, buckets)
            for edge in range(2)
        )
        widths = self.widths(hidden)[..., width_buckets(max_width, slots.device)]
        grid = starts[..., None] + by_end(ends, max_width) + widths[:, :, None]
        grid = grid.masked_fill(~by_end(words.real, max_width)[:, None], RULED_OUT)
        return torch.cat([self.no_filler(hidden).float(), grid.flatten(2)], -1)
