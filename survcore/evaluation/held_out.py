"""Predictions for patients whom the model never saw: all that the measures and figures need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.breslow import Baseline
from survcore.stats.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Fold:
    """One model's log-risks for the cohort's `rows` that it never saw, and the baseline from its training rows."""

    rows: Ints
    log_risk: Floats
    baseline: Baseline
    label: str


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The folds of one validation. `outcome` and `groups` cover the whole cohort; `resampled` folds overlap.

    The properties run over the predictions, fold after fold, so a patient can appear more than once.
    """

    outcome: Outcome
    folds: Sequence[Fold]
    groups: Ints
    resampled: bool = False

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([fold.rows for fold in self.folds])

    @cached_property
    def log_risk(self) -> Floats:
        """Comparable only within a fold, as each fold's model has a scale of its own."""
        return np.concatenate([fold.log_risk for fold in self.folds], dtype=np.float64)

    @cached_property
    def fold(self) -> Ints:
        return np.repeat(np.arange(len(self.folds)), [len(fold.rows) for fold in self.folds])

    @cached_property
    def observed(self) -> Outcome:
        return self.outcome[self.rows]

    @cached_property
    def patients(self) -> Ints:
        """The distinct rows that were held out, rising."""
        return np.unique(self.rows)

    @cached_property
    def group(self) -> Ints:
        return np.unique(self.groups[self.rows], return_inverse=True)[1]

    @cached_property
    def level(self) -> Ints:
        """Ranks by fold and then by log-risk, without gaps; tied predictions share one."""
        rank = np.unique(self.log_risk, return_inverse=True)[1]
        return np.unique(self.fold * len(rank) + rank, return_inverse=True)[1]

    def hazard(self, time: float) -> Floats:
        """The cumulative hazard by each fold's own baseline; NaN where its training follow-up ended earlier."""
        return np.concatenate(
            [
                fold.baseline.cumulative_hazard(fold.log_risk, [time])[:, 0]
                if time <= fold.baseline.last_time
                else np.full(len(fold.rows), np.nan)
                for fold in self.folds
            ]
        )

    def risk(self, time: float) -> Floats:
        return -np.expm1(-self.hazard(time))

    def by_patient(self, values: Floats) -> Floats:
        """The mean of each of `patients`' values."""
        return np.bincount(self.rows, values)[self.patients] / np.bincount(self.rows)[self.patients]

    def reaching(self, time: float) -> Self:
        """Only the folds whose models can predict as far as `time`."""
        folds = [fold for fold in self.folds if time <= fold.baseline.last_time]
        return self if len(folds) == len(self.folds) else replace(self, folds=folds)

    def among(self, chosen: Bools) -> Self:
        """Only the predictions for the chosen rows of the cohort."""
        kept = [(fold, chosen[fold.rows]) for fold in self.folds]
        folds = [replace(fold, rows=fold.rows[keep], log_risk=fold.log_risk[keep]) for fold, keep in kept if keep.any()]
        return replace(self, folds=folds)


@dataclass(frozen=True)
class Optimism:
    """Harrell's C on the training patients, and by how much resamples' models did better on their own than on all."""

    apparent: float
    optimism: float

    @property
    def corrected(self) -> float:
        return self.apparent - self.optimism
