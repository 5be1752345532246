"""The observed risk of each cause.

    risk of c by t = Σ over times u ≤ t of S(u−) · (events of c at u) / (at risk at u)      (Aalen and Johansen 1978)

S is the Kaplan-Meier curve of being free of every cause. With one cause, the risk is 1 − S.
"""

from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction
from survcore.stats.risk_table import risk_table

# A sum of steps can miss an exact 1 by this much.
_ROUNDING = 1e-12


def observed_risks(outcome: Outcome) -> CurvePrediction:
    """The cohort's own curves, as the prediction for one patient of whom nothing else is known."""
    times, _, hazards, before = _steps(outcome)
    incidence = np.minimum(np.cumsum(before * hazards[: 1 + outcome.has_competing], axis=1), 1)
    return CurvePrediction(times, incidence[:, None], np.zeros(1), float(outcome.time.max()))


@dataclass(frozen=True, eq=False)
class Incidence:
    """The event's observed risk, and its standard error, just after each time at which any cause happened."""

    times: Floats
    risk: Floats
    standard_error: Floats

    def band(self) -> tuple[Floats, Floats]:
        """Pointwise 95% limits, found on the scale of log(−log(1 − risk)) (Kalbfleisch and Prentice 2002, 1.4.1)."""
        free, inside = 1 - self.risk, (self.risk > 0) & (self.risk < 1 - _ROUNDING)
        spread = np.ones(len(free))
        spread[inside] = np.exp(-Z95 * self.standard_error[inside] / (free[inside] * np.log(free[inside])))
        return 1 - free ** (1 / spread), 1 - free**spread


def incidence(outcome: Outcome) -> Incidence:
    """With the delta method's variance, which is Greenwood's for one cause (Marubini and Valsecchi 1995, 10.12).

    With Y at risk at u, of whom the share h has any event and h₁ the event, and the rise D = F(t) − F(u):

        Var F(t) = Σ over u ≤ t of [D² h / (1 − h) − 2 D S(u−) h₁ + S(u−)² h₁ (1 − h₁)] / Y
    """
    times, exposed, hazards, before = _steps(outcome)
    own, either = hazards[0], hazards.sum(axis=0)
    risk = np.minimum(np.cumsum(before * own), 1)
    square = np.divide(either, (1 - either) * exposed, out=np.zeros(len(times)), where=either < 1 - _ROUNDING)
    cross = before * own / exposed
    variance = (
        risk**2 * np.cumsum(square)
        - 2 * risk * np.cumsum(risk * square + cross)
        + np.cumsum(risk**2 * square + 2 * risk * cross + before * cross * (1 - own))
    )
    return Incidence(times, risk, np.sqrt(np.maximum(variance, 0)))


def _steps(outcome: Outcome) -> tuple[Floats, Floats, Floats, Floats]:
    """The times at which any cause happened, and there: those at risk, both causes' hazards, and S(u−)."""
    table = risk_table(outcome)
    steps = table.events + table.competing > 0
    hazards = np.array([table.events[steps], table.competing[steps]]) / table.at_risk[steps]
    before = np.append(1.0, np.cumprod(1 - hazards.sum(axis=0)))[:-1]
    return table.times[steps], table.at_risk[steps], hazards, before
