"""Curves kept at a few dozen times, so that a rival's predictions take room in proportion to the patients."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.parts import Part
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction, Rows
from survcore.stats.steps import step_values, within_follow_up

_GRID_TIMES = 50


@dataclass(frozen=True, eq=False)
class EventGrid(Part, kind="event_grid"):
    """A few `times` with equally many events between them. Between two, a curve moves in step with those events.

    `places` gives each of `event_times` its position on the grid, counted from 1: 2.5 is half-way to the third time.
    """

    times: Floats
    event_times: Floats
    places: Floats
    end: float

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """For the events of either cause. With few distinct times, the grid holds them all."""
        event_times, counts = np.unique(outcome.time[outcome.status > 0], return_counts=True)
        so_far, kept = counts.cumsum(), np.arange(len(counts))
        if len(counts) > _GRID_TIMES:
            kept = np.unique(np.searchsorted(so_far, np.arange(1, _GRID_TIMES + 1) * so_far[-1] / _GRID_TIMES))
        places = np.interp(so_far, np.append(0, so_far[kept]), np.arange(len(kept) + 1))
        return cls(event_times[kept], event_times, places, float(outcome.time.max()))

    def place_of(self, times: Floats) -> Floats:
        """0 before the first event."""
        return step_values(self.event_times, self.places, times, before=0.0)


@dataclass(frozen=True, eq=False)
class GridPrediction(Prediction, kind="grid_curves"):
    """`incidence` is each cause's risk at zero and at the grid's times, shape (causes, patients, 1 + times)."""

    grid: EventGrid
    incidence: Floats
    scores: Floats

    @property
    def last_time(self) -> float:
        return self.grid.end

    @property
    def steps(self) -> Floats:
        return self.grid.event_times

    @property
    def has_competing(self) -> bool:
        return len(self.incidence) > 1

    def risks(self, times: ArrayLike) -> Floats:
        place = self.grid.place_of(within_follow_up(times, self.last_time))
        before, after = (self.incidence[..., rounded(place).astype(int)] for rounded in (np.floor, np.ceil))
        risks = np.zeros((2, len(self), len(place)))
        risks[: len(self.incidence)] = before + (after - before) * (place % 1)
        return risks.clip(0, 1)

    def score(self) -> Floats:
        return self.scores

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, incidence=self.incidence[:, rows], scores=self.scores[rows])

    def __len__(self) -> int:
        return len(self.scores)
