"""The Cox partial likelihood and its gradient: the one kernel behind the loss, the networks and the Cox fits."""

from typing import Literal

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError

Ties = Literal["breslow", "efron"]

# exp() of a difference beyond this nears float64's limits.
_SAFE_SPREAD = 600.0


def log_cumsum(logs: Floats, weights: Floats | None = None) -> Floats:
    """log Σ weight · exp(value) over each leading run of the last axis, at any spread of values."""
    top = logs.max(axis=-1, keepdims=True)
    shifted = logs - top
    with np.errstate(divide="ignore"):
        if shifted.min() < -_SAFE_SPREAD:
            return np.logaddexp.accumulate(logs if weights is None else logs + np.log(weights), axis=-1)
        terms = np.exp(shifted, out=shifted)
        if weights is not None:
            terms *= weights
        sums: Floats = np.log(terms.cumsum(axis=-1)) + top
    return sums


def run_bounds(*keys: Floats | Ints | Bools) -> tuple[Ints, Ints]:
    """Flat positions of the first and last element of each element's run of equal keys along the last axis."""
    opens = np.zeros(keys[0].shape, dtype=bool)
    opens[..., 0] = True
    for key in keys:
        opens[..., 1:] |= key[..., 1:] != key[..., :-1]
    starts = np.flatnonzero(opens)
    run = opens.cumsum() - 1
    return starts[run], np.concatenate([starts[1:], [opens.size]])[run] - 1


class RiskSets:
    """The risk sets of several cohorts of one length, each a row in `Outcome.latest_first` order.

    A shorter cohort is padded at its end with censored entries at a negative time, which are in no one's risk set.
    """

    def __init__(self, time: Floats, event: Bools, ties: Ties = "breslow") -> None:
        if ties not in ("breslow", "efron"):
            raise InputError(f"ties must be 'breslow' or 'efron', not {ties!r}.")
        self._cohorts, length = time.shape
        self._event = event
        self._at = np.flatnonzero(event)
        self._cohort = self._at // length
        self.events: Ints = event.sum(axis=1)
        first, last = run_bounds(time, event)
        first, self._last = first[self._at], last[self._at]
        # Efron's k-th of d tied events sees a mix: 1 − k/d of the whole risk set, k/d of it without those d.
        self._log_whole: Floats | None = None
        if ties == "efron":
            removed = (self._at - first) / (self._last - first + 1)
            self._before = np.maximum(first - 1, 0)
            with np.errstate(divide="ignore"):
                self._log_whole = np.log1p(-removed)
                self._log_rest = np.log(removed * (first % length > 0))

    def loss(self, log_risk: Floats) -> tuple[Floats, Floats]:
        """Each cohort's negative log partial likelihood, summed over events, and its gradient."""
        log_risk = log_risk.astype(np.float64, copy=False)
        log_totals = log_cumsum(log_risk)
        log_denominator, shares = self._denominators(log_totals)
        loss = np.bincount(self._cohort, log_denominator - log_risk.take(self._at), self._cohorts)
        log_hazard = log_cumsum(-log_totals[:, ::-1], shares.reshape(log_risk.shape)[:, ::-1])[:, ::-1]
        return loss.astype(np.float64, copy=False), np.exp(log_risk + log_hazard) - self._event

    def log_denominators(self, log_risk: Floats) -> Floats:
        """For each event in turn, the log of the total risk that it stood against."""
        return self._denominators(log_cumsum(log_risk.astype(np.float64, copy=False)))[0]

    def information(self, log_risk: Floats, x: Floats) -> Floats:
        """The loss's second derivative in β, for one cohort with log-risks x·β (of a spread that exp can hold)."""
        risk = np.exp(log_risk - log_risk.max())
        totals, sums = risk.cumsum(), (x * risk[:, None]).cumsum(axis=0)
        total, weighted = totals[self._last], sums[self._last]
        if self._log_whole is not None:
            whole, rest = np.exp(self._log_whole), np.exp(self._log_rest)
            total = whole * total + rest * totals[self._before]
            weighted = whole[:, None] * weighted + rest[:, None] * sums[self._before]
        means = weighted / total[:, None]
        expected = (self.loss(log_risk[None])[1] + self._event)[0]
        information: Floats = (x.T * expected) @ x - means.T @ means
        return information

    def _denominators(self, log_totals: Floats) -> tuple[Floats, Floats]:
        """Each event's log denominator, and how much of the denominators each leading run makes up."""
        size, whole = log_totals.size, log_totals.take(self._last)
        if self._log_whole is None:
            return whole, np.bincount(self._last, minlength=size).astype(np.float64)
        whole = whole + self._log_whole
        log_denominator = np.logaddexp(whole, log_totals.take(self._before) + self._log_rest)
        share = np.exp(whole - log_denominator)
        shares = np.bincount(self._last, share, size) + np.bincount(self._before, 1 - share, size)
        return log_denominator, shares.astype(np.float64, copy=False)
