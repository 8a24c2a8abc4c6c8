"""The paper's procedure, on transformers' own model and `generate`: the reference and the speed baseline."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import AttentionInterface, AttentionMaskInterface, GenerationConfig
from transformers.initialization import no_init_weights
from transformers.masking_utils import eager_mask

from spacy_gtee.nn.backbone import Backbone
from spacy_gtee.nn.gtee import GTEE, Subtask
from spacy_gtee.nn.lora import fold_adapters
from spacy_gtee.nn.stack import Prefix, with_prefix_bias
from spacy_gtee.nn.triggers import predict_attributes, read_in_batches
from spacy_gtee.templates.parser import parse_output
from spacy_gtee.templates.records import Passage, Record

BEAM_SIZE = 6
BATCH_SIZE = 16
_ATTENTION = "gtee_prefix"


def _prefix_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    position_bias: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    mask = attention_mask if attention_mask is not None else query.new_zeros(len(query), 1, 1, key.shape[2])
    if position_bias is not None:
        mask = mask + position_bias
    if prefix := getattr(module, "prefix", None):
        keys_values, bias = prefix
        keys, values = (
            keys_values.repeat_interleave(len(query) // len(keys_values), 0).to(query.dtype).unbind(1)
        )
        key, value = torch.cat([keys, key], 2), torch.cat([values, value], 2)
        mask = with_prefix_bias(mask, bias.to(mask.dtype), keys.shape[2])
    return F.scaled_dot_product_attention(query, key, value, mask, scale=scaling).transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _prefix_attention)
AttentionMaskInterface.register(_ATTENTION, eager_mask)


def plain_model(generator: Backbone, dtype: torch.dtype = torch.float32) -> Any:
    """The generator as an ordinary transformers model: adapters folded in, markers in the vocabulary."""
    state = generator.model.state_dict()
    fold_adapters(generator.model, state)
    for name, tensor in state.items():
        if name.endswith(("shared.weight", "embed_tokens.weight", "lm_head.weight")):
            state[name] = torch.cat([tensor, generator.markers.detach()])
        elif name == "final_logits_bias":
            state[name] = F.pad(tensor, (0, len(generator.markers)))
    config = copy.deepcopy(generator.model.config)
    config.vocab_size += len(generator.markers)
    config._attn_implementation = _ATTENTION
    with no_init_weights():
        model = type(generator.model)(config)
    model.load_state_dict({name: tensor.to(dtype) for name, tensor in state.items()}, assign=True)
    # Pretrained generation settings, such as a ban on repeated n-grams, would break templates.
    model.generation_config = GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
    )
    return model.eval()


def set_prefixes(model: Any, *prefixes: Prefix | None) -> None:
    for half, prefix in zip((model.get_encoder(), model.get_decoder()), prefixes, strict=True):
        layers = [
            layer for name, layer in half.named_modules() if name.endswith((".self_attn", ".SelfAttention"))
        ]
        for index, layer in enumerate(layers):
            layer.prefix = prefix and (prefix.keys_values[:, index], prefix.bias[index])


def _generate(
    network: GTEE, model: Any, sources: list[list[int]], beam_size: int
) -> list[tuple[list[int], list[float]]]:
    """Each source's output, and the log probability of each of its tokens."""
    rows = [torch.tensor(ids, device=network.device) for ids in sources]
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    encoded = model.get_encoder()(input_ids=pad_sequence(rows, batch_first=True), attention_mask=mask)
    states = encoded.last_hidden_state
    limit = min(network.settings.max_output_tokens, network.generator.max_tokens)
    outputs = model.generate(
        encoder_outputs=encoded,
        attention_mask=mask,
        num_beams=beam_size,
        max_length=limit,
        early_stopping=beam_size > 1,
    )
    logits = model(encoder_outputs=(states,), attention_mask=mask, decoder_input_ids=outputs[:, :-1]).logits
    log_probs = -F.cross_entropy(logits.flatten(0, 1).float(), outputs[:, 1:].flatten(), reduction="none")
    skipped, end = len(network.generator.decoder_start), model.config.eos_token_id
    return [
        (ids[: [*ids, end].index(end)], scores[skipped - 1 :])
        for ids, scores in zip(
            outputs[:, skipped:].tolist(), log_probs.view(len(rows), -1).tolist(), strict=True
        )
    ]


def extract(
    network: GTEE, model: Any, passages: Sequence[Passage], types: list[int], threshold: float, beam_size: int
) -> list[list[Record]]:
    """Generate freely for every passage and every type, and parse what comes out."""
    found: list[list[Record]] = [[] for _ in passages]
    for batch, words, contexts in read_in_batches(network, passages):
        # By type, so that the short answers for absent types do not wait for long ones.
        subtasks = [Subtask(row, kind) for kind in types for row in range(len(batch))]
        for at in range(0, len(subtasks), BATCH_SIZE):
            chunk = subtasks[at : at + BATCH_SIZE]
            set_prefixes(model, *network.prefixes_for(chunk, contexts))
            sources = [network.source(passages[batch[row]], kind).ids for row, kind in chunk]
            for (row, kind), output in zip(chunk, _generate(network, model, sources, beam_size), strict=True):
                records = parse_output(
                    network.templates[kind], network.word_pieces(passages[batch[row]]), *output
                )
                for record in (record for record in records if record.score >= threshold):
                    place = torch.tensor(
                        [[row], [record.trigger[0]], [record.trigger[1] - 1]], device=network.device
                    )
                    record.attributes = predict_attributes(network, words, *place)[0]
                    found[batch[row]].append(record)
    return found
