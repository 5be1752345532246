"""A fitted model's arithmetic as data: chains of steps from the encoded predictors to scores.

A step takes values of shape (…, patients, columns), and needs NumPy alone. Given tensors in place of its arrays, the
same code runs in torch, which is how gradients are found.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from survcore.arrays import Floats, Ints, row_slices
from survcore.parts import Part
from survcore.stats.splines import spline_terms

_WIDEST_BLOCK = 2048
SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
# erfc(x) = t · polynomial(t) · exp(−x²) to within 1.5e-7, with t = 1 / (1 + p x) (Abramowitz and Stegun, 7.1.26).
_ERFC_P, _ERFC_POLYNOMIAL = 0.3275911, (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def _library(values: Any) -> Any:
    return np if isinstance(values, np.ndarray) else sys.modules["torch"]


def _gelu(values: Floats) -> Any:
    size = abs(values)
    t = 1 / (1 + size * (_ERFC_P * 0.5**0.5))
    tail = t * _ERFC_POLYNOMIAL[0]
    for coefficient in _ERFC_POLYNOMIAL[1:]:
        tail = (tail + coefficient) * t
    # The floor keeps exp() from numbers so small that they are slow.
    return (values + size * (1 - tail * _library(values).exp((values * values * -0.5).clip(min=-50)))) * 0.5


ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "relu": lambda x: x.clip(min=0),
    "selu": lambda x: SELU_SCALE * _library(x).where(x > 0, x, SELU_ALPHA * _library(x).expm1(x.clip(max=0))),
    "silu": lambda x: x * (1 + _library(x).tanh(x / 2)) / 2,
    "gelu": _gelu,
    "tanh": lambda x: _library(x).tanh(x),
}


class Step(Part, ABC):
    """One operation on every patient's values."""

    @abstractmethod
    def __call__(self, values: Floats) -> Any: ...


@dataclass(frozen=True, eq=False)
class Clip(Step, kind="clip"):
    """Each column is held between `low` and `high`."""

    low: Floats
    high: Floats

    def __call__(self, values: Floats) -> Any:
        return values.clip(self.low, self.high)


@dataclass(frozen=True, eq=False)
class Logs(Step, kind="logs"):
    """Each of `columns` becomes log(x + shift), where x + shift is at least `floor`."""

    columns: Ints
    shift: Floats
    floor: Floats

    def __call__(self, values: Floats) -> Any:
        changed = values + 0.0
        changed[:, self.columns] = _library(values).log((values[:, self.columns] + self.shift).clip(min=self.floor))
        return changed


@dataclass(frozen=True, eq=False)
class Scale(Step, kind="scale"):
    """z = (x − centre) · factor. With a `limit`, z / √(1 + (z / limit)²), which bends outliers softly towards it."""

    centre: Floats
    factor: Floats
    limit: float | None = None

    def __call__(self, values: Floats) -> Any:
        z = (values - self.centre) * self.factor
        return z if self.limit is None else z / _library(z).sqrt(1 + (z / self.limit) ** 2)


@dataclass(frozen=True, eq=False)
class Bends(Step, kind="bends"):
    """Appends the smooth step tanh(2 · (z − at)) / 2 − level for each of `columns`."""

    columns: Ints
    at: Floats
    level: Floats

    def __call__(self, values: Floats) -> Any:
        library = _library(values)
        return library.concat([values, library.tanh(2 * (values[:, self.columns] - self.at)) / 2 - self.level], axis=1)


@dataclass(frozen=True, eq=False)
class Splines(Step, kind="splines"):
    """Appends two curved terms for each of `columns`, in turn: (1, z, its two `spline_terms`) @ its `mixing`.

    `knots` is (columns, 4) and `mixing` (columns, 4, 2).
    """

    columns: Ints
    knots: Floats
    mixing: Floats

    def __call__(self, values: Floats) -> Any:
        library, z = _library(values), values[:, self.columns]
        powers = [0 * z + 1, z, *spline_terms(z, self.knots.T)]
        curves = [sum(power * self.mixing[:, row, term] for row, power in enumerate(powers)) for term in range(2)]
        return library.concat([values, library.stack(curves, axis=2).reshape(len(z), 2 * z.shape[1])], axis=1)


@dataclass(frozen=True, eq=False)
class Products(Step, kind="products"):
    """Appends each of the columns `first` times its own of `second`."""

    first: Ints
    second: Ints

    def __call__(self, values: Floats) -> Any:
        return _library(values).concat([values, values[:, self.first] * values[:, self.second]], axis=1)


@dataclass(frozen=True, eq=False)
class Linear(Step, kind="linear"):
    """activation(weight · x + bias) for each member of an ensemble, in the precision of the weights.

    `weight` is (members, outputs, inputs) and `bias` (members, 1, outputs).
    """

    weight: Floats
    bias: Floats
    activation: str | None = None

    def __call__(self, values: Any) -> Any:
        kind = self.weight.dtype
        inputs = values.astype(kind, copy=False) if isinstance(values, np.ndarray) else values.to(kind)
        outputs = inputs @ self.weight.mT + self.bias
        return ACTIVATIONS[self.activation](outputs) if self.activation else outputs


Chain = tuple[Step, ...]


def follow(steps: Sequence[Step], values: Any) -> Any:
    """The values after each step in turn."""
    return reduce(lambda so_far, step: step(so_far), steps, values)


def blocks_for(steps: Sequence[Step], x: Floats) -> list[slice]:
    """Blocks of rows whose widest step stays in the cache, but not so few rows that reading the weights dominates."""
    layers = [step.weight for step in steps if isinstance(step, Linear)]
    width = max([x.shape[1], *(weight.shape[0] * weight.shape[1] for weight in layers)])
    return row_slices(len(x), min(width, _WIDEST_BLOCK))


def follow_in_blocks(steps: Sequence[Step], x: Floats, dtype: type = np.float64) -> Floats:
    """`follow` for any number of rows, with no more memory than the result takes."""
    result: Floats = np.empty(0, dtype)
    for rows in blocks_for(steps, x):
        block = follow(steps, x[rows].astype(np.float64))
        if not rows.start:
            result = np.empty((*block.shape[:-2], len(x), block.shape[-1]), dtype)
        result[..., rows, :] = block
    return result


@dataclass(frozen=True, eq=False)
class Formula(Part, kind="formula"):
    """A sum of `terms`, each a chain that ends in a `Linear` step. The scores are the mean over members."""

    terms: tuple[Chain, ...]

    def members(self, x: Floats) -> Floats:
        """Shape (members, patients, scores). A term of one member is shared by all."""
        return np.asarray(sum(follow_in_blocks(term, x) for term in self.terms))

    def scores(self, x: Floats) -> Floats:
        """Shape (patients, scores)."""
        return np.asarray(self.members(x).mean(axis=0))
