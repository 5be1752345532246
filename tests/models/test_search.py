from dataclasses import replace

import numpy as np
import pytest

from survcore import DeepSurv, InputError, SurvivalAutoencoder, TunedCategorical, TunedFloat, TunedInt
from survcore.models import neural
from survcore.progress import Trial
from tests.reference import simulate

X, OUTCOME = simulate(200)
Y = OUTCOME.to_target()


def test_default_space_learns_whatever_the_number_of_workers():
    events = []
    alone = DeepSurv(n_trials=12, n_epochs=150, random_state=0, n_jobs=1).fit(X, Y, progress=events.append)
    shared = DeepSurv(n_trials=12, n_epochs=150, random_state=0, n_jobs=2).fit(X, Y)
    assert alone.trials_ == shared.trials_
    np.testing.assert_array_equal(alone.predict(X), shared.predict(X))
    assert alone.score(X, Y) > 0.7
    assert {event.number for event in events if isinstance(event, Trial)} == set(range(12))
    assert sum(trial.state == "complete" for trial in alone.trials_) == 2
    assert len(alone.history_["loss"]) == 150
    for trial in alone.trials_:
        assert len(trial.settings["hidden_layer_sizes"]) <= 4
        assert all(1 <= width <= 50 for width in trial.settings["hidden_layer_sizes"])
        assert 1e-7 <= trial.settings["learning_rate"] <= 1e-3


def test_without_pruning_every_trial_runs_in_full_and_the_best_wins():
    estimator = DeepSurv(n_trials=4, n_epochs=30, pruning=False, random_state=1).fit(X, Y)
    assert [trial.epochs for trial in estimator.trials_] == [30] * 4
    assert estimator.best_params_ == max(estimator.trials_, key=lambda trial: trial.score).settings


def test_a_trial_does_not_need_the_device_that_its_caller_chose(monkeypatch):
    def from_a_machine_with_a_gpu(task, shared, *rest):
        return run_tasks(task, replace(shared, data=replace(shared.data, device="cuda:99")), *rest)

    run_tasks = neural.run_tasks
    monkeypatch.setattr(neural, "run_tasks", from_a_machine_with_a_gpu)
    assert all(trial.score for trial in DeepSurv(n_trials=2, n_epochs=2, n_jobs=1, random_state=0).fit(X, Y).trials_)


def test_no_range_means_no_search():
    estimator = DeepSurv(n_trials=2, n_epochs=2, random_state=0).fit(X, Y)
    estimator.set_params(**DeepSurv.preset() | {"n_epochs": 2}).fit(X, Y)
    assert estimator.trials_ == []
    assert not hasattr(estimator, "best_params_")


@pytest.mark.parametrize("model", [DeepSurv, SurvivalAutoencoder])
def test_tune_trains_the_quick_preset_in_full(model):
    first = model(**model.preset(tune=True) | {"n_trials": 4, "n_epochs": 25}, random_state=0).fit(X, Y).trials_[0]
    assert first.state == "complete"
    assert first.settings
    assert first.settings.items() <= model.preset().items()


def test_a_diverging_trial_fails_alone():
    settings = DeepSurv.preset() | {"n_trials": 6, "n_epochs": 10, "random_state": 0}
    estimator = DeepSurv(**settings | {"learning_rate": TunedCategorical(choices=[10, 0.01])}).fit(X, Y)
    assert {(trial.settings["learning_rate"], trial.state) for trial in estimator.trials_} == {
        (10, "failed"),
        (0.01, "complete"),
    }
    assert estimator.best_params_ == {"learning_rate": 0.01}
    with pytest.raises(InputError, match="Every trial"):
        DeepSurv(**settings | {"learning_rate": TunedFloat(low=10, high=20)}).fit(X, Y)


def test_the_4dsurvival_search_can_be_expressed():
    estimator = SurvivalAutoencoder(
        hidden_units=TunedInt(low=75, high=250),
        latent_units=TunedInt(low=5, high=20),
        dropout=TunedFloat(low=0.1, high=0.9),
        learning_rate=TunedFloat(low=1e-6, high=10**-4.5, log=True),
        l1_penalty=TunedFloat(low=1e-7, high=1e-4, log=True),
        alpha=TunedFloat(low=0.3, high=0.7),
        n_epochs=2,
        n_trials=2,
        n_folds=6,
        early_stopping=False,
        calibrate=False,
        compress=False,
        random_state=0,
    ).fit(X, Y)
    assert 0.3 <= estimator.best_params_["alpha"] <= 0.7
    assert estimator.transform(X).shape == (200, estimator.best_params_["latent_units"])


@pytest.mark.parametrize("model", [DeepSurv, SurvivalAutoencoder])
def test_members_trained_apart_differ_and_do_not_depend_on_the_workers(model, monkeypatch):
    monkeypatch.setattr("survcore.models.training.ensembles._UNSTACKED_ROWS", 0)
    settings = model.preset() | {"early_stopping": False, "n_members": 3, "n_epochs": 10, "random_state": 0}
    alone, shared = (model(**settings, n_jobs=workers).fit(X, Y) for workers in (1, 2))
    np.testing.assert_array_equal(alone.predict(X), shared.predict(X))
    assert len(np.unique(alone.predictor_.causes[0].formula.members(X), axis=0)) == 3
    assert alone.score(X, Y) > 0.65
