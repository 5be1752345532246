"""What a learner leaves for one cause, in the two forms that learners come in: log-risks, or curves of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from survcore.arrays import Floats
from survcore.models.rivals.curves import EventGrid
from survcore.models.training_set import TrainingSet
from survcore.stats.breslow import Baseline, fit_baseline
from survcore.stats.steps import step_values

# Keeps the hazard finite where a survival curve reaches zero.
_LEAST_SURVIVAL = 1e-6


class CauseFit(Protocol):
    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """Each row's score, and its cumulative hazard at the grid's times, shape (patients, times)."""


Learner = Callable[[TrainingSet, EventGrid, np.random.Generator], CauseFit]
"""Fits one cause, on standardised columns and without late entry."""


@dataclass(frozen=True, eq=False)
class LogRiskFit:
    """Log-risks, with the training patients' baseline hazard."""

    log_risk: Callable[[Floats], Floats]
    baseline: Baseline
    times: Floats

    @classmethod
    def of(
        cls,
        log_risk: Callable[[Floats], Floats],
        training: TrainingSet,
        grid: EventGrid,
        out_of_fold: Floats | None = None,
    ) -> Self:
        """A learner that memorises overstates the baseline, unless that comes from `out_of_fold` log-risks."""
        scores = log_risk(training.x) if out_of_fold is None else out_of_fold
        return cls(log_risk, fit_baseline(training.outcome, scores, "efron"), grid.times)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        scores = self.log_risk(x)
        return scores, self.baseline.cumulative_hazard(scores, self.times)


@dataclass(frozen=True, eq=False)
class CurveFit:
    """A fitted scikit-survival estimator. `times` are the grid's, on the clock that it was fitted on."""

    estimator: Any
    times: Floats

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        curves = self.estimator.predict_survival_function(x)
        survival = np.array([step_values(each.x, each.a * each.y + each.b, self.times, before=1.0) for each in curves])
        return np.asarray(self.estimator.predict(x), dtype=np.float64), -np.log(survival.clip(_LEAST_SURVIVAL, 1))
