"""One fused update of all the weights of a stack."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn
from torch.optim.adam import adam
from torch.optim.sgd import sgd

OPTIMIZERS = ("sgd", "adam", "adamw")
_FASTEST_RATE = 0.025
_LEAST_MOMENTUM = 0.5


class FlatOptimizer:
    """Moves a module's weights and gradients into one vector each, so that a step or a snapshot is one operation.

    It calls torch's functional optimisers: the classes import the compiler, which takes longer than a whole fit.
    """

    def __init__(self, module: nn.Module, settings: Mapping[str, Any]) -> None:
        self._parameters = list(module.parameters())
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        self._gradient = torch.zeros_like(self.weights)
        sizes = [parameter.numel() for parameter in self._parameters]
        parts = zip(self._parameters, torch.split(self.weights, sizes), torch.split(self._gradient, sizes), strict=True)
        for parameter, weights, gradient in parts:
            parameter.data, parameter.grad = weights.view_as(parameter), gradient.view_as(parameter)
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._steps = self.weights.new_zeros(())
        self._settings = settings

    def step(self, epoch: int) -> None:
        """`epoch` counts from 0."""
        settings = self._settings
        slowing = 1 + settings["decay"] * epoch if settings["scheduler"] == "inverse_time" else 1
        state = [self.weights], [self._gradient], [self._mean]
        shared = {"lr": settings["learning_rate"] / slowing, "weight_decay": settings["weight_decay"]}
        if settings["optimizer"] == "sgd":
            sgd(
                *state,
                foreach=False,
                momentum=settings["momentum"],
                dampening=0,
                nesterov=False,
                maximize=False,
                **shared,
            )
            return
        adam(
            *state,
            exp_avg_sqs=[self._square],
            max_exp_avg_sqs=[],
            state_steps=[self._steps],
            fused=True,
            decoupled_weight_decay=settings["optimizer"] == "adamw",
            amsgrad=False,
            beta1=settings["momentum"],
            beta2=0.999,
            eps=1e-8,
            maximize=False,
            **shared,
        )

    def release(self) -> None:
        """Give each parameter its own memory again."""
        for parameter in self._parameters:
            parameter.data, parameter.grad = parameter.data.clone(), None


def hastened(settings: dict[str, Any], epochs: int) -> dict[str, Any]:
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
