"""Type-specific and context-specific prefixes: equations 4, 5 and 7 of the paper."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spacy_gtee.nn.stack import Prefix

TYPE_HEADS = 8


class Prefixes(nn.Module):
    def __init__(
        self,
        n_types: int,
        length: int,
        width: int,
        context_width: int,
        layers: list[int],
        heads: int,
        head_width: int,
    ) -> None:
        """`layers` counts the encoder's and the decoder's self-attention layers."""
        super().__init__()
        self.layers, self.heads = layers, heads
        self.embeddings = nn.Parameter(torch.randn(n_types, length, width))  # P'
        self.query = nn.Linear(context_width, width)
        self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(3))
        expand = nn.Linear(width, sum(layers) * 2 * heads * head_width)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.Tanh(), expand)
        # Each stage starts where the last one ended. New prefixes are empty and hardly attended to,
        # and when the mask is lifted nearly all weight is still on the subtask's own type.
        for weight in (expand.weight, expand.bias, self.query.weight):
            nn.init.zeros_(weight)
        self.attention_bias = nn.Parameter(torch.full((sum(layers), heads), -3.0 - math.log(length)))
        self.own_type_bias = nn.Parameter(torch.tensor(3.0 + math.log(n_types)))

    def forward(self, types: Tensor, contexts: Tensor, dynamic: bool) -> tuple[Prefix, Prefix]:
        """The encoder's and the decoder's prefix, for `types [rows]` and `contexts [rows, width]`."""
        keys, values = (
            project(self.embeddings).unflatten(2, (TYPE_HEADS, -1)) for project in (self.key, self.value)
        )
        queries = self.query(contexts).unflatten(1, (TYPE_HEADS, -1))
        logits = torch.einsum("rhd,tlhd->rlht", queries, keys) / math.sqrt(keys.shape[-1])
        own = F.one_hot(types, len(keys))[:, None, None]
        logits = logits + own * self.own_type_bias if dynamic else logits.masked_fill(own == 0, -torch.inf)
        mixed = torch.einsum("rlht,tlhd->rlhd", logits.softmax(-1), values).flatten(2)
        activations = self.mlp(self.output(mixed)).unflatten(2, (sum(self.layers), 2, self.heads, -1))
        halves = activations.permute(0, 2, 3, 4, 1, 5).split(self.layers, 1)
        encoder, decoder = map(Prefix, halves, self.attention_bias.split(self.layers))
        return encoder, decoder
