"""An encoder's or a decoder's forward pass over packed tokens, with prefixes and a cache per row.

It computes what transformers computes, from the same layers (see `families`). It exists because rows
here advance by different numbers of tokens, and because padding is a large part of a CPU's work.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from spacy_gtee.nn.linear import Linear
from spacy_gtee.nn.packing import Packing

_CACHE_GROWTH = 64
# Not cuDNN's, which is compiled anew for each shape.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Prefix(NamedTuple):
    """Extra keys and values for each self-attention layer of one stack."""

    keys_values: Tensor  # [rows, layers, 2, heads, length, head width]
    bias: Tensor  # [layers, heads], added to the prefix's attention logits


class Sublayer(NamedTuple):
    """Attention or feed-forward: a projection in, a projection out, and the norm around them."""

    into: Linear
    out: Linear
    norm: Linear


class Block(NamedTuple):
    attention: Sublayer
    feed_forward: Sublayer
    cross_attention: Sublayer | None = None
    cross_keys_values: Linear | None = None


@dataclass
class Memory:
    """What a decoder attends to: each layer's keys and values, `[rows, 2, heads, length, head width]`."""

    source: list[Tensor]
    source_mask: Tensor
    past: list[Tensor]  # the prefix, then the tokens so far
    lengths: list[int]  # of each row's tokens so far
    prefix_bias: Tensor | None
    prefix_length: int

    def select(self, rows: list[int]) -> None:
        index = torch.tensor(rows, device=self.source_mask.device)
        self.lengths = [self.lengths[row] for row in rows]
        used = self.prefix_length + max(self.lengths) + _CACHE_GROWTH // 4
        self.past = [layer[..., :used, :].index_select(0, index) for layer in self.past]
        self.source = [layer.index_select(0, index) for layer in self.source]
        self.source_mask = self.source_mask.index_select(0, index)


class _Readers(NamedTuple):
    """The tokens that attend in a decoder's layer, and their causal mask."""

    layout: Packing
    mask: Tensor
    tokens: Tensor | None = None  # their indices, where they are not all


def additive(allowed: Tensor) -> Tensor:
    return torch.where(allowed, 0.0, -torch.inf)


def _dropout(states: Tensor, rate: float) -> Tensor:
    """Eight draws from each random number. On a CPU, torch's own takes a twentieth of a training step."""
    if not rate:
        return states
    numbers = torch.empty(states.numel() // 8 + 1, dtype=torch.int64, device=states.device).random_(
        -(2**63), None
    )
    cut = min(round(256 * rate), 255)
    kept = numbers.view(torch.uint8)[: states.numel()].view(states.shape) >= cut
    return states * (kept * (256 / (256 - cut)))


def with_prefix_bias(mask: Tensor, bias: Tensor, length: int) -> Tensor:
    """Widen an additive mask `[rows, heads or 1, queries, keys]` to cover a prefix."""
    shape = (len(mask), len(bias), mask.shape[2], -1)
    return torch.cat([bias[:, None, None].expand(*shape[:3], length), mask.expand(shape)], -1)


@dataclass
class Stack:
    blocks: list[Block]
    heads: int
    activation: Linear
    embed: Callable[[Tensor, Tensor], Tensor]  # from token vectors and positions
    scale: float | None = None
    final_norm: Linear | None = None  # a stack that has one normalises before each sublayer, not after
    relative_bias: Callable[[Tensor], Tensor] | None = None  # from key position minus query position
    dropout: float = 0.0

    def encode(self, vectors: Tensor, packing: Packing, prefix: Prefix | None = None) -> Tensor:
        """`[tokens, width]` to the same."""
        mask = additive(packing.real)[:, None, None]
        if self.relative_bias:
            columns = torch.arange(packing.shape[1], device=packing.device)
            mask = mask + self.relative_bias((columns - columns[:, None])[None])

        def attend(layer: int, projected: Tensor) -> Tensor:
            heads = self._heads(packing.pad(projected), 3)
            keys_values, layer_mask = heads[:, 1:], mask
            if prefix:
                keys_values = torch.cat([prefix.keys_values[:, layer], keys_values], -2)
                layer_mask = with_prefix_bias(mask, prefix.bias[layer], prefix.keys_values.shape[-2])
            return self._attention(heads[:, 0], keys_values, layer_mask, packing)

        return self._run(vectors, packing.columns, attend)

    def remember(self, encoded: Tensor, packing: Packing, prefix: Prefix | None = None) -> Memory:
        projections = (block.cross_keys_values for block in self.blocks)
        source = [
            self._heads(packing.pad(project(encoded)), 2).contiguous() for project in projections if project
        ]
        past = list(prefix.keys_values.unbind(1)) if prefix else [layer[..., :0, :] for layer in source]
        mask = additive(packing.real)[:, None, None]
        return Memory(source, mask, past, [0] * len(mask), prefix.bias if prefix else None, past[0].shape[-2])

    def decode(
        self,
        vectors: Tensor,
        packing: Packing,
        counts: Sequence[int],
        memory: Memory,
        wanted: Sequence[Sequence[int]] | None = None,
    ) -> Tensor:
        """Feed each row its next `counts[row]` tokens, which may be none.

        With `wanted`, only the tokens at those places in each row come back. The last layer then does no
        more for the others than to keep their keys and values.
        """
        positions = packing.tensor(memory.lengths)[packing.rows] + packing.columns
        is_first_call = not any(memory.lengths)
        memory.lengths = [length + count for length, count in zip(memory.lengths, counts, strict=True)]
        used = memory.prefix_length + max(memory.lengths)
        readers = [self._readers(packing, positions, memory)] * len(self.blocks)
        if wanted is not None:
            tokens = packing.indices(wanted)
            layout = Packing([len(row) for row in wanted], packing.device)
            readers[-1] = self._readers(layout, positions[tokens], memory)._replace(tokens=tokens)

        def attend(layer: int, projected: Tensor) -> Tensor:
            past, (layout, mask, kept) = memory.past[layer], readers[layer]
            queries, keys_values = projected.tensor_split([projected.shape[1] // 3], 1)
            if is_first_call:
                past = torch.cat([past, self._heads(packing.pad(keys_values), 2)], -2)
            else:
                if used > past.shape[-2]:
                    past = F.pad(past, (0, 0, 0, used - past.shape[-2] + _CACHE_GROWTH))
                places = memory.prefix_length + positions
                past[packing.rows, :, :, places] = keys_values.unflatten(1, (2, self.heads, -1))
            memory.past[layer] = past
            if memory.prefix_bias is not None:
                mask = with_prefix_bias(mask, memory.prefix_bias[layer], memory.prefix_length)
            queries = self._heads(layout.pad(queries if kept is None else queries[kept]), 1)[:, 0]
            return self._attention(queries, past[..., :used, :], mask, layout)

        def cross_attend(layer: int, projected: Tensor) -> Tensor:
            layout = readers[layer].layout
            queries = self._heads(layout.pad(projected), 1)[:, 0]
            return self._attention(queries, memory.source[layer], memory.source_mask, layout)

        return self._run(vectors, positions, attend, cross_attend, readers[-1].tokens)

    def _readers(self, layout: Packing, positions: Tensor, memory: Memory) -> _Readers:
        distances = torch.arange(max(memory.lengths), device=layout.device) - layout.pad(positions)[..., None]
        mask = additive(distances <= 0)[:, None]
        return _Readers(layout, mask + self.relative_bias(distances) if self.relative_bias else mask)

    def _heads(self, padded: Tensor, parts: int) -> Tensor:
        """`[rows, length, parts * width]` to `[rows, parts, heads, length, head width]`."""
        return padded.unflatten(2, (parts, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def _attention(self, queries: Tensor, keys_values: Tensor, mask: Tensor, packing: Packing) -> Tensor:
        keys, values = keys_values.to(queries.dtype).unbind(1)
        with sdpa_kernel(_ATTENTION_KERNELS) if queries.is_cuda else nullcontext():
            mixed = F.scaled_dot_product_attention(
                queries, keys, values, mask.to(queries.dtype), scale=self.scale
            )
        return packing.unpad(mixed.transpose(1, 2).flatten(2))

    def _run(
        self,
        vectors: Tensor,
        positions: Tensor,
        attend: Callable[[int, Tensor], Tensor],
        cross_attend: Callable[[int, Tensor], Tensor] | None = None,
        kept: Tensor | None = None,
    ) -> Tensor:
        """If the last layer's `attend` answers for some tokens only, `kept` has their indices."""
        states = _dropout(self.embed(vectors, positions), self.dropout)
        for layer, block in enumerate(self.blocks):
            for sublayer, mix in (
                (block.attention, attend),
                (block.cross_attention, cross_attend),
                (block.feed_forward, lambda _, hidden: self.activation(hidden)),
            ):
                if sublayer and mix:
                    update = sublayer.out(
                        mix(layer, sublayer.into(sublayer.norm(states) if self.final_norm else states))
                    )
                    if kept is not None and mix is attend and block is self.blocks[-1]:
                        states = states[kept]
                    states = states + _dropout(update, self.dropout)
                    states = states if self.final_norm else sublayer.norm(states)
        return self.final_norm(states) if self.final_norm else states
