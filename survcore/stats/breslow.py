"""Breslow's baseline hazard, which turns any model's log-risks into survival curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.stats.kaplan_meier import step_values
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import log_cumsum, run_bounds

_CELLS_PER_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class Baseline:
    """The log of the cumulative hazard at a log-risk of 0, just after each distinct event time."""

    times: Floats
    log_hazard: Floats
    last_time: float

    def cumulative_hazard(self, log_risk: ArrayLike, times: ArrayLike) -> Floats:
        """H(t | x), shape (patients, times)."""
        log_hazard = step_values(self.times, self.log_hazard, self._within_follow_up(times), before=-np.inf)
        logs = np.add.outer(np.asarray(log_risk, dtype=np.float64).reshape(-1), log_hazard)
        hazard: Floats = np.exp(np.minimum(logs, 700, out=logs), out=logs)
        return hazard

    def survival(self, log_risk: ArrayLike, times: ArrayLike) -> Floats:
        """S(t | x), shape (patients, times)."""
        hazard = self.cumulative_hazard(log_risk, times)
        survival: Floats = np.exp(np.negative(hazard, out=hazard), out=hazard)
        return survival

    def median(self, log_risk: ArrayLike) -> Floats:
        """The first time at which survival is a half or less; NaN if that is not reached."""
        needed = np.log(np.log(2)) - np.asarray(log_risk, dtype=np.float64).reshape(-1)
        return np.append(self.times, np.nan)[np.searchsorted(self.log_hazard, needed)]

    def restricted_mean(self, log_risk: ArrayLike, horizon: float) -> Floats:
        """The expected event-free time up to `horizon`."""
        self._within_follow_up(horizon)
        starts = np.append(0.0, self.times[self.times < horizon])
        widths = np.diff(starts, append=horizon)
        risks = np.asarray(log_risk, dtype=np.float64).reshape(-1)
        blocks = np.array_split(risks, len(risks) * len(starts) // _CELLS_PER_BLOCK + 1)
        return np.concatenate([self.survival(block, starts) @ widths for block in blocks])

    def _within_follow_up(self, times: ArrayLike) -> Floats:
        asked = np.asarray(times, dtype=np.float64).reshape(-1)
        outside = asked[~((asked >= 0) & (asked <= self.last_time))]
        if len(outside):
            raise InputError(
                f"Time {outside[0]:g} is {'beyond' if outside[0] > 0 else 'outside'} follow-up: the model knows "
                f"nothing after {self.last_time:g}. Choose a time from 0 to {self.last_time:g}."
            )
        return asked


def fit_baseline(outcome: Outcome, log_risk: Floats) -> Baseline:
    order = outcome.latest_first()
    ordered = outcome[order]
    last = run_bounds(ordered.time)[1]
    closing, events = np.unique(last[ordered.event], return_counts=True)
    last_time = float(ordered.time[0])
    if not len(closing):
        return Baseline(np.empty(0), np.empty(0), last_time)
    closing, events = closing[::-1], events[::-1]
    log_at_risk = log_cumsum(log_risk[order].astype(np.float64))[closing]
    return Baseline(ordered.time[closing], log_cumsum(-log_at_risk, events.astype(np.float64)), last_time)


def breslow(time: ArrayLike, event: ArrayLike, log_risk: ArrayLike) -> Baseline:
    """The baseline hazard for any model's log-risks on its training patients."""
    outcome, risks = Outcome.of(time, event), np.asarray(log_risk, dtype=np.float64).reshape(-1)
    if len(risks) != len(outcome) or not len(risks) or not np.isfinite(risks).all():
        raise InputError(f"Each of the {len(outcome)} patients needs one finite log-risk.")
    return fit_baseline(outcome, risks)
