"""What travels with a model besides its risks: its groups, and the table of its training patients."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from survcore import InputError, Plan, findings_of, load_model, predict, read_table, run, validate
from survcore.cli.main import main
from survcore.evaluation.figures.risk_groups import risk_group_table
from survcore.export.model_file import model_bytes
from survcore.report.cohorts import cohorts_side_by_side
from survcore.report.document import report_html
from survcore.report.numbers import held_out_predictions
from survcore.report.tripod import checklist
from tests.evaluation.validations import SPEC, simulated_table

OURS, THEIRS = simulated_table(300), simulated_table(200, seed=1).assign(a=lambda table: table.a + 0.5)
OURS.loc[:1, "site"] = "east"
NAMES = ["Low (under 30%)", "Middle (30% to 70%)", "High (70% or more)"]


@pytest.fixture(scope="module")
def result():
    spec = SPEC.but(labels={"a": "Albumin"}, units={"a": "g/L"})
    return run(OURS, Plan(cohort=spec, model="cox", horizon=1, risk_cuts=[0.7, "30%"]))


@pytest.fixture(scope="module")
def model(result):
    return load_model(model_bytes(result.model))


def named(risk):
    return np.array(NAMES)[np.digitize(risk, [0.3, 0.7])].tolist()


def test_held_out_patients_are_grouped_by_their_own_risks(result):
    predictions = held_out_predictions(findings_of(result).review)
    assert predictions.risk_group.tolist() == named(predictions.cox_risk_at_1)


def test_predictions_keep_the_groups_own_time(model):
    assert predict(model, THEIRS, at=0.2).risk_group.tolist() == named(model.risk(THEIRS, [1])[:, 0])


def test_external_validation_uses_the_same_groups_and_shows_both_cohorts(model):
    findings, groups = validate(model, THEIRS), pd.Series(named(model.risk(THEIRS, [1])[:, 0]))
    assert {name: row[0] for name, row in findings.figures[0].at_risk.counts.items()} == groups.value_counts().to_dict()
    assert risk_group_table(findings.review)["Risk group"].tolist() == NAMES
    both = cohorts_side_by_side(model, findings.review.cohort).set_index("Characteristic")
    assert both.loc["Patients"].tolist() == ["300", "200"]
    medians = [float(cell.split()[0]) for cell in both.loc["Albumin (g/L), median (quartiles)"]]
    assert medians == pytest.approx([OURS.a.median(), THEIRS.a.median()], abs=0.001)
    assert both.loc["site: east"].iloc[0] == "under 5"
    assert "Beside the training patients" in report_html(findings).decode()
    covered = checklist(findings).set_index("Item")["Covered here"]
    assert (covered["20c"], covered["10"], covered["14"], covered["22"]) == ("Patients", "", "", "")


def test_other_cut_points_need_no_training(result):
    findings = findings_of(result, 0.5, risk_cuts=["7,5%"])
    assert (findings.model.risk_groups.horizon, findings.plan.risk_cuts) == (0.5, (0.075,))
    assert findings_of(result, risk_cuts=[]).model.risk_groups is None
    assert risk_group_table(findings_of(result, risk_cuts=[1e-9]).review).Patients.tolist() == ["0 (0%)", "300 (100%)"]


@pytest.mark.parametrize("cuts", [[10], ["0%"], ["high"], [0.1, 0.2, 0.3, 0.4, 0.5]])
def test_what_is_no_set_of_risks_is_refused(cuts):
    with pytest.raises(InputError):
        Plan(cohort=SPEC, risk_cuts=cuts)


def test_the_command_stores_the_groups_and_offers_a_split_by_site(tmp_path, capsys):
    OURS.to_csv(tmp_path / "ours.csv", index=False)
    options = ["--time", "time", "--event", "dead", "--model", "cox", "--folds", "2", "--risk-cut", "30%"]
    main(["fit", str(tmp_path / "ours.csv"), *options, "--out", str(tmp_path / "out")])
    assert "--split-by site" in capsys.readouterr().out
    assert load_model(tmp_path / "out" / "model.survcore").risk_groups.cuts == (0.3,)
    assert (
        "looks like a column of 4 sites" in json.loads((tmp_path / "out" / "metrics.json").read_text())["cautions"][0]
    )


def test_nothing_that_a_notebook_prints_holds_a_patient(result):
    findings = findings_of(result)
    for each in (result, result.model, result.cohort, result.held_out["cox"], findings, findings.review):
        assert len(repr(each)) < 700
        assert "P-0" not in repr(each)
    table, fold = read_table(result.cohort.predictors), result.held_out["cox"].folds[0]
    assert f"time=<{len(result.cohort)} values>" in repr(result.cohort.outcome)
    for each in (table, result.cohort.outcome, fold, fold.prediction, fold.prediction.causes, result.model.predictor):
        assert len(repr(each)) < 400
        assert not re.search(r"array|\d\.\d+,? +-?\d", repr(each))


def test_a_notebook_shows_a_specs_own_choices_and_the_summary_as_lines(result):
    plan = Plan(cohort={"time": "t", "event": "e"}, seed=1)
    assert "cohort=CohortSpec(time='t', event='e'), " in repr(plan)
    shown = []
    result.summary()._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert shown == [result.summary()]
