"""Reading a column of a table as numbers, categories or labels. A column is float64, or categories of text."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survcore.arrays import Bools, Floats, Ints
from survcore.tables.cells import MINUS, PLAIN_NUMBER, matches

_TRUTH = {"true": "1", "false": "0"}
_BLOCK_CELLS = 2_000_000


def is_number(column: pd.Series) -> bool:
    return bool(column.dtype == np.float64)


def number_columns(frame: pd.DataFrame) -> Bools:
    return np.asarray(frame.dtypes.to_numpy() == np.dtype(np.float64))


def number_blocks(frame: pd.DataFrame, positions: Ints) -> Iterator[tuple[slice, Floats]]:
    """The columns at `positions` as (rows, columns) arrays, few enough at a time to spare memory."""
    step = max(1, _BLOCK_CELLS // max(1, len(frame)))
    for first in range(0, len(positions), step):
        part = slice(first, first + step)
        yield part, frame.iloc[:, positions[part]].to_numpy(np.float64)


def with_columns(frame: pd.DataFrame, replacements: Mapping[str, Any]) -> pd.DataFrame:
    """`frame.assign` for existing columns, in one step however many there are."""
    if not replacements:
        return frame
    parts = [frame.drop(columns=list(replacements)), pd.DataFrame(replacements, index=frame.index)]
    return pd.concat(parts, axis=1, copy=False).reindex(columns=frame.columns, copy=False)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def is_number_text(text: str) -> bool:
    return bool(re.fullmatch(PLAIN_NUMBER, text))


def level_key(level: str) -> str:
    """What two spellings of one category share: "Male" and "male", "01" and "1.0", "TRUE" and "1"."""
    key = level.casefold().rstrip(".") or level
    if is_number_text(key) and len(key) < 16:
        return number_text(float(key))
    if re.fullmatch(r"([a-z])/?\1", key):  # genotypes: AA, Aa and aa differ
        return level
    return _TRUTH.get(key, key)


def level_order(level: str) -> tuple[float, list[str]]:
    """Numbers by size, then words, with "T2" before "T10"."""
    size = float(level) if is_number_text(level) else np.inf
    return size, [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", level.casefold())] + [level]


def levels_of(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's code (-1 for missing) and the text of each code."""
    if is_number(column):
        codes, distinct = pd.factorize(column.to_numpy())
        return codes, [number_text(value) for value in distinct.tolist()]
    return column.array.codes, column.array.categories.tolist()


def as_categories(column: pd.Series) -> pd.Series:
    """Sorted categories, with the spellings of each merged into the commonest."""
    codes, levels = levels_of(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    keys = [level_key(level) for level in levels]
    spelling: dict[str, str] = {}
    for index in sorted(counts.nonzero()[0], key=lambda index: (-counts[index], levels[index])):
        spelling.setdefault(keys[index], levels[index])
    place = {key: rank for rank, key in enumerate(sorted(spelling, key=lambda key: level_order(spelling[key])))}
    recoded = np.array([*(place.get(key, -1) for key in keys), -1])[codes]
    merged = pd.Categorical.from_codes(recoded, pd.Index([spelling[key] for key in place], dtype=object))
    return pd.Series(merged, index=column.index, name=column.name)


def relabelled(column: pd.Series, labels: Mapping[str, str]) -> pd.Series:
    """Categories in which each value among `labels` is replaced; by a gap, if its label is empty."""
    codes, levels = levels_of(column)
    wanted = {level_key(level): label for level, label in labels.items()}
    texts = [labels.get(level, wanted.get(level_key(level), level)) or None for level in levels]
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    categories = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(distinct, dtype=object))
    return pd.Series(categories, index=column.index, name=column.name)


def as_labels(column: pd.Series) -> Any:
    """Each cell as text in an object array, with "" for missing."""
    codes, levels = levels_of(column)
    return np.array([*levels, ""], dtype=object)[codes]


def as_numbers(column: pd.Series, inside_text: bool = False) -> Floats:
    """NaN where a cell is missing or no number. With `inside_text`, "<5" and "5 kg" count as 5."""
    if is_number(column):
        return np.asarray(column)
    codes, levels = levels_of(column)
    text = pc.ascii_lower(pa.array([*levels, ""], pa.string()))
    for word, digit in _TRUTH.items():
        text = pc.if_else(pc.equal(text, word), digit, text)
    if inside_text:
        text = pc.replace_substring_regex(pc.replace_substring(text, ",", "."), rf"^\D*?({PLAIN_NUMBER})\D*$", r"\1")
    numbers = pc.cast(pc.if_else(matches(text, f"^{PLAIN_NUMBER}$"), text, None), pa.float64())
    values: Floats = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)[codes]


def as_predictors(frame: pd.DataFrame, categories: Collection[str], inside_text: Collection[str] = ()) -> pd.DataFrame:
    """A table's columns as a model takes them: the `categories` as such, and the rest as numbers.

    Text among numbers is missing, except in the columns `inside_text`, where "<5" counts as 5.
    """
    converted: dict[str, Any] = {name: as_categories(frame[name]).array for name in categories}
    for name in frame.columns[~number_columns(frame)].difference(list(categories), sort=False):
        converted[name] = as_numbers(frame[name], inside_text=name in inside_text)
    return with_columns(frame, converted)


def stray_cells(column: pd.Series) -> pd.Series:
    """The filled cells that are not numbers."""
    return column[(column.notna() & (column != MINUS)).to_numpy() & np.isnan(as_numbers(column))]


def frame_digest(frame: pd.DataFrame, digest: "hashlib._Hash") -> str:
    """Add a frame's names and values to `digest`, and finish it."""
    digest.update(json.dumps([len(frame), frame.columns.tolist()]).encode())
    is_number = number_columns(frame)
    for _, block in number_blocks(frame, is_number.nonzero()[0]):
        digest.update(np.ascontiguousarray(np.where(np.isnan(block), np.nan, block + 0.0).T).data)
    for position in (~is_number).nonzero()[0]:
        codes, levels = levels_of(frame.iloc[:, position])
        digest.update(json.dumps(levels).encode() + codes.astype(np.int32).tobytes())
    return digest.hexdigest()
