"""Rivals through the workflow, the stored result, the outputs and the command."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survcore.cli.main import main
from survcore.data.cohort import build_cohort
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.parallel import using
from survcore.report.findings import findings_of
from survcore.report.outputs import metrics
from survcore.runs.compare import paired_differences
from survcore.runs.plan import Plan
from survcore.runs.result_file import load_result, save_result
from survcore.runs.workflow import run, run_cohort
from survcore.stats.concordance import concordance
from tests.reference import simulate

SPEC = CohortSpec(time="time", event="event")
TWO_FOLDS = {"scheme": "cv", "folds": 2}


def scored_table(patients=300, seed=0):
    """`a` matters most, `b` a little and `c` not at all. `old` is a skewed, noisy score with gaps."""
    x, outcome = simulate(patients, 4, seed)
    old = np.where(np.arange(patients) % 5, np.exp(x[:, 0] + 2 * x[:, 3]), np.nan)
    table = pd.DataFrame(x[:, :3], columns=["a", "b", "c"])
    return table.assign(old=old, time=outcome.time, event=outcome.event.astype(int)).round(4)


TABLE = scored_table()
PLAN = Plan(cohort=SPEC, model="cox", validation=TWO_FOLDS, compare="lasso", compare_score="old", compare_without="a")


@pytest.fixture(autouse=True, scope="module")
def one_process():
    with using(workers=1):
        yield


@pytest.fixture(scope="module")
def result():
    return run(TABLE, PLAN, rivals={"theirs": CoxPHSurvivalAnalysis()})


def test_each_rival_is_judged_on_the_models_own_splits(result):
    assert list(result.held_out) == ["cox", "without", "score", "lasso", "theirs"]
    assert result.cohort.predictors.columns.tolist() == ["a", "b", "c"]
    fewer = run(TABLE, Plan(cohort=SPEC.but(predictors=["b", "c"]), model="cox", validation=TWO_FOLDS))
    np.testing.assert_array_equal(result.held_out["without"].rows, fewer.held_out["cox"].rows)
    np.testing.assert_array_equal(result.held_out["without"].risk(1), fewer.held_out["cox"].risk(1))
    assert "theirs 0." in repr(result)


def test_a_score_keeps_its_own_ranking_and_is_compared_only_where_it_is_known(result):
    for fold in result.held_out["score"].folds:
        rows = TABLE.iloc[fold.rows]
        own, raw = (concordance(rows.time, rows.event, each).estimate for each in (fold.score, rows.old))
        assert own == pytest.approx(raw, abs=1e-3)
    findings = findings_of(result)
    np.testing.assert_array_equal(findings.review.pairings["score"].first.patients, np.flatnonzero(TABLE.old.notna()))
    assert "the 240 held-out patients who have a value" in " ".join(findings.contest_notes())


def test_no_rival_learns_from_the_patients_that_judge_it(result):
    test, cohort = result.held_out["cox"].folds[0].rows, result.cohort
    time = cohort.outcome.time.copy()
    time[test] = time[test[::-1]]
    changed = replace(cohort, outcome=replace(cohort.outcome, time=time))
    again = run_cohort(changed, PLAN, estimators={"theirs": CoxPHSurvivalAnalysis()})
    for name, held_out in result.held_out.items():
        before, after = (each.folds[0].prediction.risk([0.5]) for each in (held_out, again.held_out[name]))
        np.testing.assert_array_equal(before, after)


def test_the_verdict_and_the_metrics_give_each_comparison(result):
    found = metrics(result)
    for words in ("Adding a to the other predictors improved", "It beat the score old", "was level with Lasso, theirs"):
        assert words in found["verdict"]["text"]
    assert list(found["models"]) == list(result.held_out)
    comparison = found["comparison"]
    assert comparison["wins_on"]["without"] == ["harrell_c", "integrated_brier"]
    assert comparison["likelihood_ratio_test"]["p_value"] < 1e-10
    for name in ("harrell_c", "auc", "integrated_brier"):
        own, other = (found["models"][model][name]["estimate"] for model in ("cox", "without"))
        assert comparison["differences"]["without"][name]["estimate"] == pytest.approx(own - other)


def test_core_predictors_are_not_drowned_and_are_judged_alone_beside_a_blends_network():
    genes = pd.DataFrame(np.random.default_rng(5).normal(size=(len(TABLE), 400))).add_prefix("gene")
    spec = SPEC.but(core=["a", "b"], exclude=["old"])
    plan = Plan(cohort=spec, validation=TWO_FOLDS, settings={"n_epochs": 5, "sparse": False})
    found = metrics(run(pd.concat([genes, TABLE], axis=1), plan))
    c = {name: measures["harrell_c"]["estimate"] for name, measures in found["models"].items()}
    assert list(c) == ["deepsurv", "cox", "network", "core"]
    assert min(c["deepsurv"], c["cox"]) > c["core"] - 0.02 > 0.68
    assert "Adding the other 401 predictors to the 2 core predictors gave no gain" in found["verdict"]["text"]


def test_runs_with_other_predictors_are_paired_even_where_rows_look_alike():
    coarse = TABLE.round().assign(time=np.ceil(TABLE.time))
    plans = {name: Plan(cohort=SPEC.but(predictors=[name]), model="cox", validation=TWO_FOLDS) for name in "ac"}
    assert paired_differences({name: run(coarse, plan) for name, plan in plans.items()})["a", "c"].low > 0


def test_a_stored_run_keeps_its_rivals_and_a_built_cohort_gives_up_its_score(result, tmp_path):
    with_score = build_cohort(TABLE, SPEC)
    save_result(run_cohort(with_score, PLAN, estimators={"theirs": CoxPHSurvivalAnalysis()}), tmp_path)
    assert metrics(load_result(tmp_path, with_score)) == metrics(result)


def test_the_command_takes_each_choice_and_its_plan_repeats_the_run(tmp_path, capsys):
    TABLE.assign(c=np.where(TABLE.c > 0.5, "high", "low")).to_csv(file := tmp_path / "t.csv", index=False)
    asked = "--model cox --folds 2 --compare boosting --compare-score old --compare-without b --reference c=high"
    assert not main(["fit", str(file), "--time=time", "--event=event", *asked.split(), f"--out={tmp_path / 'a'}"])
    assert "The likelihood-ratio test of b" in capsys.readouterr().out
    assert "low vs high" in (tmp_path / "a/hazard-ratios.csv").read_text()
    assert "Gradient boosting" in (tmp_path / "a/report.html").read_text()
    again = run(file, Plan.from_json((tmp_path / "a/plan.json").read_text()))
    assert metrics(again) == json.loads((tmp_path / "a/metrics.json").read_text())


@pytest.mark.parametrize(
    ("choices", "rivals", "words"),
    [
        ({"compare": ["svm"]}, {}, "'lasso', 'forest' or 'boosting'"),
        ({"validation": {"scheme": "none"}}, {}, "choose a validation"),
        ({"compare_score": "new"}, {}, "no column “new”"),
        ({"compare_without": ["old"]}, {}, "not among the predictors"),
        ({"compare_without": ["a", "b", "c"]}, {}, "no predictor is left"),
        ({}, {"cox": CoxPHSurvivalAnalysis()}, "a name of its own"),
        ({}, {"mine": CoxPHSurvivalAnalysis}, "must be an estimator"),
    ],
)
def test_a_rival_that_cannot_run_is_refused_by_name(choices, rivals, words):
    with pytest.raises(InputError, match=words):
        run(TABLE, PLAN.but(**choices), rivals=rivals)
