"""The verdict on known truths: where a model is wrong it says for whom, and a right model is rarely faulted."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from survcore import CohortSpec, assess
from survcore.data.cohort import build_cohort
from survcore.evaluation.figures.over_time import proportionality_figure
from survcore.evaluation.figures.risks import auc_figure
from survcore.evaluation.follow_up_groups import FollowUpGroups
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.review import Review
from survcore.evaluation.verdict import verdict
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction
from tests.evaluation.validations import exponential, held_out

SPEC = CohortSpec(time="time", event="event", time_unit="years", labels={"arm": "Treatment"})
BASELINE, GRID = exponential(), np.linspace(0, 3, 61)


def patients(seed, count):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=count), rng.random(count) < 0.5


def cohort_of(x, second, time, censoring):
    columns = {
        "x": x,
        "arm": np.where(second, "B", "A"),
        "time": np.minimum(time, censoring),
        "event": time <= censoring,
    }
    return build_cohort(pd.DataFrame(columns), SPEC)


def review_of(cohort, log_risk, horizon=1.0):
    return Review(cohort, {"net": "Net"}, {"net": held_out(cohort.outcome, log_risk, 1, BASELINE)}, horizon)


def review_of_curves(cohort, incidence, score, horizon):
    rows = np.arange(len(cohort))
    folds = [Fold(rows, CurvePrediction(GRID, incidence, score, GRID[-1]), "all")]
    return Review(
        cohort, {"net": "Net"}, {"net": HeldOut(cohort.outcome, folds, rows)}, horizon, constant_effects=False
    )


def test_risks_that_are_right_on_average_but_wrong_in_a_group_name_it():
    rng, x, second = patients(0, 4000)
    cohort = cohort_of(x, second, rng.exponential(np.exp(-x - 0.25 * (2 * second - 1))), rng.exponential(3, 4000))
    review = review_of(cohort, x)
    assert review.measures["net"]["observed_expected"].estimate == pytest.approx(1, abs=0.03)
    assert verdict(review).risks == "off"
    assert re.search("too (low where “Treatment” is “B”|high where “Treatment” is “A”)", str(verdict(review)))


def test_a_right_model_is_faulted_in_at_most_one_validation_of_ten():
    rng, x, second = patients(0, 500)
    log_risk, cohort = x + 0.5 * second, cohort_of(x, second, rng.exponential(size=500), np.ones(500))
    faults = 0
    for _ in range(60):
        time, censoring = rng.exponential(np.exp(-log_risk)), rng.exponential(3, 500)
        again = replace(cohort, outcome=Outcome(np.minimum(time, censoring), time <= censoring))
        faults += verdict(review_of(again, log_risk)).risks == "off"
    assert faults <= 6


@pytest.fixture(scope="module")
def crossing():
    """Arm B does worse until one year and better afterwards; the cohort, x, and the true risks."""
    rng, x, second = patients(1, 3000)
    shape = np.where(second, 0.6, 1.6)
    cohort = cohort_of(x, second, rng.exponential(np.exp(-0.7 * x)) ** (1 / shape), rng.exponential(4, 3000))
    return cohort, x, -np.expm1(-np.exp(0.7 * x)[:, None] * GRID ** shape[:, None])


def test_a_model_that_assumes_proportional_hazards_is_told_which_predictor_breaks_them(crossing):
    cohort, x, _ = crossing
    review = review_of(cohort, 0.7 * x)
    assert verdict(review).risks == "off"
    assert "(proportional hazards), but that fails for “Treatment” (p < 0.001)" in str(verdict(review))
    figure = proportionality_figure(review)
    (ratios,) = (points.y if points.name == "B vs A" else 1 / points.y for points in figure.points)
    assert figure.title == "Effect of Treatment over time"
    assert ratios[0] > 2 > 0.6 > ratios[-1]


@pytest.mark.parametrize("horizon", [0.5, 2.0])
def test_right_curves_that_cross_are_ranked_and_calibrated_at_each_time(crossing, horizon):
    cohort, x, risks = crossing
    review = review_of_curves(cohort, risks[None], x, horizon)
    at_horizon = risks[:, np.searchsorted(GRID, horizon, "right") - 1]
    right = assess(cohort.outcome.time, cohort.outcome.event, at_horizon, horizon, proportional_hazards=False)
    for name in ("auc", "calibration_slope"):
        assert review.measures["net"][name].estimate == pytest.approx(right[name].estimate)
    assert auc_figure(review).curves[0].y[-1] == pytest.approx(right["auc"].estimate)
    assert verdict(review).risks == "reliable"


def test_a_curve_that_the_model_has_learnt_is_not_taken_for_a_change_over_time():
    rng, x, second = patients(2, 4000)
    log_risk = x + 1.5 * np.abs(x) - 1
    review = review_of(cohort_of(x, second, rng.exponential(np.exp(-log_risk)), rng.exponential(3, 4000)), log_risk)
    assert review.proportionality.tests["x"].p_value < 1e-4
    assert verdict(review).risks == "reliable"


def test_with_a_competing_event_only_the_cumulative_incidence_is_right():
    rng, x, second = patients(3, 3000)
    own, other = 0.5 * np.exp(0.8 * x), 0.8
    time, rival, censoring = rng.exponential([1 / own, np.full(3000, 1 / other), np.full(3000, 4)])
    status = np.argmin([censoring, time, rival], axis=0)
    outcome = Outcome(np.min([censoring, time, rival], axis=0), status)
    cohort = replace(cohort_of(x, second, time, censoring), outcome=outcome)
    either = -np.expm1(-np.outer(own + other, GRID)) / (own + other)[:, None]
    right = review_of_curves(cohort, np.array([own[:, None] * either, other * either]), x, 2.0)
    assert verdict(right).risks == "reliable"
    assert right.table().Measure[0] == "Wolbers’ C"
    assert "too high on average" in str(verdict(review_of(cohort, np.log(own), 2.0)))


@pytest.fixture(scope="module")
def uneven():
    """The sicker arm is followed for up to 0.6 years, and the other for longer."""
    rng, x, second = patients(4, 6000)
    log_risk = 0.5 * x + 1.5 * second - 1
    censoring = np.where(second, rng.uniform(0, 0.6, 6000), rng.uniform(0.6, 2.4, 6000))
    return cohort_of(x, second, rng.exponential(np.exp(-log_risk)), censoring), log_risk


def test_a_right_model_is_not_condemned_when_follow_up_depends_on_risk(uneven):
    cohort, log_risk = uneven
    review, risk = review_of(cohort, log_risk, 0.55), -np.expm1(-0.55 * np.exp(log_risk))
    assert sorted(review.main.follow_up.names) == ["“Treatment” = A", "“Treatment” = B"]
    assert verdict(review).risks == "reliable"
    for found in (review.measures["net"], assess(cohort.outcome.time, cohort.outcome.event, risk, 0.55)):
        assert found["observed_expected"].estimate == pytest.approx(1, abs=0.06)
        assert found["brier"].estimate == pytest.approx((risk * (1 - risk)).mean(), abs=0.015)


def test_a_group_that_no_one_represents_at_the_horizon_is_named_and_left_out(uneven):
    cohort, log_risk = uneven
    review = review_of(cohort, log_risk, 1.5)
    count = (cohort.predictors.arm == "B").sum()
    assert review.measures["net"]["observed_expected"].estimate == pytest.approx(1, abs=0.06)
    assert verdict(review).risks == "unconfirmed"
    assert f"not be checked for the {count:,} patients with “Treatment” = B, none of whom" in str(verdict(review))
    with pytest.warns(UserWarning, match="a risk in the highest 50%"):
        assess(cohort.outcome.time, cohort.outcome.event, np.where(cohort.predictors.arm == "B", 0.9, 0.4), 1.5)


@pytest.mark.parametrize("last_dies", [False, True])
def test_one_last_death_does_not_decide_the_fate_of_a_group_that_was_followed_briefly(uneven, last_dies):
    cohort, log_risk = uneven
    status = cohort.outcome.status.copy()
    status[np.argmax(cohort.outcome.time * (cohort.predictors.arm == "B"))] = last_dies
    review = review_of(replace(cohort, outcome=replace(cohort.outcome, status=status)), log_risk, 1.5)
    assert review.measures["net"]["observed_expected"].estimate == pytest.approx(1, abs=0.06)
    assert "with “Treatment” = B, none of whom" in str(verdict(review))


def test_a_group_whose_members_all_died_before_the_horizon_still_counts():
    time, second = np.arange(1.0, 41), np.arange(40) < 10
    each = held_out(Outcome(time, second.astype(int)), np.zeros(40), 1, BASELINE)
    assert replace(each, follow_up=FollowUpGroups(second * 1, (("A",), ("B",)))).unfollowed(30) == []


def test_censoring_that_has_nothing_to_do_with_the_outcome_keeps_one_curve():
    rng, x, second = patients(5, 3000)
    censoring = np.where(second, rng.uniform(0, 0.6, 3000), rng.uniform(0.6, 2.4, 3000))
    assert review_of(cohort_of(x, second, rng.exponential(np.exp(-x)), censoring), x).main.follow_up is None


def test_groups_are_used_only_once_they_matter(uneven):
    assert review_of(*uneven, 0.03).main.follow_up is None


def test_neighbouring_groups_that_were_both_unfollowed_are_named_as_one():
    groups = FollowUpGroups(np.arange(3), (("early",), ("late", "late and young"), ("late", "late and old")))
    assert groups.in_words([1, 2]) == "late"
    assert groups.in_words([0, 2]) == "early, or with late and old"


def test_a_cox_model_whose_assumption_fails_is_not_recommended(crossing):
    cohort, x, _ = crossing
    level = {name: held_out(cohort.outcome, 0.7 * x, 1, BASELINE) for name in ("net", "cox")}
    said = str(verdict(Review(cohort, {"net": "Net", "cox": "Cox"}, level, 1.0, constant_effects=False)))
    assert "no better than Cox" in said
    assert "will do" not in said
    assert "unlike Cox it lets effects change with time, as they do for “Treatment”" in said
