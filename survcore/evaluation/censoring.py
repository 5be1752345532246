"""Inverse-probability-of-censoring weights: patients who are still followed stand in for those who left."""

import numpy as np

from survcore.arrays import Bools, Floats
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.risk_table import risk_table


class Censoring:
    """The reverse Kaplan-Meier curve of the held-out patients themselves. At a tied time, events come first."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out = held_out
        self._outcome = held_out.observed
        table = risk_table(self._outcome)
        self._times = table.times
        self._position = np.searchsorted(table.times, self._outcome.time)
        exposed = table.at_risk - table.events
        self._hazard = table.censored / np.maximum(exposed, 1)
        self._staying = np.maximum(exposed - table.censored, 1)
        self._still_followed = np.append(1.0, np.cumprod(1 - self._hazard[:-1]))

    def status(self, time: float) -> tuple[Bools, Floats]:
        """Who had the event by `time`, and each prediction's weight: 0 if the patient left earlier without it."""
        if time > self._times[-1]:
            raise NotEstimable(f"no held-out patient was followed that long (the longest: {self._times[-1]:,g})")
        case = self._outcome.event & (self._outcome.time <= time)
        known = case | (self._outcome.time >= time)
        return case, known / self._still_followed[np.minimum(self._position, np.searchsorted(self._times, time))]

    def contrast(self, time: float) -> tuple[Bools, Floats]:
        """`status`, for measures that need patients both with and without the event."""
        case, weight = self.status(time)
        if not case.any():
            raise NotEstimable("no held-out patient had the event by this time")
        if not weight[~case].any():
            raise NotEstimable("no held-out patient is known to be free of the event at this time")
        return case, weight

    def mean(self, terms: Floats, time: float) -> Statistic:
        """The mean of terms that already hold their weight at `time`."""
        value = float(terms.mean())
        return Statistic(self.held_out, value, (terms - value + self.correction(terms, time)) / len(terms))

    def correction(self, terms: Floats, time: float) -> Floats:
        """Each prediction's influence on the sum of weighted `terms` through the estimate of the weights."""
        later = terms.sum() - np.bincount(self._position, terms).cumsum()
        effect = np.where(self._times < time, later / self._staying, 0)
        expected = effect * self._hazard
        until = expected.cumsum()
        own = np.where(self._outcome.event, expected[self._position], effect[self._position])
        influence: Floats = own - until[self._position]
        return influence
