"""Judging a penalty by the cross-validated partial likelihood of Verweij and van Houwelingen (1993).

loss = Σ over folds of [ loss of everyone − loss of those outside the fold ], both at the fit without that fold
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.folds import assign_folds
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.periods import Periods
from survcore.stats.regression import CoxProblem

_N_FOLDS = 5
# More rows would choose no better penalties, so a random sample of this size stands in.
_PENALTY_ROWS = 10_000
# In standard errors: for choosing a penalty, and for the final fit.
ROUGH, FINE = 1e-2, 1e-4
# This far past the best, weaker penalties only overfit more, and are the slowest to solve.
_STEPS_PAST_BEST = 2


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """Everyone has a `fold`, so that a row outside the `sample` is not scored by a fit that saw its twin."""

    outcome: Outcome
    ties: Ties
    sample: Ints
    fold: Ints

    @classmethod
    def of(cls, outcome: Outcome, groups: Ints, ties: Ties, rng: np.random.Generator) -> Self:
        """Folds that keep each group whole."""
        sample = sample_rows(len(outcome), _PENALTY_ROWS, rng)
        fold = np.unique(assign_folds(outcome.event, groups, _N_FOLDS, rng), return_inverse=True)[1]
        return cls(outcome, ties, sample, fold)

    @property
    def training_rows(self) -> list[Ints]:
        """For each fold, the sampled rows outside it."""
        return [self.sample[self.fold[self.sample] != fold] for fold in range(self.fold.max() + 1)]

    def out_of_fold(self, terms: Floats, coefs: Floats) -> Floats:
        """Each patient's log-risk from the coefficients (folds, terms) that were fitted without them."""
        return np.asarray((terms @ coefs.T.astype(terms.dtype))[np.arange(len(terms)), self.fold], dtype=np.float64)


def sample_rows(rows: int, most: int, rng: np.random.Generator) -> Ints:
    """At most `most` row numbers, rising."""
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


class Tried(NamedTuple):
    """A penalty for each term, its cross-validated loss, and each fold's coefficients."""

    loss: float
    penalty: Floats
    coefs: Floats


class PenaltyPath:
    """Fits of one design on every fold, each starting from the last.

    With `kept`, each fold uses only its own of the terms. `offset` and `periods` are those of `CoxProblem`.
    """

    def __init__(
        self,
        terms: Floats,
        folds: InnerFolds,
        kept: Sequence[Ints | Bools] | None = None,
        offset: Floats | None = None,
        periods: Periods | None = None,
    ) -> None:
        def problem(x: Floats, rows: Ints) -> CoxProblem:
            fixed = None if offset is None else offset[rows]
            return CoxProblem(x[rows], folds.outcome[rows], folds.ties, offset=fixed, periods=periods)

        parts = folds.training_rows
        designs = [terms] * len(parts) if kept is None else [terms[:, columns] for columns in kept]
        self._parts = [problem(x, rows) for x, rows in zip(designs, parts, strict=True)]
        self._wholes = [problem(x, folds.sample) for x in designs[: 1 if kept is None else None]]
        self._starts = np.zeros((len(parts), len(self._parts[0].curvature)))

    def at(self, penalty: Floats) -> Tried:
        """Fit every fold under this penalty."""
        fits = [part.solve(penalty, start, ROUGH) for part, start in zip(self._parts, self._starts, strict=True)]
        self._starts = np.array([fit.coef for fit in fits])
        wholes = self._wholes * (len(fits) // len(self._wholes))
        loss = sum(whole.loss(fit.coef)[0] + fit.log_likelihood for whole, fit in zip(wholes, fits, strict=True))
        return Tried(loss, penalty, self._starts)

    def best(self, penalties: Iterable[Floats]) -> Tried:
        """The best of these penalties, which must weaken in turn."""
        return min(until_past_best(map(self.at, penalties)), key=lambda tried: tried.loss)


class _HasLoss(Protocol):
    @property
    def loss(self) -> float: ...


Candidate = TypeVar("Candidate", bound=_HasLoss)


def until_past_best(candidates: Iterable[Candidate]) -> list[Candidate]:
    """As many of them as it takes to be clear which has the least loss."""
    tried: list[Candidate] = []
    for candidate in candidates:
        tried.append(candidate)
        if len(tried) - np.argmin([each.loss for each in tried]) > _STEPS_PAST_BEST:
            break
    return tried
