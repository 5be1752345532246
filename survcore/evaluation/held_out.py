"""Predictions for patients whom the model never saw: all that the measures and figures need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Fold:
    """One model's prediction, since entry, for the cohort's `rows` that it never saw."""

    rows: Ints
    prediction: Prediction
    label: str

    @cached_property
    def score(self) -> Floats:
        """What the rows are ranked by."""
        return self.prediction.score()

    def among(self, kept: Bools) -> Self:
        """Only some of its rows."""
        return replace(self, rows=self.rows[kept], prediction=self.prediction[kept])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One validation's folds. `outcome` (since entry) and `groups` cover the cohort; `resampled` folds overlap.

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
    def score(self) -> Floats:
        """Comparable only within a fold, as each fold's model has a scale of its own."""
        return np.concatenate([fold.score for fold in self.folds], dtype=np.float64)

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
        """Ranks by fold and then by score, without gaps; tied predictions share one."""
        rank = np.unique(self.score, return_inverse=True)[1]
        return np.unique(self.fold * len(rank) + rank, return_inverse=True)[1]

    def hazard(self, time: float) -> Floats:
        """The cumulative hazard by each fold's own model; NaN where its training follow-up ended earlier."""
        return np.concatenate(
            [
                fold.prediction.cumulative_hazard([time])[:, 0]
                if time <= fold.prediction.last_time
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
        folds = [fold for fold in self.folds if time <= fold.prediction.last_time]
        return self if len(folds) == len(self.folds) else replace(self, folds=folds)

    def among(self, chosen: Bools) -> Self:
        """Only the predictions for the chosen rows of the cohort."""
        kept = [(fold, chosen[fold.rows]) for fold in self.folds]
        folds = [fold.among(keep) for fold, keep in kept if keep.any()]
        return replace(self, folds=folds)


@dataclass(frozen=True)
class Optimism:
    """Harrell's C on the training patients, and by how much resamples' models did better on their own than on all."""

    apparent: float
    optimism: float

    @property
    def corrected(self) -> float:
        return self.apparent - self.optimism
