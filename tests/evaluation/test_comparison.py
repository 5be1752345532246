"""Paired differences, and the verdict's words on them."""

from dataclasses import replace

import numpy as np
import pytest

from survcore.evaluation.comparison import Pairing
from survcore.evaluation.contest import Contest
from survcore.evaluation.verdict import verdict
from survcore.stats.outcome import Outcome
from tests.evaluation.validations import held_out, review_of
from tests.reference import simulate


def test_without_censoring_the_gain_in_net_benefit_is_a_paired_mean():
    x, outcome = simulate(400, 2)
    outcome = Outcome(outcome.time, np.ones(400, dtype=bool))
    first, second = held_out(outcome, x[:, 0]), held_out(outcome, x[:, 1])
    gains = ((first.risk(1) >= 0.6) * 1.0 - (second.risk(1) >= 0.6)) * np.where(outcome.time <= 1, 1, -0.6 / 0.4)
    expected = gains.mean() + np.array([0, -1.96, 1.96]) * gains.std() / 20
    np.testing.assert_allclose(Pairing(first, second, 1).difference("net_benefit", 0.6).numbers(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "cox", "comparison", "words"),
    [
        (lambda t, _: t, lambda t, _: 2 * t, "better curves", ["Its curves beat", "its ranking was level"]),
        (lambda t, _: 2 * t, lambda t, _: t, "no better", ["and its curves were less accurate"]),
        (lambda t, _: t + 2, lambda t, noise: t + noise / 2, "better", ["but its curves were less accurate"]),
        (lambda t, noise: t + noise / 2, lambda t, _: t + 2, "worse", ["but its curves were more accurate"]),
        (lambda _, noise: noise / 100, lambda _, noise: noise, "no better", ["It is no better than Cox"]),
    ],
)
def test_a_model_can_win_on_its_curves_but_not_by_predicting_nothing(model, cox, comparison, words):
    found = verdict(review_of({"net": model, "cox": cox}, patients=1500))
    assert found.against_cox == comparison
    assert all(each in str(found) for each in words)


def test_in_the_plot_further_right_is_better_on_every_measure():
    review = review_of({"net": lambda t, _: t, "forest": lambda t, noise: t + 2 * noise}, patients=1500)
    contest = Contest(replace(review, titles={"net": "Net"}, rivals={"forest": "Forest"}))
    assert all(0 < each.low[0] < each.x[0] < each.high[0] for each in contest.figure().points)
    assert contest.table().Model.tolist() == ["Net", "Forest", "↳ Net less this"]
