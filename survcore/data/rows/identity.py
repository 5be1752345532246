"""Finding the column that names the patient."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Floats, Ints
from survcore.tables.names import names_a_patient, names_an_id, words
from survcore.tables.values import as_labels, is_number, number_blocks, number_columns

COLUMNS_SEARCHED = 300  # for keys and times, which stand before any thousands of measurements
_PAIRS_COMPARED = 500
_EXACT = 1e15  # whole numbers below this are held exactly
_FEWEST_TIMES = 10
_MOSTLY_DISTINCT = 0.95  # with fewer distinct values than this share of its cells, a column repeats
_FEWEST_ALIKE, _SHARE_ALIKE = 4, 0.3  # of the columns, in one patient's rows: the key, the time, the status and more
_SHORTEST_RECORD_NUMBER = 7  # digits; platelet counts have six
_FEWEST_RECORD_NUMBERS = 20


def propose_id(frame: pd.DataFrame, kinds: dict[str, str], time: Floats | None = None) -> str:
    """The column that names the patient, or "". Failing a telling name, one whose repeats all share their time."""
    candidates = [name for name, kind in kinds.items() if kind in ("id", "text") and frame[name].notna().mean() > 0.5]
    if named := [name for name in candidates if names_a_patient(name)]:
        named.sort(key=lambda name: (frame[name].nunique(), "submitter" in name, len(words(name).split())))
        # A "case" or "study" number that patients with different times share is a matched set or a trial.
        vague = len(named) > 1 and re.search("case|study", named[0], re.I)
        return named[1] if vague and not _one_time_each(frame[named[0]], time) else named[0]
    if time is not None and (key := repeated_key(frame, candidates, time)):
        return key
    unique = [name for name in candidates if kinds[name] == "id" and frame[name].is_unique]
    named = [name for name in unique if names_an_id(name) and not name.startswith("Unnamed")]
    return next(iter(named or record_numbers(frame[candidates])), "")


def record_numbers(frame: pd.DataFrame) -> list[str]:
    """The columns of long whole numbers that are all of one length, hardly ever repeat and are not rounded."""
    found = []
    positions = number_columns(frame)[:COLUMNS_SEARCHED].nonzero()[0]
    for part, block in number_blocks(frame.iloc[:50], positions):
        long = np.fmin.reduce(block) >= 10 ** (_SHORTEST_RECORD_NUMBER - 1)
        for name in frame.columns[positions[part][long]]:
            values = frame[name].dropna().to_numpy()
            one_length = np.ptp(np.floor(np.log10(values.clip(1)))) == 0
            distinct = len(pd.unique(values)) >= max(_FEWEST_RECORD_NUMBERS, _MOSTLY_DISTINCT * len(values))
            if one_length and distinct and not (values % 1).any() and (values % 10 > 0).mean() > 0.5:
                found.append(name)
    return found


def repeated_key(frame: pd.DataFrame, candidates: list[str], time: Floats) -> str:
    """A column whose repeated values come with the same time and with several other equal cells, or ""."""
    times = len(pd.unique(time))
    for name in candidates if _FEWEST_TIMES < times <= _MOSTLY_DISTINCT * len(frame) else ():
        repeats = times <= frame[name].nunique() <= _MOSTLY_DISTINCT * frame[name].count()
        if not repeats or not _one_time_each(frame[name], time):
            continue
        order = np.argsort(patient := patient_numbers(frame[name]), kind="stable")
        pairs = (np.diff(patient[order]) == 0).nonzero()[0][:_PAIRS_COMPARED]
        first, second = (frame.iloc[order[pairs + step], :COLUMNS_SEARCHED].to_numpy(object) for step in (0, 1))
        alike = ((first == second) | (pd.isna(first) & pd.isna(second))).all(axis=0)
        varied = (first != first[0]).any(axis=0) & pd.notna(first).all(axis=0)
        if (alike & varied).sum() >= max(_FEWEST_ALIKE, _SHARE_ALIKE * varied.sum()):
            return name
    return ""


def _one_time_each(ids: pd.Series, time: Floats | None) -> bool:
    return time is None or bool(pd.Series(time).groupby(patient_numbers(ids)).nunique().max() <= 1)


def patient_numbers(ids: pd.Series) -> Ints:
    """0, 1, 2... in order of first appearance. Each row without an ID is a patient of its own."""
    codes = pd.factorize(ids)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def first_rows(patient: Ints) -> Ints:
    """The position of each patient's first row."""
    return np.unique(patient, return_index=True)[1]


def id_labels(frame: pd.DataFrame, id_column: str | None) -> NDArray[Any]:
    """Each row's ID as text; its number in the file where it has none."""
    if not id_column:
        return np.array(list(map(str, frame.index.tolist())), dtype=object)
    if is_number(column := frame[id_column]) and ((column % 1 == 0) & (column.abs() < _EXACT)).all():
        return np.array(list(map(str, column.astype(np.int64).tolist())), dtype=object)  # the quick way
    ids: NDArray[Any] = as_labels(frame[id_column])
    blank = ids == ""
    ids[blank] = [f"row {row}" for row in frame.index[blank]]
    return ids
