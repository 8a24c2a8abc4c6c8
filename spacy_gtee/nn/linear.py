"""Linear layers for training, and faster frozen copies of them for prediction."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spacy_gtee.nn.lora import joined_adapters, merged_weight

Linear = Callable[[Tensor], Tensor]
# Makes one function of several layers that read the same input. Their outputs are joined.
LinearMaker = Callable[..., Linear]


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_avx2_supported() and torch.backends.mkldnn.is_available()


def resolve_precision(precision: str, device: torch.device) -> str:
    if precision == "int8" and not has_int8(device):
        raise ValueError('precision = "int8" needs an x86 processor with AVX2. Use "auto".')
    if precision != "auto":
        return precision
    return "int8" if has_int8(device) else "bfloat16" if has_fast_bfloat16(device) else "float32"


class Int8Linear:
    """8-bit activations with a range per row, so that no row's result depends on its batch."""

    # Without VNNI, pairs of products are summed in 16 bits, which 8-bit weights would overflow.
    WEIGHT_LEVELS = 63

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.scales = weight.abs().amax(1).clamp_min(1e-8) / self.WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.row_sums, self.bias = levels.sum(1) * self.scales, bias

    def __call__(self, rows: Tensor) -> Tensor:
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_min_(1e-20) / 253
        # Zero falls on a level: many activations and gradients are near it, and their errors would add up.
        lowest_level = (low / step).floor_()
        # By way of int32, since torch's cast from floats to bytes is not vectorised.
        levels = (rows / step).add_(0.5 - lowest_level).int().to(torch.uint8)
        # oneDNN compiles a kernel for each number of rows, so there should be few such numbers.
        multiple = 1 << max(len(rows).bit_length() - 5, 0)
        levels = F.pad(levels, (0, 0, 0, -len(rows) % multiple))
        products = torch.ops.onednn.qlinear_pointwise(
            levels,
            1.0,
            0,
            self.packed,
            self.scales,
            self.zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        products = products[: len(rows)].addcmul_(lowest_level, self.row_sums)
        return torch.addcmul(self.bias, products, step, out=products)


def _float_linear(weight: Tensor, bias: Tensor, rows: Tensor) -> Tensor:
    return F.linear(rows.to(weight.dtype), weight, bias).float()


def trainable_linear(*layers: nn.Module) -> Linear:
    return layers[0] if len(layers) == 1 else lambda rows: torch.cat([layer(rows) for layer in layers], -1)


def _joined_bias(layers: Sequence[Any]) -> Tensor:
    biases = [torch.zeros_like(one.weight[:, 0]) if one.bias is None else one.bias for one in layers]
    return torch.cat(biases).detach()


class _FixedProduct(torch.autograd.Function):
    """A linear map with fixed weights, given as the map and its transpose."""

    @staticmethod
    def forward(context: Any, rows: Tensor, product: Linear, transposed: Linear) -> Tensor:
        context.transposed = transposed
        return product(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return context.transposed(gradient), None, None


def adapted_int8_linear(*layers: Any) -> Linear:
    """For training: fixed weights multiply in int8, forward and backward, and adapters in float32."""
    weight = torch.cat([layer.weight.detach() for layer in layers])
    product = Int8Linear(weight, _joined_bias(layers))
    transposed = Int8Linear(weight.T.contiguous(), torch.zeros_like(weight[0]))

    def apply(rows: Tensor) -> Tensor:
        down, up = joined_adapters(layers)
        return torch.addmm(_FixedProduct.apply(rows, product, transposed), F.linear(rows, down), up.T)

    return apply


@torch.no_grad()
def frozen_linear(*layers: nn.Linear, precision: str) -> Linear:
    weights = [merged_weight(layer) for layer in layers]
    weight = torch.cat(weights) if len(weights) > 1 else weights[0]
    bias = _joined_bias(layers)
    if precision == "int8":
        return Int8Linear(weight, bias)
    dtype = getattr(torch, precision)
    return partial(_float_linear, weight.to(dtype), bias.to(dtype))
