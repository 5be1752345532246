import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survcore import DeepSurv, PenalizedCox, SurvivalAutoencoder
from survcore.models.formula import Bends
from survcore.models.mixing import second_share
from survcore.models.regression.ridge import fit_ridge
from survcore.models.training_set import TrainingSet
from survcore.stats.concordance import count_pairs
from tests.reference import simulate


def fitted(x, outcome, model=DeepSurv, **changes):
    return model(**model.preset() | changes, random_state=0).fit(x, outcome.to_target())


def ridge(x, outcome, groups):
    chosen = PenalizedCox(penalty=10, splines=False).get_params()
    return fit_ridge(TrainingSet.of(x, outcome, groups, np.arange(0)), chosen, np.random.default_rng(0))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(5, 200))
def test_swapping_the_two_models_swaps_their_shares(seed, patients):
    x, outcome = simulate(patients, 2, seed)
    first, second = x.T
    assert second_share(first, second, outcome, "breslow") == pytest.approx(
        1 - second_share(second, first, outcome, "breslow")
    )
    assert second_share(first, first, outcome, "breslow") == pytest.approx(0.5)


def test_many_patients_reveal_the_true_mix():
    x, outcome = simulate(20_000, 2, truth=lambda x: 0.7 * x[:, 0] + 0.3 * x[:, 1])
    assert second_share(x[:, 0], x[:, 1], outcome, "breslow") == pytest.approx(0.3, abs=0.02)


def test_the_network_takes_over_where_cox_cannot_follow():
    assert fitted(*simulate(800, 4, truth=lambda x: x[:, 0] * x[:, 1])).cox_share_ < 0.2


@pytest.mark.parametrize("model", [DeepSurv, SurvivalAutoencoder])
def test_cox_carries_a_network_that_has_learnt_nothing(model):
    x, outcome = simulate(1000)
    blend = fitted(x, outcome, model, blend=True, n_epochs=1, learning_rate=1e-9)
    assert blend.cox_share_ > 0.8
    np.testing.assert_allclose(blend.predict(x), fitted(x, outcome, PenalizedCox).predict(x), atol=0.25)


@pytest.mark.parametrize("columns", [60, 400])
def test_the_unseen_cox_scores_have_not_seen_their_patients(columns):
    x, outcome = simulate(300, columns, truth=lambda x: 0 * x[:, 0])
    fit = ridge(x, outcome, np.arange(300))
    assert count_pairs(outcome, fit.scores(x)[:, 0]).c > 0.65
    assert count_pairs(outcome, fit.out_of_fold).c == pytest.approx(0.5, abs=0.07)


def test_patients_beyond_the_sample_that_chooses_the_penalty_are_unseen_too(monkeypatch):
    monkeypatch.setattr("survcore.models.regression.inner_folds._PENALTY_ROWS", 400)
    x, outcome = simulate(300, 200, truth=lambda x: 0 * x[:, 0])
    copies = np.arange(300).repeat(4)
    fit = ridge(x[copies], outcome[copies], copies)
    assert count_pairs(outcome[copies], fit.out_of_fold).c == pytest.approx(0.5, abs=0.06)


def test_a_wild_value_gives_no_wild_risk():
    x, outcome = simulate()
    blend, typed = fitted(x, outcome), np.outer([3, 50, 5000], np.eye(5)[0])
    high, wild, wilder = blend.predict(typed)
    assert high < wild < 2 * high
    assert wilder == pytest.approx(wild, abs=0.01)
    assert blend.gradient(typed)[2, 0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("patients", "columns", "bent"), [(100, 4, [0, 0, 2, 2, 3, 3]), (11, 4, []), (300, 52, [])])
def test_only_continuous_columns_of_a_narrow_table_get_bends(patients, columns, bent):
    x, outcome = simulate(patients, columns)
    x[:, 1] = x[:, 1] > 0
    network = fitted(x, outcome, n_epochs=1).predictor_.causes[0].formula.terms[0]
    assert [column for step in network if isinstance(step, Bends) for column in step.columns] == bent


def test_the_cox_part_of_a_blend_is_the_cox_model_itself():
    x, outcome = simulate(200, 25)
    part, alone = fitted(x, outcome, n_epochs=1).parts_["cox"], fitted(x, outcome, PenalizedCox).predictor_
    np.testing.assert_array_equal(part.predict(x).risk([1]), alone.predict(x).risk([1]))


def test_a_sample_with_enough_events_gives_about_the_same_model(monkeypatch):
    x, outcome = simulate(4000, 4)
    whole = fitted(x, outcome, n_epochs=5).predict_survival(x[:200], [1])
    monkeypatch.setattr("survcore.models.blend._ENOUGH_EVENTS", outcome.events // 2)
    assert 0 < np.abs(fitted(x, outcome, n_epochs=5).predict_survival(x[:200], [1]) - whole).mean() < 0.01
