"""Held-out predictions with a known truth, made without training anything."""

import numpy as np
import pandas as pd

from survcore.data.cohort import build_cohort
from survcore.data.spec import CohortSpec
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.review import Review
from survcore.stats.breslow import Baseline
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.periods import Periods
from tests.reference import simulate


def exponential(rate=1.0, last_time=50.0):
    times = np.linspace(0.001, last_time, 50_000)
    return Baseline(times, np.log(rate * times), last_time)


def proportional(log_risk, baseline=None):
    baseline = baseline or exponential()
    hazard = CauseHazard(np.reshape(log_risk, (-1, 1)), Periods.one(), baseline)
    return HazardPrediction((hazard,), Timeline(1.0, baseline.last_time, np.empty(0)))


def held_out(outcome, log_risk, folds=1, baseline=None, groups=None):
    """Row i is in fold i mod `folds`."""
    rows = np.arange(len(outcome))
    parts = [Fold(rows[k::folds], proportional(log_risk[k::folds], baseline), f"fold {k + 1}") for k in range(folds)]
    return HeldOut(outcome, parts, rows if groups is None else groups)


def simulated_table(patients=300, seed=0, truth=lambda x: x[:, 0] - 0.5 * x[:, 1]):
    x, outcome = simulate(patients, 3, seed, truth)
    site = np.array(["north", "south", "west"])[np.arange(patients) % 3]
    columns = {
        "id": [f"P-{row:05}" for row in range(patients)],
        "time": outcome.time,
        "dead": outcome.event.astype(int),
    }
    return pd.DataFrame(x, columns=["a", "b", "c"]).assign(site=site, **columns)


SPEC = CohortSpec(time="time", event="dead", id="id", time_unit="years")


def review_of(predictions, patients=3000, rate=1.0, horizon=1.0, caveat=""):
    """`predictions` maps each model's name to a function of the true log-risk and a column of noise."""
    table = simulated_table(patients)
    cohort = build_cohort(table, SPEC)
    truth, noise = (table.a - 0.5 * table.b).to_numpy(), table.c.to_numpy()
    held = {name: held_out(cohort.outcome, f(truth, noise), 5, exponential(rate)) for name, f in predictions.items()}
    return Review(cohort, {name: name.title() for name in predictions}, held, horizon, caveat)
