"""How close predicted risks come to what happened. Each fold's own risks are pooled.

Below, w is a patient's censoring weight, D is 1 if they had the event by the time, and r is their predicted risk.
"""

import numpy as np

from survcore.arrays import Floats
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.estimate import Z95, Estimate

_INTEGRATION_STEPS = 40


def observed_risk(censoring: Censoring, time: float) -> Statistic:
    """mean(w D), which is the Aalen-Johansen estimate, and with one cause 1 − Kaplan-Meier (Satten and Datta 2001)."""
    case, weight = censoring.status(time)
    return censoring.mean(weight * case, time)


def brier(censoring: Censoring, time: float, risk: Floats | None = None) -> Statistic:
    """mean(w (D − r)²) (Graf et al. 1999; with competing events, Schoop et al. 2011). `risk` is r, if it is at hand."""
    case, weight = censoring.status(time)
    return censoring.mean(weight * (case - (censoring.held_out.risk(time) if risk is None else risk)) ** 2, time)


def null_brier(censoring: Censoring, time: float) -> Statistic:
    """The Brier score of giving everyone the observed risk F, which is F (1 − F)."""
    risk = observed_risk(censoring, time)
    return Statistic(censoring.held_out, risk.value * (1 - risk.value), (1 - 2 * risk.value) * risk.influence)


def ipa(censoring: Censoring, time: float) -> Statistic:
    """The index of prediction accuracy, 1 − Brier / null Brier (Kattan and Gerds 2018)."""
    censoring.contrast(time)
    null = null_brier(censoring, time)
    return (null - brier(censoring, time)) / null


def integrated_brier(censoring: Censoring, horizon: float) -> Statistic:
    """The mean Brier score from time 0 to the horizon, by the midpoint rule."""
    censoring.status(horizon)
    value, influence = 0.0, np.zeros(len(censoring.held_out.rows))
    times = horizon * (np.arange(_INTEGRATION_STEPS) + 0.5) / _INTEGRATION_STEPS
    for time, risk in zip(times, censoring.held_out.risks(times), strict=True):
        score = brier(censoring, time, risk)
        value += score.value
        influence += score.influence
    return Statistic(censoring.held_out, value / _INTEGRATION_STEPS, influence / _INTEGRATION_STEPS)


def observed_expected(censoring: Censoring, time: float) -> Estimate:
    """mean(w D) / mean(r), with an interval on the log scale."""
    censoring.contrast(time)
    risk = censoring.held_out.risk(time)
    if not risk.any():
        raise NotEstimable("the model expects no events by this time")
    expected = Statistic(censoring.held_out, float(risk.mean()), (risk - risk.mean()) / len(risk))
    ratio = observed_risk(censoring, time) / expected
    spread = float(np.exp(Z95 * ratio.standard_error / ratio.value))
    return Estimate(ratio.value, ratio.value / spread, ratio.value * spread)


def net_benefit(censoring: Censoring, time: float, risk: Floats, thresholds: Floats) -> Floats:
    """mean([r ≥ p] · w · (D − (1 − D) p / (1 − p))) at each of the rising thresholds p (Vickers et al. 2008)."""
    case, weight = censoring.contrast(time)
    passed = np.searchsorted(thresholds, risk, side="right")
    true, false = (
        np.bincount(passed, weight * kind, len(thresholds) + 1)[::-1].cumsum()[::-1][1:] for kind in (case, ~case)
    )
    benefit: Floats = (true - false * thresholds / (1 - thresholds)) / len(risk)
    return benefit
