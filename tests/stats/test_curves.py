import numpy as np
import pytest
from hypothesis import given
from lifelines import KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test
from sksurv.linear_model.coxph import BreslowEstimator

from survcore import InputError, breslow
from survcore.stats.aalen_johansen import incidence
from survcore.stats.group_tests import log_rank
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.stats.outcome import Outcome
from survcore.stats.risk_table import at_risk
from tests.reference import scored_cohorts, simulate


def test_curve_ends():
    baseline = breslow([2, 4, 6, 8], [1, 1, 0, 0], np.zeros(4))
    right = [1, 1, 0.778801, 0.778801, 0.558035, 0.558035]
    assert baseline.survival([0], [0, 1, 2, 3, 4, 8])[0] == pytest.approx(right, abs=1e-6)
    assert np.isnan(baseline.median([0])[0])
    assert baseline.median([0.5, 2]).tolist() == [4, 2]
    assert baseline.restricted_mean([0], 5)[0] == pytest.approx(2 + 2 * 0.778801 + 0.558035, abs=1e-5)
    with pytest.raises(InputError, match="beyond follow-up"):
        baseline.survival([0], [9])


def test_efrons_baseline_lets_tied_events_leave_in_turn():
    baseline = breslow([1, 1, 2], [1, 1, 0], np.log([2, 1, 1]), ties="efron")
    assert baseline.cumulative_hazard([0], [1])[0, 0] == pytest.approx(1 / 4 + 1 / 2.5)


def test_time_zero_is_kept():
    assert breslow([0, 0, 5, 7], [1, 0, 1, 0], np.zeros(4)).cumulative_hazard([0], [0])[0, 0] == pytest.approx(1 / 4)


def test_close_large_times_stay_apart():
    assert len(breslow([1700000000, 1700000030, 1700000060], [1, 1, 1], np.zeros(3)).times) == 3


def test_breslow_agrees_with_scikit_survival():
    x, outcome = simulate()
    time, risk = outcome.time.round(1), x[:, 0]
    baseline = breslow(time, outcome.event, risk)
    theirs = BreslowEstimator().fit(risk, outcome.event, time).get_survival_function(risk[:5])
    np.testing.assert_allclose(baseline.survival(risk[:5], baseline.times), [curve(baseline.times) for curve in theirs])


@given(scored_cohorts())
def test_expected_events_equal_observed_at_any_offset(cohort):
    outcome, risk = cohort
    baseline = breslow(outcome.time, outcome.event, risk + 5000)
    assert np.trace(baseline.cumulative_hazard(risk + 5000, outcome.time)) == pytest.approx(outcome.events)


def test_status_coded_one_and_two():
    status = np.array([2, 1, 2, 1])
    assert kaplan_meier(Outcome.of([1, 2, 3, 4], status == 2)).at(4) == pytest.approx(0.375)
    with pytest.raises(InputError, match="1, 2"):
        Outcome.of([1, 2, 3, 4], status)


def test_kaplan_meier_and_log_rank_agree_with_lifelines():
    x, exact = simulate()
    outcome, groups = Outcome(exact.time.round(1), exact.event), np.digitize(x[:, 1], [-0.5, 0.5])
    ours, theirs = kaplan_meier(outcome), KaplanMeierFitter().fit(outcome.time, outcome.event)
    np.testing.assert_allclose(ours.survival, theirs.predict(ours.times))
    limits = theirs.confidence_interval_.loc[ours.times]
    np.testing.assert_allclose(1 - np.c_[incidence(outcome).band()][:, ::-1], limits, atol=1e-12)
    assert ours.median == theirs.median_survival_time_
    assert at_risk(outcome, ours.times).tolist() == theirs.event_table.at_risk[ours.times].tolist()
    right = multivariate_logrank_test(outcome.time, groups, outcome.event).p_value
    assert log_rank(outcome, groups) == pytest.approx(right)
    assert log_rank(outcome, np.zeros(len(outcome))) is None
