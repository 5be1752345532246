"""The columns by which each row of a table of predictions can be traced, whatever they are called."""

from collections.abc import Sequence

import pandas as pd

from survcore.tables.kinds import propose_kinds
from survcore.tables.names import as_named, find, names_a_patient
from survcore.tables.values import is_number

_MOST_CARRIED = 3
_MOST_LOOKED_AT = 300
_DISTINCT_SHARE = 0.5  # of the rows; an ID may repeat, but a category mostly does
_SMALLEST_SERIAL_NUMBER = 10_000  # smaller whole numbers are as likely to be measurements


def identifying_columns(frame: pd.DataFrame, spare: Sequence[str], chosen: str | None, usual: str | None) -> list[str]:
    """The `chosen` column; or else the model's `usual` ID; or else the `spare` columns that look like IDs or names."""
    if chosen is not None:
        return list(as_named(frame.columns, [chosen])) if chosen else []
    if usual and (at := find(frame.columns, [usual])[0]) >= 0:
        return [frame.columns[at]]
    filled = [name for name in spare[:_MOST_LOOKED_AT] if frame[name].notna().any()]
    kinds = propose_kinds(frame[filled])
    found = [name for name in filled if names_a_patient(name) or _tells_rows_apart(frame[name], kinds[name])]
    found.sort(key=lambda name: (not names_a_patient(name), name.startswith("Unnamed: "), kinds[name] != "id"))
    leading = [name for name in filled[:1] if name == frame.columns[0] and not _has_fractions(frame[name])]
    return list(dict.fromkeys(found[:_MOST_CARRIED] + leading))


def _tells_rows_apart(column: pd.Series, kind: str) -> bool:
    if kind == "id":
        return True
    if kind == "date" or column.nunique() < _DISTINCT_SHARE * len(column):
        return False
    return not is_number(column) or (not _has_fractions(column) and column.min() >= _SMALLEST_SERIAL_NUMBER)


def _has_fractions(column: pd.Series) -> bool:
    return is_number(column) and bool((column % 1 > 0).any())
