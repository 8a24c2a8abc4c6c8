"""Where each family of transformers models keeps the layers that a `Stack` needs."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from spacy_gtee.nn.linear import LinearMaker
from spacy_gtee.nn.stack import Block, Stack, Sublayer


def _bart(half: Any, linear: LinearMaker) -> Stack:
    blocks = []
    for layer in half.layers:
        own = layer.self_attn
        block = Block(
            Sublayer(
                linear(own.q_proj, own.k_proj, own.v_proj), linear(own.out_proj), layer.self_attn_layer_norm
            ),
            Sublayer(linear(layer.fc1), linear(layer.fc2), layer.final_layer_norm),
        )
        if cross := getattr(layer, "encoder_attn", None):
            sublayer = Sublayer(linear(cross.q_proj), linear(cross.out_proj), layer.encoder_attn_layer_norm)
            block = block._replace(
                cross_attention=sublayer, cross_keys_values=linear(cross.k_proj, cross.v_proj)
            )
        blocks.append(block)

    def embed(vectors: Tensor, positions: Tensor) -> Tensor:
        table = half.embed_positions
        # An output that is longer than the table goes on at its last position, and is not cut off.
        rows = (positions + table.offset).clamp_max(len(table.weight) - 1)
        return half.layernorm_embedding(vectors * half.embed_tokens.embed_scale + table.weight[rows])

    return Stack(blocks, own.num_heads, layer.activation_fn, embed)


def _t5(half: Any, linear: LinearMaker) -> Stack:
    gated = half.config.is_gated_act
    blocks = []
    for first, *middle, last in (block.layer for block in half.block):
        own, dense = first.SelfAttention, last.DenseReluDense
        block = Block(
            Sublayer(linear(own.q, own.k, own.v), linear(own.o), first.layer_norm),
            Sublayer(
                linear(dense.wi_0, dense.wi_1) if gated else linear(dense.wi),
                linear(dense.wo),
                last.layer_norm,
            ),
        )
        if middle:
            cross = middle[0].EncDecAttention
            sublayer = Sublayer(linear(cross.q), linear(cross.o), middle[0].layer_norm)
            block = block._replace(cross_attention=sublayer, cross_keys_values=linear(cross.k, cross.v))
        blocks.append(block)
    bottom = half.block[0].layer[0].SelfAttention

    def relative_bias(distances: Tensor) -> Tensor:
        buckets = bottom._relative_position_bucket(
            distances,
            not bottom.is_decoder,
            bottom.relative_attention_num_buckets,
            bottom.relative_attention_max_distance,
        )
        return bottom.relative_attention_bias(buckets).permute(0, 3, 1, 2)

    def gate(hidden: Tensor) -> Tensor:
        gates, values = hidden.chunk(2, -1)
        return dense.act(gates) * values

    activation = gate if gated else dense.act
    return Stack(
        blocks, own.n_heads, activation, lambda vectors, _: vectors, 1.0, half.final_layer_norm, relative_bias
    )


def _bert(model: Any, linear: LinearMaker) -> Stack:
    blocks = []
    for layer in model.encoder.layer:
        own, after = layer.attention.self, layer.attention.output
        blocks.append(
            Block(
                Sublayer(linear(own.query, own.key, own.value), linear(after.dense), after.LayerNorm),
                Sublayer(
                    linear(layer.intermediate.dense), linear(layer.output.dense), layer.output.LayerNorm
                ),
            )
        )
    tables = model.embeddings
    first_position = 0 if model.config.model_type == "bert" else model.config.pad_token_id + 1

    def embed(vectors: Tensor, positions: Tensor) -> Tensor:
        placed = vectors + tables.position_embeddings(positions + first_position)
        return tables.LayerNorm(placed + tables.token_type_embeddings.weight[0])

    return Stack(blocks, model.config.num_attention_heads, layer.intermediate.intermediate_act_fn, embed)


SEQ2SEQ: dict[str, Callable[[Any, LinearMaker], Stack]] = {"bart": _bart, "t5": _t5}
ENCODERS = dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], _bert)
