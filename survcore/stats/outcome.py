"""Right-censored follow-up."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each patient's follow-up time (float64, as float32 merges close times) and whether it ended in the event."""

    time: Floats
    event: Bools

    @classmethod
    def of(cls, time: ArrayLike, event: ArrayLike) -> Self:
        """Check and convert a user's times and event flags."""
        try:
            times, flags = (np.array(values, dtype=np.float64).reshape(-1) for values in (time, event))
        except (TypeError, ValueError) as error:
            raise InputError("Times must be numbers, and event flags 0/1 or true/false.") from error
        if len(times) != len(flags):
            raise InputError(f"There are {len(times)} times but {len(flags)} event flags.")
        if not (np.isfinite(times) & (times >= 0)).all():
            raise InputError("Every time must be a number, zero or more; some are missing, infinite or negative.")
        if not ((flags == 0) | (flags == 1)).all():
            found = ", ".join(f"{value:g}" for value in np.unique(flags)[:6])
            raise InputError(f"Event flags must be 0/1 or true/false, but they hold {found}. Mark the event with 1.")
        return cls(times, flags == 1)

    @classmethod
    def from_target(cls, y: ArrayLike) -> Self:
        """Read scikit-survival's structured array, or two columns: the event, then the time."""
        target = np.asarray(y)
        if target.dtype.names and len(target.dtype.names) == 2:
            event, time = (target[name] for name in target.dtype.names)
        elif target.ndim == 2 and target.shape[1] == 2:
            event, time = target.T
        else:
            raise InputError("y must be a structured array or two columns, with the event first and the time second.")
        return cls.of(time, event)

    def to_target(self) -> NDArray[Any]:
        """The structured array that estimators take as y."""
        target = np.empty(len(self), dtype=[("event", bool), ("time", np.float64)])
        target["event"], target["time"] = self.event, self.time
        return target

    @property
    def events(self) -> int:
        return int(self.event.sum())

    def censored_at(self, horizon: float) -> Self:
        """The same patients, followed no further than `horizon`."""
        return type(self)(np.minimum(self.time, horizon), self.event & (self.time <= horizon))

    def latest_first(self) -> Ints:
        """The order in which every risk set is a leading run: by falling time, the censored before tied events."""
        return np.lexsort((self.event, -self.time))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.time[rows], self.event[rows])
