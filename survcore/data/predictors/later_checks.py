"""Checks of one column against the outcome, for signs that it was known only later.

An honest predictor moves the hazard, however strongly. A give-away copies the outcome's bookkeeping: it repeats the
follow-up time, mirrors the status, or is filled for one status only. Each check needs a pattern that chance would
hardly produce, and is `certain` only if no honest predictor could produce it either.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.outcome.status import DEATH
from survcore.data.spec import DAYS_PER_UNIT
from survcore.messages import quoted
from survcore.tables.names import words
from survcore.tables.values import as_categories, is_number

NAMES_DEATH = re.compile(r"\b(death|dead|died|deceased|dod|dth|mortality|autopsy|alive|vital status)\b|[a-z]{2}death\b")
_NAMES_LATER = re.compile(
    r"\b(survival|survived|surv ?time|censor(ed|ing)?|cens|cnsr|outcome|os|dfs|pfs|pfi|dfi|rfs|dss|efs|dmfs|fu(time)?"
    r"|follow ?up|last (contact|seen|visit|known)|relapsed?|recur(red|rence)?|progress(ed|ion)|event|response|remission"
    r"|discharge|readmi\w+|(tumou?r|cancer) status)\b|^status$"
)
_NAMES_BASELINE = re.compile(
    r"\b(prior|prev(ious)?|history|hx|family|baseline|before|pre|risk|score|index|predicted|expected|prob\w*|mother"
    r"|father|parent\w*|sibling|cell|space|eye|acuity|iop|motor|verbal|5 ?fu)\b"
)

_RATIOS = sorted({one / other for one in DAYS_PER_UNIT.values() for other in DAYS_PER_UNIT.values()})
MOST_LEVELS = 12  # a number with more values is a measurement
_FEWEST_TIMES = 4  # distinct values
_FEWEST = 10  # patients on each side of a pattern
_SAME_TIME = 0.02  # the relative error between months and days, as people convert them
_SIMILAR_SIZE = 20
_FEWEST_BEYOND_LUCK, _SHARE_BEYOND_LUCK = 8, 0.4  # of a group of patients, whose value equals their time
_SPREADS_OF_LUCK = 4  # Poisson standard deviations, as small counts often match by luck
_NEARLY_ALL = 0.95
_RANKS_AS_TIME = 0.98
_OUTLASTS = 0.97  # the chance that a patient with a value was followed for longer than one without
_SEPARATES = 0.995  # the area under the curve for the status
_COPY_ERRORS, _NEAR_COPY_ERRORS = 0.02, 0.06  # of the smaller status group
_SOONER = 0.65  # the chance that one level's events come before another's, as they would with a higher hazard
_SLIPS, _SLIPS_OF_EXPECTED = 0.03, 0.05
_OVERRUN_SLIPS = 30  # one value may exceed its follow-up for each so many that would by luck
_MANY_GAPS = 0.25


@dataclass(frozen=True)
class Sign:
    """Why a column seems to be known only after time zero."""

    reason: str
    certain: bool = False
    kind: Literal["time", "status", "never_exceeds", "level", "spared", "other"] = "other"
    level: str = ""  # the value that seems to record the event, or to rule it out
    ratio: float = 1.0  # of a copy of the time, to the time


def names_later(name: str) -> bool:
    """Whether a name suggests follow-up. That is a reason to look and to ask, never to leave a column out."""
    spelt = words(name)
    return bool(NAMES_DEATH.search(spelt) or _NAMES_LATER.search(spelt)) and not _NAMES_BASELINE.search(spelt)


def auc(values: Floats, flag: Bools) -> float:
    """The chance that a flagged row has the larger value."""
    flagged, others = flag.sum(), (~flag).sum()
    if not flagged or not others:
        return 0.5
    return float((pd.Series(values).rank().to_numpy()[flag].sum() - flagged * (flagged + 1) / 2) / (flagged * others))


def lie_within(rows: Bools, side: Bools, chance: float) -> bool:
    """Whether `rows` lie within `side`, bar a few slips, and are too many to do so by luck."""
    inside, outside = (rows & side).sum(), (rows & ~side).sum()
    slips = outside <= _SLIPS * inside and outside <= _SLIPS_OF_EXPECTED * rows.mean() * (~side).sum()
    return bool(slips and side.mean() ** inside < chance)


@dataclass(frozen=True, eq=False)
class Checks:
    """The checks against one follow-up. `event` marks those who had the event, `ended` any event at all."""

    time: Floats
    event: Bools
    ended: Bools
    chance: float  # how unlikely a pattern must be, allowing for the number of columns

    def strongest_sign(self, column: pd.Series) -> Sign | None:
        """The first certain sign, or else the first doubtful one."""
        distinct = column.nunique() if is_number(column) else 0
        copy = self.repeats_time(column.to_numpy()) if distinct else None
        timed = distinct > _FEWEST_TIMES and self.never_exceeds(column.to_numpy())
        within = Sign("it never exceeds the follow-up time", kind="never_exceeds") if timed else None
        if within and (copy is None or copy.ratio == 1) and self._could_be_entry(column.to_numpy()):
            return within
        if copy:
            return copy
        filled = column.notna().to_numpy()
        among = self if filled.all() else Checks(self.time[filled], self.event[filled], self.ended[filled], self.chance)
        signs = [
            within,
            self._by_gaps(filled),
            (among._as_measurement if distinct > MOST_LEVELS else among._as_levels)(column[filled]),
            self._by_name(column),
        ]
        return max(filter(None, signs), key=lambda sign: sign.certain, default=None)

    def repeats_time(self, values: Floats) -> Sign | None:
        """Whether a column, in some unit, equals a patient's follow-up time far more often than by luck."""
        rows = ~np.isnan(values) & (self.time > 0)
        values, time, censored = values[rows], self.time[rows], ~self.ended[rows]
        if len(values) < _FEWEST or len(distinct := np.unique(values)) < _FEWEST_TIMES:
            return None
        # Luck is the better of another's time and another's value, as either may go with the status by itself.
        shuffled, size = np.random.default_rng(0).permutation(len(time)), np.median(values) / np.median(time)
        rounding, grid = (0.0 if (values % 1 > 0).any() else 1.0), np.diff(distinct).min()
        for ratio in (ratio for ratio in _RATIOS if 1 / _SIMILAR_SIZE < size / ratio < _SIMILAR_SIZE):
            close = _SAME_TIME * np.abs(values) + (0.05 + rounding if ratio < 1 else 0)
            for slack, fewest in ((close, 0.0), (close + grid / 2, _NEARLY_ALL)):
                same, other_time = (np.abs(values - ratio * each) <= slack for each in (time, time[shuffled]))
                other_value = np.abs(values[shuffled] - ratio * time) <= slack[shuffled]
                for among in (np.ones_like(censored), censored, ~censored):
                    luck = max(other_time[among].sum(), other_value[among].sum())
                    margin = max(_FEWEST_BEYOND_LUCK, _SHARE_BEYOND_LUCK * among.sum(), _SPREADS_OF_LUCK * luck**0.5)
                    enough = same[among].sum() >= luck + margin
                    if enough and same[among].mean() >= fewest and (not fewest or among.sum() >= 3 * _FEWEST):
                        reason = "it repeats the follow-up time, as another endpoint's time does"
                        return Sign(reason, certain=True, kind="time", ratio=ratio)
        return None

    def never_exceeds(self, values: Floats) -> bool:
        """Whether values stay within each patient's own follow-up, though many exceed other patients'."""
        filled = ~np.isnan(values)
        values, time = values[filled], self.time[filled]
        if len(values) < _FEWEST or values.min() < 0:
            return False
        by_luck = np.searchsorted(np.sort(self.time), values).sum() / len(self.time)
        overruns = (values > time).sum()
        return bool(by_luck >= max(_FEWEST_BEYOND_LUCK, -np.log(self.chance), _OVERRUN_SLIPS * overruns))

    def _could_be_entry(self, values: Floats) -> bool:
        """An age at entry lies close to the age at exit; but unlike a copy it is below it, and by varying amounts."""
        if (values < self.time).mean() < _NEARLY_ALL:
            return False
        return bool((np.diff(values[np.lexsort((values, self.time))]) < 0).any())

    def _by_gaps(self, filled: Bools) -> Sign | None:
        if filled.all():
            return None
        sides = {"who had the event": self.event, "who did not have the event": ~self.event}
        sides |= {"whose follow-up ended in an event": self.ended, "who were censored": ~self.ended}
        for who, side in sides.items():
            if lie_within(filled, side, self.chance):
                return Sign(f"it is filled only for patients {who}", certain=True)
        for who, side in sides.items():
            if lie_within(~filled, side, self.chance / 1000) and (~filled).sum() > _MANY_GAPS * side.sum():
                return Sign(f"it is missing only for patients {who}")
        if min(filled.sum(), (~filled).sum()) >= _FEWEST and auc(self.time, filled) > _OUTLASTS:
            return Sign("it is filled only for patients followed long enough")
        return None

    @cached_property
    def _time_ranks(self) -> Floats:
        return np.asarray(pd.Series(self.time).rank())

    def _as_measurement(self, column: pd.Series) -> Sign | None:
        values = column.to_numpy()
        if np.ptp(self.time) and abs(np.corrcoef(pd.Series(values).rank(), self._time_ranks)[0, 1]) > _RANKS_AS_TIME:
            return Sign("it follows the follow-up time almost exactly", certain=True)
        if (
            min(self.event.sum(), (~self.event).sum()) >= _FEWEST
            and abs(auc(values, self.event) - 0.5) > _SEPARATES - 0.5
        ):
            return Sign("it alone tells who had the event")
        return None

    def _as_levels(self, column: pd.Series) -> Sign | None:
        levels = as_categories(column).array
        codes, size = levels.codes, np.bincount(levels.codes)
        near_copy = None
        for status in (self.event, self.ended):
            smaller, had = min(status.sum(), (~status).sum()), np.bincount(codes, status)
            errors = np.minimum(had, size - had).sum()
            if smaller >= max(_FEWEST / 2, len(size)) and errors <= _NEAR_COPY_ERRORS * smaller:
                if errors <= _COPY_ERRORS * smaller:
                    return Sign("it mirrors the status", certain=True, kind="status")
                near_copy = Sign(f"it mirrors the status for all but {errors:,.0f} of the patients")
        if len(size) > 1 and len(codes) >= 3 * _FEWEST and np.sort(size)[-2] >= _FEWEST / 2:
            if _cuts(self.time, codes):
                return Sign("its values cut the follow-up time into spans", certain=True)
            early = self.ended & (codes == size.argmin())
            if (
                len(size) == 2
                and early.sum() == size.min() >= _FEWEST
                and _cuts(self.time[self.ended], codes[self.ended])
            ):
                return Sign("it marks exactly the events before or after one time", certain=True)
        return near_copy or self._by_one_level(levels, size)

    def _by_one_level(self, levels: pd.Categorical, size: np.ndarray) -> Sign | None:
        event, events = self.event, np.bincount(levels.codes, self.event)
        for code, level in enumerate(levels.categories):
            who = f"all {size[code]:,} patients with {quoted(level)}"
            if events[code] == size[code] >= 3 and not event.all():
                if DEATH.search(level):
                    return Sign(f"{who} had the event, which that value seems to record", kind="level", level=level)
                sooner = auc(-self.time[event], (levels.codes == code)[event]) > _SOONER
                if not sooner and event.mean() ** size[code] < self.chance / 1000:
                    return Sign(f"{who} had the event, and no sooner than others, as with another endpoint's status")
            if len(size) == 2 and not events[code] and (1 - event.mean()) ** size[code] < self.chance**3:
                return Sign(
                    f"{who} were spared the event, as with another endpoint's status", kind="spared", level=level
                )
        return None

    def _by_name(self, column: pd.Series) -> Sign | None:
        if not names_later(name := str(column.name)):
            return None
        if _NAMES_LATER.search(words(name)):
            return Sign("its name suggests that it was recorded during follow-up")
        # A death that has nothing to do with the outcome is someone else's, such as a donor's.
        return (
            Sign("its name speaks of death, and it goes with the outcome") if self._goes_with_outcome(column) else None
        )

    def _goes_with_outcome(self, column: pd.Series) -> bool:
        """A chi-squared statistic far beyond its degrees of freedom, for the status or for a long follow-up."""
        many = is_number(column) and column.nunique() > MOST_LEVELS
        codes = pd.factorize(pd.qcut(column, 4, duplicates="drop") if many else column)[0] + 1
        size = np.bincount(codes)
        freedom = np.count_nonzero(size) - 1
        for flag in (self.event, self.time > np.median(self.time)):
            excess = (np.bincount(codes, flag) - size * flag.mean())[size > 0]
            if (excess**2 / size[size > 0]).sum() > flag.var() * (freedom + 3 * np.sqrt(2 * freedom)):
                return True
        return False


def _cuts(time: Floats, codes: np.ndarray) -> bool:
    """Whether each level has a span of time to itself."""
    spans = np.unique(pd.Series(time).groupby(codes).agg(["min", "max"]), axis=0)
    several_times = (spans[:, 1] > spans[:, 0]).sum() > 1 or len(spans) > 2
    return bool(np.ptp(time) and several_times and (spans[1:, 0] >= spans[:-1, 1]).all())
