"""Dense layers of many networks at once.

Values have the shape (networks, units, patients). Training differentiates them by hand: with autograd, a search or
small batches take a third longer, and a very wide layer half as long again. The tests hold the result to autograd's.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from survcore.models.formula import Linear
from survcore.models.training.products import is_large, is_large_alone, thin_products
from survcore.models.training.torch_internals import SLOPES

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "selu": torch.selu_,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "tanh": torch.tanh_,
}


class DropoutMasks:
    """Masks cut at random offsets from one long random strip; drawing each afresh would take half of a step."""

    _OFFSETS = 2**16

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._strips: dict[float, Tensor] = {}

    def like(self, values: Tensor, rate: float) -> Tensor:
        """0 for a dropped value and 1 / (1 − rate) for a kept one."""
        size, strip = values.numel(), self._strips.get(rate)
        if strip is None or strip.numel() < size + self._OFFSETS:
            kept = self._rng.random(size + self._OFFSETS, dtype=np.float32) >= rate
            strip = self._strips[rate] = torch.from_numpy(kept).to(values) / (1 - rate)
        offset = int(self._rng.random() * self._OFFSETS)
        return strip[offset : offset + size].view(values.shape)


class Trace(NamedTuple):
    """What one layer saw and made in a training step."""

    mask: Tensor | None
    inputs: Tensor
    before: Tensor
    after: Tensor


class Dense(nn.Module):
    """Optional dropout, a linear map and an optional activation, for each of `members` networks."""

    def __init__(
        self, members: int, inputs: int, outputs: int, activation: str | None = None, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(members, outputs, inputs, dtype=torch.float32))
        self.bias = nn.Parameter(torch.empty(members, outputs, 1, dtype=torch.float32))
        self.activation, self.dropout = activation, dropout
        self.gradient_factors: tuple[Tensor, ...] = ()
        self.l1_slope = 0.0

    def initialise(self, rng: np.random.Generator, gain: float = 1.0, bias: float | None = None) -> None:
        """As `torch.nn.Linear` does, but from our generator; `gain` scales the weights, and `bias` is fixed."""
        bound = self.weight.shape[2] ** -0.5
        for values, scale in ((self.weight, bound * gain), (self.bias, bound)):
            values.data = torch.from_numpy((rng.random(values.shape, dtype=np.float32) * 2 - 1) * np.float32(scale))
        if bias is not None:
            self.bias.data.fill_(bias)

    def step(self) -> Linear:
        """The trained layer, for a formula."""
        return Linear(self.weight.detach().numpy(), self.bias.detach().mT.numpy(), self.activation)

    def trace(self, inputs: Tensor, masks: DropoutMasks | None) -> Trace:
        mask = masks.like(inputs, self.dropout) if masks and self.dropout else None
        if mask is not None:
            inputs = inputs * mask
        weight = self.weight
        if masks and (weight.grad is None or is_large_alone(weight, inputs)):
            before = thin_products(weight, inputs).add_(self.bias)
        else:
            before = torch.baddbmm(self.bias, weight, inputs)
        return Trace(mask, inputs, before, ACTIVATIONS[self.activation](before) if self.activation else before)

    def backward(self, trace: Trace, gradient: Tensor, onward: bool = True) -> Tensor:
        """Write the parameters' gradients; with `onward`, return the inputs' gradient."""
        if self.activation:
            gradient = SLOPES[self.activation](gradient, trace.before, trace.after)
        weight = self.weight
        if weight.grad is None:
            # Too wide to keep a gradient: the optimiser multiplies these out, tile by tile.
            self.gradient_factors = gradient, trace.inputs
        elif is_large(weight, trace.inputs):
            weight.grad.copy_(thin_products(gradient, trace.inputs.mT))
        elif weight.shape[2] < min(16, weight.shape[1]):
            # The same product, but BLAS takes half the time with the short side first.
            weight.grad.copy_(torch.bmm(trace.inputs, gradient.mT).mT)
        else:
            torch.bmm(gradient, trace.inputs.mT, out=weight.grad)
        if self.l1_slope and weight.grad is not None:
            weight.grad.add_(weight.sign(), alpha=self.l1_slope)
        torch.sum(gradient, dim=2, keepdim=True, out=self.bias.grad)
        if not onward:
            return gradient
        large = weight.grad is not None and is_large_alone(weight, trace.inputs)
        product = torch.mul if weight.shape[1] == 1 else thin_products if large else torch.bmm
        gradient = product(weight.mT, gradient)
        return gradient if trace.mask is None else gradient.mul_(trace.mask)


def trace_layers(layers: Sequence[Dense], inputs: Tensor, masks: DropoutMasks | None) -> list[Trace]:
    traces = []
    for layer in layers:
        traces.append(layer.trace(inputs, masks))
        inputs = traces[-1].after
    return traces
