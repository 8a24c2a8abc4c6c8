"""Low-rank adapters, by peft."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

_NOT_ADAPTED = ("lm_head", "pooler.dense")


def add_lora(model: nn.Module, rank: int) -> None:
    """Give each linear layer an adapter, and freeze the rest. Rank 0 leaves the whole model trainable."""
    if rank:
        layers = [name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)]
        targets = [name for name in layers if name not in _NOT_ADAPTED]
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), model)


def is_adapter(name: str) -> bool:
    return ".lora_" in name


def joined_adapters(layers: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """Several layers' adapters as one down and one up projection, with their outputs joined."""
    down = torch.cat([layer.lora_A["default"].weight * layer.scaling["default"] for layer in layers])
    return down, torch.block_diag(*(layer.lora_B["default"].weight for layer in layers))


@torch.no_grad()
def merged_weight(layer: Any) -> Tensor:
    if isinstance(layer, LoraLayer):
        return layer.get_delta_weight("default").add_(layer.weight)
    return layer.weight.detach()


def fold_adapters(model: nn.Module, state: dict[str, Tensor], *_: Any) -> None:
    """Turn `model`'s state into that of a plain model which computes the same. Fits `state_dict`'s hook."""
    for name in list(state):
        tensor = state.pop(name)
        if name.endswith(".base_layer.weight"):
            tensor = merged_weight(model.get_submodule(name.removesuffix(".base_layer.weight")))
        if not is_adapter(name):
            state[name.replace(".base_layer", "")] = tensor
