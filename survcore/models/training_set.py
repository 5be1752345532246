"""The patients that a model learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survcore.arrays import Floats, Ints, row_slices
from survcore.models.formula import Clip
from survcore.stats.outcome import COMPETING, EVENT, Outcome

# A value is wild if the gap to the next is this many times the range of the rest, such as an age typed as a date.
WILD_GAP = 2.0
_MOST_WILD_SHARE = 0.01
# With fewer patients, large gaps are nothing unusual.
_FEWEST_PATIENTS = 20
_SORTED_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What `SurvivalEstimator._fit` is given.

    Attributes
    ----------
    x : shape (patients, predictors)
        Finite numbers, with each wild value replaced by its column's median, as a gap would be.
    outcome : it has at least one event
    groups : shape (patients,); rows of one group must share an inner fold
    core : the columns of `x` that the others must not drown
    """

    x: Floats
    outcome: Outcome
    groups: Ints
    core: Ints

    @classmethod
    def of(cls, x: Floats, outcome: Outcome, groups: Ints, core: Ints) -> Self:
        """From checked values, among which some may be wild."""
        return cls(tamed(x), outcome, groups, core if len(core) < x.shape[1] else core[:0])

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, x=self.x[rows], outcome=self.outcome[rows], groups=self.groups[rows])

    def by_cause(self) -> list[Self]:
        """The same patients with the event's own outcome and, if anyone had one, with a competing event's."""
        causes = (EVENT, COMPETING) if self.outcome.has_competing else (EVENT,)
        return [replace(self, outcome=self.outcome.cause(cause)) for cause in causes]

    def limits(self, margin: float = WILD_GAP) -> Clip:
        """The step that follows each column only for `margin` times its range beyond each end."""
        low, high = self._range
        return Clip(low - margin * (high - low), high + margin * (high - low))

    @cached_property
    def copies(self) -> float:
        """By how much repeated rows overstate a test's χ²: their size-weighted mean number (Kish 1965)."""
        sizes = np.bincount(self.groups)
        return float(sizes @ sizes / len(self.groups))

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        return self.x.min(axis=0).astype(np.float64), self.x.max(axis=0).astype(np.float64)


def tamed(x: Floats) -> Floats:
    """With each wild value replaced by its column's median."""
    low, high = tame_range(x)
    wild = np.flatnonzero((x.min(axis=0) < low) | (x.max(axis=0) > high))
    if len(wild):
        x, held = x.copy(), x[:, wild]
        x[:, wild] = np.where((held < low[wild]) | (held > high[wild]), np.median(held, axis=0), held)
    return x


def tame_range(x: Floats) -> tuple[Floats, Floats]:
    """The least and greatest value of each column, leaving out wild ones."""
    if len(x) < _FEWEST_PATIENTS:
        return x.min(axis=0), x.max(axis=0)
    count, lows, highs = max(1, int(_MOST_WILD_SHARE * len(x))), [], []
    for columns in row_slices(x.shape[1], len(x), _SORTED_CELLS):
        ordered = np.sort(np.ascontiguousarray(x[:, columns].T))
        lows.append(-_last_tame(-ordered[:, count::-1], -ordered[:, -1 - count]))
        highs.append(_last_tame(ordered[:, -1 - count :], ordered[:, count]))
    return np.concatenate(lows), np.concatenate(highs)


def _last_tame(rising: Floats, other_end: Floats) -> Floats:
    """In each row, the value before the first wild gap, or else the last."""
    rest = rising[:, :-1] - other_end[:, None]
    ends = np.column_stack([(np.diff(rising) > WILD_GAP * rest) & (rest > 0), np.ones(len(rising), dtype=bool)])
    return np.asarray(rising[np.arange(len(rising)), ends.argmax(axis=1)])
