"""A simulated cohort, and a plan that trains on it in a moment."""

import numpy as np
import pandas as pd

from survcore.data.cohort import build_cohort
from survcore.data.spec import CohortSpec
from survcore.runs.plan import Plan
from tests.reference import simulate


def small_table(patients=120):
    x, outcome = simulate(patients, 3)
    columns = {"marker": x[:, 0].round(2), "age": (60 + 9 * x[:, 1]).round(), "stage": np.where(x[:, 2] > 0, "II", "I")}
    return pd.DataFrame(columns | {"time": (100 * outcome.time).round(1), "event": outcome.event.astype(int)})


def small_cohort():
    return build_cohort(small_table(), CohortSpec(time="time", event="event"))


def small_plan(cohort, settings=(), **choices):
    choices = {"validation": {"scheme": "cv", "folds": 2}} | choices
    return Plan(cohort=cohort.spec, settings={"n_epochs": 20} | dict(settings), **choices)
