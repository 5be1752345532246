"""What some models can do beyond predicting. Views ask `model.can(ability)`, never for a model's class.

Every method takes encoded rows, shape (patients, predictors).
"""

from typing import Protocol, runtime_checkable

from survcore.arrays import Floats


@runtime_checkable
class Reconstructs(Protocol):
    """Sums a patient up in a code, and rebuilds their values from it."""

    def transform(self, x: Floats, /) -> Floats: ...

    def reconstruct(self, x: Floats, /) -> Floats: ...

    def reconstruction_error(self, x: Floats, /) -> float: ...


@runtime_checkable
class HazardRatios(Protocol):
    """Gives log hazard ratios with their standard errors."""

    def contrast(self, x: Floats, reference: Floats, /) -> tuple[Floats, Floats]: ...


@runtime_checkable
class Differentiable(Protocol):
    """Gives the gradient of the event's constant log-risk."""

    def gradient(self, x: Floats, /) -> Floats: ...
