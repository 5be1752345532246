"""Replaying a model's stored decisions on another table."""

import pandas as pd

from survcore.data.cohort import Cohort
from survcore.data.encoding import Encoder, refuse_stray_cells
from survcore.data.gathering import gather_patients
from survcore.data.joining import join
from survcore.data.patients import propose_id, split_groups
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import quoted_list
from survcore.tables.names import as_named, locate
from survcore.tables.options import ReadOptions
from survcore.tables.reading import Source, Table, read_table
from survcore.tables.values import as_categories, as_labels, as_numbers, number_columns, with_columns


def _read_like(source: Source, spec: CohortSpec, options: ReadOptions | None = None) -> Table:
    """Detect this file's own dialect, but keep what the user said about missing values and repeated names."""
    options, stored = options or ReadOptions(), spec.reading
    return read_table(
        source,
        options.but(
            missing=tuple(dict.fromkeys(stored.missing + options.missing)),
            keep_last_rows=options.keep_last_rows or isinstance(source, pd.DataFrame),
            repeated_names=options.repeated_names or stored.repeated_names,
        ),
    )


def read_new_patients(
    source: Source, spec: CohortSpec, encoder: Encoder, options: ReadOptions | None = None, second: Source | None = None
) -> pd.DataFrame:
    """One row per input row: the ID as text, if the table has one, then the model's columns under the model's names."""
    table = _read_like(source, spec, options)
    frame, id_column = table.frame, _own_id(table, spec, encoder)
    if second is not None:
        joined = join(frame, id_column, read_table(second, spec.join_reading.but(sheet=None)), None)
        if not joined.matched.all():
            absent = as_labels(frame[id_column])[~joined.matched]
            raise InputError(f"Patient {quoted_list(absent)} is not in the second table. Add or remove them.")
        _refuse_varying(joined.varying, encoder)
        frame = joined.frame
    replayed = _replay(frame, spec, encoder)
    if id_column:
        replayed = pd.concat([pd.DataFrame({id_column: as_labels(frame[id_column])}), replayed], axis=1, copy=False)
    return replayed


def external_cohort(source: Source, spec: CohortSpec, encoder: Encoder, second: Source | None = None) -> Cohort:
    """Another hospital's patients, with the outcome that `spec` describes and exactly the model's columns.

    Make `spec` from the model's with `for_another_table`, then change what differs.
    """
    table = read_table(source, spec.reading)
    if spec.id and not (table.frame.columns.str.casefold() == spec.id.casefold()).any():
        spec = spec.but(id=None)
    found = gather_patients(table, spec, second)
    _refuse_varying(found.varying, encoder)
    predictors = _replay(found.frame, spec, encoder)
    used = {*as_named(found.frame.columns, encoder.inputs), *found.spec.outcome_columns, *found.varying}
    spare = [name for name, kind in found.kinds.items() if kind in ("number", "category") and name not in used]
    others = found.frame[spare].reset_index(drop=True)
    others = with_columns(
        others, {name: as_categories(others[name]) for name in spare if found.kinds[name] != "number"}
    )
    groups = split_groups(predictors, found.outcome.time, found.outcome.event, found.relatives)
    kinds = {name: "category" if name in encoder.levels else "number" for name in encoder.inputs}
    return Cohort(
        predictors,
        others,
        found.outcome,
        found.ids,
        groups,
        found.flow,
        found.dropped,
        {},
        kinds,
        found.notes,
        found.spec,
        table.name,
    )


def _own_id(table: Table, spec: CohortSpec, encoder: Encoder) -> str:
    """The model's ID column if this table has it, or else the likeliest one."""
    spare = {name: kind for name, kind in table.kinds.items() if name not in encoder.inputs}
    same = (name for name in spare if spec.id and name.casefold() == spec.id.casefold())
    return next(same, None) or propose_id(table.frame, spare)


def _refuse_varying(varying: list[str], encoder: Encoder) -> None:
    if needed := [name for name in varying if name in encoder.inputs]:
        raise InputError(f"Column {quoted_list(needed)} has several values for one patient. Keep the one at time zero.")


def _replay(frame: pd.DataFrame, spec: CohortSpec, encoder: Encoder) -> pd.DataFrame:
    frame = frame.iloc[:, locate(frame.columns, encoder.inputs)].set_axis(encoder.inputs, axis=1, copy=False)
    converted = {name: as_categories(frame[name]).array for name in encoder.levels}
    for name in frame.columns[~number_columns(frame)].difference(list(encoder.levels), sort=False):
        if spec.stray_text not in ("number", "missing"):
            refuse_stray_cells(frame[name])
        converted[name] = as_numbers(frame[name], inside_text=spec.stray_text == "number")
    return with_columns(frame, converted).set_axis(range(len(frame)), copy=False)
