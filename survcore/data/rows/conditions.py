"""Keeping rows by conditions such as "PARAMCD=OS" or "age>=18". A condition is compared, never run as code."""

import operator
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError
from survcore.messages import cell_list, quoted, quoted_list
from survcore.tables.dates import DATE, as_days
from survcore.tables.names import find, locate
from survcore.tables.options import DateOrder
from survcore.tables.values import as_numbers, level_key, levels_of, stray_cells

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS = ("=", "!=", *_ORDERS)
_SIGN = re.compile(r"[<>!=]=|[<>=]")


class Condition(NamedTuple):
    """`value` is "" for an empty cell."""

    column: str
    sign: str
    value: str


def split_by_table(texts: Iterable[str], columns: pd.Index) -> tuple[list[Condition], list[str]]:
    """The conditions on these columns, and the texts of the rest.

    Names and values may hold signs themselves, as in "size=<=20", so the sign is the first that follows a name.
    """
    conditions, rest = [], []
    for text in texts:
        if not (signs := list(_SIGN.finditer(text))):
            raise InputError(f"The condition {quoted(text)} needs one of {' '.join(SIGNS)}.", fields=("where",))
        places = ((sign, find(columns, [text[: sign.start()].strip()])[0]) for sign in signs)
        if found := next(((sign, place) for sign, place in places if place >= 0), None):
            sign, place = found
            conditions.append(Condition(columns[place], sign[0].replace("==", "="), text[sign.end() :].strip()))
        else:
            rest.append(text)
    return conditions, rest


def refuse_unknown_columns(texts: Sequence[str], columns: pd.Index) -> None:
    locate(columns, [_SIGN.split(text)[0].strip() for text in texts])


def refuse_absent_values(frame: pd.DataFrame, conditions: Iterable[Condition]) -> None:
    """A mistyped value would keep nobody or, after "!=", everybody."""
    for name, sign, value in conditions:
        if sign not in _ORDERS and value and not _equal(frame[name], value).any():
            held = quoted_list(levels_of(frame[name])[1], 12)
            raise InputError(f"Column {quoted(name)} never holds {quoted(value)}. It holds {held}.", fields=("where",))


def meeting(
    frame: pd.DataFrame, conditions: Sequence[Condition], patient: Ints, order: DateOrder | None
) -> dict[str, Bools]:
    """For each condition in words, the rows that meet it. Several with "=" on one column are alternatives.

    A column with one value for each patient speaks for all their rows, also where it was filled in only once.
    """
    met = {}
    for name, sign, value in conditions:
        column = _spread(frame[name], patient)
        if sign == "=":
            values = [each.value for each in conditions if (each.column, each.sign) == (name, sign)]
            words = " or ".join(quoted(each) if each else "empty" for each in values)
            met[f"{quoted(name)} = {words}"] = np.any([_equal(column, each) for each in values], axis=0)
        elif sign == "!=":
            met[f"{quoted(name)} ≠ {quoted(value) if value else 'empty'}"] = ~_equal(column, value)
        else:
            met[f"{quoted(name)} {sign} {value}"] = _ORDERS[sign](*_sizes(column, value, order))
    return met


def _spread(column: pd.Series, patient: Ints) -> pd.Series:
    if not column.hasnans or patient.max() + 1 == len(patient):
        return column
    rows = column.groupby(patient)
    return rows.transform("first") if rows.nunique().max() <= 1 else column


def _equal(column: pd.Series, value: str) -> Bools:
    codes, levels = levels_of(column)
    key = level_key(" ".join(value.split()))
    return np.array([*(level_key(level) == key for level in levels), not value])[codes]


def _sizes(column: pd.Series, value: str, order: DateOrder | None) -> tuple[Floats, float]:
    bound = pd.Series([value], dtype="category", name=column.name)
    if re.match(DATE, value):
        (days, (day,)), _ = as_days([column, bound], order)
        return np.floor(days), day
    if np.isnan(number := as_numbers(bound)[0]):
        raise InputError(
            f"Column {quoted(column.name)} can be above or below a number or a date, but not {quoted(value)}.",
            fields=("where",),
        )
    if len(stray := stray_cells(column)):
        raise InputError(f"Column {quoted(column.name)} can't be compared with {value}: it holds {cell_list(stray)}.")
    return as_numbers(column), number
