"""A reader with nothing but the report gets the model's risks."""

import html
import re
from math import exp, log

import numpy as np
import pandas as pd
import pytest

from survcore.data.spec import CohortSpec
from survcore.report.document import report_html
from survcore.report.findings import findings_of
from survcore.report.printed_cox.equation import Equation
from survcore.report.printed_cox.nomogram import nomogram
from survcore.runs.plan import Plan
from survcore.runs.workflow import run
from tests.evaluation.test_hazard_ratios import TABLE

COLUMNS = ["age", "count", "grade", "smoker", "weight", "site", "day"]
LABELS = {"count": "Positive <b>nodes</b>"}
PATIENTS = TABLE.assign(day=20_000_000 + np.arange(len(TABLE)) % 37, entry=TABLE.entry.astype(float))
HORIZON = 12


def result_of(columns=COLUMNS, settings=None, **outcome):
    spec = {"event_values": [1, 2], "event_name": "relapse", "labels": LABELS, "units": {"age": "years"}} | outcome
    spec = CohortSpec(
        time="months", event="status", time_unit="months", predictors=columns, keep_all_values=True, **spec
    )
    spec = spec.but(followed_from_zero=not spec.entry)
    plan = Plan(cohort=spec, model="cox", settings=settings or {}, validation={"scheme": "none"}, horizon=HORIZON)
    return run(PATIENTS, plan)


def tables(report, kind):
    for body in re.findall(rf'<table class="[a-z ]*{kind}">(.*?)</table>', report, re.S):
        rows = [re.findall(r"<t[dh]>(.*?)</t[dh]>", row) for row in re.findall(r"<tr>(.*?)</tr>", body, re.S)]
        yield pd.DataFrame(rows[1:], columns=rows[0]).map(html.unescape)


def by_hand(terms, patient):
    total = 0.0
    for row in terms.to_dict("records"):
        if row["Predictor"] and row["Term"] != "1":
            missing = pd.isna(given := patient[row["Predictor"]])
            x = row["If missing"] if missing else given
            if row["u"]:
                low, high = map(float, row["Limits"].split(" to "))
                u = eval(row["u"], {"ln": log, "x": min(max(float(x), low), high)})
                k = [float(knot) for knot in row["Knots"].split(";") if knot]
        if spline := re.fullmatch(r"S(\d)\(u\)", row["Term"]):
            own = k[int(spline[1]) - 1]
            first, third, fourth = (max(u - knot, 0) ** 3 for knot in (own, k[2], k[3]))
            term = (first + (fourth * (k[2] - own) - third * (k[3] - own)) / (k[3] - k[2])) / (k[3] - k[0]) ** 2
        else:
            term = (
                u
                if row["Term"] == "u"
                else {"1": 1, "is missing": missing}.get(row["Term"], row["Term"] == f"is “{x}”")
            )
        total += term * float(row["Coefficient"])
    return total


def risk_by_hand(report, patient, entry):
    (baseline,) = tables(report, "baseline")
    times, hazards = baseline.iloc[:, 0].astype(float), baseline.filter(regex=r"^H\d?$").astype(float)
    relative = np.array([exp(by_hand(terms, patient)) for terms in tables(report, "terms")])
    ends = [entry, *times[(entry < times) & (times < entry + HORIZON)], entry + HORIZON]
    so_far = np.array([[np.interp(end, times, hazards[name]) if end else 0 for name in hazards] for end in ends])
    risk, free = 0.0, 1.0
    for rises in np.diff(so_far, axis=0) * relative:
        risk += free * (1 - exp(-rises.sum())) * rises[0] / rises.sum() if rises[0] else 0
        free *= exp(-rises.sum())
    return risk


@pytest.mark.parametrize(
    ("outcome", "tolerance", "words"),
    [
        ({}, 2e-5, "Nomogram of the Cox model"),
        ({"event_values": [1], "competing": [2]}, 3e-3, "a nomogram can show only one"),
        ({"entry": "entry"}, 0.02, "Nomogram of the Cox model"),
    ],
)
def test_a_risk_follows_from_the_printed_numbers_alone(outcome, tolerance, words):
    result = result_of(**outcome)
    report, in_words = report_html(findings_of(result)).decode(), result.cohort.spec.column_in_words
    patients = PATIENTS[:40].assign(age=[500, *PATIENTS.age[1:40]], grade=[*PATIENTS.grade[:39], "IV"])
    expected = result.model.prediction(patients).since_entry().risk([HORIZON])[:, 0]
    rows = patients.rename(columns=in_words).to_dict("records")
    found = [risk_by_hand(report, row, row["entry"] if "entry" in outcome else 0) for row in rows]
    np.testing.assert_allclose(found, expected, atol=tolerance)

    (example,) = tables(report, "example")
    entry = float(re.search(r"of entry at ([\d.]+)", report)[1]) if "entry" in outcome else 0
    worked = risk_by_hand(report, dict(zip(example.Predictor, example.Value, strict=True)), entry)
    assert re.search(rf"The risk of relapse within 12 months.* {worked:.1%}\.", report)
    assert words in report
    assert "<b>nodes" not in report
    assert "The Cox model in full; " in report


def test_a_ruler_on_the_nomogram_gives_the_models_risk():
    result = result_of(["age", "count", "grade", "smoker"])
    _, *predictors, total, risk = nomogram(Equation.of(result.model, HORIZON), result.cohort).rulers
    assert max(each.length for each in predictors) == pytest.approx(100)
    for place in (0, 1, -1):
        patient = {name: each.labels[place] for name, each in zip(COLUMNS, predictors, strict=False)}
        across = sum(each.at[place] for each in predictors) * total.at[1] / float(total.labels[1])
        marked = np.log(-np.log1p(-np.array([float(label[:-1]) / 100 for label in risk.labels])))
        read = -np.expm1(-np.exp(np.polyval(np.polyfit(risk.at, marked, 1), across)))
        assert read == pytest.approx(result.model.risk(patient, [HORIZON])[0, 0], abs=1e-4)


def test_a_model_that_does_not_fit_on_paper_says_so_and_claims_no_checklist_item():
    report = report_html(findings_of(result_of(["age"], {"time_varying": True}))).decode()
    assert "effects change with time" in report
    assert "The Cox model in full; " not in report
