"""Breslow's baseline hazard, which turns any model's log-risks into survival curves."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.stats.kaplan_meier import step_values
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets, Ties, log_cumsum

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
        medians: Floats = np.append(self.times, np.nan)[np.searchsorted(self.log_hazard, needed)]
        return medians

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


def fit_baseline(outcome: Outcome, log_risk: Floats, ties: Ties = "breslow") -> Baseline:
    """With Efron's ties, tied events leave the risk set one after another, as they do in the loss."""
    order, last_time = outcome.latest_first(), float(outcome.time.max())
    if not outcome.events:
        return Baseline(np.empty(0), np.empty(0), last_time)
    sets = RiskSets(outcome.time[None, order], outcome.event[None, order], ties)
    log_hazard = log_cumsum(-sets.log_denominators(log_risk[None, order])[::-1])
    times, events = np.unique(outcome.time[outcome.event], return_counts=True)
    return Baseline(times, log_hazard[events.cumsum() - 1], last_time)


def suitable_ties(outcome: Outcome) -> Ties:
    """Breslow's method, unless times are so coarse that it would understate the cohort's risk by a percentage point."""
    plain, corrected = (fit_baseline(outcome, np.zeros(len(outcome)), ties) for ties in get_args(Ties))
    gap = plain.survival([0], plain.times) - corrected.survival([0], plain.times)
    return "efron" if gap.max(initial=0) > 0.01 else "breslow"


def breslow(time: ArrayLike, event: ArrayLike, log_risk: ArrayLike, ties: Ties = "breslow") -> Baseline:
    """The baseline hazard for any model's log-risks on its training patients."""
    outcome, risks = Outcome.of(time, event), np.asarray(log_risk, dtype=np.float64).reshape(-1)
    if len(risks) != len(outcome) or not len(risks) or not np.isfinite(risks).all():
        raise InputError(f"Each of the {len(outcome)} patients needs one finite log-risk.")
    return fit_baseline(outcome, risks, ties)
