"""Simulated tables with a known truth, and runs on them."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

import survcore
from survcore.data.simulated import motion_cohort
from survcore.models.predictor import Predictor
from survcore.models.uncertainty_fit import with_uncertainty
from survcore.parallel import using
from survcore.stats.prediction import CurvePrediction
from tests.reference import simulate

MOTION_POINTS = 25


def run(table, model="deepsurv", spec=None, **choices):
    cohort = survcore.CohortSpec(time="time", event="event", time_unit="years", **spec or {})
    with using(workers=1):
        return survcore.run(table, survcore.Plan(cohort=cohort, model=model, **choices))


def table_of(x, outcome):
    names = [f"x{place}" for place in range(x.shape[1])]
    return pd.DataFrame(x, columns=names).assign(time=outcome.time, event=outcome.event.astype(int))


def clinic(patients=500, columns=5):
    """`x0`, `x1` (through a bend) and the three-level `stage` set the risk. `x2` has gaps; the rest is noise."""

    def truth(x):
        return x[:, 0] + 0.6 * x[:, 1] ** 2 + 1.0 * np.digitize(x[:, -1], [-0.5, 0.5]) - 1.6

    x, outcome = simulate(patients, columns + 1, truth=truth)
    table = table_of(x[:, :-1], outcome).assign(stage=np.array(["I", "II", "III"])[np.digitize(x[:, -1], [-0.5, 0.5])])
    table.loc[::7, "x2"] = np.nan
    return table


def trial(seed, interaction, patients=500):
    """A randomised trial. The new arm halves the hazard on average, and with an `interaction` suits a low `x3`."""

    def truth(x):
        new = x[:, 4] > 0
        return x[:, 0] + 0.5 * x[:, 1] ** 2 - 0.5 * x[:, 2] - 0.7 * new + interaction * (new - 0.5) * x[:, 3]

    x, outcome = simulate(patients, 5, seed, truth)
    return table_of(x[:, :4], outcome).assign(arm=np.where(x[:, 4] > 0, "new", "old"))


@cache
def clinic_run():
    return run(clinic())


@cache
def motion_run():
    table = motion_cohort(points=MOTION_POINTS)
    return run(table, "autoencoder", {"id": "id"}, validation={"scheme": "none"})


def registry(patients=500, seed=0):
    """Entry at an `age`. `marker` raises the hazard of relapse; `frailty` only that of death."""
    rng = np.random.default_rng(seed)
    age, (marker, frailty) = rng.uniform(50, 70, patients).round(1), rng.normal(size=(2, patients)).round(2)
    arm = rng.choice(["new", "old"], patients)
    hazards = [0.08 * np.exp(0.7 * marker - 0.5 * (arm == "new")), 0.08 * np.exp(1.2 * frailty), 0.05 + 0 * age]
    waits = rng.exponential(1 / np.array(hazards)).clip(0.01, [[99], [99], [15]])
    status = np.array(["relapse", "death", "well"])[waits.argmin(axis=0)]
    time = (age + waits.min(axis=0)).round(2)
    return pd.DataFrame({"age": age, "marker": marker, "frailty": frailty, "arm": arm, "time": time, "event": status})


REGISTRY = {"entry": "age", "event_values": ["relapse"], "competing": ["death"], "censored_values": ["well"]}
REGISTRY |= {"event_name": "relapse", "labels": {"marker": "Tumour marker"}, "units": {"marker": "U/l"}}


@cache
def registry_run():
    return run(registry(), "cox", REGISTRY, validation={"folds": 3}, horizon=5)


def crossing(patients=700, seed=0):
    """The new arm's hazard is three times the old one's for half a year, and a quarter of it afterwards."""
    rng = np.random.default_rng(seed)
    new, x = rng.random(patients) < 0.5, rng.normal(size=patients)
    needed = rng.exponential(size=patients) / (0.5 * np.exp(0.5 * x))
    time = np.where(new, np.where(needed < 1.5, needed / 3, 0.5 + 4 * (needed - 1.5)), needed)
    return pd.DataFrame(
        {"x0": x, "arm": np.where(new, "new", "old"), "time": time.clip(max=5), "event": 1 * (time < 5)}
    )


@cache
def crossing_run():
    return run(crossing(), "cox", settings={"time_varying": True}, validation={"folds": 3}, horizon=4)


@dataclass(frozen=True, eq=False)
class Tabulated(Predictor, kind="tabulated"):
    """Another predictor's risks on a grid, as a forest would give them: it has no hazards and no gradient."""

    inner: Predictor

    def predict(self, x, entry=None):
        own = self.inner.predict(x, entry)
        times = np.linspace(0, own.last_time, 40)
        return CurvePrediction(times, own.risk(times)[None], own.score(), own.last_time)


def tabulated(result):
    """The result with each of its models, and its folds' models, made `Tabulated`."""

    def changed(model):
        return replace(model, predictor=Tabulated(model.predictor))

    cohort = result.cohort
    models = {
        name: with_uncertainty(changed(each), cohort.predictors, cohort.outcome) for name, each in result.models.items()
    }
    return replace(
        result, models=models, fold_models={name: list(map(changed, each)) for name, each in result.fold_models.items()}
    )
