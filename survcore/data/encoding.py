"""Imputation and one-hot encoding, learnt from training rows alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError
from survcore.messages import listing
from survcore.tables.names import locate
from survcore.tables.values import (
    level_key,
    number_blocks,
    number_columns,
    with_columns,
)

MOST_LEVELS = 100  # rarer levels are treated like new ones
MOST_GAP_MARKERS = 200  # with more, gaps are a trait of the assay, and marking them would double wide data
_LARGEST = 1e30  # leaves float32 room for arithmetic
_MISSING, _NEW = -1, -2
_ARRAYS = ("low", "high", "typical", "marks_gaps")


@dataclass(frozen=True)
class Column:
    """One original predictor as the training rows had it. `low` and `high` are NaN for a category."""

    name: str
    kind: Literal["number", "category"]
    levels: tuple[str, ...]
    low: float
    high: float
    typical: float | str


def often_missing(missing: Ints, rows: int) -> Bools:
    """Whether gaps are common enough for a model to learn what a gap means."""
    return (missing >= max(5, 0.05 * rows)) & (missing < rows)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns predictors, which are numbers and categories, into the float32 matrix that the models take.

    A gap or a new category becomes the typical training value: the median, or the commonest level. Two levels give one
    encoded column and more give one each. A column that is often missing is followed by a 0/1 marker of its gaps.
    The arrays have one entry per original column; for a category, `typical` is the position of its commonest level.
    """

    inputs: pd.Index
    levels: dict[str, tuple[str, ...]]
    low: Floats
    high: Floats
    typical: Floats
    marks_gaps: Bools

    @classmethod
    def fit(cls, predictors: pd.DataFrame) -> Self:
        """Learn from the training rows of `Cohort.predictors`."""
        rows, count = predictors.shape
        low, high, typical = np.full((3, count), np.nan)
        filled = np.zeros(count, dtype=np.int64)
        is_number = np.array([dtype.kind in "iuf" for dtype in predictors.dtypes], dtype=bool)
        positions = is_number.nonzero()[0]
        for part, block in number_blocks(predictors, positions):
            ordered, at = np.array(block.T, order="C"), positions[part]
            ordered.sort(axis=1)  # NaN goes last
            filled[at] = rows - np.isnan(ordered).sum(axis=1)
            last, each = np.maximum(filled[at] - 1, 0), np.arange(len(at))
            middle = ordered[each, last // 2] / 2 + ordered[each, (last + 1) // 2] / 2
            low[at], high[at], typical[at] = np.nan_to_num([ordered[:, 0], ordered[each, last], middle])
        levels = {}
        for position in (~is_number).nonzero()[0].tolist():
            codes, names = _levels(predictors.iloc[:, position])
            counts = np.bincount(codes[codes >= 0], minlength=len(names))
            kept = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(counts))])
            levels[predictors.columns[position]] = tuple(names[code] for code in kept)
            filled[position], typical[position] = counts.sum(), counts[kept].argmax() if len(kept) else 0
        marks = often_missing(rows - filled, rows)
        return cls(predictors.columns, levels, low, high, typical, marks & (marks.sum() <= MOST_GAP_MARKERS))

    def takes(self, frame: pd.DataFrame) -> bool:
        """Whether a frame has exactly these columns, in the form that a cohort's predictors have."""
        if not frame.columns.equals(self.inputs) or not number_columns(frame)[self._numbers].all():
            return False
        worded = (frame[name] for name in self.levels if frame[name].dtype != "category")
        return all(set(column.dropna().unique()) <= set(self.levels[column.name]) for column in worded) and not any(
            np.isinf(block).any() for _, block in number_blocks(frame, self._numbers)
        )

    def transform(self, frame: pd.DataFrame) -> NDArray[np.float32]:
        """Encode a cohort's predictors, or those of `new_patients`. Shape (rows, len(names))."""
        positions = locate(frame.columns, self.inputs)
        encoded = np.zeros((len(frame), len(self.source)), dtype=np.float32)
        for part, block in number_blocks(frame, positions[self._numbers]):
            at, gaps = self._numbers[part], np.isnan(block)
            first, marked = self._first[at], self.marks_gaps[at]
            values = np.where(gaps, self.typical[at], block) if gaps.any() else block
            if self.offset[first].any():
                values = values - self.offset[first]
            adjacent = first[-1] - first[0] == len(first) - 1
            encoded[:, slice(first[0], first[-1] + 1) if adjacent else first] = values.clip(-_LARGEST, _LARGEST)
            encoded[:, first[marked] + 1] = gaps[:, marked]
        for at in self._categories:
            codes = self._codes(frame.iloc[:, positions[at]], at)
            first, shown = self._first[at], self._encoded_levels(at)
            imputed = np.where(codes < 0, int(self.typical[at]), codes)
            encoded[:, first : first + len(shown)] = imputed[:, None] == np.array(shown)
            if self.marks_gaps[at]:
                encoded[:, first + len(shown)] = codes == _MISSING
        return encoded

    def flags(self, frame: pd.DataFrame) -> list[str]:
        """For each row, what was imputed, new or outside the training range; "" if nothing."""
        positions = locate(frame.columns, self.inputs)
        found: dict[str, dict[int, list[str]]] = {"imputed": {}, "new category": {}, "outside the training range": {}}
        imputed, new, outside = found.values()
        names = self.inputs.tolist()
        for part, block in number_blocks(frame, positions[self._numbers]):
            at = self._numbers[part]
            for rows, cells in (
                (imputed, np.isnan(block)),
                (outside, (block < self.low[at]) | (block > self.high[at])),
            ):
                for row, column in np.argwhere(cells).tolist():
                    rows.setdefault(row, []).append(names[at[column]])
        for at in self._categories:
            codes = self._codes(frame.iloc[:, positions[at]], at)
            for row in (codes == _MISSING).nonzero()[0].tolist():
                imputed.setdefault(row, []).append(names[at])
            if (unseen := (codes == _NEW).nonzero()[0]).size:
                own_codes, own_levels = _levels(frame.iloc[:, positions[at]])
                for row in unseen.tolist():
                    new.setdefault(row, []).append(f"{names[at]} = {own_levels[own_codes[row]]}")
        return [
            "; ".join(f"{label}: {listing(rows[row], 8)}" for label, rows in found.items() if row in rows)
            for row in range(len(frame))
        ]

    def reference(self) -> pd.DataFrame:
        """One patient with the typical value of every column."""
        typical = {
            name: pd.Categorical([self.columns[at].typical] if levels else [None], levels)
            for at, (name, levels) in zip(self._categories, self.levels.items(), strict=True)
        }
        return with_columns(pd.DataFrame(self.typical[None].copy(), columns=self.inputs), typical)

    @cached_property
    def columns(self) -> list[Column]:
        def column(name: str, low: float, high: float, typical: float) -> Column:
            if (levels := self.levels.get(name)) is None:
                return Column(name, "number", (), low, high, typical)
            return Column(name, "category", levels, low, high, levels[int(typical)] if levels else "")

        return list(map(column, self.inputs, self.low.tolist(), self.high.tolist(), self.typical.tolist()))

    @cached_property
    def source(self) -> Ints:
        """For each encoded column, the position of its original in `columns`."""
        widths = 1 + self.marks_gaps.astype(np.int64)
        for at in self._categories:
            widths[at] += len(self._encoded_levels(at)) - 1
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def names(self) -> list[str]:
        names: list[str] = self.inputs[self.source].tolist()
        for at in self._categories:
            levels = self.levels[self.inputs[at]] or ("",)
            for place, code in enumerate(self._encoded_levels(at), self._first[at]):
                names[place] += f" = {levels[code]}"
        for at in self.marks_gaps.nonzero()[0]:
            names[np.searchsorted(self.source, at, side="right") - 1] += " missing"
        return names

    @cached_property
    def offset(self) -> Floats:
        """What was subtracted from each encoded column: nothing, unless float32 would merge its values."""
        size = np.abs(self.typical)
        crowded = ~np.isnan(self.low) & ((size > 1e6) | (size > 1e3 * (self.high - self.low)))
        offset = np.zeros(len(self.source))
        offset[self._first[crowded]] = self.typical[crowded]
        return offset

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        meta = {"inputs": self.inputs.tolist(), "levels": {name: list(each) for name, each in self.levels.items()}}
        return meta, {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        inputs = pd.Index([str(name) for name in meta["inputs"]], dtype=object)
        levels = {name: tuple(map(str, meta["levels"][name])) for name in inputs if name in meta["levels"]}
        low, high, typical, marks_gaps = (arrays[name] for name in _ARRAYS)
        if (
            not inputs.is_unique
            or any(arrays[name].shape != inputs.shape for name in _ARRAYS)
            or not np.isfinite(typical).all()
            or any(not 0 <= typical[inputs.get_loc(name)] < max(1, len(each)) for name, each in levels.items())
        ):
            raise InputError("The model's description of its columns is damaged. Save the model again.")
        return cls(inputs, levels, low, high, typical, marks_gaps.astype(bool))

    @cached_property
    def _categories(self) -> Ints:
        return np.asarray(self.inputs.get_indexer(list(self.levels)))

    @cached_property
    def _numbers(self) -> Ints:
        return np.delete(np.arange(len(self.inputs)), self._categories)

    @cached_property
    def _first(self) -> Ints:
        return np.searchsorted(self.source, np.arange(len(self.inputs)))

    def _encoded_levels(self, at: int) -> range:
        count = len(self.levels[self.inputs[at]])
        return range(1, 2) if count == 2 else range(max(1, count))

    def _codes(self, column: pd.Series, at: int) -> Ints:
        known = self.levels[self.inputs[at]]
        if isinstance(column.dtype, pd.CategoricalDtype) and tuple(column.array.categories) == known:
            return np.asarray(column.array.codes)
        codes, levels = _levels(column)
        place = {level_key(level): code for code, level in enumerate(known)}
        return np.array([*(place.get(level_key(level), _NEW) for level in levels), _MISSING])[codes]


def _levels(column: pd.Series) -> tuple[Ints, list[str]]:
    categories = pd.Categorical(column)
    return categories.codes, list(map(str, categories.categories))
