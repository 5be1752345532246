from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from survcore.errors import InputError
from survcore.evaluation.influence import SHARED_TRAINING
from survcore.explain.treatment import Treatment, contrast_figure, treatment_contrast, treatment_options
from survcore.explain.treatment_evidence import treatment_evidence
from survcore.stats.estimate import Z95
from tests.explain.cohorts import run, trial

NEW = Treatment("arm", "new", "old")


@cache
def planted():
    return run(trial(0, interaction=1.5))


def test_the_contrast_is_each_patient_predicted_under_both_options():
    model, patients = planted().model, planted().cohort.predictors
    table = treatment_contrast(model, patients, NEW, 1.0)
    new, old = (patients.assign(arm=arm) for arm in ("new", "old"))
    ratio = model.cumulative_hazard(new, [1]) / model.cumulative_hazard(old, [1])
    np.testing.assert_allclose(table["log_hazard_ratio"], np.log(ratio[:, 0]))
    difference = model.survival(old, [1]) - model.survival(new, [1])
    np.testing.assert_allclose(table["risk_difference"], difference[:, 0], atol=1e-12)
    assert (table["favoured"][patients["x3"] < -0.5] == "new").mean() > 0.9
    assert (table["favoured"][patients["x3"] > 1.3] == "old").mean() > 0.7
    bars = contrast_figure(model, table, NEW, 1.0).bars
    assert [each.y.sum() for each in bars] == [(table["favoured"] == arm).sum() for arm in ("new", "old")]


def test_a_planted_interaction_is_found_and_worded_by_the_design():
    evidence = treatment_evidence(planted(), NEW)
    assert evidence.personal
    assert "did gain more" in evidence.verdict(randomised=True)
    assert "did gain more" not in evidence.verdict(randomised=False)
    assert "association" in evidence.verdict(randomised=False)
    assert "Log-rank test" in evidence.followed_figure().note
    for figure, favoured in zip(evidence.arm_figures(), (0, 1), strict=True):
        early = [curve.y[np.searchsorted(curve.x, 0.5)] for curve in figure.curves]
        assert np.argmax(early) == favoured


def test_under_proportional_hazards_the_test_is_a_cox_interaction_on_each_folds_own_predictions():
    result, parts = run(trial(0, 1.5, 300), settings={"time_varying": False}, validation={"folds": 3}), []
    for number, (fold, model) in enumerate(
        zip(result.held_out["deepsurv"].folds, result.fold_models["deepsurv"], strict=True)
    ):
        patients, outcome = result.cohort.predictors.iloc[fold.rows], result.cohort.outcome[fold.rows]
        new, old = (model.predict(patients.assign(arm=arm)) for arm in ("new", "old"))
        part = pd.DataFrame({"arm": (patients["arm"] == "new") * 1.0, "ratio": new - old, "prognosis": new + old})
        parts.append((part - part.mean()).assign(time=outcome.time, event=outcome.event, fold=number))
    fit = CoxPHFitter().fit(pd.concat(parts), "time", "event", strata="fold", formula="arm * ratio + prognosis")
    found = treatment_evidence(result, NEW).interaction
    assert found.estimate == pytest.approx(fit.params_["arm:ratio"], abs=1e-4)
    assert found.high - found.estimate == pytest.approx(
        Z95 * fit.standard_errors_["arm:ratio"] * SHARED_TRAINING**0.5, rel=1e-3
    )


def test_a_main_effect_alone_parts_the_curves_but_is_seldom_called_personal():
    quick = {"n_members": 1, "early_stopping": False, "calibrate": False, "n_epochs": 30, "time_varying": False}
    found = [treatment_evidence(run(trial(seed, 0, 300), settings=quick), NEW) for seed in range(20)]
    assert sum(evidence.personal for evidence in found) <= 3
    assert np.mean([(evidence.benefit > 0).mean() for evidence in found]) > 0.8


def test_cox_gives_everyone_one_ratio_and_says_so():
    evidence = treatment_evidence(planted(), NEW, "cox")
    assert not evidence.personal
    assert "same hazard ratio" in evidence.verdict(randomised=True)


def test_arms_coded_as_numbers_are_compared_among_those_who_had_either():
    table = trial(1, 0, 300).assign(arm=np.resize([0, 1, 2.5, np.nan], 300))
    result = run(table, "cox", {"types": {"arm": "number"}})
    assert treatment_options(result.model, result.cohort.predictors) == {"arm": ["0", "1", "2.5"]}
    evidence = treatment_evidence(result, Treatment("arm", "2.5", "0"))
    assert sorted(evidence.held_out.rows) == list(range(0, 300, 2))
    np.testing.assert_array_equal(evidence.treated, evidence.held_out.rows % 4 == 2)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"option": "old"}, "two different"), ({"option": "newer"}, "“new”, “old”"), ({"column": "drug"}, "no column")],
)
def test_options_that_the_model_does_not_know_are_refused(change, words):
    with pytest.raises(InputError, match=words):
        treatment_evidence(planted(), replace(NEW, **change))
