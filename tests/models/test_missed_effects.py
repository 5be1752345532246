"""What a model lacks, against the truth and lifelines."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter

from survcore.models.missed_effects import MissedEffects
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods


def followed(log_risk, rng):
    time, end = rng.exponential(np.exp(-log_risk)), rng.exponential(2, len(log_risk))
    return Outcome.of(np.minimum(time, end), time < end)


def missed_by(log_risk, x, outcome):
    return MissedEffects.find(x, x.shape[1], [(log_risk[:, None], Periods.one())], outcome)


def test_an_interaction_is_found_with_about_its_cox_coefficient():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4))
    outcome = followed(0.7 * x[:, 0] + 0.2 * x[:, 1] * x[:, 3], rng)
    missed = missed_by(0.7 * x[:, 0], x, outcome)
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1] * x[:, 3], "time": outcome.time, "event": outcome.event})
    (step,) = missed.steps
    place = list(zip(step.first, step.second, strict=True)).index((1, 3))
    assert missed.effects[0, 4 + place] == pytest.approx(CoxPHFitter().fit(table, "time", "event").params_["b"], 0.1)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.floats(0.01, 1))
def test_a_right_model_is_moved_little_however_rare_its_values(seed, share):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(1000, 5)) * (rng.random((1000, 5)) < share)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    log_risk = np.tanh(x[:, 0])
    missed = missed_by(log_risk, x, followed(log_risk, rng))
    shift = np.column_stack([missed.steps[0](x) if missed.steps else x, log_risk]) @ missed.effects[0]
    assert np.median(np.abs(shift - np.median(shift))) < 0.15
