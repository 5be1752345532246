"""Fitting a spec to one table: its spelling of the columns' names, and what the file says about them."""

import re

import numpy as np
import pandas as pd

from survcore.data.intake import Intake
from survcore.data.outcome.times import unit_in_name
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.errors import InputError
from survcore.messages import counted, quoted
from survcore.tables.cells import PLAIN_NUMBER
from survcore.tables.layout import Detected
from survcore.tables.names import as_named, find, locate
from survcore.tables.reading import Table, read_table
from survcore.tables.values import is_number, with_columns

_ROLES = ("time", "event", "start", "entry", "event_time", "visit_time", "id")


def as_spelt(spec: CohortSpec, columns: pd.Index) -> CohortSpec:
    """With the columns that have a role under the table's names. One that only an earlier table had is open again."""
    dispensable = [field for field in ("id", "event_time", "visit_time") if getattr(spec, field)]
    spec = spec.reopened(*(field for field in dispensable if find(columns, [getattr(spec, field)])[0] < 0))
    single = {field: as_named(columns, [name])[0] for field in _ROLES if (name := getattr(spec, field))}
    endpoints = {
        field: [(*(as_named(columns, [name])[0] for name in each[:2]), each.value) for each in listed]
        for field, listed in (("or_events", spec.or_events), ("competing_events", spec.competing_events))
    }
    spec = spec.rewritten(**single, **endpoints, time_fallbacks=as_named(columns, spec.time_fallbacks))
    if spec.id in spec.outcome_columns or {spec.start, spec.entry} & {*spec.time_columns, spec.event}:
        raise InputError("The ID, the start date, the entry and the time must be different columns.")
    if both := set(spec.or_events) & set(spec.competing_events):
        raise InputError(f"{quoted(both.pop().status)} can't be both part of the event and a competing event.")
    return spec


def in_own_unit(spec: CohortSpec) -> CohortSpec:
    """With the landmark and the stop of a model's spec in the time unit of this table."""
    if not {spec.window_unit, spec.time_unit} <= DAYS_PER_UNIT.keys():
        return spec
    factor = DAYS_PER_UNIT[spec.window_unit] / DAYS_PER_UNIT[spec.time_unit]
    stop_at = spec.stop_at and spec.stop_at * factor
    return spec.rewritten(landmark=spec.landmark * factor, stop_at=stop_at, window_unit=spec.time_unit)


def refuse_unknown_columns(spec: CohortSpec, columns: pd.Index) -> None:
    """A step for a mistyped column would otherwise do nothing without a word."""
    for names in (spec.missing, spec.stray_cells, spec.merge, spec.bands, spec.keep_values, spec.not_competing):
        if names:
            locate(columns, list(names))


def with_times_like_codes(table: Table, intake: Intake) -> pd.DataFrame:
    """The table's cells, with a follow-up of 999 days kept although 999 means missing in every other column.

    A number is taken for a real time if others lie on both sides of it and it is no commoner than they are.
    """
    frame, codes = table.frame, [code for code in table.options.missing if re.fullmatch(PLAIN_NUMBER, code)]
    gapped = [name for name in intake.spec.time_columns if is_number(frame[name]) and frame[name].hasnans]
    within = [code for code in codes if any(frame[name].min() < float(code) < frame[name].max() for name in gapped)]
    if not within or table.source is None:
        return frame
    fewer = [code for code in table.options.missing if code not in within]
    written = read_table(table.source, table.options.but(missing=fewer)).frame.reindex(frame.index)
    restored = {}
    for name in gapped:
        counts = written[name][frame[name].isna()].value_counts()
        real = counts[counts <= max(2, frame[name].value_counts().max())]
        real = real[
            ~np.isin(real.index, list(map(float, filter(codes.__contains__, intake.spec.missing.get(name, ())))))
        ]
        restored[name] = frame[name].mask(written[name].isin(real.index), written[name])
        intake.notes += [
            f"In column {quoted(name)}, {time:g} is a time like the others ({counted(count, 'row')}), not missing."
            for time, count in real.items()
        ]
    return with_columns(frame, restored)


def with_described_unit(spec: CohortSpec, detected: Detected) -> CohortSpec:
    """With the time unit that the file itself gives, if nothing else does."""
    described = unit_in_name(f"{detected.units.get(spec.time, '')} {detected.labels.get(spec.time, '')}")
    return spec.deciding(time_unit=spec.time_unit or described)


def with_descriptions(spec: CohortSpec, files: list[Detected]) -> CohortSpec:
    """With the files' own labels and units for the columns that are used. The user's come first."""
    used = {*(spec.predictors or ()), *spec.outcome_columns}
    described = {
        field: {name: words for each in reversed(files) for name, words in getattr(each, field).items() if name in used}
        for field in ("labels", "units")
    }
    return spec.deciding(**{field: found | getattr(spec, field) for field, found in described.items()})
