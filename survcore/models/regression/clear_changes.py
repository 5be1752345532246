"""The columns whose effect plainly changes with time, fitted without the shrinkage that suits all the others.

A column is taken if the score test of its cosine terms, beside the constant log-risk, passes Bonferroni's limit.
"""

import numpy as np
from scipy.special import chdtri

from survcore.arrays import Floats
from survcore.models.formula import Chain, Linear, follow_in_blocks
from survcore.models.regression.inner_folds import FINE
from survcore.models.scaling import robust_scale
from survcore.models.training_set import TrainingSet
from survcore.stats.partial_likelihood import Ties
from survcore.stats.periods import Periods
from survcore.stats.regression import CoxProblem

# The chance of taking any column when all effects are constant.
_FALSE_ALARMS = 0.001
_MOST_COLUMNS = 200
# With fewer, the test's χ² is too rough, and a fit without shrinkage too noisy.
_FEWEST_EVENTS = 300
# Only keeps the fit finite.
_PENALTY = 0.1


def clear_changes(training: TrainingSet, scores: Floats, periods: Periods, ties: Ties) -> Chain:
    """A term that adds to `scores` (patients, scores) what they miss of those changes; empty if there are none."""
    x, outcome, cosines = training.x, training.outcome, periods.scores - 1
    if not cosines or x.shape[1] > _MOST_COLUMNS or outcome.events < _FEWEST_EVENTS:
        return ()
    scale = robust_scale(x)
    z = follow_in_blocks([scale], x, np.float32)
    tested = CoxProblem(z, outcome, ties, offset=scores[:, 0], periods=periods)
    squares = tested.loss(np.zeros(cosines * x.shape[1]))[1] ** 2 / np.maximum(tested.curvature, np.finfo(float).eps)
    taken = squares.reshape(cosines, -1).sum(axis=0) > training.copies * chdtri(cosines, _FALSE_ALARMS / x.shape[1])
    if not taken.any():
        return ()
    fit = CoxProblem(z[:, taken], outcome, ties, offset=scores, periods=periods).solve(_PENALTY, tolerance=FINE)
    weight = np.zeros((periods.scores, x.shape[1]))
    weight[1:, taken] = fit.coef.reshape(cosines, -1)
    return scale, Linear(weight[None], -(weight @ z.mean(axis=0))[None, None])
