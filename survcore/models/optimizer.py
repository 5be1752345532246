"""One fused update of all the weights of a stack."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn
from torch.optim.adam import adam
from torch.optim.sgd import sgd

OPTIMIZERS = ("sgd", "adam", "adamw")


class FlatOptimizer:
    """Moves a module's weights and gradients into one vector each, so that a step or a snapshot is one operation.

    It calls torch's functional optimisers: the classes import the compiler, which takes longer than a whole fit.
    """

    def __init__(self, module: nn.Module, settings: Mapping[str, Any]) -> None:
        self._parameters = list(module.parameters())
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        self._gradient = torch.zeros_like(self.weights)
        sizes = [parameter.numel() for parameter in self._parameters]
        parts = zip(self._parameters, self.weights.split(sizes), self._gradient.split(sizes), strict=True)
        for parameter, weights, gradient in parts:
            parameter.data, parameter.grad = weights.view_as(parameter), gradient.view_as(parameter)
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._steps = self.weights.new_zeros(())
        self._settings = settings

    def step(self, epoch: int) -> None:
        """`epoch` counts from 0."""
        settings = self._settings
        slowing = 1 + settings["decay"] * epoch if settings["scheduler"] == "inverse_time" else 1
        state: Any = [self.weights], [self._gradient], [self._mean]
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
