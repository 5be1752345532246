"""Predictors that repeat another in other words or units. Side by side, they would split its effect."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.predictors.odd_values import WIDE
from survcore.tables.values import number_blocks, number_columns

_FEWEST_PATIENTS = 20  # with fewer, columns agree by chance
_ROWS_COMPARED = 5000  # at first; a likely copy is then checked on every row
_RESCALED = 0.999  # the correlation of age in days with age in whole years is higher
_EXACT = 1e-7
_MOST_LEVELS = 20  # of a number that may stand for a category


def find_copies(frame: pd.DataFrame) -> dict[str, str]:
    """For each copy among columns of numbers or categories, the first column that holds the same."""
    if len(frame) < _FEWEST_PATIENTS:
        return {}
    sample = frame.iloc[:: -(-len(frame) // _ROWS_COMPARED)]
    numbers = sample.loc[:, number_columns(frame)]
    pairs = [*(_exactly_rescaled(numbers) if numbers.shape[1] > WIDE else _rescaled(numbers)), *_same_groups(sample)]
    place = {name: place for place, name in enumerate(frame.columns)}
    copies: dict[str, str] = {}
    for first, second in sorted((sorted(pair, key=place.__getitem__) for pair in pairs), key=lambda p: place[p[0]]):
        if first not in copies and second not in copies and _is_copy(frame[first], frame[second]):
            copies[second] = first
    return copies


def _is_copy(one: pd.Series, other: pd.Series) -> bool:
    filled = one.notna().to_numpy()
    if filled.sum() < _FEWEST_PATIENTS or (filled != other.notna().to_numpy()).any():
        return False
    if "category" in (one.dtype, other.dtype):
        return bool(np.array_equal(pd.factorize(one)[0], pd.factorize(other)[0]))
    both = pd.DataFrame({"one": one[filled], "other": other[filled]})
    # One wild cell can make two columns correlate, but not their ranks.
    return all(abs(both.corr(method).iloc[0, 1]) >= _RESCALED for method in ("pearson", "spearman"))


def standardised(block: Floats) -> Floats:
    """Columns of mean 0 and length 1, whose products are correlations. Gaps, and constant columns, are 0."""
    with np.errstate(all="ignore"):
        if (gaps := np.isnan(block)).any():
            block = np.where(gaps, np.nansum(block, axis=0) / (~gaps).sum(axis=0), block)
        centred = block - block.mean(axis=0)
        length = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        centred /= length
    centred[:, ~(np.isfinite(length) & (length > 0))] = 0
    return np.asarray(centred)


def _rescaled(numbers: pd.DataFrame) -> Iterator[tuple[str, str]]:
    values = standardised(numbers.to_numpy(np.float64))
    for one, other in np.argwhere(np.triu(np.abs(values.T @ values) >= _RESCALED, 1)):
        yield numbers.columns[one], numbers.columns[other]


def _exactly_rescaled(numbers: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Too many to compare in pairs. Copies fall on the same spot along random directions, and others hardly do."""
    directions = np.random.default_rng(0).normal(size=(2, len(numbers)))
    blocks = number_blocks(numbers, np.arange(numbers.shape[1]))
    spots = np.abs(np.hstack([directions @ standardised(block) for _, block in blocks]))
    order = np.argsort(spots[0])
    together = (np.abs(np.diff(spots[:, order], axis=1)) < _EXACT).all(axis=0)
    run = np.cumsum(np.append(True, ~together))
    first = pd.Series(order).groupby(run).transform("min").to_numpy()
    yield from zip(numbers.columns[first[first != order]], numbers.columns[order[first != order]], strict=True)


def _same_groups(frame: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Categories that split the patients alike, and numbers that split them as a category does."""
    numeric = number_columns(frame)
    seen: dict[bytes, str] = {}
    for name, column in frame.loc[:, ~numeric].items():
        codes = column.array.codes
        split = np.where(codes < 0, -1, pd.factorize(codes)[0]).tobytes()
        if (first := seen.setdefault(split, name)) != name:
            yield first, name
    for name in frame.columns[numeric][:WIDE] if seen else ():
        values = frame[name].to_numpy()
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        if len(distinct) <= _MOST_LEVELS and (split := np.where(np.isnan(values), -1, codes).tobytes()) in seen:
            yield seen[split], name
