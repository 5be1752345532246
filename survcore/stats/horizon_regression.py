"""Regression of the risk by one time, which needs no proportional hazards (Scheike, Zhang and Gerds 2008).

    log(−log(1 − risk)) = x·β

A patient whose state at the horizon is known counts by 1 / (the chance of being followed that long). A competing event
is a known non-case. The covariance is the sandwich with these weights taken as known, which errs on the wide side.
"""

import numpy as np
from scipy.optimize import minimize

from survcore.arrays import Floats, Ints
from survcore.stats.outcome import Outcome
from survcore.stats.reverse_kaplan_meier import ReverseKaplanMeier

# A log cumulative hazard beyond this is a risk of 0 or 1.
_WIDEST = 20.0


def follow_up_weights(outcome: Outcome, horizon: float, strata: Ints) -> Floats:
    """From a reverse Kaplan-Meier curve in each stratum; 0 for a patient who was lost before the horizon."""
    weights = np.zeros(len(outcome))
    for stratum in np.unique(strata):
        weights[strata == stratum] = ReverseKaplanMeier(outcome[strata == stratum]).weights(horizon)
    return weights


def fit_risk_at(x: Floats, outcome: Outcome, horizon: float, weights: Floats) -> tuple[Floats, Floats]:
    """β and its covariance, for x of shape (patients, terms) that holds the intercept and any strata."""
    case = outcome.event & (outcome.time <= horizon)

    def slopes(coef: Floats) -> tuple[Floats, Floats, Floats]:
        """Each patient's log-likelihood, its slope in x·β, and that slope's variance."""
        hazard = np.exp((x @ coef).clip(-_WIDEST, _WIDEST))
        risk = -np.expm1(-hazard)
        slope = hazard * np.exp(-hazard) / risk
        return np.where(case, np.log(risk), -hazard), np.where(case, slope, -hazard), slope * hazard

    def loss(coef: Floats) -> tuple[float, Floats]:
        likelihood, slope, _ = slopes(coef)
        return -float(weights @ likelihood) / len(x), -(weights * slope) @ x / len(x)

    coef = minimize(loss, np.zeros(x.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-9}).x
    _, slope, variance = slopes(coef)
    influence = (x * (weights * slope)[:, None]) @ np.linalg.pinv((x.T * (weights * variance)) @ x)
    return coef, influence.T @ influence
