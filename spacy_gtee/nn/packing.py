"""Rows of different lengths, laid end to end. Linear layers see no padding; only attention does."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor


class Packing:
    """Converts between packed tokens `[tokens, …]` and padded rows `[rows, longest, …]`."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes = np.asarray(lengths)
        self.starts = np.cumsum(sizes) - sizes
        self.device = device
        columns = np.arange(max(sizes.max(), 1))
        real = columns < sizes[:, None]
        self.shape = real.shape
        self.real = self.tensor(real)
        self.rows, self.columns = map(self.tensor, real.nonzero())
        self._token_at = self.tensor(np.where(real, self.starts[:, None] + columns, 0).ravel())
        self._cell_of = self.tensor(np.flatnonzero(real))

    def tensor(self, values: Sequence | np.ndarray) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(values), device=self.device)

    def join(self, rows: Sequence[Sequence]) -> Tensor:
        return self.tensor(np.array(list(chain.from_iterable(rows)), dtype=np.int64))

    def pad(self, packed: Tensor) -> Tensor:
        """Padding repeats the first token, so it is finite and must be masked."""
        return packed.index_select(0, self._token_at).unflatten(0, self.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._cell_of)

    def indices(self, positions: Sequence[Sequence[int]]) -> Tensor:
        """Where the given positions of each row lie among the packed tokens."""
        return self.join(positions) + self.tensor(np.repeat(self.starts, [len(row) for row in positions]))

    def pick(self, packed: Tensor, positions: Sequence[Sequence[int]]) -> Tensor:
        return packed.index_select(0, self.indices(positions))


def length_batches(
    lengths: Sequence[int], budget: int, ranks: Sequence[int] | None = None
) -> Iterator[list[int]]:
    """Indices in batches of at most `budget` tokens once padded: of similar rank, then of similar length."""
    batch: list[int] = []
    longest = 0
    for index in np.lexsort([lengths, ranks or lengths]).tolist():
        if batch and (len(batch) + 1) * max(longest, lengths[index]) > budget:
            yield batch
            batch, longest = [], 0
        batch.append(index)
        longest = max(longest, lengths[index])
    if batch:
        yield batch
