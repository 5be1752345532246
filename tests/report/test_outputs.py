import json
import re
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from survcore import Plan, Validation, assess, load_model, run
from survcore.evaluation.assessment import MEASURES
from survcore.figure import Figure
from survcore.report.document import report_html
from survcore.report.findings import findings_of
from survcore.report.methods import methods
from survcore.report.numbers import held_out_predictions
from survcore.report.outputs import bundle, metrics, write_outputs
from tests.evaluation.validations import SPEC, simulated_table

AWKWARD = "<img src=x> $a$"
TABLE = simulated_table(240)


def cox_run(table=TABLE, spec=SPEC, **validation):
    return run(table, Plan(cohort=spec, model="cox", validation=Validation(**validation)))


@pytest.fixture(scope="module")
def result():
    status = np.where(TABLE.dead == 1, "dead", np.where(TABLE.index % 5 == 0, "transplant", "alive"))
    table = TABLE.assign(dead=status).rename(columns={"a": AWKWARD})
    return run(table, Plan(cohort=SPEC.but(event_values=["dead"], censor_competing=True), settings={"n_epochs": 20}))


@pytest.fixture(scope="module")
def files(result):
    with ZipFile(BytesIO(bundle(findings_of(result, 0.5)))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_report_stands_alone_and_names_no_patient(result, files):
    report = files["report.html"].decode()
    assert "P-0" not in report
    assert AWKWARD not in report
    assert "&lt;img src=x&gt;" in report
    assert set(re.findall(r'(?:src|href)="(\w+):', report)) == {"data"}
    assert report.count("<figure>") == 9
    for part in (result.cohort.digest, "5-fold cross-validation", "TRIPOD+AI", "Patients analysed", "torch"):
        assert part in report


def test_a_censored_competing_event_labels_every_risk(result, files):
    caveat, findings = "if transplant could not occur", findings_of(result)
    assert sum(caveat in figure.x.label + figure.y.label for figure in findings.figures) == 4
    assert caveat in str(findings.verdict)
    assert caveat in files["held-out-predictions.csv"].decode().splitlines()[0]
    assert json.loads(files["metrics.json"])["caveat"] == caveat


def test_the_zip_holds_every_figure_and_predictions_that_give_its_measures(result, files):
    assert sum(name.startswith("figures/") for name in files) == 10 * 4
    predictions = pd.read_csv(BytesIO(files["held-out-predictions.csv"]))
    assert predictions.id.tolist() == TABLE.id.tolist()
    reported = json.loads(files["metrics.json"])["models"]["deepsurv"]
    again = assess(predictions.time, predictions.event, predictions.filter(like="deepsurv_risk_at_0.5"), 0.5)
    for name in ("brier", "observed_expected", "calibration_slope"):
        assert again[name].estimate == pytest.approx(reported[name]["estimate"], rel=1e-6)
    assert Plan.from_json(files["plan.json"]) == result.plan.but(horizon=0.5)
    assert [load_model(files[name]).name for name in ("model.survcore", "cox.survcore")] == ["deepsurv", "cox"]


def test_another_horizon_changes_the_measures_at_it_and_nothing_else(result):
    early, late = (metrics(result, horizon)["models"]["cox"] for horizon in (0.5, 1.5))
    assert list(early) == list(MEASURES)
    assert [name for name in early if early[name] == late[name]] == ["harrell_c"]


def test_without_validation_nothing_held_out_is_reported(tmp_path):
    findings = write_outputs(cox_run(scheme="none"), tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["models"] == {}
    assert "not validated" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "not validated" in findings.summary()


def test_the_bootstrap_reports_out_of_bag_figures_and_explains_the_corrected_one():
    result = cox_run(scheme="bootstrap", resamples=8)
    findings, found = findings_of(result), metrics(result)
    assert f"{found['optimism']['cox']['corrected']:.3f}" in findings.notes()[-1]
    assert "out-of-bag patients of 8 bootstrap resamples" in " ".join(methods(findings))
    assert findings.figures[0].title.startswith("Out-of-bag")
    assert len(held_out_predictions(findings.review)) == len(result.held_out["cox"].rows) > len(TABLE)


def test_a_split_by_column_shows_each_value():
    (splits,) = (one for one in findings_of(cox_run(column="site")).figures if one.title.endswith("by split"))
    assert [label.split(" (")[0] for label in splits.y.categories[1:]] == [
        "site = north",
        "site = south",
        "site = west",
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_tiny_cohort_gets_reasons_in_place_of_figures():
    findings = findings_of(cox_run(TABLE[:9], SPEC.but(predictors=["a"])))
    assert {type(one) for one in findings.figures} == {Figure, str}
    assert "not drawn, as" in report_html(findings).decode()


def test_unpenalised_hazard_ratios_agree_with_lifelines():
    table = TABLE.assign(smoker=np.where(TABLE.c > 0.5, "yes", "no"))
    plan = Plan(
        cohort=SPEC.but(predictors=["a", "smoker"]),
        model="cox",
        settings={"penalty": 0, "splines": False},
        validation=Validation(scheme="none"),
    )
    ratios = findings_of(run(table, plan)).hazard_ratios
    spread = np.ptp(table.a.quantile([0.25, 0.75], interpolation="nearest"))
    numbers = table[["time", "dead"]].assign(a=table.a / spread, smoker=table.smoker == "yes")
    expected = CoxPHFitter().fit(numbers, "time", "dead").summary.filter(like="exp(coef)")
    assert ratios.Comparison[1] == "yes vs no"
    assert ratios.iloc[:, 2:5].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-3)
