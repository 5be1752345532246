from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv import metrics

from survcore import InputError, assess
from survcore.evaluation.accuracy import brier, integrated_brier, ipa, net_benefit, observed_risk
from survcore.evaluation.assessment import MEASURES, measure
from survcore.evaluation.calibration import calibration_curve
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.comparison import c_difference
from survcore.evaluation.discrimination import auc, harrell_c
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.influence import SHARED_TRAINING
from survcore.stats.breslow import Baseline
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome
from tests.evaluation.validations import exponential, held_out, proportional
from tests.reference import scored_cohorts, simulate

FROM_R = Path(__file__).parent / "from_r"
GBSG = pd.read_csv(FROM_R / "predictions.csv")
R = pd.read_csv(FROM_R / "values.csv", index_col="name")
OUTCOME, SCORE = Outcome.of(GBSG.years, GBSG.event), np.log(-np.log1p(-GBSG.risk.to_numpy()))
UNIT_HAZARD = Baseline(np.zeros(1), np.zeros(1), np.inf)


def se(estimate):
    return (estimate.high - estimate.low) / 2 / Z95


def true_predictions(patients=400, seed=0):
    x, outcome = simulate(patients, seed=seed)
    return outcome, x[:, 0] - 0.5 * x[:, 1]


def test_the_published_rotterdam_to_gbsg_table():
    found = assess(GBSG.years, GBSG.event, GBSG.risk, 4.99)
    published = {"harrell_c": 0.652, "uno_c": 0.635, "auc": 0.677, "observed_expected": 1.017}
    published |= {"calibration_slope": 1.056, "ici": 0.030, "brier": 0.225, "ipa": 0.101}
    assert {name: one.estimate for name, one in found.items()} == pytest.approx(published, abs=0.001)
    assert (found["harrell_c"].low, found["harrell_c"].high) == pytest.approx((0.620, 0.685), abs=0.001)


@pytest.mark.parametrize("name", ["harrell_c", "uno_c", "observed_expected", "calibration_slope", "ici"])
def test_measures_and_standard_errors_agree_with_r(name):
    found = assess(GBSG.years, GBSG.event, GBSG.risk, 4.99)[name]
    assert found.estimate == pytest.approx(R.value[name], abs=1e-4)
    assert np.isnan(R.se[name]) or se(found) == pytest.approx(R.se[name], rel=0.002)


def test_folds_pairs_and_bands_agree_with_r():
    whole, thirds = held_out(OUTCOME, SCORE, baseline=UNIT_HAZARD), held_out(OUTCOME, SCORE, folds=3)
    within, risk = harrell_c(thirds), observed_risk(Censoring(whole), 4.99)
    gain = c_difference(whole, held_out(OUTCOME, GBSG.nodes.to_numpy()))
    middle, _, high = np.log(-np.log1p(-np.ravel(calibration_curve(Censoring(whole), 4.99).at(np.array([0.4])))))
    found = {
        "c_within_folds": (within.value, within.standard_error / np.sqrt(SHARED_TRAINING)),
        "observed_risk": (risk.value, risk.standard_error),
        "c_difference": (gain.estimate, se(gain)),
        "log_hazard_at_risk_0.4": (middle, (high - middle) / Z95),
    }
    for name, pair in found.items():
        assert pair == pytest.approx(tuple(R.loc[name]), rel=1e-4), name


def test_auc_and_brier_scores_agree_with_scikit_survival():
    outcome, truth = true_predictions()
    held, y, times = held_out(outcome, truth), outcome.to_target(), np.linspace(outcome.time.min(), 1.5, 300)
    survival, censoring = exponential().survival(truth, times), Censoring(held)
    assert auc(censoring, 1.5).value == pytest.approx(metrics.cumulative_dynamic_auc(y, y, truth, [1.5])[1])
    assert brier(censoring, 1.5).value == pytest.approx(metrics.brier_score(y, y, survival[:, -1], [1.5])[1][0])
    expected = metrics.integrated_brier_score(y, y, survival, times)
    assert integrated_brier(censoring, 1.5).value == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("score", [auc, brier, ipa, integrated_brier])
def test_influences_are_the_effect_of_leaving_a_patient_out(score):
    outcome, truth = true_predictions(1500)
    held = held_out(Outcome(outcome.time.round(1), outcome.event), truth, folds=2)
    whole = score(Censoring(held), 2.0)
    for place in range(0, 1500, 60):
        without = score(Censoring(held.among(np.arange(1500) != held.rows[place])), 2.0)
        assert whole.value - without.value == pytest.approx(whole.influence[place], rel=0.03, abs=3e-6)


def test_intervals_cover_the_ideal_values_of_a_true_model():
    ideals = {"observed_expected": 1, "calibration_slope": 1, "ici": 0}
    runs = [measure(held_out(*true_predictions(seed=seed)), 1.0, ideals) for seed in range(100)]
    for name, ideal in ideals.items():
        assert 90 <= sum(run[name].low <= ideal <= run[name].high for run in runs) < 100, name


def test_net_benefit_by_hand():
    held = held_out(Outcome.of([1, 2, 5, 5], [1, 1, 0, 0]), np.zeros(4))
    benefit = net_benefit(Censoring(held), 3, np.array([0.9, 0.3, 0.5, 0.1]), np.array([0.0, 0.2, 0.5, 0.6]))
    assert benefit == pytest.approx([2 / 4, (2 - 0.25) / 4, (1 - 1) / 4, 1 / 4])


def test_ranking_ignores_the_scale_of_each_fold():
    held = held_out(*true_predictions(), folds=4)
    folds = [replace(fold, prediction=proportional((k + 1) * fold.score + 3 * k)) for k, fold in enumerate(held.folds)]
    ranking = ["harrell_c", "uno_c", "auc"]
    assert measure(replace(held, folds=folds), 1.0, ranking) == measure(held, 1.0, ranking)


def test_copied_rows_and_repeated_predictions_narrow_no_interval():
    outcome, truth = true_predictions()
    rows = np.tile(np.arange(400), 4)
    once = held_out(outcome, truth, folds=2)
    copied = held_out(outcome[rows], truth[rows], folds=2, groups=rows)
    repeated = HeldOut(outcome, once.folds * 4, once.groups, resampled=True)
    for many in (copied, repeated):
        widths = [{name: se(one) for name, one in measure(held, 1.0).items()} for held in (once, many)]
        assert widths[1] == pytest.approx(widths[0], rel=0.03)


def test_a_fold_with_short_training_follow_up_or_no_pairs_sinks_nothing():
    outcome, truth = true_predictions()
    held = held_out(outcome, truth, folds=3)
    short = replace(
        held,
        folds=[
            replace(held.folds[0], prediction=proportional(held.folds[0].score, exponential(last_time=0.5))),
            *held.folds[1:],
        ],
    )
    found, others = measure(short, 1.0), measure(replace(held, folds=held.folds[1:]), 1.0)
    for name, entry in MEASURES.items():
        assert found[name] == (others if entry.absolute else measure(held, 1.0))[name]
    censored = np.flatnonzero(~outcome.event)[:5]
    idle = Fold(censored, proportional(truth[censored]), "no events")
    assert harrell_c(replace(held, folds=[idle, *held.folds])).value == pytest.approx(harrell_c(held).value)


def test_what_cannot_be_estimated_says_why_and_the_rest_shows():
    late = assess(GBSG.years, GBSG.event, GBSG.risk, 6)
    assert late["harrell_c"].estimate > 0.6
    assert "followed that long" in late["brier"].reason
    assert all(one.low < one.high for one in assess(GBSG.years, GBSG.event, GBSG.risk, 5).values())
    flat = assess(GBSG.years, GBSG.event, np.full(len(GBSG), 0.5), 4)
    assert flat["auc"].estimate == pytest.approx(0.5)
    assert "same risk" in flat["calibration_slope"].reason
    assert "no two patients" in assess([1, 2, 3], [0, 0, 1], [0.1, 0.2, 0.3], 2)["harrell_c"].reason


@pytest.mark.filterwarnings("error")
@given(scored_cohorts(), st.sampled_from([0.5, 3, 6, 7]), st.booleans())
def test_any_cohort_gives_finite_numbers_or_a_reason(cohort, horizon, some_compete):
    outcome, score = cohort
    competing = ~outcome.event & (np.arange(len(score)) % 2 < some_compete)
    for found in assess(outcome.time, outcome.event, (score + 2) / 4, horizon, competing).values():
        assert found.reason or -np.inf < found.low <= found.estimate <= found.high < np.inf


@pytest.mark.parametrize(
    ("risk", "horizon", "message"),
    [
        ([0.1, 1.2], 1, "not a log-risk"),
        ([0.1, np.nan], 1, "missing"),
        ([0.1], 1, "one for each"),
        ([0, 1], 0, "above"),
    ],
)
def test_bad_input_is_named(risk, horizon, message):
    with pytest.raises(InputError, match=message):
        assess([1, 2], [1, 0], risk, horizon)


def test_a_horizon_that_no_split_reaches_on_both_sides_says_so():
    outcome, truth = true_predictions()
    short, long = np.flatnonzero(outcome.time < 1), np.flatnonzero(outcome.time >= 1)
    folds = [
        Fold(short, proportional(truth[short]), "new"),
        Fold(long, proportional(truth[long], exponential(last_time=1)), "old"),
    ]
    assert "in no split" in measure(HeldOut(outcome, folds, np.arange(400)), 1.5)["brier"].reason
