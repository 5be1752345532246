"""Slow, literal definitions that the fast code is held to, and small cohorts to try them on."""

import numpy as np
import pandas as pd
import torch
from hypothesis import strategies as st

from survcore.stats.outcome import Outcome


@st.composite
def scored_cohorts(draw):
    """An outcome and log-risks, with many ties in both."""
    rows = draw(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(-4, 4)), min_size=1, max_size=40))
    time, event, risk = zip(*rows, strict=True)
    return Outcome.of(time, event), np.array(risk) / 2


def plain_cox_loss(log_risk, outcome, ties="breslow"):
    """Summed over events."""
    total = log_risk.sum() * 0
    for time in np.unique(outcome.time[outcome.event]):
        failing = log_risk[torch.as_tensor(outcome.event & (outcome.time == time))]
        at_risk = log_risk[torch.as_tensor(outcome.time >= time)].exp().sum()
        for k in range(len(failing)):
            removed = k / len(failing) * failing.exp().sum() if ties == "efron" else 0
            total = total + (at_risk - removed).log() - failing[k]
    return total


def simulate(patients=300, columns=5, seed=0, truth=lambda x: x[:, 0] - 0.5 * x[:, 1]):
    """Normal predictors, and exponential times under the log-risk `truth`, about a third censored."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients, columns))
    time, censoring = rng.exponential(np.exp(-truth(x))), rng.exponential(2.5, patients)
    return x, Outcome(np.minimum(time, censoring), time <= censoring)


def patient_table(patients=150, seed=0):
    """A small clinical table with an ID, a category and gaps."""
    x, outcome = simulate(patients, 3, seed)
    return pd.DataFrame(
        {
            "patient_id": [f"{number:04d}" for number in range(patients)],
            "age": (60 + 10 * x[:, 0]).round(1),
            "marker": np.where(np.arange(patients) % 9, x[:, 1].round(4), np.nan),
            "stage": np.array(["I", "II", "III"])[np.digitize(x[:, 2], [-0.5, 0.5])],
            "time": outcome.time.round(3),
            "event": outcome.event.astype(int),
        }
    )
