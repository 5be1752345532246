"""Fused updates of all the weights of a stack."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from survcore.models.training.layers import Dense
from survcore.models.training.torch_internals import Updater, thin_product

OPTIMIZERS = ("sgd", "adam", "adamw")
_FASTEST_RATE = 0.025
_LEAST_MOMENTUM = 0.5
TILE_WEIGHTS = 2**19


class FlatOptimizer:
    """Moves a module's weights into one vector, so that a step or a snapshot is one operation.

    A very wide layer is bound by memory traffic instead. Its gradient is made and used tile by tile, in the cache.
    """

    def __init__(self, module: nn.Module, settings: Mapping[str, Any]) -> None:
        def updater(weights: Tensor) -> Updater:
            return Updater(weights, settings["optimizer"], settings["momentum"], settings["weight_decay"])

        self._settings = settings
        wide = [each for each in module.modules() if isinstance(each, Dense) and each.weight[0].numel() > TILE_WEIGHTS]
        small = [each for each in module.parameters() if not any(each is layer.weight for layer in wide)]
        self._parameters = small + [layer.weight for layer in wide]
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self._parameters)
        sizes = [parameter.numel() for parameter in small]
        self._small = updater(self.weights[: sum(sizes)])
        self._gradient = torch.zeros_like(self._small.weights)
        for parameter, gradient in zip(small, torch.split(self._gradient, sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._average = self.weights.clone() if settings["averaging"] else None
        self._steps = 0
        self._tiles = []
        for layer in wide:
            members, outputs, inputs = layer.weight.shape
            height = max(1, TILE_WEIGHTS // inputs)
            for member in range(members):
                for rows in (slice(start, start + height) for start in range(0, outputs, height)):
                    self._tiles.append((layer, member, rows, updater(layer.weight.data[member, rows])))

    def step(self, epoch: int) -> None:
        """`epoch` counts from 0."""
        settings = self._settings
        rate = settings["learning_rate"] / (1 + settings["decay"] * epoch * (settings["scheduler"] == "inverse_time"))
        self._small.step(self._gradient, rate)
        for layer, member, rows, tile in self._tiles:
            gradient, inputs = layer.gradient_factors
            gradient = thin_product(gradient[member, rows], inputs[member]).contiguous()
            if layer.l1_slope:
                gradient.add_(tile.weights.sign(), alpha=layer.l1_slope)
            tile.step(gradient, rate)
        self._steps += 1
        if self._average is not None:
            # A short memory at first, or the random start would linger.
            self._average.lerp_(self.weights, 1 - min(settings["averaging"], self._steps / (self._steps + 3)))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within this, the module has the moving average of its weights, if one is kept."""
        if self._average is None:
            yield
            return
        latest = self.weights.clone()
        self.weights.copy_(self._average)
        yield
        self.weights.copy_(latest)

    def snapshot(self) -> Tensor:
        """The weights that training would end with now."""
        return (self.weights if self._average is None else self._average).clone()

    def release(self) -> None:
        """Give each parameter its own memory again, and let the layers forget the last batch."""
        for parameter in self._parameters:
            parameter.data, parameter.grad = parameter.data.clone(), None
        for layer, *_ in self._tiles:
            layer.gradient_factors = ()


def previewed(settings: dict[str, Any], epochs: int) -> dict[str, Any]:
    """A preview of the whole training in `epochs`: fewer and larger steps, with a shorter memory to match.

    Merely cut short, a slow trial would be judged on its random start. Early stopping has no set length to imitate.
    """
    rate, momentum = settings["learning_rate"], settings["momentum"]
    haste = 1 if settings["early_stopping"] else max(1, min(settings["n_epochs"] / epochs, _FASTEST_RATE / rate))
    shorter = min(momentum, max(momentum**haste, _LEAST_MOMENTUM))
    # SGD's momentum adds gradients up, where Adam's averages them.
    lost_push = (1 - shorter) / (1 - momentum) if settings["optimizer"] == "sgd" else 1
    changes = {"learning_rate": rate * haste * lost_push, "momentum": shorter, "decay": settings["decay"] * haste}
    return settings | changes | {"n_epochs": epochs}
