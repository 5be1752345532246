"""Every call below torch's documented surface, each kept for its speed.

`tests/models/test_torch_internals.py` holds each to its documented counterpart, and checks that no other file has one.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from survcore.models.formula import SELU_ALPHA, SELU_SCALE

_aten = torch.ops.aten
_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")

# Each carries a gradient back through an activation, given the values before and after it, in one pass over memory.
SLOPES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "relu": lambda gradient, _, after: _aten.threshold_backward(gradient, after, 0),
    "selu": lambda gradient, _, after: _aten.elu_backward(gradient, SELU_ALPHA, SELU_SCALE, 1, True, after),
    "silu": lambda gradient, before, _: _aten.silu_backward(gradient, before),
    "gelu": lambda gradient, before, _: _aten.gelu_backward(gradient, before),
    "tanh": lambda gradient, _, after: _aten.tanh_backward(gradient, after),
}


def thin_product(left: Tensor, right: Tensor) -> Tensor:
    """`left` @ `right`.T, without a gradient. With one short side, oneDNN is twice as fast as MKL on AMD cores."""
    if left.is_cpu and _HAS_ONEDNN:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
        return product
    return left @ right.T


class Updater:
    """Steps one tensor as torch's SGD, Adam or AdamW would. Those classes import the compiler, which outlasts a fit."""

    def __init__(self, weights: Tensor, rule: str, momentum: float, weight_decay: float) -> None:
        self.weights, self._rule, self._momentum = weights, rule, momentum
        self._shared: dict[str, Any] = {"weight_decay": weight_decay, "maximize": False}
        self._mean, self._square = torch.zeros_like(weights), torch.zeros_like(weights)
        self._steps = weights.new_zeros(())

    def step(self, gradient: Tensor, rate: float) -> None:
        """Change the weights in place."""
        options: dict[str, Any]
        if self._rule == "sgd":
            options = self._shared | {"foreach": False, "dampening": 0, "nesterov": False}
            sgd([self.weights], [gradient], [self._mean], momentum=self._momentum, lr=rate, **options)
        else:
            options = self._shared | {"fused": True, "decoupled_weight_decay": self._rule == "adamw", "amsgrad": False}
            memory = [self._mean], [self._square], list[Tensor](), [self._steps]
            adam([self.weights], [gradient], *memory, beta1=self._momentum, beta2=0.999, eps=1e-8, lr=rate, **options)
