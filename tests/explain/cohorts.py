"""Simulated tables with a known truth, and runs on them."""

from functools import cache

import numpy as np
import pandas as pd

import survcore
from survcore.data.simulated import motion_cohort
from survcore.parallel import using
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
