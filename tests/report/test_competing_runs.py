"""Whole runs and external validations with a competing event and with late entry."""

import numpy as np
import pytest

from benchmarks import follow_up
from survcore import PenalizedCox, Plan, assess, concordance, findings_of, run, validate
from survcore.figure import Figure
from survcore.report.methods import methods
from survcore.report.numbers import held_out_predictions, metrics_of
from survcore.stats.outcome import Outcome

CASES = {
    "competing": (follow_up.competing, {"event_values": [1], "competing": [2]}, "Aalen-Johansen"),
    "entry": (follow_up.late_entry, {"entry": "entry"}, "a span after entry"),
}


def table(followed, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1000, 4))
    return followed(rng, x, x[:, 0] + shift)


@pytest.fixture(scope="module", params=CASES)
def case(request):
    followed, spec, words = CASES[request.param]
    plan = Plan(cohort={"time": "time", "event": "event"} | spec, model="cox", horizon=1, validation={"folds": 2})
    return run(table(followed, 0), plan), followed, words


def test_the_held_out_predictions_give_the_reported_measures(case):
    result, _, words = case
    findings = findings_of(result)
    rows, reported = held_out_predictions(findings.review), metrics_of(findings)["models"]["cox"]
    again = assess(rows.time, rows.event, rows.cox_risk_at_1, 1, rows.get("competing"))
    for name in ("brier", "observed_expected"):
        assert again[name].estimate == pytest.approx(reported[name]["estimate"])
    assert reported["observed_expected"]["estimate"] == pytest.approx(1, abs=0.06)
    assert all(isinstance(figure, Figure) for figure in findings.figures)
    assert words in " ".join(methods(findings))


def test_a_sicker_hospital_is_faulted_and_then_recalibrated(case):
    result, followed, _ = case
    findings = validate(result.model, table(followed, 1, shift=0.7), recalibrate="slope")
    assert "too low on average" in str(findings.verdict)
    after = findings.recalibrated[1].measures["recalibrated"]
    assert after["observed_expected"].estimate == pytest.approx(1, abs=0.04)


def test_an_estimators_score_is_wolbers_c():
    rows = table(follow_up.competing, 0)
    x, y = rows.filter(like="x").to_numpy(), Outcome(rows.time.to_numpy(), rows.event.to_numpy()).to_target()
    cox = PenalizedCox(penalty=0).fit(x, y)
    right = concordance(rows.time, rows.event == 1, cox.prediction(x).score(), rows.event == 2)
    assert cox.score(x, y) == pytest.approx(right.estimate)
