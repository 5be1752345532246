"""Who is at risk, and who leaves, at each distinct time. A patient is at risk on (entry, time]."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats, Ints
from survcore.stats.outcome import CENSORED, COMPETING, EVENT, Outcome


@dataclass(frozen=True, eq=False)
class RiskTable:
    """One entry for each of some rising times. `at_risk` includes those who leave at that time."""

    times: Floats
    events: Floats
    competing: Floats
    censored: Floats
    at_risk: Floats


def risk_table(outcome: Outcome, weights: Floats | None = None, times: Floats | None = None) -> RiskTable:
    """Counts, or sums of the patients' `weights`, at each distinct time, or at rising `times` that include those."""
    if times is None:
        times, position = np.unique(outcome.time, return_inverse=True)
    else:
        position = np.searchsorted(times, outcome.time)
    leaving = np.bincount(3 * position + outcome.status, weights, 3 * len(times)).reshape(-1, 3).T.astype(np.float64)
    change = leaving.sum(axis=0)
    if outcome.entry is not None:
        change -= np.bincount(np.searchsorted(times, outcome.entry, "right"), weights, len(times) + 1)[1:]
    return RiskTable(times, leaving[EVENT], leaving[COMPETING], leaving[CENSORED], np.cumsum(change[::-1])[::-1])


def at_risk(outcome: Outcome, times: ArrayLike) -> Ints:
    """How many patients have entered before each time, and are still followed at it."""
    entered = len(outcome) if outcome.entry is None else np.searchsorted(np.sort(outcome.entry), np.asarray(times))
    return entered - np.searchsorted(np.sort(outcome.time), np.asarray(times))
