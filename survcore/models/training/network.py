"""What the training loop needs from a stack of networks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from survcore.models.training.batches import Batch
from survcore.models.training.layers import Dense, DropoutMasks, trace_layers

Terms = dict[str, float]


class Network(nn.Module, ABC):
    """`members` networks of one shape. `risk_path` leads from the scaled predictors to a patient's `scores`."""

    risk_path: list[Dense]

    @abstractmethod
    def __init__(self, members: int, inputs: int, scores: int, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.members = members

    @abstractmethod
    def learn(self, batch: Batch, masks: DropoutMasks) -> Terms:
        """Write every parameter's gradient, and return the loss terms averaged over members, `cox` per event."""

    def other_terms(self, batch: Batch) -> Terms:
        """The terms beside `cox`, without dropout."""
        return {}

    def total(self, terms: Terms, events_per_batch: float) -> float:
        """The loss of one batch that these terms add up to."""
        return terms["cox"]

    @property
    def width(self) -> int:
        """The values that one member works out for each patient's log-risk."""
        return sum(layer.weight.shape[1] for layer in self.risk_path)

    def alone(self, member: int) -> Self:
        """One member as a stack of its own, which shares its weights and gradients with this one."""
        shared: dict[int, Any] = {}
        for whole in self.parameters():
            assert whole.grad is not None
            own = shared[id(whole)] = nn.Parameter(whole.data[member : member + 1])
            own.grad = whole.grad[member : member + 1]
        twin = deepcopy(self, shared)
        twin.members = 1
        return twin

    def join(self, others: Sequence["Network"]) -> None:
        """Take in the members of these trained stacks."""
        for own, *theirs in zip(*(each.parameters() for each in (self, *others)), strict=True):
            own.data = torch.cat([each.data for each in (own, *theirs)])
        self.members += sum(each.members for each in others)

    def initialise(self, rng: np.random.Generator) -> None:
        for layer in self.modules():
            if isinstance(layer, Dense):
                layer.initialise(rng)

    def expand(self, basis: Tensor) -> None:
        """Take the original columns x, where training saw `basis` @ x."""
        first = self.risk_path[0]
        first.weight = nn.Parameter(first.weight.detach() @ basis)

    def stacked(self, x: Tensor) -> Tensor:
        """Rows of shape (patients, predictors) as every member's input."""
        return x.T.expand(self.members, -1, -1)

    def scores(self, inputs: Tensor) -> Tensor:
        """Shape (members, scores, patients), without dropout."""
        return trace_layers(self.risk_path, inputs, None)[-1].after
