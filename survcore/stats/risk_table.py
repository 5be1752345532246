"""Who is at risk, and who leaves, at each distinct time."""

from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats
from survcore.stats.outcome import Outcome


@dataclass(frozen=True, eq=False)
class RiskTable:
    """One entry per distinct time, rising. `at_risk` includes those who leave at that time."""

    times: Floats
    events: Floats
    censored: Floats
    at_risk: Floats


def risk_table(outcome: Outcome, weights: Floats | None = None) -> RiskTable:
    weights = np.ones(len(outcome)) if weights is None else weights
    times, position = np.unique(outcome.time, return_inverse=True)
    events = np.bincount(position, weights * outcome.event).astype(np.float64)
    censored = np.bincount(position, weights * ~outcome.event).astype(np.float64)
    return RiskTable(times, events, censored, np.cumsum((events + censored)[::-1])[::-1])
