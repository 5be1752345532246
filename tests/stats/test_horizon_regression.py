import numpy as np
import pytest

from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.horizon_regression import fit_risk_at, follow_up_weights
from survcore.stats.outcome import Outcome


def two_arms(followed):
    rng = np.random.default_rng(0)
    arm, waits = np.arange(400) % 2, rng.exponential([[followed], [1], [2]], (3, 400))
    return arm, Outcome(waits.min(axis=0), waits.argmin(axis=0))


def test_with_one_term_for_each_arm_the_risks_are_aalen_johansens():
    arm, outcome = two_arms(followed=1.5)
    coef, _ = fit_risk_at(np.eye(2)[arm], outcome, 0.8, follow_up_weights(outcome, 0.8, arm))
    expected = [observed_risks(outcome[arm == each]).risk([0.8]).item() for each in (0, 1)]
    assert -np.expm1(-np.exp(coef)) == pytest.approx(expected, abs=1e-6)


def test_without_censoring_the_variance_is_the_binomial_one():
    arm, outcome = two_arms(followed=1e9)
    coef, covariance = fit_risk_at(np.eye(2)[arm], outcome, 0.8, follow_up_weights(outcome, 0.8, arm))
    risk = -np.expm1(-np.exp(coef))
    assert np.diag(covariance) == pytest.approx(risk / (200 * (1 - risk) * np.exp(2 * coef)), rel=1e-4)
