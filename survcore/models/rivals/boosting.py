"""Gradient-boosted trees on the Cox partial likelihood (Ridgeway 1999).

    log-risk = rate · Σ trees,    each fitted by least squares to the observed less the expected events so far

This is scikit-survival's `GradientBoostingSurvivalAnalysis`, tree for tree. Its own gradient takes time in the square
of the patients, which rules out large cohorts, so the gradient comes from `RiskSets`.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from survcore.arrays import Floats, Ints
from survcore.models.regression.inner_folds import InnerFolds, sample_rows
from survcore.models.rivals.cause_fits import CauseFit, LogRiskFit
from survcore.models.rivals.curves import EventGrid
from survcore.models.rivals.learners import LEAF_PATIENTS, MOST_PATIENTS_A_TREE
from survcore.models.training_set import TrainingSet
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets

DEPTH, _MOST_TREES, _PATIENCE = 3, 300, 10
# As a share of a Newton step, for which a patient's curvature is about the share of patients with the event.
_STEP = 0.1
_MOST_COLUMNS_A_SPLIT = 100
# With more patients, one inner fold is enough to tell when to stop.
_MOST_PATIENTS_FOR_EVERY_FOLD = 5000


def boosted_trees(x: Floats, outcome: Outcome, rate: float, rng: np.random.Generator) -> Iterator[Any]:
    """One tree after another, without end."""
    from sklearn.tree import DecisionTreeRegressor

    order = outcome.latest_first()
    x, sets, log_risk = x[order], _risk_sets(outcome[order]), np.zeros(len(x))
    while True:
        tree = DecisionTreeRegressor(
            max_depth=DEPTH,
            min_samples_leaf=LEAF_PATIENTS,
            max_features=min(x.shape[1], _MOST_COLUMNS_A_SPLIT),
            random_state=int(rng.integers(2**31)),
        )
        rows = sample_rows(len(x), MOST_PATIENTS_A_TREE, rng)
        tree.fit(x[rows], -sets.loss(log_risk[None])[1][0, rows])
        log_risk += rate * tree.predict(x, check_input=False)
        yield tree


def fit_boosting(training: TrainingSet, grid: EventGrid, rng: np.random.Generator) -> CauseFit:
    """The mean of the inner folds' models, which stop together when their held-out partial likelihood is best."""
    x, outcome, rate = training.x, training.outcome, _STEP * len(training.x) / training.outcome.events
    fold = InnerFolds.of(outcome, training.groups, "breslow", rng).fold
    tests = [fold == number for number in range(fold.max() + 1 if len(x) <= _MOST_PATIENTS_FOR_EVERY_FOLD else 1)]
    judges = [_Judge(x, outcome, np.flatnonzero(test)) for test in tests]
    rounds, losses = [], []
    sequences = [boosted_trees(x[~test], outcome[~test], rate, rng) for test in tests]
    for trees in islice(zip(*sequences, strict=True), _MOST_TREES):
        rounds.append(trees)
        losses.append(sum(judge.loss_after(tree, rate) for judge, tree in zip(judges, trees, strict=True)))
        if len(losses) - np.argmin(losses) > _PATIENCE:
            break
    kept = [tree for trees in rounds[: np.argmin(losses) + 1] for tree in trees]

    def log_risk(rows: Floats) -> Floats:
        return np.asarray(rate / len(tests) * sum(tree.predict(rows, check_input=False) for tree in kept))

    return LogRiskFit.of(log_risk, training, grid)


class _Judge:
    """Follows the Cox loss of some held-out rows as trees are added."""

    def __init__(self, x: Floats, outcome: Outcome, rows: Ints) -> None:
        rows = rows[outcome[rows].latest_first()]
        self._x, self._sets, self._log_risk = x[rows], _risk_sets(outcome[rows]), np.zeros(len(rows))

    def loss_after(self, tree: Any, rate: float) -> float:
        self._log_risk += rate * tree.predict(self._x, check_input=False)
        return float(self._sets.loss(self._log_risk[None])[0][0])


def _risk_sets(ordered: Outcome) -> RiskSets:
    return RiskSets(ordered.time[None], ordered.event[None])
