"""The other learners, held to scikit-survival and to known risks."""

from functools import partial
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

from survcore.models.rivals.boosting import boosted_trees
from survcore.models.rivals.curves import EventGrid
from survcore.models.rivals.fitting import LEARNERS, fit_rival
from survcore.models.rivals.learners import fit_estimator
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.concordance import count_pairs
from survcore.stats.incidence import incidence_of
from survcore.stats.outcome import Outcome
from tests.reference import simulate


def fitted(learner, x, outcome):
    return fit_rival(learner, x.astype(np.float32), outcome, np.arange(len(x)), 0)


def test_boosting_is_scikit_survivals_tree_for_tree():
    x, outcome = simulate(200, 3)
    x = x.astype(np.float32)
    theirs = GradientBoostingSurvivalAnalysis(n_estimators=15, min_samples_leaf=15).fit(x, outcome.to_target())
    trees = islice(boosted_trees(x, outcome, 0.1, np.random.default_rng(0)), 15)
    np.testing.assert_allclose(0.1 * sum(tree.predict(x) for tree in trees), theirs.predict(x), atol=1e-8)


@pytest.mark.parametrize("coarse", [False, True])
def test_an_estimator_keeps_its_own_ranking_and_curves(coarse):
    x, outcome = simulate(400, 3)
    outcome = Outcome(np.ceil(4 * outcome.time) / 4, outcome.event) if coarse else outcome
    theirs, times = CoxPHSurvivalAnalysis().fit(x, outcome.to_target()), np.array([0.3, 0.6, 1.1])
    ours = fitted(partial(fit_estimator, CoxPHSurvivalAnalysis()), x, outcome).predict(x, None)
    expected = [curve(times) for curve in theirs.predict_survival_function(x)]
    np.testing.assert_allclose(ours.survival(times), expected, atol=1e-5 if coarse else 0.003)
    assert np.corrcoef(ours.score(), theirs.predict(x))[0, 1] == pytest.approx(1)


def test_an_estimator_that_only_ranks_gets_curves():
    x, outcome = simulate(400, 3)
    risk = fitted(partial(fit_estimator, CoxnetSurvivalAnalysis()), x, outcome).predict(x, None).risk([1])[:, 0]
    assert np.abs(risk + np.expm1(-np.exp(x[:, 0] - 0.5 * x[:, 1]))).mean() < 0.04


@pytest.mark.parametrize("name", LEARNERS)
def test_risks_are_true_with_a_competing_event_late_entry_and_a_wild_cell(name):
    rng = np.random.default_rng(1)
    x, entry = rng.normal(size=(700, 2)), rng.uniform(0, 2, 700)
    rates = np.array([np.full(700, 0.3), np.exp(x[:, 0]), 0.5 + 0.5 * entry])
    times = rng.exponential(1 / rates)
    outcome, either = Outcome(entry + times.min(axis=0), times.argmin(axis=0), entry), rates[1:].sum(axis=0)
    spoilt = np.where(np.arange(1400).reshape(700, 2) == 0, 20190312, x)
    prediction = fitted(LEARNERS[name].learner, spoilt, outcome).predict(x, entry)
    risks, observed = (each.risks([0.5])[..., 0] for each in (prediction, observed_risks(outcome.since_entry())))
    np.testing.assert_allclose(risks.mean(axis=1), observed[:, 0], atol=0.02)
    assert np.abs(risks - rates[1:] / either * -np.expm1(-0.5 * either)).mean() < 0.075


def test_the_lasso_finds_few_columns_among_many():
    x, outcome = simulate(400, 300)
    score = fitted(LEARNERS["lasso"].learner, x[:150], outcome[:150]).predict(x[150:], None).score()
    assert count_pairs(outcome[150:], score).c > count_pairs(outcome[150:], x[150:, 0] - 0.5 * x[150:, 1]).c - 0.04


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 150), min_size=1, max_size=200))
def test_the_grid_places_its_own_times_at_whole_numbers(times):
    grid = EventGrid.of(Outcome.of(times, np.ones(len(times))))
    assert grid.place_of(np.append(0, grid.times)).tolist() == list(range(len(grid.times) + 1))
    assert (grid.times[-1], (np.diff(grid.places) > 0).all()) == (max(times), True)


def test_constant_hazards_share_out_the_risk_in_their_ratio():
    times = np.array([0.5, 1, 3])
    risks = incidence_of(np.array([[times], [3 * times]]))[:, 0]
    np.testing.assert_allclose(risks, np.outer([0.25, 0.75], -np.expm1(-4 * times)), rtol=1e-6)
