import numpy as np
import pytest
from hypothesis import given
from lifelines.utils import concordance_index
from sksurv.metrics import concordance_index_censored

from survcore import InputError, concordance
from survcore.stats.concordance import Pairs, count_pairs, pair_weights
from tests.reference import scored_cohorts, simulate


def test_ties_in_time():
    assert concordance([1, 2, 2, 2, 3], [1, 1, 1, 0, 0], [5, 4, 1, 3, 2]).estimate == 0.75


def test_no_comparable_pair():
    result = concordance([1, 2, 3], [0, 0, 1], [1, 2, 3])
    assert result.estimate is None
    assert str(result).startswith("not estimable")


def test_missing_risk_is_refused():
    with pytest.raises(InputError, match="missing"):
        concordance([1, 2], [1, 1], [0, np.nan])


def test_agrees_with_lifelines_and_scikit_survival():
    x, outcome = simulate(1500)
    time, risk = outcome.time.round(1), x[:, 0].round(1)
    ours = concordance(time, outcome.event, risk).estimate
    assert ours == pytest.approx(concordance_index(time, -risk, outcome.event))
    assert ours == pytest.approx(concordance_index_censored(outcome.event, time, risk)[0])


@pytest.mark.parametrize("n_strata", [1, 3])
@given(scored_cohorts())
def test_matches_counting_every_pair(n_strata, cohort):
    outcome, risk = cohort
    t, e, n = outcome.time, outcome.event, len(outcome)
    strata, weights, partners = np.arange(n) % n_strata, 1 + t / 3, np.arange(n) % 4 / 2
    outlived = (t[:, None] < t) | ((t[:, None] == t) & ~e)
    pair = (e * weights)[:, None] * outlived * partners * (strata[:, None] == strata)
    pairs = Pairs.of(pair_weights(t, e, risk, strata if n_strata > 1 else None, weights, partners))
    assert pairs.comparable == pytest.approx(pair.sum())
    if pair.any():
        agreement = (np.sign(risk[:, None] - risk) + 1) / 2
        c = (pair * agreement).sum() / pair.sum()
        excess = pair * (agreement - c) / pair.sum()
        assert pairs.c == pytest.approx(c)
        np.testing.assert_allclose(pairs.influence, excess.sum(0) + excess.sum(1), atol=1e-12)


@given(scored_cohorts())
def test_weights_of_one_change_nothing(cohort):
    outcome, risk = cohort
    ones = np.ones(len(risk))
    weighted = Pairs.of(pair_weights(outcome.time, outcome.event, risk, None, ones, ones))
    np.testing.assert_allclose(count_pairs(outcome, risk).influence, weighted.influence, atol=1e-12)


def test_a_patient_with_a_competing_event_outlasts_every_event():
    time, event, risk = [1, 2, 3], [0, 1, 0], [3, 2, 1]
    assert concordance(time, event, risk).estimate == 1
    assert concordance(time, event, risk, competing=[1, 0, 0]).estimate == 0.5
