"""scikit-survival's lasso and forest, set up to work at any size, and any other estimator of its kind."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from survcore.arrays import Floats
from survcore.models.regression.inner_folds import InnerFolds
from survcore.models.rivals.cause_fits import CauseFit, CurveFit, LogRiskFit
from survcore.models.rivals.curves import EventGrid
from survcore.models.training_set import TrainingSet
from survcore.stats.outcome import Outcome
from survcore.stats.regression import CoxProblem, fit_cox

_PENALTIES = 30
# The weakest penalty tried, as a share of the one that leaves no column: with more patients than columns, and fewer.
_WEAKEST_TALL, _WEAKEST_WIDE = 0.005, 0.1
TREES, LEAF_PATIENTS, MOST_PATIENTS_A_TREE = 100, 15, 10_000
BINS = 50


def fit_lasso(training: TrainingSet, grid: EventGrid, rng: np.random.Generator) -> CauseFit:
    """The Cox lasso (Simon et al. 2011), with the penalty that has the best cross-validated partial likelihood."""
    x, outcome = training.x.astype(np.float64), training.outcome
    weakest = _WEAKEST_TALL if len(x) > x.shape[1] else _WEAKEST_WIDE
    folds, whole = InnerFolds.of(outcome, training.groups, "breslow", rng), CoxProblem(x, outcome)
    # With any stronger penalty than the steepest gradient, every coefficient is zero.
    strongest = np.abs(whole.loss(np.zeros(x.shape[1]))[1]).max() / len(x)
    if not strongest:
        return LogRiskFit.of(lambda rows: np.zeros(len(rows)), training, grid)
    penalties, losses = strongest * np.geomspace(1, weakest, _PENALTIES), np.zeros(_PENALTIES)
    sampled = CoxProblem(x[folds.sample], outcome[folds.sample])
    for rows in (rows for rows in folds.training_rows if outcome[rows].events):
        part = CoxProblem(x[rows], outcome[rows])
        losses += [sampled.loss(coef)[0] - part.loss(coef)[0] for coef in _path(x[rows], outcome[rows], penalties)]
    coef = _path(x, outcome, penalties[: np.nanargmin(losses) + 1])[-1]
    return LogRiskFit.of(lambda rows: rows @ coef, training, grid)


def _path(x: Floats, outcome: Outcome, penalties: Floats) -> Floats:
    """Coefficients of shape (penalties, columns). Where the solver stops early, its last fit stands for the rest."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "all coefficients are zero")
        try:
            found = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=penalties).fit(x, outcome.to_target()).coef_.T
        except ArithmeticError:  # With few events, the weakest penalties let coefficients run away.
            found = _path(x, outcome, penalties[: 2 * len(penalties) // 3])
    return np.asarray(found[np.minimum(np.arange(len(penalties)), len(found) - 1)])


def fit_forest(training: TrainingSet, grid: EventGrid, rng: np.random.Generator) -> CauseFit:
    """A random survival forest (Ishwaran et al. 2008) on the grid's times and on binned columns.

    Its cost is the number of times by the number of cuts that it tries, so both are limited.
    """
    from sksurv.ensemble import RandomSurvivalForest

    place, event = grid.place_of(training.outcome.time), training.outcome.event
    # As in a life table, those who leave between two times are at risk for half of the interval on average.
    coarse = Outcome(1 + np.where(event, np.ceil(place), np.round(place)), event)
    forest = RandomSurvivalForest(
        TREES,
        min_samples_leaf=LEAF_PATIENTS,
        max_samples=min(len(event), MOST_PATIENTS_A_TREE),
        random_state=int(rng.integers(2**31)),
    )
    return CurveFit(
        forest.fit(np.column_stack(list(map(_binned, training.x.T))), coarse.to_target()),
        np.arange(len(grid.times)) + 2.0,
    )


def _binned(values: Floats) -> Floats:
    """Each value as the nearest of `BINS` quantiles, so that the cuts between those also suit unbinned values."""
    if len(np.unique(values)) <= BINS:
        return values
    kept = np.unique(np.quantile(values, (np.arange(BINS) + 0.5) / BINS, method="nearest"))
    return np.asarray(kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, values)])


def fit_estimator(estimator: Any, training: TrainingSet, grid: EventGrid, rng: np.random.Generator) -> CauseFit:
    """A fresh copy of the user's estimator. One that only ranks gets its curves from a Cox fit of its score."""
    fresh, x = clone(estimator), training.x.astype(np.float64)
    unseeded = [name for name, value in fresh.get_params().items() if name.endswith("random_state") and value is None]
    fresh.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})
    fresh.fit(x, training.outcome.to_target())
    try:
        fresh.predict_survival_function(x[:1])
    except (AttributeError, NotImplementedError, ValueError):  # Such as an SVM, or Coxnet without its baseline.
        slope = fit_cox(fresh.predict(x), training.outcome, penalty=1e-6).coef[0]
        return LogRiskFit.of(lambda rows: slope * fresh.predict(rows), training, grid)
    return CurveFit(fresh, grid.times)
