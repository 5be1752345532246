"""What fitting leaves behind: plain data that predicts from encoded columns, and that a model file stores as it is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.models.formula import Chain, Formula, Linear, Scale, blocks_for, follow, follow_in_blocks
from survcore.parts import Part
from survcore.stats.breslow import Baseline
from survcore.stats.contrasts import contrast_errors
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods
from survcore.stats.prediction import Prediction


class Predictor(Part, ABC):
    """The one thing that every model must give. Whatever else it can do is one of the `abilities`."""

    @abstractmethod
    def predict(self, x: Floats, entry: Floats | None = None) -> Prediction:
        """For encoded rows of shape (patients, predictors), who were event-free at `entry`."""


@dataclass(frozen=True, eq=False)
class CauseModel(Part, kind="cause"):
    """The hazard of one cause: `formula` gives a patient's scores, and `periods` their log-risk at each time."""

    formula: Formula
    periods: Periods
    baseline: Baseline

    def hazard(self, scores: Floats) -> CauseHazard:
        """For patients with these scores."""
        if not np.isfinite(scores).all():
            raise InputError("Some values are too far outside the training data to give a risk. Check their units.")
        return CauseHazard(scores, self.periods, self.baseline)


@dataclass(frozen=True, eq=False)
class HazardPredictor(Predictor, kind="hazards"):
    """A model of the event's hazard and, as a second of `causes`, of a competing event's."""

    causes: tuple[CauseModel, ...]
    timeline: Timeline

    @classmethod
    def of(cls, causes: list[CauseModel], outcome: Outcome, **further: Any) -> Self:
        """For causes that were fitted to `outcome`."""
        return cls(tuple(causes), Timeline.of(outcome, [cause.baseline for cause in causes]), **further)

    def predict(self, x: Floats, entry: Floats | None = None) -> HazardPrediction:
        with np.errstate(over="ignore", invalid="ignore"):
            hazards = tuple(cause.hazard(cause.formula.scores(x)) for cause in self.causes)
        return HazardPrediction(hazards, self.timeline, entry)

    def log_risks(self, x: Floats) -> Floats:
        """Each member's constant log-risk of the event, shape (members, patients)."""
        return self.causes[0].formula.members(x)[..., 0]

    def gradient(self, x: Floats) -> Floats:
        """The change in the mean of `log_risks` per unit of each predictor, in the shape of `x`."""
        from survcore.models.formula_module import gradient  # Nothing else here needs torch.

        return gradient(self.causes[0].formula, x)


@dataclass(frozen=True, eq=False)
class CoxPredictor(HazardPredictor, kind="cox"):
    """Each cause's formula is one chain: the terms of the design, then their coefficients.

    `covariance` is that of the event's constant coefficients; it is empty for wide data.
    """

    covariance: Floats

    def contrast(self, x: Floats, reference: Floats) -> tuple[Floats, Floats]:
        """Each row's log hazard ratio against `reference`, and its standard error, which is NaN for wide data."""
        ((*design, last),) = self.causes[0].formula.terms
        assert isinstance(last, Linear)
        change = follow_in_blocks(design, x) - follow_in_blocks(design, reference)
        if not self.covariance.size:
            return change @ last.weight[0, 0], np.full(len(change), np.nan)
        return change @ last.weight[0, 0], contrast_errors(change, self.covariance)


@dataclass(frozen=True, eq=False)
class CodePredictor(HazardPredictor, kind="autoencoder"):
    """The event's network also rebuilds its input: `encoder` leads to the code, `decoder` to the `scale`d input."""

    scale: Scale
    encoder: Chain
    decoder: Chain

    def transform(self, x: Floats) -> Floats:
        """The code, shape (patients, latent units). In an ensemble it is the first member's: each has its own axes."""
        return np.asarray(follow_in_blocks(self.encoder, x)[0])

    def reconstruct(self, x: Floats) -> Floats:
        """The members' mean reconstruction, in the units and shape of `x`."""
        spread = np.divide(1, self.scale.factor, out=np.zeros(x.shape[1]), where=self.scale.factor > 0)
        return np.concatenate([self.scale.centre + self._rebuilt(x[rows]) * spread for rows in blocks_for((), x)])

    def reconstruction_error(self, x: Floats) -> float:
        """The mean squared error of the standardised columns; predicting their training means gives about 1."""
        errors = (np.square(self.scale(x[rows]) - self._rebuilt(x[rows])).sum() for rows in blocks_for((), x))
        return float(sum(errors) / x.size)

    def _rebuilt(self, x: Floats) -> Floats:
        return np.asarray(follow((*self.encoder, *self.decoder), x).mean(axis=0))
