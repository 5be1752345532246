"""Adjusting any prediction to another cohort: new baselines and, if asked, a new slope (van Houwelingen 2000)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from survcore.arrays import Floats
from survcore.parts import Part
from survcore.stats.breslow import Baseline, fit_baseline, suitable_ties
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods
from survcore.stats.prediction import Prediction

# With fewer events of a cause than this, its slope is left as it is.
_FEWEST_EVENTS = 10


@dataclass(frozen=True, eq=False)
class Recalibration(Part, kind="recalibration"):
    """For each cause, what its log-risks are multiplied by and its new baseline; and the size of the new cohort."""

    slopes: tuple[float, ...]
    baselines: tuple[Baseline, ...]
    timeline: Timeline
    patients: int
    events: int

    @classmethod
    def fit(cls, prediction: Prediction, outcome: Outcome, slope: bool = True) -> Self:
        """From these patients' predictions and outcomes. A slope is a Cox coefficient, but never below 0."""
        from survcore.stats.regression import fit_slope  # Applying a recalibration needs no SciPy.

        slopes, baselines = [], []
        for cause, (scores, periods) in enumerate(log_risks_of(prediction, 1 + outcome.has_competing), 1):
            own = outcome.cause(cause)
            ties = suitable_ties(own)
            refit = slope and own.events >= _FEWEST_EVENTS and scores.any()
            slopes.append(max(fit_slope(scores, own, ties, periods).slope, 0.0) if refit else 1.0)
            baselines.append(fit_baseline(own, slopes[-1] * scores, ties, periods))
        return cls(tuple(slopes), tuple(baselines), Timeline.of(outcome, baselines), len(outcome), outcome.events)

    def apply(self, prediction: Prediction, entry: Floats | None = None) -> HazardPrediction:
        """The adjusted prediction for patients who entered at `entry`."""
        parts = zip(log_risks_of(prediction, len(self.slopes)), self.slopes, self.baselines, strict=True)
        causes = (CauseHazard(slope * scores, periods, baseline) for (scores, periods), slope, baseline in parts)
        return HazardPrediction(tuple(causes), self.timeline, entry)


def log_risks_of(prediction: Prediction, causes: int) -> list[tuple[Floats, Periods]]:
    """Each cause's scores. A model without hazards has its ranking score, and a cause that it lacks is one for all."""
    if isinstance(prediction, HazardPrediction):
        known = [(cause.scores, cause.periods) for cause in prediction.causes]
    else:
        known = [(prediction.score()[:, None], Periods.one())]
    return [*known, (np.zeros((len(prediction), 1)), Periods.one())][:causes]
