"""Predictions from cause-specific hazards.

    Hc(t | x) = Σ over periods k of exp(log-risk in k) · (the rise of H₀c within k, up to t)
    S(t | x)  = exp(−Σ over causes c of Hc(t | x))
    risk of c = Σ over steps of (the fall in S) · ΔHc / Σ ΔH                          (Putter et al. 2007, section 3.2)

Within a step, each cause's risk rises in proportion to its hazard.
With late entry, each Hc counts from the patient's entry.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats, row_slices
from survcore.parts import Part
from survcore.stats.breslow import LARGEST_LOG, Baseline
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods
from survcore.stats.prediction import Prediction, Rows
from survcore.stats.steps import within_follow_up

# Steps placed by the count of events, and as many again by each cause's hazard. Merging the event times between them
# moves a risk by about 0.0001, and keeps the work from growing with the square of the patients.
_GRID_STEPS = 32
_RANKED_HAZARDS = (1e-300, 1e300)


@dataclass(frozen=True, eq=False)
class CauseHazard(Part, kind="cause_hazard"):
    """One cause's hazard for a set of patients. `scores` is (patients, `periods.scores`)."""

    scores: Floats
    periods: Periods
    baseline: Baseline

    def cumulative(self, times: Floats) -> Floats:
        """H from time 0, for times of shape (1, times) or (patients, times)."""
        log_baseline = self.baseline.log_at(times)
        if not len(self.periods.cuts):
            return np.asarray(np.exp(np.minimum(self.scores + log_baseline, LARGEST_LOG)))
        risks = np.exp(np.minimum(self.scores @ self.periods.basis.T, LARGEST_LOG / 2))
        at_start = np.append(0.0, np.exp(self.baseline.log_at(self.periods.cuts)))
        earlier = np.pad(np.cumsum(risks[:, :-1] * np.diff(at_start), axis=1), ((0, 0), (1, 0)))
        period = self.periods.at(times)
        rows = slice(None) if len(times) == 1 else np.arange(len(times))[:, None]
        own = (rows, period[0] if len(times) == 1 else period)
        return np.asarray(earlier[own] + risks[own] * (np.exp(log_baseline) - at_start[period]))


@dataclass(frozen=True, eq=False)
class Timeline(Part, kind="timeline"):
    """The times of the cohort that gave the baselines.

    Attributes
    ----------
    typical, longest : float
        The median time from entry to the event, by which risks are ranked, and the longest follow-up since entry.
    grid : shape (steps,)
        The steps over which competing causes share out the fall in survival; none with one cause.
    """

    typical: float
    longest: float
    grid: Floats

    @classmethod
    def of(cls, outcome: Outcome, baselines: list[Baseline]) -> Self:
        """For the cohort with this outcome, and its baseline for each cause."""
        followed = outcome.since_entry().time
        grid = np.empty(0)
        if len(baselines) > 1:
            grid = np.unique(np.concatenate([baseline.times for baseline in baselines]))
        if len(grid) > 4 * _GRID_STEPS:
            shares = np.arange(1, _GRID_STEPS + 1) / _GRID_STEPS
            by_hazard = [
                each.times[np.searchsorted(each.log_hazard, np.log(shares) + each.log_hazard[-1])]
                for each in baselines
                if len(each.times)
            ]
            grid = np.unique(np.concatenate([np.quantile(grid, shares, method="lower"), *by_hazard]))
        return cls(float(np.median(followed[outcome.event])), float(followed.max()), grid)


@dataclass(frozen=True, eq=False)
class HazardPrediction(Prediction, kind="hazard_prediction"):
    """The event's hazard and, as a second of `causes`, that of a competing event.

    With `from_entry`, times count from each patient's `entry`.
    """

    causes: tuple[CauseHazard, ...]
    timeline: Timeline
    entry: Floats | None = None
    from_entry: bool = False

    @property
    def last_time(self) -> float:
        return self.timeline.longest if self.from_entry else self.causes[0].baseline.last_time

    @property
    def steps(self) -> Floats:
        times = np.unique(np.concatenate([cause.baseline.times for cause in self.causes]))
        if self.from_entry and self.entry is not None:
            # A hair later, as adding the entry again may round to just before the step.
            times = np.nextafter(times[times > self.entry[0]], np.inf) - self.entry[0]
        return times[times <= self.last_time]

    @property
    def has_competing(self) -> bool:
        return len(self.causes) > 1

    @property
    def constant_effects(self) -> bool:
        return not len(self.causes[0].periods.cuts)

    @property
    def proportional(self) -> bool:
        return self.constant_effects and not self.has_competing and self.entry is None

    def risks(self, times: ArrayLike) -> Floats:
        asked = within_follow_up(times, self.last_time)
        risks = np.zeros((2, len(self), len(asked)))
        if not self.has_competing:
            risks[0] = self.risk(asked)
            return risks
        for rows in row_slices(len(self), len(self.timeline.grid) + len(asked)):
            risks[:, rows] = self[rows]._incidence(asked)
        return risks

    def risk(self, times: ArrayLike) -> Floats:
        return super().risk(times) if self.has_competing else -np.expm1(-self.cumulative_hazard(times))

    def survival(self, times: ArrayLike) -> Floats:
        return super().survival(times) if self.has_competing else np.exp(-self.cumulative_hazard(times))

    def cumulative_hazard(self, times: ArrayLike) -> Floats:
        if self.has_competing:
            return super().cumulative_hazard(times)
        return self._hazards(self._clock(within_follow_up(times, self.last_time)))[0]

    def score(self) -> Floats:
        """The constant part of the log-risk. A competing event or late entry also moves the risk, which then ranks."""
        if not self.has_competing and self.entry is None:
            return self.causes[0].scores[:, 0]
        hazard = self.since_entry().cumulative_hazard([self.timeline.typical])[:, 0]
        return np.asarray(np.log(hazard.clip(*_RANKED_HAZARDS)))

    def since_entry(self) -> Self:
        return self if self.entry is None else replace(self, from_entry=True)

    def __getitem__(self, rows: Rows) -> Self:
        causes = tuple(replace(cause, scores=cause.scores[rows]) for cause in self.causes)
        return replace(self, causes=causes, entry=None if self.entry is None else self.entry[rows])

    def __len__(self) -> int:
        return len(self.causes[0].scores)

    def _clock(self, times: Floats) -> Floats:
        """The times on the baselines' scale, shape (1, times) or (patients, times)."""
        return times + self.entry[:, None] if self.from_entry and self.entry is not None else times[None]

    def _hazards(self, times: Floats) -> list[Floats]:
        """Each cause's cumulative hazard since entry."""
        if self.entry is None:
            return [cause.cumulative(times) for cause in self.causes]
        return [np.maximum(each.cumulative(times) - each.cumulative(self.entry[:, None]), 0) for each in self.causes]

    def _incidence(self, times: Floats) -> Floats:
        clock, grid = self._clock(times), self.timeline.grid
        done = np.searchsorted(grid, clock, side="right")
        edges = np.concatenate([[-1.0], grid, [np.inf]])[: done.max(initial=0) + 2]
        on_grid = np.array(self._hazards(edges[None]))
        rises, falls = np.diff(on_grid), -np.diff(np.exp(-on_grid.sum(axis=0)))
        per_hazard = falls / np.maximum(rises.sum(axis=0), np.finfo(float).tiny)
        so_far = np.pad((rises * per_hazard).cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
        own = (np.arange(len(self))[:, None], done)
        within_step = np.array(self._hazards(clock)) - on_grid[:, *own]
        return np.asarray((so_far[:, *own] + within_step * per_hazard[own]).clip(0, 1))
