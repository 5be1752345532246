"""Columns of durations or of dates, as times on one scale."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.intake import Intake
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.errors import InputError
from survcore.messages import cell_list, quoted
from survcore.questions import Answer
from survcore.tables.dates import as_days
from survcore.tables.kinds import propose_kinds
from survcore.tables.names import as_named, find, words
from survcore.tables.options import DateOrder
from survcore.tables.values import as_labels, as_numbers, stray_cells

_MOST_SPARE_DATES = 30
_SHIFTED = 0.2  # with this share of dates in the future, they were all moved to hide who the patients are
_MOST_DATES_NAMED = 20


@dataclass(frozen=True, eq=False)
class Times:
    """The columns that end follow-up, as written: durations, or days since 1970 where there is an `origin`."""

    written: dict[str, Floats]
    origin: Floats | None = None  # each row's time zero
    days_per_unit: float = 1.0

    def elapsed(self, written: Floats) -> Floats:
        """Since time zero, in the spec's unit."""
        if self.origin is None:
            return written
        same_day = written == np.floor(self.origin)  # when only the start has a time of day
        return np.where(same_day, 0.0, written - self.origin) / self.days_per_unit

    def within(self, patient: Ints) -> Self:
        """With each patient's earliest start as time zero of all their rows, as it is often written only once."""
        return self if self.origin is None else replace(self, origin=earliest(self.origin, patient))


def earliest(values: Floats, patient: Ints) -> Floats:
    """For each row, the smallest of that patient's values."""
    return np.asarray(pd.Series(values).groupby(patient).transform("min"))


def day_number(day: date) -> int:
    return (day - date(1970, 1, 1)).days


def unit_in_name(name: str) -> str:
    found = [unit for unit in DAYS_PER_UNIT if re.search(rf"{unit}$|\b{unit}?\b", words(name))]
    return found[0] if len(found) == 1 else ""


def read_times(frame: pd.DataFrame, kinds: dict[str, str], intake: Intake) -> Times:
    """Every endpoint's time. With dates, the table's other dates are read too, to check the outcome against."""
    spec = intake.spec
    further = [each.time for each in (*spec.or_events, *spec.competing_events)]
    names = list(dict.fromkeys([*spec.time_columns, *filter(None, [spec.event_time]), *further]))
    if spec.start is None:
        if spec.study_end is not None:
            raise InputError("An end of study needs dates: name the column of start dates too.", fields=("start",))
        units = {unit_in_name(name) for name in names} - {""}
        if len(units) > 1:
            raise InputError(f"The time columns are named in {' and '.join(sorted(units))}. They must share one unit.")
        intake.decide(time_unit=spec.time_unit or "".join(units))
        return Times({name: durations(frame[name], kinds[name]) for name in names})
    names += [name for name in (spec.entry, spec.event) if name and kinds[name] == "date" and name not in names]
    (began, *ends), order = as_days([frame[name] for name in (spec.start, *names)], spec.date_order)
    intake.decide(time_unit=spec.time_unit or "days", date_order=order)
    written = dict(zip(names, ends, strict=True))
    for name, days in {spec.start: began, **written}.items():
        _ask_about_future(frame[name], days, intake)
    spare = [name for name, kind in kinds.items() if kind == "date" and name not in (*names, spec.start)]
    return Times(readable_dates(frame, spare, order) | written, began, _days_per_unit(intake.spec))


def readable_dates(frame: pd.DataFrame, names: Sequence[str], order: DateOrder | None) -> dict[str, Floats]:
    """Those of these columns that can be read as dates without asking, in days since 1970."""
    days = {}
    for name in names[:_MOST_SPARE_DATES]:
        with suppress(InputError):
            (days[name],), _ = as_days([frame[name]], order)
    return days


def durations(column: pd.Series, kind: str) -> Floats:
    if kind == "date":
        raise InputError(
            f"Column {quoted(column.name)} holds dates, not durations. Name the column of start dates too.",
            fields=("start",),
        )
    if len(stray := stray_cells(column)):
        raise InputError(
            f"The time column {quoted(column.name)} must hold numbers, but has {cell_list(stray)}. Correct those "
            "cells, or name their text as a spelling of missing.",
            fields=("missing",),
        )
    return as_numbers(column)


def visit_times(frame: pd.DataFrame, spec: CohortSpec, patient: Ints) -> Floats:
    """When each visit took place. Dates count from the patient's start date or, without one, their first visit."""
    (name,) = as_named(frame.columns, [spec.visit_time or ""])
    if (kind := propose_kinds(frame[[name]])[name]) != "date":
        return durations(frame[name], kind)
    start = find(frame.columns, [spec.start])[0] if spec.start else -1
    (days, began), _ = as_days([frame[name], frame.iloc[:, start] if start >= 0 else frame[name]], spec.date_order)
    per_unit = _days_per_unit(spec) if spec.landmark else 1.0
    return np.asarray((np.floor(days) - np.floor(earliest(began, patient))) / per_unit)


def on_age_scale(follow_up: Floats, age: Floats, unit: str) -> Floats:
    """The age in years at which follow-up ended, from the age at entry and the time since, counted in `unit`."""
    return age + follow_up * DAYS_PER_UNIT[unit] / DAYS_PER_UNIT["years"]


def _days_per_unit(spec: CohortSpec) -> float:
    if spec.time_unit not in DAYS_PER_UNIT:
        wrong = f"; not in {quoted(spec.time_unit)}" if spec.time_unit else ". Say which"
        raise InputError(f"Time between dates is counted in {', '.join(DAYS_PER_UNIT)}{wrong}.", fields=("time_unit",))
    return DAYS_PER_UNIT[spec.time_unit]


def _ask_about_future(column: pd.Series, days: Floats, intake: Intake) -> None:
    future = column[days > day_number(date.today()) + 1]
    trusted = intake.spec.keep_all_values or column.name in intake.spec.keep_values
    if len(future) and len(future) <= max(1, _SHIFTED * column.count()) and not trusted:
        cells = tuple(pd.unique(as_labels(future))[:_MOST_DATES_NAMED])
        intake.ask(
            "future_date",
            f"Column {quoted(column.name)} has dates in the future: {cell_list(future)}. If they are mistyped, it is "
            "best to correct the file.",
            [
                Answer("treat them as missing", {"missing": {column.name: cells}}),
                Answer("use them as written", {"keep_values": (column.name,)}),
            ],
            [column.name],
            future.index,
        )
