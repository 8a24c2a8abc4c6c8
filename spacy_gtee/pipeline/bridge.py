"""A torch network as a Thinc model, whose output is its loss."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from thinc.api import Model, Optimizer, Shim, get_torch_default_device

from spacy_gtee.nn.network import Network
from spacy_gtee.settings import Architecture
from spacy_gtee.templates.records import Passage


class NetworkShim(Shim):
    """Steps with torch's fused AdamW, at the rate, decay and clipping of the config's optimizer.

    Thinc's own Adam is several times slower, and clips each tensor by itself.
    """

    @property
    def network(self) -> Network | None:
        return self._model

    def hold(self, network: Network) -> None:
        self._model, self._optimizer = network, None
        self._move(get_torch_default_device())

    def _move(self, device: torch.device) -> None:
        if self._model is not None:
            self._model.to(device).forget_copies()

    def to_device(self, device_type: str, device_id: int) -> None:
        self._move(torch.device("cuda", device_id) if device_type == "gpu" else torch.device("cpu"))

    def finish_update(self, optimizer: Optimizer) -> None:
        if self._optimizer is None:
            self._optimizer = torch.optim.AdamW(
                self._model.trainable_parameters(),
                betas=(optimizer.b1, optimizer.b2),
                eps=optimizer.eps,
                weight_decay=optimizer.L2,
                fused=True,
            )
        (group,) = self._optimizer.param_groups
        group["lr"] = optimizer.learn_rate
        if optimizer.grad_clip:
            torch.nn.utils.clip_grad_norm_(group["params"], optimizer.grad_clip)
        self._optimizer.step()
        self._optimizer.zero_grad()


def _forward(model: Model, passages: Sequence[Passage], is_train: bool) -> tuple[float, Callable]:
    network = model.shims[0]._model
    with network.learning(model.attrs["dropout_rate"]):
        loss = network.loss(passages)

    def backprop(_: Any) -> None:
        # In stage 2, a batch without events may not reach the prefixes.
        if loss.requires_grad:
            loss.backward()

    return loss.item(), backprop


def network_model(architecture: Architecture) -> Model:
    attrs = {"architecture": architecture, "dropout_rate": 0.0}
    return Model("gtee_network", _forward, shims=[NetworkShim(None)], attrs=attrs)
