"""Follow-up: when it began, when it ended, and how."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survcore.arrays import Bools, Floats, Ints
from survcore.display import outline
from survcore.errors import InputError

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each patient's follow-up. A patient is at risk on (entry, time].

    Attributes
    ----------
    time : shape (patients,)
        When follow-up ended. It is float64, as float32 merges close times.
    status : shape (patients,)
        How it ended: `CENSORED` (0), `EVENT` (1), or `COMPETING` (2), an event that rules the first one out.
    entry : shape (patients,), or None
        When follow-up began, on the scale of `time` and before it. None means that everyone was followed from zero.
    """

    time: Floats
    status: Ints | Bools
    entry: Floats | None = None

    __repr__ = outline

    @classmethod
    def of(
        cls, time: ArrayLike, event: ArrayLike, competing: ArrayLike | None = None, entry: ArrayLike | None = None
    ) -> Self:
        """Check and convert a user's times, and their flags for the event and for any competing event."""
        times = _times(time, "time")
        status = _flags(event, len(times), "event").astype(np.int8)
        if competing is not None:
            other = _flags(competing, len(times), "competing event")
            if status[other].any():
                raise InputError("A patient is flagged with both the event and a competing event. Keep the first.")
            status[other] = COMPETING
        entries = None if entry is None else _times(entry, "entry time")
        if entries is not None and (len(entries) != len(times) or (entries >= times).any()):
            raise InputError("Each patient needs one entry time, which must come before the end of their follow-up.")
        return cls(times, status, entries)

    @classmethod
    def from_target(cls, y: "ArrayLike | Outcome") -> "Outcome":
        """Read scikit-survival's structured array, or two columns: the event, then the time.

        A structured array may have further fields named `competing` and `entry`.
        """
        if isinstance(y, Outcome):
            return y
        target = np.asarray(y)
        names = target.dtype.names or ()
        if len(names) >= 2 and set(names[2:]) <= {"competing", "entry"}:
            return cls.of(target[names[1]], target[names[0]], **{name: target[name] for name in names[2:]})
        if target.ndim == 2 and target.shape[1] == 2:
            return cls.of(target[:, 1], target[:, 0])
        raise InputError("y must be a structured array or two columns, with the event first and the time second.")

    def to_target(self) -> NDArray[Any]:
        """The structured array that estimators take as y."""
        fields: dict[str, NDArray[Any]] = {"event": self.event, "time": self.time}
        if self.has_competing:
            fields["competing"] = self.competing
        if self.entry is not None:
            fields["entry"] = self.entry
        target = np.empty(len(self), dtype=[(name, values.dtype) for name, values in fields.items()])
        for name, values in fields.items():
            target[name] = values
        return target

    @cached_property
    def event(self) -> Bools:
        """Who had the event."""
        return np.asarray(self.status == EVENT)

    @cached_property
    def competing(self) -> Bools:
        """Who had a competing event."""
        return np.asarray(self.status == COMPETING)

    @property
    def events(self) -> int:
        """How many had the event."""
        return int(self.event.sum())

    @property
    def has_competing(self) -> bool:
        """Whether anyone had a competing event."""
        return bool(self.competing.any())

    def cause(self, status: int) -> Self:
        """The cause-specific outcome, in which `status` is the event and every other ending censors."""
        return replace(self, status=self.status == status)

    def since_entry(self) -> Self:
        """The same patients on a clock that starts at each one's entry, on which no one enters late."""
        return self if self.entry is None else type(self)(self.time - self.entry, self.status)

    def censored_at(self, horizon: float) -> Self:
        """The same patients, followed no further than `horizon`."""
        return replace(self, time=np.minimum(self.time, horizon), status=self.status * (self.time <= horizon))

    def latest_first(self) -> Ints:
        """The order in which each risk set holds everyone so far: by falling time, and events last among ties."""
        return np.lexsort((self.event, -self.time))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.time[rows], self.status[rows], None if self.entry is None else self.entry[rows])


def _numbers(values: ArrayLike) -> Floats:
    try:
        return np.array(values, dtype=np.float64).reshape(-1)
    except (TypeError, ValueError) as error:
        raise InputError("Times must be numbers, and event flags 0/1 or true/false.") from error


def _times(values: ArrayLike, noun: str) -> Floats:
    times = _numbers(values)
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError(f"Every {noun} must be a number, zero or more; some are missing, infinite or negative.")
    return times


def _flags(values: ArrayLike, patients: int, noun: str) -> Bools:
    flags = _numbers(values)
    if len(flags) != patients:
        raise InputError(f"There are {patients} times but {len(flags)} {noun} flags.")
    if not ((flags == 0) | (flags == 1)).all():
        found = ", ".join(f"{value:g}" for value in np.unique(flags)[:6])
        raise InputError(
            f"{noun.capitalize()} flags must be 0/1 or true/false, but they hold {found}. Mark the {noun} with 1."
        )
    return np.asarray(flags == 1)
