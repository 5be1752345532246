"""Simulated cohorts whose follow-up is not the simplest kind, for `benchmarks.honesty`.

Each takes normal predictors and their log-risk, and gives the table. Times are on a scale on which 1 is a fair horizon.
"""

import numpy as np
import pandas as pd

SITES = 40


def _table(x, time, censoring):
    return pd.DataFrame(x).add_prefix("x").assign(time=np.minimum(time, censoring), event=(time <= censoring) * 1)


def plain(rng, x, log_risk):
    """Exponential times, about a third of them censored."""
    return _table(x, rng.exponential(np.exp(-log_risk)), rng.exponential(2.5, len(x)))


def competing(rng, x, log_risk):
    """Status 2 is as common as the event, and shares its strongest predictor."""
    times = rng.exponential([np.full(len(x), 2.5), np.exp(-log_risk), np.exp(-0.5 * x[:, 0] - 0.5 * x[:, 3])])
    return pd.DataFrame(x).add_prefix("x").assign(time=times.min(axis=0), event=times.argmin(axis=0))


def late_entry(rng, x, log_risk):
    """A hazard that doubles with each unit of age, and patients who enter at ages from 1 to 4."""
    entry, growth = rng.uniform(1, 4, len(x)), np.log(2)
    age = np.log(np.exp(growth * entry) + rng.exponential(5 * np.exp(-log_risk))) / growth
    return _table(x, age, entry + rng.exponential(2.5, len(x))).assign(entry=entry)


def crossing(rng, x, log_risk):
    """One arm does worse at first and better after time 2."""
    arm = rng.integers(2, size=len(x))
    time = 2 * rng.exponential(0.7 * np.exp(-log_risk)) ** np.where(arm, 1 / 0.7, 1 / 1.5)
    return _table(x, time, rng.exponential(5, len(x))).assign(arm=arm)


def by_hospital(rng, x, log_risk):
    """The sicker of two hospitals is followed for up to 1.1, and the other from 1.1 to 4.4."""
    sicker = rng.random(len(x)) < 0.5
    censoring = 1.1 * np.where(sicker, rng.uniform(0, 1, len(x)), rng.uniform(1, 4, len(x)))
    time = rng.exponential(np.exp(1.5 - log_risk - 1.5 * sicker))
    return _table(x, time, censoring).assign(hospital=np.where(sicker, "A", "B"))


def by_risk(rng, x, log_risk):
    """The higher a patient's risk, the sooner they leave."""
    return _table(x, rng.exponential(2 * np.exp(-log_risk)), rng.exponential(1.2 * np.exp(-log_risk)))


def many_sites(rng, x, log_risk):
    """Sites that differ in risk, and whose patients share every column: noise, but a site's fingerprint."""
    site = rng.integers(SITES, size=len(x))
    table = plain(rng, x[:SITES][site], log_risk + rng.normal(0, 0.8, SITES)[site])
    return table.assign(centre=[f"C{number}" for number in site])
