"""Spotting columns that give the outcome away, while leaving strong honest predictors in.

An honest predictor moves the hazard. A give-away copies the outcome's bookkeeping: it repeats the follow-up time,
mirrors the status, or is filled for one status only. Each test needs a pattern that chance would hardly produce.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.spec import DAYS_PER_UNIT
from survcore.stats.outcome import Outcome
from survcore.tables.names import words
from survcore.tables.values import as_categories, as_numbers, is_number, number_blocks, number_columns, with_columns

_OUTCOME_NAME = re.compile(
    r"\b(death|dead|died|deceased|dod|dth|mortality|autopsy|survival|survived|surv ?time|alive|censor(ed|ing)?|cens"
    r"|cnsr|vital status|outcome|os|dfs|pfs|pfi|dfi|rfs|dss|efs|dmfs|fu ?time|follow ?up"
    r"|last (contact|seen|visit|known)|(days|months|time) to (event|recurrence|relapse|progression))\b|[a-z]{2}death\b"
)
_LATER_NAME = re.compile(
    r"\b(relapsed?|recur(red|rence)?|progress(ed|ion)|event|response|remission|discharge|readmi\w+"
    r"|(tumou?r|cancer) status)\b|^status$"
)
_BASELINE_NAME = re.compile(
    r"\b(prior|prev(ious)?|history|hx|family|baseline|before|pre|risk|score|index|predicted|expected|prob\w*|mother"
    r"|father|parent\w*|sibling|cell|space|eye|acuity|iop|motor|verbal)\b"
)
_DEAD_LEVEL = re.compile(r"\b(death|dead|died|deceased|expired)\b", re.I)
_RATIOS = sorted({one / other for one in DAYS_PER_UNIT.values() for other in DAYS_PER_UNIT.values()})
_MOST_ROWS = 20_000


def find_giveaways(frame: pd.DataFrame, outcome: Outcome) -> dict[str, str]:
    """The reason for each column of `frame`, all numbers or categories, that should not be a predictor."""
    if len(frame) > _MOST_ROWS:
        rows = _balanced_sample(outcome.event)
        frame, outcome = frame.iloc[rows], outcome[rows]
    judge = _Judge(outcome, chance=1e-3 / max(1, frame.shape[1] / 100))
    found, earlier = {}, []
    suspects = _suspects(frame, outcome)
    for name in suspects:
        column = frame[name]
        if is_number(column) and (ratio := judge.ratio_to_time(column.to_numpy())):
            found[name] = "it repeats the follow-up time, as another endpoint's time does"
            earlier.append(column.to_numpy() < 0.9 * ratio * outcome.time)
        elif reason := judge.by_gaps(column.notna().to_numpy()) or judge.by_values(column) or judge.by_name(column):
            found[name] = reason
    for name in judge.later_ages(frame[[name for name in suspects if name not in found][:200]]):
        found[name] = "less another column it gives the follow-up time, as an age at the end of follow-up does"
    for name in _two_valued(frame) if earlier else ():
        if name not in found and any(judge.marks(frame[name], rows) for rows in earlier):
            found[name] = "it is the status that goes with another endpoint's time"
    return {name: f"Gives the outcome away: {reason}." for name, reason in found.items()}


def _balanced_sample(event: Bools) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.sort(np.concatenate([rng.permutation(side.nonzero()[0])[: _MOST_ROWS // 2] for side in (event, ~event)]))


def _suspects(frame: pd.DataFrame, outcome: Outcome) -> list[str]:
    """A quick sieve, so that wide data needs few of the column-by-column tests."""
    if frame.shape[1] <= 200:
        return list(frame.columns)
    event, time = outcome.event, outcome.time
    targets = np.column_stack([event, time, pd.Series(time).rank()])
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-300)
    suspect = ~number_columns(frame)
    if suspect.sum() > 200:
        codes = {name: column.array.codes for name, column in frame.loc[:, suspect].items()}
        frame = with_columns(frame, {name: np.where(each < 0, np.nan, each) for name, each in codes.items()})
        suspect[:] = False
    positions = (~suspect).nonzero()[0]
    for part, block in number_blocks(frame, positions):
        gaps = np.isnan(block)
        in_events, in_all = gaps[event].sum(axis=0), gaps.sum(axis=0)
        uneven = np.abs(in_events - in_all * event.mean()) > 2.5 * np.sqrt(gaps.var(axis=0) * event.var() * len(event))
        centred = np.where(gaps, 0, block - np.nansum(block, axis=0) / np.maximum(1, len(block) - in_all))
        related = np.abs(targets.T @ centred).max(axis=0) > 0.4 * len(block) * centred.std(axis=0)
        suspect[positions[part]] = uneven | related
    named = [bool(_OUTCOME_NAME.search(spelt) or _LATER_NAME.search(spelt)) for spelt in map(words, frame.columns)]
    return list(frame.columns[suspect | named])


def _two_valued(frame: pd.DataFrame) -> list[str]:
    numeric = number_columns(frame)
    names = [name for name, dtype in frame.dtypes[~numeric].items() if len(dtype.categories) == 2]
    for part, block in number_blocks(frame, numeric.nonzero()[0]):
        between = (block > np.fmin.reduce(block)) & (block < np.fmax.reduce(block))
        names += frame.columns[numeric][part][~between.any(axis=0)].tolist()
    return names


def _auc(values: Floats, flag: Bools) -> float:
    """The chance that a flagged row has the larger value."""
    flagged, others = flag.sum(), (~flag).sum()
    if not flagged or not others:
        return 0.5
    return float((pd.Series(values).rank().to_numpy()[flag].sum() - flagged * (flagged + 1) / 2) / (flagged * others))


@dataclass(frozen=True)
class _Judge:
    outcome: Outcome
    chance: float  # how unlikely a pattern must be, allowing for the number of columns

    def ratio_to_time(self, values: Floats) -> float | None:
        """The unit factor at which a column equals the follow-up time far more often than it equals another's."""
        rows = ~np.isnan(values) & (self.outcome.time > 0)
        values, time, censored = values[rows], self.outcome.time[rows], ~self.outcome.event[rows]
        if len(values) < 10 or len(np.unique(values)) < 4:
            return None
        others = np.random.default_rng(0).permutation(time)
        rounding = 0.0 if (values % 1 > 0).any() else 1.0
        for ratio in _RATIOS:
            if not 0.05 < np.median(values) / (ratio * np.median(time)) < 20:
                continue
            slack = 0.02 * np.abs(values) + (0.05 + rounding if ratio < 1 else 0)
            same, by_luck = (np.abs(values - ratio * each) <= slack for each in (time, others))
            for among in (np.ones_like(censored), censored, ~censored):
                if same[among].sum() - by_luck[among].sum() >= max(8, 0.4 * among.sum()):
                    return ratio
        return None

    def by_gaps(self, filled: Bools) -> str | None:
        event = self.outcome.event
        for side, who in ((event, "who had the event"), (~event, "who did not have the event")):
            if self._only(filled, side, self.chance):
                return f"it is filled only for patients {who}"
            if self._only(~filled, side, self.chance / 1000) and (~filled).sum() > 0.25 * side.sum():
                return f"it is missing only for patients {who}"
        if min(filled.sum(), (~filled).sum()) >= 10 and _auc(self.outcome.time, filled) > 0.97:
            return "it is filled only for patients followed long enough, so it was measured after time zero"
        return None

    def by_values(self, column: pd.Series) -> str | None:
        filled = column.notna().to_numpy()
        column, (time, event) = column[filled], (self.outcome.time[filled], self.outcome.event[filled])
        if is_number(column) and column.nunique() > 12:
            values = as_numbers(column)
            if np.ptp(time) and abs(np.corrcoef(column.rank(), pd.Series(time).rank())[0, 1]) > 0.98:
                return "it follows the follow-up time almost exactly"
            overruns = (values[:, None] > np.column_stack([time, np.random.default_rng(0).permutation(time)])).sum(
                axis=0
            )
            if values.min() >= 0 and overruns[1] >= max(8, 30 * overruns[0], 0.02 * len(time)):
                return "it never exceeds the follow-up time, so it times something that happened after time zero"
            mirrors = min(event.sum(), (~event).sum()) >= 10 and abs(_auc(values, event) - 0.5) > 0.495
            return "it mirrors the status" if mirrors else None
        levels = as_categories(column).array
        size = np.bincount(levels.codes)
        events = np.bincount(levels.codes, event)
        smaller = min(event.sum(), (~event).sum())
        if smaller >= 5 and len(size) <= smaller and np.minimum(events, size - events).sum() <= 0.06 * smaller:
            return "it mirrors the status"
        if len(size) > 2 and len(time) >= 30 and self._bands_time(levels.codes, time):
            return "it follows the follow-up time almost exactly"
        for code, level in enumerate(levels.categories):
            rows = levels.codes == code
            if events[code] == size[code] >= 3 and _DEAD_LEVEL.search(level) and not event.all():
                return "one of its values records the death"
            sooner = _auc(-time[event], rows[event]) > 0.65 if events[code] == size[code] else True
            if not sooner and event.mean() ** size[code] < self.chance / 1000:
                return "one of its values occurs only with the event, early or late, as another endpoint's status does"
            if len(size) == 2 and not events[code] and (1 - event.mean()) ** size[code] < self.chance**3:
                return "one of its two values never occurs with the event, as another endpoint's status does"
        return None

    def by_name(self, column: pd.Series) -> str | None:
        name = words(str(column.name))
        if _BASELINE_NAME.search(name):
            return None
        if _OUTCOME_NAME.search(name):
            return "its name is that of an outcome"
        if _LATER_NAME.search(name) and self._goes_with_status(column):
            return "its name suggests that it was recorded during follow-up, and it goes with the status"
        return None

    def later_ages(self, frame: pd.DataFrame) -> list[str]:
        """The columns x for which some x - y rises with the follow-up time and with nothing else."""
        numbers = frame.loc[:, number_columns(frame)]
        if len(frame) < 20 or numbers.shape[1] < 2:
            return []
        values = np.column_stack([numbers.fillna(numbers.mean()), self.outcome.time])
        with np.errstate(all="ignore"):
            spread = np.cov(values, rowvar=False)
            with_time, own = spread[:-1, -1], np.diag(spread)[:-1]
            of_difference = own[:, None] + own - 2 * spread[:-1, :-1]
            correlation = (with_time[:, None] - with_time) / np.sqrt(of_difference * spread[-1, -1])
        return list(numbers.columns[((correlation > 0.97) & (of_difference > 1e-9 * own)).any(axis=1)])

    def marks(self, column: pd.Series, rows: Bools) -> bool:
        """Whether a two-valued column takes one value in all of `rows`, where another endpoint came first."""
        return any(
            self._only(rows & column.notna().to_numpy(), (column == value).to_numpy(), self.chance / 100)
            for value in column.dropna().unique()
        )

    @staticmethod
    def _only(rows: Bools, side: Bools, chance: float) -> bool:
        """Whether `rows` lie within `side`, bar a few slips, and are too many to do so by luck."""
        inside, outside = (rows & side).sum(), (rows & ~side).sum()
        slips = outside <= 0.03 * inside and outside <= 0.05 * rows.mean() * (~side).sum()
        return bool(slips and side.mean() ** inside < chance)

    @staticmethod
    def _bands_time(codes: np.ndarray, time: Floats) -> bool:
        spans = pd.Series(time).groupby(codes).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
        return bool(np.ptp(time) and (spans[1:, 0] >= spans[:-1, 1]).all())

    def _goes_with_status(self, column: pd.Series) -> bool:
        """A chi-squared statistic far beyond its degrees of freedom."""
        many = is_number(column) and column.nunique() > 12
        codes = pd.factorize(pd.qcut(column, 4, duplicates="drop") if many else column)[0] + 1
        event, size = self.outcome.event, np.bincount(codes)
        excess = (np.bincount(codes, event) - size * event.mean())[size > 0]
        freedom = len(excess) - 1
        return bool((excess**2 / size[size > 0]).sum() > event.var() * (freedom + 3 * np.sqrt(2 * freedom)))
