"""Competing events, late entry and censoring by group, against R on a cohort with many ties."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survcore import CohortSpec, assess
from survcore.data.cohort import build_cohort
from survcore.evaluation.accuracy import brier, ipa, observed_risk
from survcore.evaluation.assessment import measure
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.discrimination import auc
from survcore.evaluation.figures.curves import observed_figure, p_in_words
from survcore.evaluation.follow_up_groups import FollowUpGroups
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.proportionality import Proportionality
from survcore.stats.aalen_johansen import incidence
from survcore.stats.estimate import Z95
from survcore.stats.group_tests import gray_test, log_rank
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction

FROM_R = Path(__file__).parent / "from_r"
TABLE = pd.read_csv(FROM_R / "competing.csv")
R = pd.read_csv(FROM_R / "competing_values.csv", index_col="name")
OUTCOME, HORIZON = Outcome(TABLE.time.to_numpy(float), TABLE.status.to_numpy()), 24.5
LATE = Outcome(OUTCOME.time + TABLE.entry.to_numpy(), OUTCOME.status, TABLE.entry.to_numpy(float))
SPEC = CohortSpec(time="time", event="died", time_unit="months", event_name="relapse")
ROWS, RISK = np.arange(len(TABLE)), TABLE.risk.to_numpy()
HELD_OUT = HeldOut(OUTCOME, [Fold(ROWS, CurvePrediction(np.zeros(1), RISK[None, :, None], RISK, np.inf), "all")], ROWS)
BY_WARD = replace(HELD_OUT, follow_up=FollowUpGroups(TABLE.ward.to_numpy(), (("ward 0",), ("ward 1",))))


@pytest.mark.parametrize("name", ["harrell_c", "uno_c", "auc", "brier", "ipa", "calibration_slope"])
def test_measures_and_standard_errors_agree_with_r(name):
    found = assess(TABLE.time, TABLE.status == 1, TABLE.risk, HORIZON, competing=TABLE.status == 2)[name]
    assert found.estimate == pytest.approx(R.value[name], abs=1e-4)
    assert np.isnan(R.se[name]) or (found.high - found.low) / 2 / Z95 == pytest.approx(R.se[name], rel=0.01)


@pytest.mark.parametrize("name", ["uno_c", "auc", "brier"])
def test_censoring_by_group_agrees_with_r(name):
    assert measure(BY_WARD, HORIZON, [name])[name].estimate == pytest.approx(R.value[f"{name}_by_ward"], abs=1e-6)


@pytest.mark.parametrize("score", [auc, brier, ipa])
def test_influences_within_groups_are_the_effect_of_leaving_a_patient_out(score):
    whole = score(Censoring(BY_WARD), 15.5)
    for row in range(0, len(ROWS), 40):
        without = score(Censoring(BY_WARD.among(row != ROWS)), 15.5)
        assert whole.value - without.value == pytest.approx(whole.influence[row], rel=0.03, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("observed_risk", OUTCOME),
        ("observed_risk_late", LATE),
        ("any_event_late", replace(LATE, status=LATE.status > 0)),
    ],
)
def test_the_observed_risk_and_its_standard_error_agree_with_r(name, outcome):
    curve = incidence(outcome)
    at = np.searchsorted(curve.times, HORIZON) - 1
    assert curve.risk[at] == pytest.approx(R.value[name], rel=1e-9)
    # R's is a jackknife, which equals the delta method's but for competing events with late entry.
    assert curve.standard_error[at] == pytest.approx(R.se[name], abs=0.002 if name == "observed_risk_late" else 1e-9)


def test_the_weighted_share_of_cases_is_the_aalen_johansen_estimate():
    found = observed_risk(Censoring(HELD_OUT), HORIZON)
    assert (found.value, found.standard_error) == pytest.approx(tuple(R.loc["observed_risk"]))


def test_grays_test_and_the_log_rank_test_with_late_entry_agree_with_r():
    assert gray_test(OUTCOME, TABLE.stage.to_numpy()) == pytest.approx(R.value["gray_p"], rel=1e-6)
    assert log_rank(LATE, TABLE.stage.to_numpy()) == pytest.approx(R.value["log_rank_late_p"], rel=1e-6)
    assert gray_test(OUTCOME, np.zeros(len(TABLE))) is None


@pytest.mark.parametrize(("kind", "outcome"), [("zph", OUTCOME), ("zph_late", LATE)])
def test_each_predictors_test_of_proportional_hazards_agrees_with_r(kind, outcome):
    cohort = build_cohort(TABLE[["age", "stage", "ward", "time"]].assign(died=OUTCOME.event), SPEC)
    for name, test in Proportionality(replace(cohort, outcome=outcome)).tests.items():
        assert test.p_value == pytest.approx(R.value[f"{kind} {name}"], rel=1e-4)


def test_the_figure_of_a_competing_outcome_shows_incidence_in_years():
    whole, by_stage = observed_figure(OUTCOME, SPEC), observed_figure(OUTCOME, SPEC, TABLE.stage)
    event, competing = whole.curves
    assert event.y[np.searchsorted(event.x, HORIZON / 12) - 1] == pytest.approx(R.value["observed_risk"])
    assert (event.low <= event.y).all()
    assert (event.y + competing.y <= 1 + 1e-9).all()
    assert (whole.x.label, whole.y.label) == ("Time (years)", "Risk of relapse")
    assert by_stage.note == f"Gray’s test: {p_in_words(R.value['gray_p'])}."


def test_the_numbers_at_risk_leave_out_those_who_have_not_entered():
    table = observed_figure(LATE, SPEC).at_risk
    right = [((LATE.entry < max(12 * time, 0.5)) & (LATE.time >= 12 * time)).sum() for time in table.times]
    assert table.counts["All patients"].tolist() == right
    assert right[0] < right[1]
