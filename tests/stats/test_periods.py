"""Late entry and periods, against the partial likelihood written out from its definition."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from survcore.stats.breslow import fit_baseline
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.outcome import Outcome
from survcore.stats.periods import PeriodRiskSets, Periods


def tied_cohort(seed, patients=30, late=True, causes=1):
    rng = np.random.default_rng(seed)
    time = rng.integers(1, 15, patients) * 1.0
    status = np.append(1, rng.integers(0, causes + 1, patients - 1))
    outcome = Outcome(time, status, np.floor(rng.random(patients) * time) if late else None)
    return outcome[outcome.latest_first()]


def risk_sets(outcome, periods):
    """For each event time: its period, who is at risk, and who has the event."""
    entry = -np.ones(len(outcome)) if outcome.entry is None else outcome.entry
    for time in np.unique(outcome.time[outcome.event]):
        at_risk, failing = (entry < time) & (time <= outcome.time), outcome.event & (outcome.time == time)
        yield time, (periods.cuts < time).sum(), at_risk, failing


def plain_loss(scores, outcome, periods, ties):
    log_risks, total = torch.tensor(periods.basis) @ scores, 0
    for _, period, at_risk, failing in risk_sets(outcome, periods):
        own, count = log_risks[period], failing.sum()
        for gone in range(count):
            total += (own[at_risk].exp().sum() - (ties == "efron") * gone / count * own[failing].exp().sum()).log()
        total -= own[failing].sum()
    return total


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from(["breslow", "efron"]))
def test_loss_and_gradient_of_padded_cohorts_match_the_definition(seed, late, varying, ties):
    cohorts = [tied_cohort(seed, 30, late), tied_cohort(seed + 1, 21, late)]
    periods = Periods.of(cohorts[0]) if varying else Periods.one()
    scores = np.random.default_rng(seed).normal(size=(2, periods.scores, 30))

    def stacked(field, padding):
        return np.array(
            [np.pad(getattr(each, field), (0, 30 - len(each)), constant_values=padding) for each in cohorts]
        )

    sets = PeriodRiskSets(
        stacked("time", -1), stacked("event", 0), stacked("entry", -1) if late else None, ties, periods
    )
    for outcome, own, loss, gradient in zip(cohorts, scores, *sets.loss(scores), strict=True):
        leaf = torch.tensor(own, requires_grad=True)
        expected = plain_loss(leaf[:, : len(outcome)], outcome, periods, ties)
        expected.backward()
        assert loss == pytest.approx(expected.item())
        np.testing.assert_allclose(gradient, leaf.grad, atol=1e-9)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_information_with_late_entry_is_the_second_derivative(ties):
    outcome, x, coef = tied_cohort(3), np.random.default_rng(0).normal(size=(30, 2)), np.array([0.4, -0.7])
    expected = torch.autograd.functional.hessian(
        lambda beta: plain_loss((torch.tensor(x) @ beta)[None], outcome, Periods.one(), ties), torch.tensor(coef)
    )
    found = PeriodRiskSets.of(outcome, ties, Periods.one()).information((x @ coef)[None, None], x)
    np.testing.assert_allclose(found, expected)


def fitted_hazards(outcome, seed):
    causes = []
    for own in (outcome.cause(1), outcome.cause(2))[: 1 + outcome.has_competing]:
        periods = Periods.of(own)
        scores = np.random.default_rng(seed + len(causes)).normal(size=(len(own), periods.scores))
        causes.append(CauseHazard(scores, periods, fit_baseline(own, scores, periods=periods)))
    return HazardPrediction(tuple(causes), Timeline.of(outcome, [each.baseline for each in causes]), outcome.entry)


def plain_risks(prediction, outcome, until):
    """Stepping through every event time, from each patient's entry to their own time in `until`."""
    jumps = {}
    for number, cause in enumerate(prediction.causes):
        risks = np.exp(cause.scores @ cause.periods.basis.T)
        for time, period, at_risk, failing in risk_sets(outcome.cause(number + 1), cause.periods):
            jump = risks[:, period] * failing.sum() / risks[at_risk, period].sum()
            jumps.setdefault(time, np.zeros((2, len(outcome))))[number] = jump
    incidence = np.zeros((2, len(outcome)))
    for time, jump in sorted(jumps.items()):
        counts = (time <= until) & (True if outcome.entry is None else outcome.entry < time)
        incidence += counts * (1 - incidence.sum(axis=0)) * -np.expm1(-jump.sum(axis=0)) * jump / jump.sum(axis=0)
    return incidence


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans(), st.integers(1, 2), st.floats(0, 1))
def test_risks_follow_the_hazards_step_by_step_and_sum_to_one(seed, late, causes, share):
    outcome = tied_cohort(seed, 40, late, causes)
    prediction = fitted_hazards(outcome, seed)
    for view, start in ((prediction, 0), (prediction.since_entry(), outcome.entry if late else 0)):
        time = share * view.last_time
        np.testing.assert_allclose(
            view.risks([time])[..., 0], plain_risks(prediction, outcome, start + time), atol=1e-9
        )
        np.testing.assert_allclose(view.risks([time]).sum(axis=0) + view.survival([time]), 1)


def test_merging_many_event_times_hardly_moves_a_competing_risk():
    rng = np.random.default_rng(0)
    outcome = Outcome(rng.exponential(size=1200), rng.integers(0, 3, 1200))
    prediction = fitted_hazards(outcome, 0)
    assert len(prediction.timeline.grid) < 100
    for time in (0.2, 1, 3):
        gaps = np.abs(prediction.risks([time])[..., 0] - plain_risks(prediction, outcome, time))
        assert gaps.mean() < 0.0005
        assert gaps.max() < 0.01
    assert (np.diff(prediction[:100].risks(prediction.steps)) > -1e-12).all()
