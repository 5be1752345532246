import numpy as np
import pandas as pd
import pytest

from survcore import CohortSpec, InputError, Plan, Validation, run
from survcore.data.cohort import build_cohort
from survcore.evaluation.schemes import make_splits
from survcore.parallel import using
from survcore.progress import Epoch, Step
from survcore.runs import workflow
from survcore.runs.result_file import load_result, save_result
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from tests.reference import patient_table, simulate

SPEC = CohortSpec(time="time", event="event")
BRIEF = {"n_epochs": 6, "n_trials": 3}


def held_out_c(result, name):
    held_out = result.held_out[name]
    return count_pairs(held_out.observed, held_out.score, held_out.fold).c


@pytest.mark.parametrize(
    "choices",
    [
        {"validation": Validation(folds=2), "settings": BRIEF, "tune": True},
        {"validation": Validation(scheme="holdout"), "settings": BRIEF, "model": "autoencoder"},
        {"validation": Validation(scheme="bootstrap", resamples=2), "settings": BRIEF, "tune": True},
    ],
)
def test_nothing_about_a_held_out_patient_reaches_their_model(choices, monkeypatch):
    plan = Plan(cohort=SPEC, horizon=0.5, **choices)
    cohort = build_cohort(patient_table(), SPEC)
    splits = make_splits(cohort, plan.validation, plan.seed)
    monkeypatch.setattr(workflow, "make_splits", lambda *_: splits)
    first = workflow.run_cohort(cohort, plan)

    witness, others = splits[0].test[0], splits[0].test[1:]
    cohort.predictors.iloc[others, :2] = 1000.0
    cohort.predictors.iloc[others, cohort.predictors.columns.get_loc("stage")] = "III"
    held = splits[0].test  # The witness's own outcome too.
    cohort.outcome.time[held] = cohort.outcome.time[held][::-1] * 3
    cohort.outcome.status[held] = cohort.outcome.status[held] == 0
    second = workflow.run_cohort(cohort, plan)
    for name in first.models:
        before, after = first.held_out[name].folds[0], second.held_out[name].folds[0]
        assert (before.rows[0], before.score[0]) == (witness, after.score[0])
        np.testing.assert_array_equal(*(fold.prediction[:1].risk(before.prediction.steps) for fold in (before, after)))
        assert not np.array_equal(first.models[name].cohort_curve.times, second.models[name].cohort_curve.times)


@pytest.mark.parametrize("copies", [1, 4])
def test_tuning_on_noise_finds_nothing(copies):
    def on_noise(seed):
        x, outcome = simulate(200, 10, seed, truth=lambda x: 0 * x[:, 0])
        table = pd.DataFrame(x).add_prefix("x").assign(time=outcome.time, event=outcome.event)
        plan = Plan(cohort=SPEC, tune=True, settings={"n_trials": 2, "n_epochs": 20}, validation=Validation(folds=3))
        return held_out_c(run(pd.concat([table] * copies, ignore_index=True), plan), "deepsurv")

    # One cohort's C has a standard deviation of about 0.035.
    assert np.mean([on_noise(seed) for seed in range(5)]) == pytest.approx(0.5, abs=0.04)


def test_the_resolved_plan_repeats_the_run_on_any_number_of_workers():
    events = []
    with using(workers=1):
        first = run(patient_table(), Plan(cohort=SPEC, settings=BRIEF), events.append)
    with using(workers=2):
        second = run(patient_table(), Plan.from_json(first.plan.to_json()))
    assert second.plan == first.plan
    assert list(first.models) == ["deepsurv", "cox"]
    for name in first.models:
        assert held_out_c(first, name) > 0.65
        np.testing.assert_array_equal(first.held_out[name].score, second.held_out[name].score)
    assert [event.values["loss"] for event in events if isinstance(event, Epoch)] == first.history["loss"]
    assert events[-1] == Step("Validating", 6, 6)


def test_a_stored_result_opens_whole(tmp_path):
    table = patient_table()
    plan = Plan(cohort=SPEC, tune=True, settings=BRIEF, validation=Validation(scheme="bootstrap", resamples=6))
    saved = run(table, plan)
    save_result(saved, tmp_path)
    opened = load_result(tmp_path, saved.cohort)
    for part in ("plan", "history", "trials", "optimism", "versions", "seconds"):
        assert getattr(opened, part) == getattr(saved, part)
    for name in saved.models:
        np.testing.assert_array_equal(opened.held_out[name].risk(0.5), saved.held_out[name].risk(0.5))
        for ours, theirs in zip(opened.fold_models[name], saved.fold_models[name], strict=True):
            np.testing.assert_array_equal(ours.predict(table), theirs.predict(table))
    assert opened.held_out["cox"].resampled


def test_a_callback_can_stop_the_run():
    def stop(event):
        if isinstance(event, Epoch):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(patient_table(), Plan(cohort=SPEC), stop)


def test_a_fold_without_a_comparable_pair_does_not_stop_the_others():
    outcome = Outcome.of(np.arange(1, 41), np.isin(np.arange(40), [3, 9, 20]))
    table = pd.DataFrame({"x": simulate(40)[0][:, 0], "time": outcome.time, "event": outcome.event})
    assert 0 <= held_out_c(run(table, Plan(cohort=SPEC, settings=BRIEF)), "deepsurv") <= 1


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"model": "forest"}, "no model 'forest'"),
        ({"settings": {"alpha": 0.5}}, "DeepSurv has no setting 'alpha'"),
        ({"seed": -1}, "seed"),
        ({"horizon": 1e6}, "beyond follow-up"),
        ({"validation": {"folds": 1}}, "validation.folds"),
    ],
)
def test_bad_plans(choices, message):
    with pytest.raises(InputError, match=message):
        run(patient_table(), Plan(cohort=SPEC, **choices))
