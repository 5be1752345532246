"""The Cox partial likelihood and its gradient: the one kernel behind the loss, the networks and the Cox fits.

    loss = Σ over events i of [ log Σ_{j at risk at tᵢ} exp(hⱼ) − hᵢ ]        (Cox 1972; ties as in Breslow 1974)

Patient j is at risk on (entryⱼ, tⱼ]. With Efron's (1977) ties, the k-th of d tied events, from k = 0, takes k/d of
those d patients' risk out of its sum.
"""

from typing import Literal, NamedTuple

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError

Ties = Literal["breslow", "efron"]
# exp() of a difference beyond this nears float64's limits.
_SAFE_SPREAD = 600.0
# Of a sum from which late entrants are subtracted, a smaller share than this is rounding error.
_LEAST_SHARE_PRESENT = 1e-12


def log_cumsum(logs: Floats, weights: Floats | None = None) -> Floats:
    """log Σ weight · exp(value), cumulated along the last axis, at any spread of values."""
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


def flat_order(keys: Floats) -> Ints:
    """The flat positions that sort each row, ties keeping their order."""
    return np.argsort(keys, axis=1, kind="stable") + np.arange(0, keys.size, keys.shape[1])[:, None]


class _Sum(NamedTuple):
    """For each event, its risk set's sum has `exp(log_weight)` times the cumulative sum at the flat `position`."""

    position: Ints
    log_weight: Floats | float


class RiskSets:
    """The risk sets of several cohorts of one length, each a row in `Outcome.latest_first` order.

    In that order a risk set's sum is a cumulative sum over exits, less one over the entries that are still to come.
    A shorter cohort is padded at its end with censored entries at a negative time, which are in no one's risk set.

    Parameters
    ----------
    time, event, entry : shape (cohorts, patients)
        A negative entry is at risk from the start.
    ties : "breslow" or "efron"
    """

    def __init__(self, time: Floats, event: Bools, ties: Ties = "breslow", entry: Floats | None = None) -> None:
        if ties not in ("breslow", "efron"):
            raise InputError(f"ties must be 'breslow' or 'efron', not {ties!r}.")
        self._cohorts, length = time.shape
        self._event = event
        self._at = np.flatnonzero(event)
        self._cohort = self._at // length
        self.events: Ints = event.sum(axis=1)
        first, last = (bound[self._at] for bound in run_bounds(time, event))
        self._exits = [_Sum(last, 0.0)]
        self._entries: _Sum | None = None
        with np.errstate(divide="ignore"):
            if ties == "efron":
                removed = (self._at - first) / (last - first + 1)
                without_ties = _Sum(np.maximum(first - 1, 0), np.log(removed * (first % length > 0)))
                self._exits = [_Sum(last, np.log1p(-removed)), without_ties]
            if entry is not None:
                self._by_entry = flat_order(-entry)
                rows = zip(-entry.take(self._by_entry), time, event, strict=True)
                to_come = np.concatenate([np.searchsorted(each, -exits[had], "right") for each, exits, had in rows])
                self._entries = _Sum(
                    self._cohort * length + np.maximum(to_come - 1, 0), np.log(to_come > 0, dtype=float)
                )

    def loss(self, log_risk: Floats) -> tuple[Floats, Floats]:
        """Each cohort's loss, summed over events, and its gradient: a patient's expected events less those observed."""
        log_risk = log_risk.astype(np.float64, copy=False)
        log_sums, log_exited, log_to_come = self._log_sums(log_risk)
        loss = np.bincount(self._cohort, log_sums - log_risk.take(self._at), self._cohorts)
        gradient = np.exp(log_risk + _log_hazard(log_exited, self._exits, log_sums)) - self._event
        if self._entries and log_to_come is not None:
            before_entry = np.empty_like(log_risk)
            before_entry.put(self._by_entry, _log_hazard(log_to_come, [self._entries], log_sums))
            gradient -= np.exp(log_risk + before_entry)
        return loss.astype(np.float64, copy=False), gradient

    def log_denominators(self, log_risk: Floats) -> Floats:
        """For each event in turn, the log of its risk set's sum."""
        return self._log_sums(log_risk.astype(np.float64, copy=False))[0]

    def means(self, log_risk: Floats, x: Floats) -> Floats:
        """For each event in turn, the risk-weighted mean of `x` (patients, terms) over its risk set, in one cohort."""
        top = log_risk.max()
        weighted = x * np.exp(log_risk - top)[:, None]
        exited = weighted.cumsum(axis=0)
        sums = sum(exited[part.position] * np.exp(part.log_weight).reshape(-1, 1) for part in self._exits)
        if late := self._entries:
            sums -= weighted[self._by_entry[0]].cumsum(axis=0)[late.position] * np.exp(late.log_weight).reshape(-1, 1)
        return np.asarray(sums / np.exp(self.log_denominators(log_risk[None]) - top)[:, None])

    def information(self, log_risk: Floats, x: Floats) -> Floats:
        """The loss's second derivative in β, for one cohort with log-risks x·β (of a spread that exp can hold).

        It is Σ over events of the covariance of x in the risk set (Therneau and Grambsch 2000, equation 3.6).
        """
        means, expected = self.means(log_risk, x), (self.loss(log_risk[None])[1] + self._event)[0]
        information: Floats = (x.T * expected) @ x - means.T @ means
        return information

    def _log_sums(self, log_risk: Floats) -> tuple[Floats, Floats, Floats | None]:
        """As logs: each event's sum, and the cumulative sums over exits and over entries that it is made from."""
        log_exited, log_to_come = log_cumsum(log_risk), None
        parts = [log_exited.take(part.position) + part.log_weight for part in self._exits]
        log_sums = np.logaddexp(parts[0], parts[1]) if parts[1:] else parts[0]
        if late := self._entries:
            log_to_come = log_cumsum(log_risk.take(self._by_entry))
            present = -np.expm1(np.minimum(log_to_come.take(late.position) + late.log_weight - log_sums, 0))
            log_sums += np.log(np.maximum(present, _LEAST_SHARE_PRESENT))
        return log_sums, log_exited, log_to_come


def _log_hazard(log_totals: Floats, parts: list[_Sum], log_sums: Floats) -> Floats:
    """At each position, log Σ weight / (risk set's sum) over the events whose cumulative sum reaches it."""
    shares = sum(
        np.bincount(at, np.exp(log_totals.take(at) + log_weight - log_sums), log_totals.size)
        for at, log_weight in parts
    )
    return log_cumsum(-log_totals[:, ::-1], np.reshape(shares, log_totals.shape)[:, ::-1])[:, ::-1]
