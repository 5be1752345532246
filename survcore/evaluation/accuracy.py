"""How close predicted risks come to what happened. Each fold's own risks are pooled."""

import numpy as np

from survcore.arrays import Floats
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.estimate import Z95, Estimate

_INTEGRATION_STEPS = 40


def observed_risk(censoring: Censoring, time: float) -> Statistic:
    """One minus the Kaplan-Meier estimate."""
    case, weight = censoring.status(time)
    return censoring.mean(weight * case, time)


def brier(censoring: Censoring, time: float) -> Statistic:
    case, weight = censoring.status(time)
    return censoring.mean(weight * (case - censoring.held_out.risk(time)) ** 2, time)


def null_brier(censoring: Censoring, time: float) -> Statistic:
    """The Brier score of giving everyone the observed risk."""
    risk = observed_risk(censoring, time)
    return Statistic(censoring.held_out, risk.value * (1 - risk.value), (1 - 2 * risk.value) * risk.influence)


def ipa(censoring: Censoring, time: float) -> Statistic:
    """The index of prediction accuracy: the share of the null model's Brier score that the predictions remove."""
    censoring.contrast(time)
    null = null_brier(censoring, time)
    return (null - brier(censoring, time)) / null


def integrated_brier(censoring: Censoring, horizon: float) -> Statistic:
    """The mean Brier score from time 0 to the horizon, by the midpoint rule."""
    censoring.status(horizon)
    value, influence = 0.0, np.zeros(len(censoring.held_out.rows))
    for step in range(_INTEGRATION_STEPS):
        score = brier(censoring, horizon * (step + 0.5) / _INTEGRATION_STEPS)
        value += score.value
        influence += score.influence
    return Statistic(censoring.held_out, value / _INTEGRATION_STEPS, influence / _INTEGRATION_STEPS)


def observed_expected(censoring: Censoring, time: float) -> Estimate:
    """The observed risk over the mean predicted risk, with an interval on the log scale."""
    censoring.contrast(time)
    risk = censoring.held_out.risk(time)
    if not risk.any():
        raise NotEstimable("the model expects no events by this time")
    expected = Statistic(censoring.held_out, float(risk.mean()), (risk - risk.mean()) / len(risk))
    ratio = observed_risk(censoring, time) / expected
    spread = float(np.exp(Z95 * ratio.standard_error / ratio.value))
    return Estimate(ratio.value, ratio.value / spread, ratio.value * spread)


def net_benefit(censoring: Censoring, time: float, risk: Floats, thresholds: Floats) -> Floats:
    """True positives per patient, less false positives at each threshold's odds, from treating those at or above it."""
    case, weight = censoring.contrast(time)
    passed = np.searchsorted(thresholds, risk, side="right")
    true, false = (
        np.bincount(passed, weight * kind, len(thresholds) + 1)[::-1].cumsum()[::-1][1:] for kind in (case, ~case)
    )
    benefit: Floats = (true - false * thresholds / (1 - thresholds)) / len(risk)
    return benefit
