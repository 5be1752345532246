"""A model with all that it needs to predict from a table's raw columns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.data.encoding import Encoder
from survcore.data.new_patients import read_new_patients
from survcore.data.spec import CohortSpec
from survcore.models.estimator import SurvivalEstimator
from survcore.stats.breslow import Baseline
from survcore.stats.kaplan_meier import KaplanMeier, kaplan_meier
from survcore.stats.outcome import Outcome


@dataclass(frozen=True)
class Recalibration:
    """Log-risks were multiplied by `slope` to suit another cohort, from which the baseline then comes."""

    slope: float
    patients: int
    events: int


@dataclass(frozen=True, eq=False)
class FittedModel:
    """`patients` and `events` count the training cohort; `horizon` is the time at which risks are shown by default."""

    name: str
    encoder: Encoder
    estimator: SurvivalEstimator
    spec: CohortSpec
    seed: int
    baseline: Baseline
    cohort_curve: KaplanMeier
    patients: int
    events: int
    horizon: float
    recalibration: Recalibration | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """As used: a searched setting has the value that won."""
        return self.estimator.settings_

    @property
    def title(self) -> str:
        """The kind of model, in a word or two."""
        return self.estimator.title

    @property
    def full_title(self) -> str:
        """What the fitted model is, for those who will quote it."""
        return self.estimator.full_title

    @property
    def last_time(self) -> float:
        """The latest horizon at which the model has a risk."""
        return self.baseline.last_time

    def can(self, ability: type) -> bool:
        """Whether the model has one of the abilities in `survcore.models.abilities`."""
        return isinstance(self.estimator, ability)

    @property
    def slope(self) -> float:
        """What the estimator's log-risks are multiplied by."""
        return self.recalibration.slope if self.recalibration else 1.0

    def predict(self, frame: pd.DataFrame) -> Floats:
        """Log-risks for raw columns, which are matched by name."""
        return self.log_risk(self.encode(frame))

    def replayed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Raw columns with cells such as "<5" or 999 taken as they were in training."""
        if self.spec.stray_text or self.spec.reading.missing:
            return read_new_patients(frame, self.spec, self.encoder)
        return frame

    def encode(self, frame: pd.DataFrame) -> Floats:
        return self.encoder.transform(self.replayed(frame))

    def survival(self, frame: pd.DataFrame, times: ArrayLike) -> Floats:
        """Shape (patients, times), in the time unit of `spec`."""
        return self.baseline.survival(self.predict(frame), times)

    def cumulative_hazard(self, frame: pd.DataFrame, times: ArrayLike) -> Floats:
        return self.baseline.cumulative_hazard(self.predict(frame), times)

    def log_risk(self, encoded: Floats) -> Floats:
        log_risks: Floats = self.member_log_risks(encoded).mean(axis=0)
        return log_risks

    def member_log_risks(self, encoded: Floats) -> Floats:
        return self.slope * self.estimator.predict_members(encoded) if len(encoded) else np.empty((1, 0))

    def gradient(self, encoded: Floats) -> Floats:
        return self.slope * self.estimator.gradient(encoded)

    def recalibrated(self, slope: float, baseline: Baseline, outcome: Outcome) -> Self:
        """For the cohort with this `outcome`: log-risks times `slope`, and the `baseline` fitted to those."""
        return replace(
            self,
            baseline=baseline,
            cohort_curve=kaplan_meier(outcome),
            horizon=min(self.horizon, baseline.last_time),
            recalibration=Recalibration(self.slope * slope, len(outcome), outcome.events),
        )
