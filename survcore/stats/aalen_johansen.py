"""The observed risk of each cause.

    risk of c by t = Σ over times u ≤ t of S(u−) · (events of c at u) / (at risk at u)      (Aalen and Johansen 1978)

S is the Kaplan-Meier curve of being free of every cause. With one cause, the risk is 1 − S.
"""

import numpy as np

from survcore.stats.outcome import COMPETING, EVENT, Outcome
from survcore.stats.prediction import CurvePrediction


def observed_risks(outcome: Outcome) -> CurvePrediction:
    """The cohort's own curves, as the prediction for one patient of whom nothing else is known."""
    ended = outcome.status > 0
    times, position = np.unique(outcome.time[ended], return_inverse=True)
    at_risk = len(outcome) - np.searchsorted(np.sort(outcome.time), times)
    if outcome.entry is not None:
        at_risk -= len(outcome) - np.searchsorted(np.sort(outcome.entry), times)
    causes = (EVENT, COMPETING) if outcome.has_competing else (EVENT,)
    hazards = np.array([np.bincount(position, outcome.status[ended] == cause) for cause in causes]) / at_risk
    before = np.append(1.0, np.cumprod(1 - hazards.sum(axis=0)))[:-1]
    incidence = np.minimum(np.cumsum(before * hazards, axis=1), 1)
    return CurvePrediction(times, incidence[:, None], np.zeros(1), float(outcome.time.max()))
