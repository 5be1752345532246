"""Proposing a type for each column."""

import numpy as np
import pandas as pd
import pyarrow as pa

from survcore.arrays import Floats
from survcore.tables.cells import LIMIT_OR_CURRENCY, PLAIN_NUMBER, UNIT, matches
from survcore.tables.dates import DATE
from survcore.tables.names import names_a_patient, names_an_id
from survcore.tables.values import level_key, levels_of, number_blocks, number_columns

MOST_PROPOSED_LEVELS = 50


def propose_kinds(frame: pd.DataFrame) -> dict[str, str]:
    """A `Kind` for each column, or "mixed" for numbers with some text among them."""
    kinds = dict.fromkeys(frame.columns, "number")
    names, is_number = frame.columns.tolist(), number_columns(frame)
    positions = is_number.nonzero()[0]
    for part, block in number_blocks(frame.iloc[:50], positions):
        for position in positions[part][~(block % 1 > 0).any(axis=0)]:
            kinds[names[position]] = _whole_number_kind(names[position], frame.iloc[:, position].to_numpy())
    for position in (~is_number).nonzero()[0]:
        kinds[names[position]] = _text_kind(names[position], frame.iloc[:, position])
    return kinds


def counts_rows(values: Floats) -> bool:
    """Whether numbers run 1, 2, 3... in any order, or rise without a repeat as row numbers do after a filter."""
    if len(values) < 10 or not np.ptp(values) >= len(values) - 1 or (values % 1 > 0).any():
        return False
    if values.min() > 1 and values.max() < 120:  # ages, as likely as not
        return False
    if np.ptp(values) == len(values) - 1:
        return len(np.unique(values)) == len(values)
    return bool(len(values) >= 30 and np.median(steps := np.diff(values)) <= 2 and (steps > 0).all())


def _whole_number_kind(name: str, values: Floats) -> str:
    if names_an_id(name):
        filled = values[~np.isnan(values)]
        return _id_kind(name, len(pd.unique(filled)), len(filled))
    return "id" if counts_rows(values) else "number"


def _id_kind(name: str, distinct: int, filled: int) -> str:
    """A "hospital_id" with a few values is a category."""
    few = 10 if names_a_patient(name) else MOST_PROPOSED_LEVELS
    return "id" if distinct > min(few, filled / 2) else "category"


def _text_kind(name: str, column: pd.Series) -> str:
    codes, levels = levels_of(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    text, counts = pa.array(levels, pa.string()).filter(counts > 0), counts[counts > 0]
    filled = int(counts.sum())
    distinct = len(text) if len(text) > 5 * MOST_PROPOSED_LEVELS else len(set(map(level_key, text.to_pylist())))
    if names_an_id(name):
        return _id_kind(name, distinct, filled)
    few = distinct <= min(MOST_PROPOSED_LEVELS, max(filled / 2, min(5, filled - 1), 1))
    if few and not any(letter.isdigit() for level in levels for letter in level):
        return "category"
    if counts[matches(text, DATE)].sum() > 0.6 * filled:
        return "date"
    plain = matches(text, f"^{PLAIN_NUMBER}$")
    numeric = matches(text, f"^{LIMIT_OR_CURRENCY}{PLAIN_NUMBER}{UNIT}$")
    measured = plain.sum() > 6 or matches(text.filter(plain), r"\.\d*[1-9]").sum() > 2
    if not plain.all() and (
        (measured and counts[plain].sum() >= 0.5 * filled)
        or (numeric.sum() > 10 and counts[numeric].sum() > 0.8 * filled)
    ):
        return "mixed"
    if few:
        return "category"
    return "text" if matches(text, r" \D").mean() > 0.5 or distinct < 0.9 * filled else "id"
