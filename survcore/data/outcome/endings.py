"""How follow-up ended, and the rules by which several endings become one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.outcome import CENSORED, EVENT


@dataclass(frozen=True, eq=False)
class Endings:
    """For each row or patient: the time and the status as `Outcome` has them, but NaN where unknown."""

    time: Floats
    status: Floats
    cause: NDArray[Any]  # the cell that says so, in words, for the patient flow

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.time[rows], self.status[rows], self.cause[rows])

    def censored(self, rows: Bools, at: float, cause: str) -> Self:
        """With these rows followed only until `at`."""
        causes = self.cause.copy()
        causes[rows] = cause
        return type(self)(np.where(rows, at, self.time), np.where(rows, CENSORED, self.status), causes)


def one_for_each_patient(endings: Endings, patient: Ints, longest: bool) -> tuple[Endings, Bools]:
    """Each patient's first event or else last follow-up; and the patients whose follow-up goes on after an event.

    An event counts even if its time is unknown, so it can't turn into censoring. With `longest`, the row with the
    longest follow-up counts, whatever came before it.
    """
    time, status = endings.time, endings.status
    ended = (status > CENSORED) & (not longest)
    order = np.lexsort(
        (np.where(status == EVENT, 0, 1), np.where(ended, time, -time), ~ended, np.isnan(status), patient)
    )
    chosen = endings[order[np.flatnonzero(np.diff(patient[order], prepend=-1))]]
    at, how = chosen.time[patient], chosen.status[patient]
    goes_on = (how > CENSORED) & ~np.isnan(status) & ((time > at) | ((time == at) & (status != how)))
    # Forms on separate rows: the status on one, and the only time on another.
    times = pd.Series(np.where(time > 0, time, np.nan)).groupby(patient)
    apart = (np.bincount(patient, ~np.isnan(time + status)) == 0) & (times.nunique().to_numpy() == 1)
    return replace(chosen, time=np.where(apart, times.max(), chosen.time)), np.bincount(patient, goes_on) > 0


def whichever_first(endpoints: Sequence[Endings]) -> Endings:
    """The first event of any endpoint, with the event before a competing one on the same day.

    A patient with none is censored at the earliest of their last contacts, until which they were free of all. An event
    of unknown time, or else an unknown status, leaves the patient unknown.
    """
    if len(endpoints) == 1:
        return endpoints[0]
    time, status, cause = (
        np.array([getattr(each, part) for each in endpoints]) for part in ("time", "status", "cause")
    )
    ended = status > CENSORED
    rank = np.select([ended, np.isnan(status)], [0, 1], 2)
    when = np.where(np.isnan(time), np.where(ended, -np.inf, np.inf), time)
    first, patients = np.lexsort((status, when, rank), axis=0)[0], np.arange(time.shape[1])
    causes = np.where(ended.any(axis=0), cause[first, patients], cause[0])
    return Endings(time[first, patients], status[first, patients], causes)
