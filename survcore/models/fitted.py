"""A model with all that it needs to predict from a table's raw columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.data.encoding import Encoder
from survcore.data.new_patients import Rows, entry_column, model_columns
from survcore.data.spec import CohortSpec
from survcore.data.summary import Characteristic
from survcore.errors import InputError
from survcore.messages import counted, listing
from survcore.models.abilities import Differentiable
from survcore.models.predictor import Predictor
from survcore.models.risk_groups import RiskGroups
from survcore.models.uncertainty import Uncertainty
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction, Prediction
from survcore.stats.recalibration import Recalibration

Ability = TypeVar("Ability")
NO_INTERVAL = "This model holds no intervals, as an earlier release of survcore saved it. Train it again to get them."


@dataclass(frozen=True, eq=False)
class FittedModel:
    """What `run` trains and a model file holds. Every number that it gives comes from `predict_encoded`.

    Attributes
    ----------
    name, title, full_title : str
        The model's name in plans; its kind in a word or two; and what it is, for those who will quote it.
    settings : dict
        As used: a searched setting has the value that won.
    encoder, predictor
        From raw columns to numbers, and from those to a prediction.
    spec : CohortSpec
        What the columns and the outcome mean.
    cohort_curve : CurvePrediction
        What was observed, since entry, in the cohort whose risks the model gives.
    patients, events : int
        The size of the training cohort.
    horizon : float
        The time since entry at which risks are shown by default.
    entries : tuple
        With late entry, the training patients' earliest, median and latest; otherwise empty.
    recalibrations : tuple
        Adjustments to other cohorts, the latest last.
    uncertainty : Uncertainty or None
        What `risk_interval` needs. A run's final models have it; those of its splits, and of release 0.1, do not.
    verdict : str
        What validation found, for whoever is handed the model; empty if that was not recorded.
    risk_groups : RiskGroups or None
        Cut points in absolute risk, if any were set.
    characteristics : tuple
        The training patients' baseline table, for an external validation's report; empty in release 0.1's models.
    """

    name: str
    title: str
    full_title: str
    settings: dict[str, Any]
    encoder: Encoder
    predictor: Predictor
    spec: CohortSpec
    seed: int
    cohort_curve: CurvePrediction
    patients: int
    events: int
    horizon: float
    entries: tuple[float, ...] = ()
    recalibrations: tuple[Recalibration, ...] = ()
    uncertainty: Uncertainty | None = None
    verdict: str = ""
    risk_groups: RiskGroups | None = None
    characteristics: tuple[Characteristic, ...] = ()

    def __repr__(self) -> str:
        sizes = f"{counted(self.patients, 'patient')}, {counted(self.events, 'event')}"
        predictors = f"{counted(len(self.encoder.inputs), 'predictor')}: {listing(self.encoder.inputs, 8)}"
        horizon = f"{self.horizon:g} {self.spec.time_unit}".strip()
        return f"FittedModel({self.title} on {sizes}; {predictors}; horizon {horizon})"

    def prediction(self, frame: Rows) -> Prediction:
        """Everything predicted for the rows of `frame`, whose raw columns are matched by name."""
        return self.predict_encoded(self.encode(frame), self.entry_of(frame))

    def predict(self, frame: Rows) -> Floats:
        """Each row's log-risk, shape (patients,); higher means an earlier event. See `Prediction.score`."""
        return self.prediction(frame).score()

    def risk(self, frame: Rows, times: ArrayLike) -> Floats:
        """The chance of the event by each time, shape (patients, times), in the time unit of `spec`."""
        return self.prediction(frame).risk(times)

    def survival(self, frame: Rows, times: ArrayLike) -> Floats:
        """The chance of no event of any kind by each time, shape (patients, times)."""
        return self.prediction(frame).survival(times)

    def cumulative_hazard(self, frame: Rows, times: ArrayLike) -> Floats:
        """−log(1 − risk), shape (patients, times)."""
        return self.prediction(frame).cumulative_hazard(times)

    def risk_interval(self, frame: Rows, times: ArrayLike) -> Floats:
        """The 95% limits of `risk`, shape (2, patients, times). They are NaN where no event informs the risk.

        Raises
        ------
        InputError : if the model has no `uncertainty`

        Examples
        --------
        >>> low, high = model.risk_interval(patients, [1826])  # doctest: +SKIP
        """
        return self.interval_encoded(self.encode(frame), self.entry_of(frame), times)

    def interval_encoded(
        self, encoded: Floats, entry: Floats | None, times: ArrayLike, since_entry: bool = False
    ) -> Floats:
        """`risk_interval` for encoded rows; with `since_entry`, times count from each one's entry."""
        if not self.uncertainty:
            raise InputError(NO_INTERVAL)
        entry = self._entering(len(encoded), entry)
        plain = self.predictor.predict(encoded, entry)
        return self.uncertainty.limits(encoded, plain, self._adjusted(plain, entry), entry, times, since_entry)

    def replayed(self, frame: Rows) -> pd.DataFrame:
        """The model's columns, typed, with cells such as "<5" or 999 taken as they were in training."""
        return model_columns(frame, self.spec, self.encoder)

    def encode(self, frame: Rows) -> Floats:
        """The numbers that the predictor takes, shape (patients, encoded columns)."""
        return self.encoder.transform(self.replayed(frame))

    def entry_of(self, frame: Rows) -> Floats | None:
        """Each row's time of entry, for a model with late entry."""
        return entry_column(frame, self.spec)

    def predict_encoded(self, encoded: Floats, entry: Floats | None = None) -> Prediction:
        """For encoded rows. With late entry but no `entry`, everyone enters at the training patients' median."""
        entry = self._entering(len(encoded), entry)
        return self._adjusted(self.predictor.predict(encoded, entry), entry)

    def _entering(self, patients: int, entry: Floats | None) -> Floats | None:
        return np.full(patients, self.entries[1]) if self.entries and entry is None else entry

    def _adjusted(self, prediction: Prediction, entry: Floats | None) -> Prediction:
        for recalibration in self.recalibrations:
            prediction = recalibration.apply(prediction, entry)
        return prediction

    def gradient(self, encoded: Floats) -> Floats:
        """The change in the event's constant log-risk per unit of each encoded column, in the shape of `encoded`."""
        return self.slope * self.ability(Differentiable, "gradient").gradient(encoded)

    def can(self, ability: type) -> bool:
        """Whether the model has one of the abilities in `survcore.models.abilities`."""
        return isinstance(self.predictor, ability)

    def ability(self, ability: type[Ability], lacking: str) -> Ability:
        """The predictor as that ability, or else an error that says what is `lacking`."""
        if not isinstance(self.predictor, ability):
            raise InputError(f"{self.title} has no {lacking}.")
        return self.predictor

    @property
    def recalibration(self) -> Recalibration | None:
        """The latest, if there is any."""
        return self.recalibrations[-1] if self.recalibrations else None

    @property
    def slope(self) -> float:
        """What recalibration has multiplied the event's log-risks by."""
        return prod(each.slopes[0] for each in self.recalibrations) + 0.0

    @property
    def last_time(self) -> float:
        """The latest horizon, since entry, at which the model has a risk."""
        return self._typical.since_entry().last_time

    @property
    def has_competing(self) -> bool:
        """Whether a competing event is modelled."""
        return self._typical.has_competing

    def counting_in(self, time_unit: str) -> Self:
        """With the unit of its times stated, for a model that was trained without one. "" changes nothing."""
        spec = self.spec.but(time_unit=time_unit or self.spec.time_unit)
        if spec.time_unit == self.spec.time_unit:
            return self
        if self.spec.time_unit:
            raise InputError(f"The model counts time in {self.spec.time_unit}, not in {spec.time_unit}.")
        return replace(self, spec=spec)

    @property
    def constant_effects(self) -> bool:
        """Whether it assumes proportional hazards."""
        return self._typical.constant_effects

    def recalibrated(self, recalibration: Recalibration, outcome: Outcome) -> Self:
        """A new model for the cohort with this `outcome`, to which the `recalibration` was fitted."""
        groups = self.risk_groups
        return replace(
            self,
            risk_groups=groups if groups and groups.horizon <= recalibration.timeline.longest else None,
            cohort_curve=observed_risks(outcome.since_entry()),
            horizon=min(self.horizon, recalibration.timeline.longest),
            entries=entry_summary(outcome),
            recalibrations=(*self.recalibrations, recalibration),
            uncertainty=self.uncertainty and self.uncertainty.recalibrated(recalibration.slopes, outcome),
            verdict="",
        )

    @cached_property
    def _typical(self) -> Prediction:
        return self.predict_encoded(self.encoder.transform(self.encoder.reference()))


def entry_summary(outcome: Outcome) -> tuple[float, ...]:
    """`FittedModel.entries` for a cohort."""
    return () if outcome.entry is None else tuple(np.quantile(outcome.entry, [0, 0.5, 1]).tolist())
