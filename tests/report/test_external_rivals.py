"""Rivals on another hospital's patients, from Python and from the command."""

import json

import numpy as np
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis

import survcore
from survcore.cli.main import main
from survcore.errors import InputError
from survcore.report.numbers import metrics_of
from survcore.stats.concordance import concordance
from tests.runs.test_contest import PLAN, TABLE, scored_table

THEIRS = scored_table(250, seed=1)


@pytest.fixture(scope="module")
def result():
    return survcore.run(TABLE, PLAN.but(model="deepsurv", settings={"n_epochs": 5}))


def test_a_run_brings_its_rivals_which_learn_only_from_its_own_patients(result):
    mine = {"mine": CoxPHSurvivalAnalysis()}
    findings = survcore.validate(result.model, THEIRS, trained_on=result, compare_score="old", rivals=mine)
    found = metrics_of(findings)
    assert list(found["models"]) == ["deepsurv", "cox", "without", "lasso", "mine", "score"]
    fitted = CoxPHSurvivalAnalysis().fit(TABLE[["a", "b", "c"]], result.cohort.outcome.to_target())
    for name, score in (
        ("mine", fitted.predict(THEIRS[["a", "b", "c"]])),
        ("cox", result.models["cox"].predict(THEIRS)),
    ):
        expected = concordance(THEIRS.time, THEIRS.event, score).estimate
        assert found["models"][name]["harrell_c"]["estimate"] == pytest.approx(expected)
    pair = findings.review.pairings["score"]
    np.testing.assert_array_equal(pair.first.rows, pair.second.rows)
    assert found["verdict"]["against_cox"] == "no better"
    assert "It beat the score old" in found["verdict"]["text"]
    assert "judged by cross-validation" in " ".join(findings.contest_notes())


def test_the_command_compares_with_model_files_a_score_and_learners(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, model in result.models.items():
        survcore.save_model(model, f"{name}.survcore")
    TABLE.to_csv("ours.csv", index=False)
    THEIRS.to_csv("theirs.csv", index=False)
    asked = "--compare-model cox.survcore --compare-score old --compare lasso --trained-on ours.csv"
    assert not main(f"validate deepsurv.survcore theirs.csv --out out {asked}".split())
    found = json.loads((tmp_path / "out/metrics.json").read_text())["comparison"]["differences"]
    same = survcore.validate(result.model, THEIRS, trained_on=result, compare_score="old")
    assert found == {name: metrics_of(same)["comparison"]["differences"][name] for name in ("cox", "lasso", "score")}


def test_an_unfair_rival_is_refused(result):
    flattered = survcore.run(THEIRS, survcore.Plan(cohort=PLAN.cohort, model="cox", validation={"scheme": "none"}))
    for choices, words in (
        ({"compare": ["lasso"]}, "the table that the model was trained on"),
        ({"compare": ["lasso"], "trained_on": THEIRS}, "the very same table"),
        ({"rivals": {"local": flattered.model}}, "fitted to these patients"),
    ):
        with pytest.raises(InputError, match=words):
            survcore.validate(result.model, THEIRS, **choices)
