"""Each row's time and status, from durations or from dates."""

import re
from datetime import date
from functools import reduce

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.data.status import read_status
from survcore.errors import InputError
from survcore.messages import cell_list, quoted
from survcore.tables.dates import as_days
from survcore.tables.names import words
from survcore.tables.values import as_numbers, stray_cells


def unit_in_name(name: str) -> str:
    found = [unit for unit in DAYS_PER_UNIT if re.search(rf"{unit}$|\b{unit}?\b", words(name))]
    return found[0] if len(found) == 1 else ""


def is_event_date(spec: CohortSpec, kinds: dict[str, str]) -> bool:
    """Whether the status column is a date or a time, which is filled only if the event happened."""
    return spec.event in spec.time_columns or kinds[spec.event] == "date"


def lacks_censoring_time(spec: CohortSpec) -> bool:
    return spec.event == spec.time and not (spec.time_fallbacks or spec.study_end)


def read_follow_up(frame: pd.DataFrame, kinds: dict[str, str], spec: CohortSpec) -> tuple[Floats, Floats, CohortSpec]:
    """Times and 0/1 statuses, NaN where unknown, and the spec with what was settled on the way."""
    if is_event_date(spec, kinds):
        if lacks_censoring_time(spec):
            raise InputError(
                f"Column {quoted(spec.event)} is both the time and the event, so patients without the event have no "
                "time. Add the column of their last follow-up (a second --time) or the end of the study (--study-end)."
            )
        spec = spec.but(event_if_filled=True)
    status, spec = read_status(frame[spec.event], spec)
    if spec.start is not None:
        return _between_dates(frame, status, spec, spec.start)
    if spec.study_end is not None:
        raise InputError("An end of study needs dates: name the column of start dates too (--start).")
    units = {unit_in_name(name) for name in spec.time_columns} - {""}
    if len(units) > 1:
        raise InputError(f"The time columns are named in {' and '.join(sorted(units))}. They must share one unit.")
    time = _first_filled([_durations(frame[name], kinds[name]) for name in spec.time_columns])
    return time, status, spec.but(time_unit=spec.time_unit or "".join(units))


def _durations(column: pd.Series, kind: str) -> Floats:
    if kind == "date":
        raise InputError(
            f"Column {quoted(column.name)} holds dates, not durations. Name the column of start dates too (--start)."
        )
    if len(stray := stray_cells(column)):
        raise InputError(
            f"The time column {quoted(column.name)} must hold numbers, but has {cell_list(stray)}. Correct those "
            "cells, or name their text as a spelling of missing (--missing)."
        )
    return as_numbers(column)


def _first_filled(columns: list[Floats]) -> Floats:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), columns)


def _between_dates(
    frame: pd.DataFrame, status: Floats, spec: CohortSpec, start: str
) -> tuple[Floats, Floats, CohortSpec]:
    unit = spec.time_unit or "days"
    if unit not in DAYS_PER_UNIT:
        raise InputError(f"Time between dates is counted in {', '.join(DAYS_PER_UNIT)}; not in {quoted(unit)}.")
    (began, *ends), order = as_days([frame[name] for name in (start, *spec.time_columns)], spec.date_order)
    ended = _first_filled(ends)
    if spec.study_end is not None:
        last_day = (spec.study_end - date(1970, 1, 1)).days
        later = ended >= last_day + 1
        ended = np.where(later | (np.isnan(ended) & (status == 0)), last_day, ended)
        status = np.where(later, 0.0, status)
    ended = np.where(ended == np.floor(began), began, ended)  # the same day, when only the start has a time of day
    return (ended - began) / DAYS_PER_UNIT[unit], status, spec.but(time_unit=unit, date_order=order)
