"""How far a model's log-risks can be trusted."""

import math

import numpy as np

from survcore.arrays import Floats
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import fit_cox

# Log-risks keep this standard deviation even without evidence: the risks are then all alike, but still ranked.
_LEAST_SPREAD = 0.01
# A weak prior, per standard deviation, that keeps the slope finite when a tiny cohort is ordered perfectly.
_PENALTY = 0.25


def shrinkage_slope(unseen: Floats, outcome: Outcome, ties: Ties, trials: int, blended: bool) -> float:
    """The calibration slope of log-risks for patients that were not trained on, reduced by its own uncertainty.

    The reduction is van Houwelingen and le Cessie's heuristic, (χ² − df) / χ². A search chose its winner on these
    patients, so df grows from 1 with the log of the number of `trials`. A blend was fitted to them too, and adds 1.
    """
    spread = float(unseen.std())
    if spread < 1e-6:
        return 1.0
    fit = fit_cox(unseen / spread, outcome, _PENALTY, ties)
    chi_squared = 2 * (fit.log_likelihood + fit.problem.loss(np.zeros(1))[0])
    freedom = 1 + blended + math.log(max(trials, 1))
    return max(float(fit.coef[0]) * (1 - freedom / max(chi_squared, freedom)), _LEAST_SPREAD) / spread
