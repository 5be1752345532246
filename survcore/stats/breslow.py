"""Breslow's baseline hazard, which turns any model's log-risks into survival curves.

H₀(t) = Σ over events at or before t of 1 / Σ_{j at risk} exp(hⱼ)        (Breslow 1972)
"""

from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats, row_slices
from survcore.errors import InputError
from survcore.parts import Part
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties, log_cumsum
from survcore.stats.periods import PeriodRiskSets, Periods
from survcore.stats.steps import area_under, step_values, within_follow_up

# exp() of more than this overflows.
LARGEST_LOG = 700.0
# Breslow's ties may understate the cohort's risk by this much before Efron's are taken.
_HARMLESS_GAP = 0.01


@dataclass(frozen=True, eq=False)
class Baseline(Part, kind="baseline"):
    """The cumulative hazard of a patient whose log-risk is 0.

    Attributes
    ----------
    times, log_hazard : shape (distinct event times,)
        The log of the cumulative hazard just after each time.
    last_time : float
        The end of follow-up, after which nothing is known.
    """

    times: Floats
    log_hazard: Floats
    last_time: float

    def log_at(self, times: Floats) -> Floats:
        """log H₀ at times of any shape."""
        return step_values(self.times, self.log_hazard, times, before=-np.inf)

    def cumulative_hazard(self, log_risk: ArrayLike, times: ArrayLike) -> Floats:
        """H(t | x) = H₀(t) · exp(h), shape (patients, times)."""
        log_hazard = self.log_at(within_follow_up(times, self.last_time))
        logs = np.add.outer(np.asarray(log_risk, dtype=np.float64).reshape(-1), log_hazard)
        hazard: Floats = np.exp(np.minimum(logs, LARGEST_LOG, out=logs), out=logs)
        return hazard

    def survival(self, log_risk: ArrayLike, times: ArrayLike) -> Floats:
        """S(t | x) = exp(−H(t | x)), shape (patients, times)."""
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
        within_follow_up(horizon, self.last_time)
        risks = np.asarray(log_risk, dtype=np.float64).reshape(-1)
        blocks = (partial(self.survival, risks[rows]) for rows in row_slices(len(risks), len(self.times)))
        return np.concatenate([area_under(curves, self.times, horizon) for curves in blocks])


def fit_baseline(outcome: Outcome, scores: Floats, ties: Ties = "breslow", periods: Periods | None = None) -> Baseline:
    """For log-risks of shape (patients,) or, with `periods`, scores of shape (patients, scores).

    With Efron's ties, tied events leave the risk set one after another, as they do in the loss.
    """
    order, last_time = outcome.latest_first(), float(outcome.time.max())
    if not outcome.events:
        return Baseline(np.empty(0), np.empty(0), last_time)
    sets = PeriodRiskSets.of(outcome[order], ties, periods or Periods.one())
    ordered = scores[order].reshape(len(order), -1).T[None].astype(np.float64, copy=False)
    log_hazard = log_cumsum(-sets.log_denominators(ordered)[::-1])
    times, events = np.unique(outcome.time[outcome.event], return_counts=True)
    return Baseline(times, log_hazard[events.cumsum() - 1], last_time)


def suitable_ties(outcome: Outcome) -> Ties:
    """Breslow's method, unless times are so coarse that it would understate the cohort's risk by a percentage point."""
    plain, corrected = (fit_baseline(outcome, np.zeros(len(outcome)), ties) for ties in get_args(Ties))
    gap = plain.survival([0], plain.times) - corrected.survival([0], plain.times)
    return "efron" if gap.max(initial=0) > _HARMLESS_GAP else "breslow"


def breslow(time: ArrayLike, event: ArrayLike, log_risk: ArrayLike, ties: Ties = "breslow") -> Baseline:
    """The baseline hazard for any model's log-risks on its training patients.

    Parameters
    ----------
    time, event : shape (n,)
        Follow-up, and whether it ended in the event.
    log_risk : shape (n,)
        Higher means an earlier event.
    ties : "breslow" or "efron"

    Returns
    -------
    A `Baseline`, whose `survival`, `cumulative_hazard`, `median` and `restricted_mean` take any patients' log-risks.

    Examples
    --------
    >>> breslow([2, 4, 6, 8], [1, 1, 0, 0], [0, 0, 0, 0]).survival([0], [1, 2, 8]).round(3).tolist()
    [[1.0, 0.779, 0.558]]

    References
    ----------
    Breslow 1972, discussion of Cox's paper, Journal of the Royal Statistical Society B 34:216.
    """
    outcome, risks = Outcome.of(time, event), np.asarray(log_risk, dtype=np.float64).reshape(-1)
    if len(risks) != len(outcome) or not len(risks) or not np.isfinite(risks).all():
        raise InputError(f"Each of the {len(outcome)} patients needs one finite log-risk.")
    return fit_baseline(outcome, risks, ties)
