"""What any model says of a set of patients. Measures, figures, explanations and pages need nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Bools, Floats, Ints
from survcore.parts import Part
from survcore.stats.steps import area_under, within_follow_up

Rows = Ints | Bools | slice


class Prediction(Part, ABC):
    """Risks over time for a set of patients. Risk, competing risk and survival sum to 1.

    With late entry they are conditional on being event-free at each patient's entry. Every curve has the shape
    (patients, times), and asking for many times in one call is much quicker than asking for each.
    """

    @property
    @abstractmethod
    def last_time(self) -> float:
        """The end of the model's follow-up. A later time raises `InputError`."""

    @property
    @abstractmethod
    def steps(self) -> Floats:
        """Rising times that hold every change in the first patient's curves."""

    @property
    @abstractmethod
    def has_competing(self) -> bool:
        """Whether a competing event is modelled."""

    @abstractmethod
    def risks(self, times: ArrayLike) -> Floats:
        """The chances of the event and of a competing event by each time, shape (2, patients, times)."""

    @abstractmethod
    def score(self) -> Floats:
        """One number a patient, for ranking: higher means an earlier event. It is on the scale of a log-risk."""

    @abstractmethod
    def __getitem__(self, rows: Rows) -> Self: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def constant_effects(self) -> bool:
        """Whether the model assumes proportional hazards for the event."""
        return False

    @property
    def proportional(self) -> bool:
        """Whether all patients' −log(1 − risk) are multiples of one curve, so that `score` ranks them at any time."""
        return False

    def risk(self, times: ArrayLike) -> Floats:
        """The chance of the event by each time: its cumulative incidence."""
        return np.asarray(self.risks(times)[0])

    def competing_risk(self, times: ArrayLike) -> Floats:
        """The chance of a competing event by each time; 0 where none is modelled."""
        return np.asarray(self.risks(times)[1])

    def survival(self, times: ArrayLike) -> Floats:
        """The chance of no event of any kind."""
        return np.asarray(np.maximum(1 - self.risks(times).sum(axis=0), 0))

    def cumulative_hazard(self, times: ArrayLike) -> Floats:
        """−log(1 − risk). With a competing event this is the subdistribution hazard of Fine and Gray (1999)."""
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log1p(-self.risk(times)))

    def since_entry(self) -> "Prediction":
        """The same on a clock that starts at each patient's entry, which is how horizons are meant."""
        return self

    def median(self) -> Floats:
        """The first time at which survival is a half or less; NaN if that is not reached."""
        reached = (own.steps[own.survival(own.steps)[0] <= 0.5] for own in self._one_by_one())
        return np.array([np.append(times, np.nan)[0] for times in reached])

    def restricted_mean(self, horizon: float) -> Floats:
        """The expected time free of any event up to `horizon`."""
        within_follow_up(horizon, self.last_time)
        return np.concatenate([area_under(own.survival, own.steps, horizon) for own in self._one_by_one()])

    def _one_by_one(self) -> Iterator[Self]:
        """Since entry, each patient's curves have steps of their own."""
        return (self[row : row + 1] for row in range(len(self)))


@dataclass(frozen=True, eq=False)
class CurvePrediction(Prediction, kind="curves"):
    """Risks given on a grid of times, as forests and outside scores give them. Each holds until the next time.

    Attributes
    ----------
    times : shape (grid,)
        Rising. Before the first, every risk is 0.
    incidence : shape (causes, patients, grid)
        The risk of the event and, if there is a second cause, of a competing event.
    scores : shape (patients,)
    end : float
        The end of follow-up.
    """

    times: Floats
    incidence: Floats
    scores: Floats
    end: float

    @property
    def last_time(self) -> float:
        return self.end

    @property
    def steps(self) -> Floats:
        return self.times

    @property
    def has_competing(self) -> bool:
        return len(self.incidence) > 1

    @property
    def proportional(self) -> bool:
        return len(self.times) == 1 and not self.has_competing

    def risks(self, times: ArrayLike) -> Floats:
        position = np.searchsorted(self.times, within_follow_up(times, self.end), side="right") - 1
        risks = np.zeros((2, len(self), len(position)))
        risks[: len(self.incidence), :, position >= 0] = self.incidence[..., position[position >= 0]]
        return risks

    def score(self) -> Floats:
        return self.scores

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, incidence=self.incidence[:, rows], scores=self.scores[rows])

    def __len__(self) -> int:
        return len(self.scores)
