"""How much to trust each part of a model, judged by its out-of-fold scores."""

import numpy as np
from scipy.special import softmax

from survcore.arrays import Floats
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.periods import Periods
from survcore.stats.regression import CoxProblem, fit_slope

_SHARES = np.linspace(0, 1, 11)
# Both models were tuned on the patients who judge them, so the evidence counts for less than it seems.
_TEMPERATURE = 3.0
# A weak prior, per standard deviation, that keeps a slope finite when a tiny cohort is ordered perfectly.
_PENALTY = 0.25
# Scores with a smaller standard deviation are all alike but for rounding.
NO_SPREAD = 1e-6


def second_share(first: Floats, second: Floats, outcome: Outcome, ties: Ties, handicap: float = 0.0) -> float:
    """The second's share in a mix of two log-risks: the mean of all shares, weighted by how well each fits.

    Unlike the single best share, it stays near a half until the patients show which model is the better.
    A `handicap` is log-likelihood that the second must make up for.
    """
    problem = CoxProblem(np.column_stack([first, second]), outcome, ties)
    losses = np.array([problem.loss(np.array([1 - share, share]))[0] for share in _SHARES])
    return float(softmax(-(losses + handicap * _SHARES) / _TEMPERATURE) @ _SHARES)


def shrunken_slope(
    scores: Floats, outcome: Outcome, ties: Ties, periods: Periods, freedom: float, offset: Floats | None = None
) -> float:
    """The calibration slope of out-of-fold `scores` (patients, scores), reduced by its own uncertainty.

    The reduction is (χ² − df) / χ² (van Houwelingen and le Cessie 1990). Without evidence of an effect, it is 0.
    """
    if scores.std(axis=0).max() < NO_SPREAD:
        return 0.0
    slope, chi_squared = fit_slope(scores, outcome, ties, periods, offset, _PENALTY)
    return max(slope, 0.0) * (1 - freedom / max(chi_squared, freedom))
