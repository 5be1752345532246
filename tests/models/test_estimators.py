import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.metrics import as_integrated_brier_score_scorer, concordance_index_censored

from survcore import DeepSurv, InputError, PenalizedCox, SurvivalAutoencoder, assess
from survcore.data.simulated import motion_cohort
from survcore.models.registry import MODELS
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.stats.outcome import Outcome
from tests.reference import simulate

X, OUTCOME = simulate()
Y = OUTCOME.to_target()


def quick(model, **changes):
    return model(**model.preset() | {"random_state": 0} | changes)


@pytest.fixture(params=MODELS)
def estimator(request):
    model = MODELS[request.param]
    return quick(model, n_epochs=15) if "n_epochs" in model.preset() else quick(model)


def test_learns_the_truth_from_unscaled_columns(estimator):
    fresh, outcome = simulate(3000, seed=1)
    units = np.array([1e-4, 1e5, 1, 10, 1e9])
    estimator.fit(X * units + 50, Y)
    truth = concordance_index_censored(outcome.event, outcome.time, fresh[:, 0] - 0.5 * fresh[:, 1])[0]
    assert estimator.score(fresh * units + 50, outcome.to_target()) > truth - 0.025


def test_works_in_scikit_learn_and_scikit_survival(estimator):
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[1][0]}__ties": ["breslow", "efron"]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, Y).best_score_ > 0.65
    assert -0.25 < as_integrated_brier_score_scorer(estimator, [0.3, 0.6, 1]).fit(X, Y).score(X, Y) < 0
    with pytest.raises(NotFittedError):
        clone(estimator).predict(X)


def test_a_seed_repeats_for_any_form_of_input_and_leaves_global_state_alone(estimator):
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before, threads = state(), torch.get_num_threads()
    risks = estimator.fit(X, Y).predict(X)
    renamed = Y.astype([("dead", bool), ("days", float)])
    for x, y in [(pd.DataFrame(X), renamed), (X.tolist(), np.c_[OUTCOME.event, OUTCOME.time])]:
        np.testing.assert_array_equal(clone(estimator).fit(x, y).predict(x), risks)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(X), risks)
    assert (state(), torch.get_num_threads()) == (before, threads)


def test_curves(estimator):
    estimator.fit(X, Y)
    np.testing.assert_array_equal(estimator.unique_times_, np.unique(OUTCOME.time[OUTCOME.event]))
    survival = estimator.predict_survival_function(X[:3], return_array=True)
    hazard = estimator.predict_cumulative_hazard_function(X[:3], return_array=True)
    np.testing.assert_allclose(survival, np.exp(-hazard))
    np.testing.assert_allclose(hazard[1] / hazard[0], np.exp(np.diff(estimator.predict(X[:3]))[0]))
    curve = estimator.predict_survival_function(X[:3])[0]
    assert (curve(0), curve(OUTCOME.time.max())) == (1, survival[0, -1])
    assert estimator.predict_cumulative_hazard_function(X[:1])[0](0) == 0
    np.testing.assert_allclose(curve(estimator.unique_times_), survival[0])
    np.testing.assert_allclose(estimator.predict_survival(X[:3], [1.0])[0], curve(1.0))


def test_one_row_of_a_reversed_table(estimator):
    assert estimator.fit(X, Y).predict(X[::-1][:1]) == pytest.approx(estimator.predict(X)[-1], abs=1e-5)


def test_degenerate_columns(estimator):
    once = np.arange(len(X)) == 7
    x = np.c_[X, np.full(len(X), 0.1), once, 12 * X[:, 0]]
    risks = estimator.fit(x, Y).predict(x)
    assert np.isfinite(risks).all()
    x[:, 5] = 1000
    np.testing.assert_array_equal(estimator.predict(x), risks)


@pytest.mark.parametrize("x", [np.array([[0.0], [1], [2]]), np.ones((3, 8))])
def test_three_patients_are_enough_to_fit(estimator, x):
    estimator.fit(x, Outcome.of([1, 2, 3], [1, 0, 1]).to_target())
    assert np.isfinite(estimator.predict_survival(x, [2])).all()


def test_gradient_matches_differences(estimator):
    estimator.fit(X, Y)
    step = np.eye(5)[1] * 1e-3
    differences = (estimator.predict(X[:20] + step) - estimator.predict(X[:20] - step)) / 2e-3
    np.testing.assert_allclose(estimator.gradient(X[:20])[:, 1], differences, atol=5e-3)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X[:-1], Y, "299 rows"),
        (np.where(X > 2, np.nan, X), Y, "NaN"),
        (X, np.c_[OUTCOME.time, OUTCOME.event], "0/1"),
        (X, np.c_[np.zeros(len(X)), OUTCOME.time], "No patient had the event"),
    ],
)
def test_bad_data(estimator, x, y, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(x, y)


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (SurvivalAutoencoder, {"alpha": 1}, "alpha must be"),
        (DeepSurv, {"dropout": 1.0}, "dropout must be"),
        (DeepSurv, {"activation": "step"}, "one of relu"),
        (DeepSurv, {"hidden_layer_sizes": [0]}, "widths"),
        (DeepSurv, {"dropout": {"low": 0.5, "high": 0.1}}, "can't be searched"),
        (DeepSurv, {"device": "cuda:99"}, "no device 'cuda:99'"),
        (DeepSurv, {"learning_rate": 10}, "diverged.*learning rate of 10"),
        (SurvivalAutoencoder, {"learning_rate": 10}, "diverged"),
        (PenalizedCox, {"penalty": {"low": 1, "high": 2}}, "no ranges"),
    ],
)
def test_bad_settings(model, changes, message):
    with pytest.raises(InputError, match=message):
        quick(model, **changes).fit(X, Y)


@pytest.mark.parametrize("model", [DeepSurv, SurvivalAutoencoder])
def test_last_batch_and_a_patient_alone(model):
    estimator = quick(model, batch_size=64, n_epochs=4, early_stopping=False, calibrate=False).fit(X[:65], Y[:65])
    assert len(estimator.history_["loss"]) == 4
    assert estimator.predict(X[:1]) == pytest.approx(estimator.predict(X)[:1], abs=1e-5)
    np.testing.assert_allclose(estimator.module_(torch.tensor(X)).detach(), estimator.predict(X), atol=1e-5)


def test_without_calibration_the_baseline_is_breslows_on_the_training_patients():
    estimator = quick(DeepSurv, calibrate=False, n_epochs=10).fit(X, Y)
    risks, times = estimator.predict(X), estimator.unique_times_
    theirs = BreslowEstimator().fit(risks, OUTCOME.event, OUTCOME.time).get_survival_function(risks[:1])[0]
    np.testing.assert_allclose(estimator.predict_survival_function(X[:1], True)[0], theirs(times), atol=1e-5)


@pytest.mark.parametrize("copies", [1, 4])
def test_calibration_tames_a_network_that_memorises_noise(copies):
    (x, outcome), (fresh, truth) = (simulate(n, 20, seed, lambda x: 0 * x[:, 0]) for seed, n in enumerate([150, 2000]))

    def ipa(calibrate):
        estimator = quick(DeepSurv, early_stopping=False, n_epochs=80, dropout=0, blend=False, calibrate=calibrate)
        estimator.fit(x.repeat(copies, axis=0), outcome.to_target().repeat(copies))
        return assess(truth.time, truth.event, 1 - estimator.predict_survival(fresh, [0.7])[:, 0], 0.7)["ipa"].estimate

    assert ipa(False) < -0.2
    assert ipa(True) > -0.03


def test_deepsurv_finds_an_interaction_that_cox_cannot():
    (x, outcome), (fresh, truth) = (simulate(800, 4, seed, lambda x: x[:, 0] * x[:, 1]) for seed in range(2))
    network, cox = (
        quick(m).fit(x, outcome.to_target()).score(fresh, truth.to_target()) for m in (DeepSurv, PenalizedCox)
    )
    assert network > 0.65 > 0.56 > cox


def test_reconstruction_improves_with_alpha():
    cohort = motion_cohort(260, points=25)
    x, y = cohort.iloc[:, 3:].to_numpy(), cohort[["event", "time"]].to_numpy()
    fits = [
        quick(SurvivalAutoencoder, **alpha).fit(x[:200], y[:200]) for alpha in ({"alpha": 0.3}, {}, {"alpha": 0.99})
    ]
    low, default, high = (fit.reconstruction_error(x[200:]) for fit in fits)
    assert low > default > high
    assert default < 0.7
    assert np.mean(((fits[1].reconstruct(x[200:]) - x[200:]) / x[:200].std(axis=0)) ** 2) == pytest.approx(
        default, 1e-4
    )
    assert fits[1].transform(x).shape == (260, fits[1].latent_units)


@pytest.mark.parametrize("columns", [5, 90])
def test_cox_equals_scikit_survivals_ridge_also_when_wide(columns):
    x, outcome = simulate(60, columns)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    ours = PenalizedCox(penalty=20, splines=False, random_state=0).fit(x, outcome.to_target())
    theirs = CoxPHSurvivalAnalysis(alpha=20).fit(x, outcome.to_target())
    np.testing.assert_allclose(ours.contrast(np.eye(columns), np.zeros((1, columns)))[0], theirs.coef_, atol=2e-4)


def test_cox_follows_a_curve():
    x, outcome = simulate(1000, 3, truth=lambda x: np.abs(x[:, 0]))
    log_ratio, error = (
        quick(PenalizedCox).fit(x, outcome.to_target()).contrast([[-1.5, 0, 0], [1.5, 0, 0]], [[0, 0, 0]])
    )
    assert log_ratio == pytest.approx([1.3, 1.3], abs=0.3)
    assert ((error > 0.04) & (error < 0.2)).all()


def test_times_in_whole_years_still_give_the_observed_risk(estimator):
    x, exact = simulate(1500)
    outcome = Outcome(np.ceil(exact.time), exact.event)
    predicted = estimator.fit(x, outcome.to_target()).predict_survival(x, [1, 2]).mean(axis=0)
    assert predicted == pytest.approx(kaplan_meier(outcome).at([1, 2]), abs=0.03)
    assert estimator.fit(X, Y).settings_["ties"] == "breslow"


def test_the_autoencoder_is_a_transformer_too():
    pipeline = make_pipeline(StandardScaler(), quick(SurvivalAutoencoder, n_epochs=2, latent_units=3))
    codes = pipeline.set_output(transform="pandas").fit_transform(X, Y)
    assert list(codes) == [f"survivalautoencoder{unit}" for unit in range(3)]
