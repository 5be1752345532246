import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survcore.stats.outcome import Outcome
from survcore.stats.regression import fit_cox
from survcore.stats.splines import spline_basis
from tests.reference import simulate


@pytest.mark.parametrize(("ties", "null", "best"), [("breslow", -4.564348, 1.475285), ("efron", -4.276666, 1.676857)])
def test_closed_form(ties, null, best):
    fit = fit_cox(np.array([1, 1, 1, 0, 0, 0]), Outcome.of([1, 1, 6, 6, 8, 9], [1, 0, 1, 1, 0, 1]), ties=ties)
    assert -fit.problem.loss(np.zeros(1))[0] == pytest.approx(null, abs=1e-6)
    assert fit.coef[0] == pytest.approx(best, abs=1e-6)


def test_stratified_efron_fit_agrees_with_lifelines():
    x, exact = simulate(columns=3)
    outcome, strata = Outcome(exact.time.round(1), exact.event), np.arange(len(x)) % 3
    frame = pd.DataFrame(x, columns=list("abc")).assign(t=outcome.time, e=outcome.event, s=strata)
    ours, theirs = fit_cox(x, outcome, ties="efron", strata=strata), CoxPHFitter().fit(frame, "t", "e", strata="s")
    np.testing.assert_allclose(ours.coef, theirs.params_, atol=1e-4)
    np.testing.assert_allclose(ours.covariance, theirs.variance_matrix_, atol=1e-6)
    assert ours.log_likelihood == pytest.approx(theirs.log_likelihood_)


def test_ridge_agrees_with_scikit_survival():
    x, outcome = simulate()
    theirs = CoxPHSurvivalAnalysis(alpha=30).fit(x, outcome.to_target())
    np.testing.assert_allclose(fit_cox(x, outcome, penalty=30).coef, theirs.coef_, atol=1e-5)


def test_undetermined_coefficients_have_no_covariance():
    x, outcome = simulate()
    assert np.isnan(fit_cox(np.ones(len(x)), outcome).covariance).all()
    assert np.isnan(fit_cox(np.c_[x[:, 0], 12 * x[:, 0]], outcome).covariance).all()


def test_spline_is_zero_before_the_first_knot_and_straight_after_the_last():
    terms = spline_basis(np.array([-1.0, 1, 10, 11, 12]), np.array([0.0, 1, 9]))[:, 0]
    assert terms[:2] == pytest.approx([0, 1 / 81])
    assert np.diff(terms[2:], 2) == pytest.approx(0, abs=1e-12)
