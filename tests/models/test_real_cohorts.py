"""What real cohorts have and textbook ones lack. Each simulation has a closed-form answer."""

import numpy as np
import pytest

from survcore import DeepSurv, PenalizedCox, SurvivalAutoencoder
from survcore.models.training_set import tame_range
from survcore.stats.outcome import Outcome
from tests.reference import simulate

EVERY_MODEL = pytest.mark.parametrize("model", [PenalizedCox, DeepSurv, SurvivalAutoencoder])


def fitted(model, x, outcome, core=(), **changes):
    quicker = {"batch_size": 128, "learning_rate": 0.005} if model is SurvivalAutoencoder else {}
    return model(**model.preset() | quicker | changes, random_state=0).fit(x, outcome, core=core)


def two_groups(patients):
    rng = np.random.default_rng(0)
    return rng, np.column_stack([np.arange(patients) % 2, rng.normal(size=patients)]), np.array([[0.0, 0], [1, 0]])


@EVERY_MODEL
def test_a_competing_event_lowers_the_risk_of_a_group_with_the_same_hazard(model):
    rng, x, typical = two_groups(1500)
    rates = np.array([0.2, 1.5])
    event, other = rng.exponential(1 / 0.3, len(x)), rng.exponential(1 / rates[x[:, 0].astype(int)])
    time = np.minimum(np.minimum(event, other), 3)
    prediction = fitted(model, x, Outcome.of(time, time == event, time == other)).prediction(typical)
    either = -np.expm1(-2 * (0.3 + rates))
    assert prediction.risk([2])[:, 0] == pytest.approx(0.3 / (0.3 + rates) * either, abs=0.04)
    assert prediction.competing_risk([2])[:, 0] == pytest.approx(rates / (0.3 + rates) * either, abs=0.04)
    assert prediction.score()[0] > prediction.score()[1]


@EVERY_MODEL
def test_late_entry_counts_no_one_as_at_risk_before_it(model):
    rng, x, typical = two_groups(1500)
    entry, rates = rng.uniform(0, 3, len(x)) * (rng.random(len(x)) < 0.8), np.array([0.2, 0.5])
    wait = rng.exponential(1 / rates[x[:, 0].astype(int)])
    estimator = fitted(model, x, Outcome.of(entry + wait.clip(max=3), wait < 3, entry=entry))
    assert estimator.prediction(typical).risk([3])[:, 0] == pytest.approx(-np.expm1(-3 * rates), abs=0.04)
    later = estimator.prediction(typical, entry=[2, 2])
    assert later.risk([3])[:, 0] == pytest.approx(-np.expm1(-rates), abs=0.04)
    np.testing.assert_allclose(later.since_entry().risk([1]), later.risk([3]))


@EVERY_MODEL
def test_curves_cross_where_an_effect_turns_round(model):
    rng, x, typical = two_groups(2000)
    early, late = np.array([[0.3, 0.6], [0.5, 0.1]])[:, x[:, 0].astype(int)]
    hazard = rng.exponential(size=len(x))
    time = np.where(hazard < early, hazard / early, 1 + (hazard - early) / late)
    outcome = Outcome.of(time.clip(max=4), time < 4)
    risks = fitted(model, x, outcome, time_varying="auto").prediction(typical).risk([0.8, 3.5])
    np.testing.assert_allclose(risks, -np.expm1(-np.array([[0.24, 0.3 + 1.25], [0.48, 0.6 + 0.25]])), atol=0.035)
    proportional = fitted(model, x, outcome, time_varying=False).prediction(typical).risk([0.8, 3.5])
    assert (proportional[0] > proportional[1]).all()


@pytest.mark.parametrize("model", [PenalizedCox, DeepSurv])
def test_proportional_hazards_stay_so(model):
    spreads = []
    for seed in range(5):
        x, outcome = simulate(400, seed=seed)
        hazards = fitted(model, x, outcome, time_varying="auto").prediction(x[:50]).cumulative_hazard([0.2, 1.5])
        spreads.append(np.log(hazards[:, 1] / hazards[:, 0]).std())
    assert np.median(spreads) < 1e-9


@EVERY_MODEL
@pytest.mark.parametrize("wild", [20190312, 650, -9999])
def test_one_wild_cell_erases_nothing(model, wild):
    x, outcome = simulate(300, 2)
    x[:, 0] = 60 + 10 * x[:, 0]
    typed = x.copy()
    typed[7, 0] = wild
    clean, dirty = (np.diff(fitted(model, each, outcome).predict([[50, 0], [70, 0]])) for each in (x, typed))
    assert dirty == pytest.approx(clean, rel=0.2)


def test_a_long_tail_and_a_rare_category_are_not_wild():
    x = np.column_stack([np.exp(np.linspace(-3, 6, 400)), np.arange(400) == 5, np.arange(400.0)])
    x[[3, 9], 2] = 5000, 999_999
    low, high = tame_range(x)
    assert (low.tolist(), high.tolist()) == ([x[0, 0], 0, 0], [x[-1, 0], 1, 399])


def test_a_count_with_many_zeros_keeps_its_curve():
    rng = np.random.default_rng(0)
    nodes = np.floor(rng.exponential(5, 2000)) * (rng.random(2000) < 0.55)
    outcome = Outcome.of(rng.exponential((1 + nodes) ** -0.5), np.ones(2000))
    log_ratio, _ = fitted(PenalizedCox, nodes[:, None], outcome).contrast([[1], [4], [20]], [[0]])
    assert log_ratio == pytest.approx(0.5 * np.log([2, 5, 21]), abs=0.2)


@pytest.mark.parametrize(
    ("model", "core", "allowed"),
    [(PenalizedCox, (), 0.03), (DeepSurv, (), 0.03), *((each, (0, 1), 0.01) for each in EVERY_MODEL.args[1])],
)
def test_two_columns_are_not_drowned_by_a_thousand(model, core, allowed):
    (x, outcome), (fresh, truth) = (
        simulate(size, 1000, size, lambda x: x[:, 0] - 0.8 * x[:, 1]) for size in (250, 1500)
    )
    alone = fitted(PenalizedCox, x[:, :2], outcome).score(fresh[:, :2], truth)
    assert fitted(model, x, outcome, core).score(fresh, truth) > alone - allowed


def test_coef_is_in_each_columns_own_unit():
    x, outcome = simulate(200, 2)
    cox = PenalizedCox(penalty=0, splines=False, random_state=0).fit(x * [1000, 0.01] + [50, 0], outcome)
    assert cox.coef_ * [1000, 0.01] == pytest.approx(
        PenalizedCox(0, False, random_state=0).fit(x, outcome).contrast(np.eye(2), [[0, 0]])[0]
    )
