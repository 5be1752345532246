from dataclasses import replace

import numpy as np
import pytest
from lifelines.statistics import multivariate_logrank_test

from survcore.evaluation.figures.curves import p_in_words
from survcore.evaluation.figures.risk_groups import risk_group_figure, thirds
from survcore.evaluation.figures.risks import auc_figure, brier_figure, calibration_figure, decision_figure
from survcore.evaluation.figures.subgroups import subgroup_figure
from survcore.stats.concordance import count_pairs
from tests.evaluation.validations import exponential, proportional, review_of

REVIEW = review_of({"net": lambda truth, noise: truth, "cox": lambda truth, noise: 2 * truth + noise})


def test_risk_groups_ignore_the_scale_of_each_fold_and_count_each_patient_once():
    held = REVIEW.main
    shifted = [
        replace(fold, prediction=proportional(fold.score * (k + 1) + 10 * k)) for k, fold in enumerate(held.folds)
    ]
    assert np.bincount(thirds(held, 1)).tolist() == [1000] * 3
    assert (thirds(replace(held, folds=shifted), 1) == thirds(held, 1)).all()
    repeated = replace(REVIEW, held_out={"net": replace(held, folds=held.folds * 3, resampled=True)})
    assert sum(counts[0] for counts in risk_group_figure(repeated).at_risk.counts.values()) == 3000


def test_a_true_model_predicts_each_risk_group():
    curves = risk_group_figure(REVIEW).curves
    for observed, predicted in zip(curves[:3], curves[3:], strict=True):
        time, survival = predicted.x[2], predicted.y[2]
        assert np.interp(time, observed.x, observed.y) == pytest.approx(survival, abs=0.04)


def test_predicted_curves_never_rise_where_one_fold_stops_early():
    first, *others = REVIEW.main.folds
    short = replace(first, prediction=proportional(first.score + 3, exponential(last_time=0.5)))
    review = replace(REVIEW, held_out={"net": replace(REVIEW.main, folds=[short, *others])})
    assert all((np.diff(curve.y) <= 0).all() for curve in risk_group_figure(review).curves[3:])


def test_the_calibration_curve_tells_right_risks_from_extreme_ones():
    figure = calibration_figure(REVIEW)
    right, extreme = figure.curves[:2]
    assert np.abs(right.y - right.x).max() < 0.04
    assert np.abs(extreme.y - extreme.x).max() > 0.1
    assert np.average(figure.bars[0].x, weights=figure.bars[0].y) == pytest.approx(REVIEW.main.risk(1).mean(), abs=0.01)


def test_curves_over_time_end_at_the_measures_and_a_true_model_has_the_most_benefit():
    for make, name in ((auc_figure, "auc"), (brier_figure, "brier")):
        curve, found = make(REVIEW).curves[0], REVIEW.measures["net"][name]
        assert (curve.x[-1], curve.y[-1], curve.low[-1]) == (1, found.estimate, found.low)
    best, *others = (curve.y.mean() for curve in decision_figure(REVIEW).curves)
    assert best > max(others)


def test_a_subgroup_is_judged_on_its_own_patients():
    figure, held = subgroup_figure(REVIEW, ["site"]), REVIEW.main
    south = (REVIEW.cohort.columns.site == "south").to_numpy()[held.rows]
    assert figure.y.categories[2] == f"site: south ({held.observed[south].events}/1,000)"
    assert figure.points[0].x[2] == pytest.approx(
        count_pairs(held.observed[south], held.score[south], held.fold[south]).c
    )


def test_the_log_rank_test_is_the_classical_one_in_held_out_folds_too():
    review = review_of({"net": lambda truth, noise: truth / 4 + noise}, patients=300)
    outcome, group = review.cohort.outcome, thirds(review.main, 1)
    right = multivariate_logrank_test(outcome.time, group, outcome.event).p_value
    assert 0.001 < right < 0.5
    assert risk_group_figure(review).note == f"Log-rank test: {p_in_words(right)}."
