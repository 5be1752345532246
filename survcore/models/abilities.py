"""What some models can do beyond predicting. Views ask for an ability, never for a model's class."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike

from survcore.arrays import Floats


@runtime_checkable
class Reconstructs(Protocol):
    def transform(self, X: ArrayLike) -> Floats: ...

    def reconstruct(self, X: ArrayLike) -> Floats: ...

    def reconstruction_error(self, X: ArrayLike) -> float: ...


@runtime_checkable
class Linear(Protocol):
    def contrast(self, X: ArrayLike, reference: ArrayLike) -> tuple[Floats, Floats]: ...
