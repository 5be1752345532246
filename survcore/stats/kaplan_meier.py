"""Observed survival: the Kaplan-Meier curve and the log-rank test.

lifelines has both, but takes a second to import and tens of milliseconds a curve; the tests compare with it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from survcore.arrays import Floats, Ints
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome
from survcore.stats.risk_table import risk_table
from survcore.stats.steps import step_values


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """Survival just after each event time, with its pointwise 95% band (Greenwood, on the log-log scale)."""

    times: Floats
    survival: Floats
    low: Floats
    high: Floats
    last_time: float

    def at(self, times: ArrayLike) -> Floats:
        return step_values(self.times, self.survival, times, before=1.0)

    @property
    def median(self) -> float | None:
        # The product can land a rounding error above an exact half.
        reached = np.flatnonzero(self.survival <= 0.5 + 1e-12)
        return float(self.times[reached[0]]) if len(reached) else None


def kaplan_meier(outcome: Outcome) -> KaplanMeier:
    table = risk_table(outcome)
    steps = table.events > 0
    events, exposed = table.events[steps], table.at_risk[steps]
    survival = np.cumprod(1 - events / exposed)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.exp(Z95 * np.sqrt(np.cumsum(events / (exposed * (exposed - events)))) / -np.log(survival))
    spread[survival == 0] = 1
    last_time = float(outcome.time.max(initial=0))
    return KaplanMeier(table.times[steps], survival, survival**spread, survival ** (1 / spread), last_time)


def at_risk(outcome: Outcome, times: ArrayLike) -> Ints:
    """How many patients are still followed at each time."""
    return len(outcome) - np.searchsorted(np.sort(outcome.time), np.asarray(times), side="left")


def log_rank(outcome: Outcome, groups: NDArray[Any]) -> float | None:
    """The p-value for equal survival in all groups; None where there is nothing to compare."""
    names, member = np.unique(groups, return_inverse=True)
    if len(names) < 2 or not outcome.events:
        return None
    table = risk_table(outcome)
    steps = table.events > 0
    events, exposed = table.events[steps], table.at_risk[steps]
    share = np.stack([at_risk(outcome[member == group], table.times[steps]) for group in range(len(names))]) / exposed
    excess = np.bincount(member, outcome.event) - share @ events
    weight = events * (exposed - events) / np.maximum(exposed - 1, 1)
    variance = np.diag(share @ weight) - (share * weight) @ share.T
    scales, directions = np.linalg.eigh(variance)
    informative = scales > 1e-10 * events.sum()
    if not informative.any():
        return None
    return float(chdtrc(informative.sum(), np.sum((excess @ directions)[informative] ** 2 / scales[informative])))
