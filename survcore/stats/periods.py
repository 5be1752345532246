"""Effects that change with time: follow-up cut into periods, in each of which a patient has one log-risk.

    log-risk in period k of K = a₀ + Σᵣ aᵣ · cos(π r (k + ½) / K) / r

A model gives each patient the scores a. The constant a₀ ranks patients; with one period it is all there is. An event
is compared with its risk set on the log-risks of its own period (Therneau and Grambsch 2000, section 6.5).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.parts import Part
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets, Ties, flat_order

_PERIODS = 10
_COSINES = 3
# Below the highest log-risk by more than this, single precision would underflow, and the patient counts for nothing.
_DEEPEST = -60.0
_NEVER = -1.0


@dataclass(frozen=True, eq=False)
class Periods(Part, kind="periods"):
    """Period k ends at `cuts[k]`, inclusive, and the last never ends. `basis` is (periods, scores)."""

    cuts: Floats
    basis: Floats

    @classmethod
    def one(cls) -> Self:
        """Proportional hazards."""
        return cls(np.empty(0), np.ones((1, 1)))

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """Periods with equally many events, as far as tied times allow."""
        times = outcome.time[outcome.event]
        cuts = np.unique(np.quantile(times, np.arange(1, _PERIODS) / _PERIODS, method="lower"))
        cuts = cuts[cuts < times.max()]
        count = len(cuts) + 1
        orders = np.arange(min(_COSINES + 1, count))
        return cls(cuts, np.cos(np.pi * np.outer((np.arange(count) + 0.5) / count, orders)) / np.maximum(orders, 1))

    @property
    def scores(self) -> int:
        """How many numbers a model gives each patient."""
        return int(self.basis.shape[1])

    def pair_means(self, outcome: Outcome) -> Floats:
        """Each score's mean factor over the pairs that a C-index compares, most of which an early event decides."""
        times = outcome.time[outcome.event]
        pairs = len(outcome) - np.searchsorted(np.sort(outcome.time), times)
        return np.asarray(np.average(self.basis[self.at(times)], axis=0, weights=pairs))

    def centred_on(self, means: Floats) -> tuple[Self, Floats]:
        """With these `means` moved from the other scores into the constant one, and the matrix that gives its scores.

        Every period's log-risk stays as it was.
        """
        mixing = np.eye(self.scores)
        mixing[0, 1:] = means[1:]
        return replace(self, basis=self.basis @ np.linalg.inv(mixing)), mixing

    def at(self, times: Floats) -> Ints:
        """The period of each time."""
        return np.searchsorted(self.cuts, times)


class PeriodRiskSets:
    """`RiskSets` for scores of shape (cohorts, scores, patients).

    Follow-up is split into episodes that lie within one period, each of which enters late. All the episodes that span
    a whole period are merged into one that carries their total risk, so there are hardly more episodes than patients.
    """

    def __init__(self, time: Floats, event: Bools, entry: Floats | None, ties: Ties, periods: Periods) -> None:
        self._basis, cuts = periods.basis, periods.cuts
        if not len(cuts):
            self._episodes = RiskSets(time, event, ties, entry)
            self.events = self._episodes.events
            return
        cohorts, patients = time.shape
        starts, ends = np.append(_NEVER, cuts), np.append(cuts, np.inf)
        last = periods.at(time)
        first = np.full_like(last, -1) if entry is None else np.searchsorted(cuts, entry, "right")
        every = np.arange(len(starts))[:, None]
        self._spans = (first[:, None] < every) & (every < last[:, None])
        own = np.arange(cohorts)[:, None] * len(starts) * patients + np.arange(patients)

        # Each kind of episode as its start, its end and whether it ends in the event; tied events must come last.
        kinds = [
            (np.tile(starts[:-1], (cohorts, 1)), np.tile(cuts, (cohorts, 1)), np.zeros((cohorts, len(cuts)), bool))
        ]
        self._sources = [own + last * patients]
        if entry is not None:
            goes_on = first < last
            kinds.append((np.where(goes_on, entry, _NEVER), np.where(goes_on, ends[first], _NEVER), event & False))
            self._sources.insert(0, own + first * patients)
        kinds.append((starts[last] if entry is None else np.maximum(entry, starts[last]), time, event))
        began, ended, had = (np.concatenate(parts, axis=1) for parts in zip(*kinds, strict=True))
        self._order = flat_order(-ended)
        self._episodes = RiskSets(ended.take(self._order), had.take(self._order), ties, began.take(self._order))
        self.events = self._episodes.events

    @classmethod
    def of(cls, outcome: Outcome, ties: Ties, periods: Periods) -> Self:
        """For one cohort that is in `Outcome.latest_first` order."""
        entry = None if outcome.entry is None else outcome.entry[None]
        return cls(outcome.time[None], outcome.event[None], entry, ties, periods)

    def loss(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each cohort's loss, summed over events, and its gradient in the scores."""
        if len(self._basis) == 1:
            loss, gradient = self._episodes.loss(scores[:, 0])
            return loss, gradient[:, None]
        log_risks, risks, totals = self._episode_log_risks(scores)
        loss, by_time = self._episodes.loss(log_risks)
        by_kind = np.empty_like(by_time)
        by_kind.put(self._order, by_time)
        merged = len(self._basis) - 1
        risks[:, :merged] *= (by_kind[:, :merged] / totals)[..., None].astype(risks.dtype)
        for source, part in zip(self._sources, np.split(by_kind[:, merged:], len(self._sources), axis=1), strict=True):
            risks.reshape(-1)[source] += part
        return loss, self._basis.T.astype(risks.dtype) @ risks

    def log_denominators(self, scores: Floats) -> Floats:
        """For each event in turn, the log of its risk set's sum."""
        single = len(self._basis) == 1
        return self._episodes.log_denominators(scores[:, 0] if single else self._episode_log_risks(scores)[0])

    def information(self, scores: Floats, x: Floats) -> Floats:
        """`RiskSets.information`, for proportional hazards."""
        assert len(self._basis) == 1
        return self._episodes.information(scores[0, 0], x)

    def _episode_log_risks(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """The episodes' log-risks, the relative risks that the merged episodes add up, and their totals."""
        by_period = self._basis.astype(scores.dtype) @ scores
        own = [by_period.take(source) for source in self._sources]
        top = by_period.max(axis=2, keepdims=True)
        by_period -= top
        risks = np.exp(np.maximum(by_period, _DEEPEST, out=by_period), out=by_period)
        risks *= self._spans
        totals = np.maximum(risks[:, :-1].sum(axis=2).astype(np.float64), np.exp(_DEEPEST))
        return np.concatenate([np.log(totals) + top[:, :-1, 0], *own], axis=1).take(self._order), risks, totals
