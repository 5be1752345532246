"""Gradient-boosted trees on the Cox partial likelihood (Ridgeway 1999).

    log-risk = rate · Σ trees,    each fitted by least squares to the observed less the expected events so far

This is scikit-survival's `GradientBoostingSurvivalAnalysis`, tree for tree. Its own gradient takes time in the square
of the patients, which rules out large cohorts, so the gradient comes from `RiskSets`.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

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
_MOST_COLUMNS_A_TREE = 100
# With more patients, one inner fold is enough to tell when to stop.
_MOST_PATIENTS_FOR_EVERY_FOLD = 5000


class Tree(NamedTuple):
    """A regression tree on some of the columns."""

    columns: Ints
    regressor: Any

    def predict(self, x: Floats) -> Floats:
        """For float32 rows with every column."""
        return np.asarray(self.regressor.predict(x[:, self.columns], check_input=False))


def boosted_trees(x: Floats, outcome: Outcome, rate: float, rng: np.random.Generator) -> Iterator[Tree]:
    """One tree after another, without end."""
    from sklearn.tree import DecisionTreeRegressor

    order = outcome.latest_first()
    x, sets, log_risk = x[order], _risk_sets(outcome[order]), np.zeros(len(x))
    while True:
        residuals = -sets.loss(log_risk[None])[1][0]
        rows, columns = sample_rows(len(x), MOST_PATIENTS_A_TREE, rng), _columns_for(x, residuals, rng)
        seed = int(rng.integers(2**31))
        regressor = DecisionTreeRegressor(max_depth=DEPTH, min_samples_leaf=LEAF_PATIENTS, random_state=seed)
        tree = Tree(columns, regressor.fit(x[np.ix_(rows, columns)], residuals[rows]))
        log_risk += rate * tree.predict(x)
        yield tree


def _columns_for(x: Floats, residuals: Floats, rng: np.random.Generator) -> Ints:
    """Of many standardised columns, those that best follow the residuals, and as many again at random."""
    if x.shape[1] <= _MOST_COLUMNS_A_TREE:
        return np.arange(x.shape[1])
    strongest = np.argsort(-np.abs(residuals.astype(x.dtype) @ x))[: _MOST_COLUMNS_A_TREE // 2]
    return np.union1d(strongest, sample_rows(x.shape[1], _MOST_COLUMNS_A_TREE // 2, rng))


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
    members = list(zip(*rounds[: np.argmin(losses) + 1], strict=True))

    def by_member(rows: Floats) -> Floats:
        return np.array([rate * sum(tree.predict(rows) for tree in trees) for trees in members])

    out_of_fold = by_member(x)[fold, np.arange(len(x))] if len(members) > 1 else None
    return LogRiskFit.of(lambda rows: by_member(rows).mean(axis=0), training, grid, out_of_fold)


class _Judge:
    """Follows the Cox loss of some held-out rows as trees are added."""

    def __init__(self, x: Floats, outcome: Outcome, rows: Ints) -> None:
        rows = rows[outcome[rows].latest_first()]
        self._x, self._sets, self._log_risk = x[rows], _risk_sets(outcome[rows]), np.zeros(len(rows))

    def loss_after(self, tree: Tree, rate: float) -> float:
        self._log_risk += rate * tree.predict(self._x)
        return float(self._sets.loss(self._log_risk[None])[0][0])


def _risk_sets(ordered: Outcome) -> RiskSets:
    return RiskSets(ordered.time[None], ordered.event[None])
