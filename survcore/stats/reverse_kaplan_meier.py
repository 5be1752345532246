"""The chance of still being followed, and the weights that it gives.

    G(t) = Π over times u ≤ t of (1 − censored at u / at risk at u, less its events)        (Schemper and Smith 1996)

scikit-survival has the curve, but not each patient's influence on it.
"""

import numpy as np

from survcore.arrays import Floats
from survcore.stats.outcome import CENSORED, Outcome


class ReverseKaplanMeier:
    """G for one group of patients, followed from time zero. At a tied time, events come first."""

    def __init__(self, outcome: Outcome) -> None:
        self._censored = np.asarray(outcome.status == CENSORED)
        self._times, self._position = np.unique(outcome.time, return_inverse=True)
        leaving, censored = np.bincount(self._position), np.bincount(self._position, self._censored)
        staying = len(outcome) - leaving.cumsum()
        self._hazard = censored / np.maximum(staying + censored, 1)
        self._staying = np.maximum(staying, 1)
        self._before = np.append(1.0, np.cumprod(1 - self._hazard))
        self._final_weight = ~self._censored / self._before[self._position]

    def followed_until(self, times: Floats | float) -> Floats:
        """G just before each time."""
        return np.asarray(self._before[np.searchsorted(self._times, times)])

    def weights(self, time: float) -> Floats:
        """1 / G(min(T, time)−) for each patient; 0 for one who was censored before `time`."""
        place = np.searchsorted(self._times, time)
        return np.where(self._position < place, self._final_weight, 1 / (float(self._before[place]) or np.inf))

    def correction(self, terms: Floats, time: float) -> Floats:
        """∫ over u < t of (Σ terms of those followed past u) / (their number) · dMᵢ(u).

        Mᵢ is the patient's censoring less its expectation (Bang and Tsiatis 2000, Biometrika 87:329).
        """
        later = terms.sum() - np.bincount(self._position, terms).cumsum()
        effect = np.where(self._times < time, later / self._staying, 0)
        expected = effect * self._hazard
        own = np.where(self._censored, effect[self._position], expected[self._position])
        return np.asarray(own - expected.cumsum()[self._position])
