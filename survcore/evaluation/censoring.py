"""Inverse-probability-of-censoring weights: patients who are still followed stand in for those who left.

    weight at t = [status at t is known] / G(min(T, t)−)          (Graf et al. 1999; Gerds and Schumacher 2006)

G is the reverse Kaplan-Meier curve of the patient's follow-up group. A status is known after the event, after a
competing event, and while the patient is followed. The weighted share of cases is then the Aalen-Johansen estimate.
"""

from collections.abc import Iterator

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.reverse_kaplan_meier import ReverseKaplanMeier


class Censoring:
    """The weights of a validation's predictions, from the held-out patients themselves."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out = held_out
        outcome = held_out.observed
        self._last_time = float(outcome.time.max())
        self._groups = [(rows, ReverseKaplanMeier(outcome[rows])) for rows in held_out.by_follow_up()]

    def status(self, time: float) -> tuple[Bools, Floats]:
        """Who had the event by `time`, and each prediction's weight: 0 if the patient was censored earlier."""
        if time > self._last_time:
            raise NotEstimable(f"no held-out patient was followed that long (the longest: {self._last_time:,g})")
        outcome = self.held_out.observed
        weight = np.empty(len(outcome))
        for rows, curve in self._groups:
            if not curve.followed_until(time):
                raise NotEstimable("in one group of the held-out patients, no one was followed that long")
            weight[rows] = curve.weights(time)
        return outcome.event & (outcome.time <= time), weight

    def contrast(self, time: float) -> tuple[Bools, Floats]:
        """`status`, for measures that need patients both with and without the event."""
        case, weight = self.status(time)
        if not case.any():
            raise NotEstimable("no held-out patient had the event by this time")
        if not weight[~case].any():
            raise NotEstimable("no held-out patient is known to be free of the event at this time")
        return case, weight

    def followed_until(self, times: Floats) -> Iterator[tuple[Ints | slice, Floats]]:
        """Each follow-up group's predictions, and its G just before the times."""
        return ((rows, curve.followed_until(times)) for rows, curve in self._groups)

    def mean(self, terms: Floats, time: float) -> Statistic:
        """The mean of terms that already hold their weight at `time`."""
        value = float(terms.mean())
        return Statistic(self.held_out, value, (terms - value + self.correction(terms, time)) / len(terms))

    def correction(self, terms: Floats, time: float) -> Floats:
        """Each prediction's influence on the sum of weighted `terms` through the estimate of the weights."""
        influence = np.empty(len(terms))
        for rows, curve in self._groups:
            influence[rows] = curve.correction(terms[rows], time)
        return influence

    def pseudo_values(self, time: float) -> Floats:
        """What each patient adds to the observed risk: without censoring, 1 for a case and otherwise 0.

        They are the infinitesimal jackknife's, as from R's `pseudo` (Andersen and Perme 2010, Stat Methods Med Res
        19:71), and their mean among patients who are alike estimates those patients' risk.
        """
        case, weight = self.contrast(time)
        return weight * case + self.correction(weight * case, time)
