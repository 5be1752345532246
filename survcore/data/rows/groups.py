"""Rows that must stay on one side of every split, found without regard to which columns predict."""

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.rows.identity import COLUMNS_SEARCHED, patient_numbers
from survcore.stats.outcome import Outcome
from survcore.tables.values import is_number

_PAIRS_COMPARED, _FEWEST_PAIRS = 2000, 10
# Rows with one outcome are repeats if most columns agree in most such pairs, as they would hardly ever do by luck.
_FEWEST_ALIKE, _SHARE_ALIKE, _BEYOND_LUCK, _RARE = 3, 2 / 3, 0.5, 0.01
_COLUMNS_AT_ONCE = 256


def split_groups(columns: pd.DataFrame, outcome: Outcome, relatives: pd.Series | None) -> Ints:
    """Equal numbers for rows with the same outcome and cells, and for those that share a value of `relatives`."""
    marks = _mixed(outcome.time + 0.0, 0) + outcome.status.astype(np.uint64)
    suspects = pd.Series(marks).duplicated(keep=False).to_numpy().nonzero()[0]
    for first in range(0, columns.shape[1], _COLUMNS_AT_ONCE):
        if not suspects.size:
            break
        for place, (_, column) in enumerate(columns.iloc[:, first : first + _COLUMNS_AT_ONCE].items(), first + 1):
            marks[suspects] += _mixed(_cells(column, suspects), place)
            if place % 4 == 0:
                suspects = suspects[pd.Series(marks[suspects]).duplicated(keep=False).to_numpy()]
    groups: Ints = pd.factorize(marks)[0]
    if relatives is None or relatives.is_unique:
        return groups
    from scipy.sparse import coo_array, csgraph

    links = coo_array(
        (np.ones(len(groups)), (groups, len(groups) + patient_numbers(relatives))), (2 * len(groups),) * 2
    )
    return np.asarray(pd.factorize(csgraph.connected_components(links, directed=False)[1][groups])[0])


def counters_of_repeats(columns: pd.DataFrame, outcome: Outcome) -> list[str]:
    """The columns that tell apart rows which most others show to be repeats, as a visit's number or a drug would."""
    order = np.lexsort((outcome.status, outcome.time))
    tied = ((np.diff(outcome.time[order]) == 0) & (np.diff(outcome.status[order]) == 0)).nonzero()[0]
    if len(tied) < _FEWEST_PAIRS:
        return []
    rng = np.random.default_rng(0)
    tied = rng.permutation(tied)[:_PAIRS_COMPARED]
    one, other = order[tied], order[tied + 1]
    stranger = rng.integers(len(outcome), size=len(tied))
    agree, luck = {}, {}
    for name, column in columns.iloc[:, :COLUMNS_SEARCHED].items():
        cells = _cells(column, one)
        if (by_luck := (cells == _cells(column, stranger)).mean()) < 1:
            agree[name], luck[name] = cells == _cells(column, other), by_luck
    alike = [name for name in agree if agree[name].mean() - luck[name] >= _BEYOND_LUCK * (1 - luck[name])]
    if len(alike) < max(_FEWEST_ALIKE, _SHARE_ALIKE * len(agree)):
        return []
    together = np.all([agree[name] for name in alike], axis=0).mean()
    evident = together >= _BEYOND_LUCK and np.prod([luck[name] for name in alike]) < _RARE
    return [name for name in agree if name not in alike] if evident else []


def _cells(column: pd.Series, rows: Ints) -> Floats:
    values = column.to_numpy()[rows] if is_number(column) else column.array.codes[rows]
    return np.where(np.isnan(values), np.inf, values + 0.0)


def _mixed(values: Floats, place: int) -> np.ndarray:
    """A 64-bit hash of each value that also depends on its column."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(values.astype(np.float64)) + np.uint64(place)))
