"""The one route from another table's raw columns to a model's predictors: read, match, replay, check, convert."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.cohort import Cohort
from survcore.data.encoding import Encoder
from survcore.data.entry import entry_times
from survcore.data.identifiers import identifying_columns
from survcore.data.intake import Intake
from survcore.data.matching.applying import in_model_terms, matched
from survcore.data.matching.choices import EVERY_COLUMN, Matching
from survcore.data.matching.mismatches import absent_columns, absent_role, mismatches, with_words
from survcore.data.population import external_population
from survcore.data.rows.joining import join
from survcore.data.spec import CohortSpec
from survcore.data.steps import cleaned, replay_steps
from survcore.errors import InputError
from survcore.messages import quoted_list
from survcore.questions import Inquiry, OpenQuestions, inquiring
from survcore.tables.names import find
from survcore.tables.options import ReadOptions
from survcore.tables.reading import Source, Table, read_table
from survcore.tables.values import as_labels, as_predictors, number_columns, with_columns

Rows: TypeAlias = Source | pd.Series | Mapping[str, Any]
"""A table, or one patient as a Series or a dict."""

_AS_THEY_ARE = Matching()


@dataclass(frozen=True, eq=False, repr=False)
class NewPatients:
    """Patients to predict for, in the table's order. Both frames are indexed by the row's number in the file.

    Attributes
    ----------
    predictors : exactly the model's columns, as numbers and categories
    ids : as text, the columns that name each row; none if the table has none
    spare : the table's columns that the model does not use
    entry : for a model with late entry, when each patient entered
    flags : for each row, what the model's steps found, such as that it is outside the model's conditions; or ""
    are_told_apart : whether the first of the IDs is filled and different in every row of the whole table
    notes : how the table was read and matched
    """

    predictors: pd.DataFrame
    ids: pd.DataFrame
    spare: Sequence[str]
    entry: Floats | None
    flags: Sequence[str]
    are_told_apart: bool
    notes: Sequence[str]

    def __len__(self) -> int:
        return len(self.predictors)

    def __getitem__(self, rows: slice) -> "NewPatients":
        entry = None if self.entry is None else self.entry[rows]
        frames = {"predictors": self.predictors.iloc[rows], "ids": self.ids.iloc[rows]}
        return replace(self, **frames, entry=entry, flags=self.flags[rows])


def new_patients(
    source: Rows,
    spec: CohortSpec,
    encoder: Encoder,
    matching: Matching = _AS_THEY_ARE,
    options: ReadOptions | None = None,
    second: Source | None = None,
) -> NewPatients:
    """Every row of a table, prepared as the model's training patients were.

    Parameters
    ----------
    source : a file, a DataFrame, a `Table`, or one patient
    spec, encoder : the model's
    matching : how the table's names and values correspond to the model's
    options : how to read the file; its dialect is detected afresh, but the model's codes for missing still hold
    second : a table of further columns, joined on the ID

    Raises
    ------
    OpenQuestions : if a column is absent, or largely new, empty or on another scale; `Matching` holds the answers
    """
    tables = [_read_like(source, spec, options)]
    tables += [] if second is None else [read_table(second, ReadOptions(missing=spec.join_reading.missing))]
    (table, *others), matching = _matched(tables, matching, spec, encoder, _entry_role(spec))
    frame, notes = table.frame, list(table.detected.notes)
    spare = _spare(frame, spec, encoder)
    named = identifying_columns(frame, spare, matching.id, spec.id)
    for other in others:
        frame = _joined(frame, next(iter(named), None), other, spec, encoder)
    # Rows are taken for one patient's visits only by an ID that is known to be the patient's.
    certain = named and (matching.id or (spec.id and find(pd.Index(named), [spec.id])[0] >= 0))
    steps = spec.rewritten(stray_cells=spec.stray_cells | matching.stray_cells) if matching.stray_cells else spec
    replayed = replay_steps(frame, steps, named[0] if certain else "")
    frame = replayed.frame
    predictors, absent = _predictors(frame, spec, encoder, matching, ~np.array(replayed.flags, object).astype(bool))
    notes += [f"Imputed for everyone, as the table lacks it: {quoted_list(absent)}."] if absent else []
    return NewPatients(
        predictors=predictors,
        ids=pd.DataFrame({name: as_labels(frame[name]) for name in named}, index=frame.index),
        spare=spare,
        entry=entry_times(frame, spec),
        flags=replayed.flags,
        are_told_apart=bool(named) and frame[named[0]].nunique() == len(frame),
        notes=notes,
    )


def model_columns(patients: Rows, spec: CohortSpec, encoder: Encoder) -> pd.DataFrame:
    """`new_patients`' predictors, row for row. Predictors that it gave, or a cohort's, come back without a question."""
    row_for_row = spec.rewritten(entry=None, where=()) if spec.entry or spec.where else spec
    if not isinstance(patients, pd.DataFrame):
        return new_patients(patients, row_for_row, encoder, Matching(id="")).predictors
    if not len(patients):
        return encoder.reference().iloc[:0]
    patients = patients.drop(columns=spec.entry) if spec.entry in patients.columns else patients
    prepared = encoder.takes(patients)
    if prepared and not (spec.reading.missing or spec.missing or spec.merge):
        return patients
    places = find(patients.columns, encoder.inputs)
    needed = patients if (places < 0).any() else patients.iloc[:, places]
    matching = Matching(id="", as_it_is=(EVERY_COLUMN,) if prepared else ())
    return new_patients(needed, row_for_row, encoder, matching).predictors.set_axis(patients.index, copy=False)


def entry_column(patients: Rows, spec: CohortSpec) -> Floats | None:
    """The `entry_times` of raw rows."""
    if not spec.entry or (isinstance(patients, pd.DataFrame) and not len(patients)):
        return None
    if isinstance(patients, pd.DataFrame):
        places = find(patients.columns, [spec.entry, *filter(None, [spec.start])])
        patients = patients.iloc[:, places[places >= 0] if places[0] >= 0 else [0]]
    return entry_times(cleaned(_read_like(patients, spec, None).frame, spec), spec)


def external_cohort(
    source: Source, spec: CohortSpec, encoder: Encoder, second: Source | None = None, matching: Matching = _AS_THEY_ARE
) -> Cohort:
    """Another hospital's patients, with the outcome that `spec` describes and exactly the model's columns.

    Parameters
    ----------
    source, second : the table, and one of further columns to join on the ID
    spec : the model's `spec.for_another_table()`, with whatever differs changed
    encoder : the model's
    matching : how the table's names and values correspond to the model's

    Raises
    ------
    OpenQuestions : as `build_cohort` and `new_patients` do
    """
    tables = [read_table(source, spec.reading), *([] if second is None else [read_table(second, spec.join_reading)])]
    (table, *others), matching = _matched(tables, matching, spec, encoder, _entry_role(spec) | _endpoint_roles(spec))
    found = external_population(table, spec, *others)
    _refuse_varying(found.varying, encoder)
    predictors, absent = _predictors(found.frame, found.spec, encoder, matching)
    predictors = predictors.set_axis(range(len(predictors)), copy=False)
    usable = (name for name in _spare(found.frame, found.spec, encoder) if name not in found.varying)
    kinds = {name: found.kinds[name] for name in usable if found.kinds[name] in ("number", "category")}
    categories = [name for name, kind in kinds.items() if kind == "category"]
    unlike = "every column" if EVERY_COLUMN in matching.as_it_is else quoted_list(matching.as_it_is)
    vouched = [f"At your request, {unlike} was taken as it is, however unlike the model’s."] if unlike else []
    return Cohort(
        predictors=predictors,
        others=as_predictors(found.frame[list(kinds)], categories).reset_index(drop=True),
        outcome=found.outcome,
        ids=found.ids,
        groups=found.groups,
        flow=found.flow,
        dropped=found.dropped,
        left_out={},
        kinds={name: "category" if name in encoder.levels else "number" for name in encoder.inputs},
        notes=[*found.notes, *vouched],
        spec=found.spec,
        name=table.name,
        absent=absent,
    )


def as_frame(values: pd.Series | Mapping[str, Any]) -> pd.DataFrame:
    """One patient's values by column, or lists of several patients'."""
    by_column = isinstance(values, Mapping) and any(np.ndim(value) for value in values.values())
    return pd.DataFrame(values if by_column else [dict(values)])


def _read_like(source: Rows, spec: CohortSpec, options: ReadOptions | None) -> Table:
    """Detect this file's own dialect, but keep what the user said about missing values and repeated names."""
    if isinstance(source, pd.Series | Mapping):
        source = as_frame(source)
    options, stored = options or ReadOptions(), spec.reading
    return read_table(
        source,
        options.but(
            missing=tuple(dict.fromkeys(stored.missing + options.missing)),
            keep_last_rows=options.keep_last_rows or isinstance(source, pd.DataFrame),
            repeated_names=options.repeated_names or stored.repeated_names,
        ),
    )


def _matched(
    tables: list[Table], matching: Matching, spec: CohortSpec, encoder: Encoder, roles: Mapping[str, str]
) -> tuple[list[Table], Matching]:
    """The tables in the model's terms. The first must have the columns of these further `roles`."""
    matching = in_model_terms(matching, tables, encoder)
    tables = [matched(table, matching, encoder, spec.merge) for table in tables]
    frame = tables[0].frame
    if lacking := [name for name in roles if find(frame.columns, [name])[0] < 0]:
        raise OpenQuestions(*(absent_role(name, _spare(frame, spec, encoder), roles[name]) for name in lacking))
    return tables, matching


def _entry_role(spec: CohortSpec) -> dict[str, str]:
    return {spec.entry: "says when each patient entered"} if spec.entry else {}


def _endpoint_roles(spec: CohortSpec) -> dict[str, str]:
    endpoints = {"a further endpoint": spec.or_events, "a competing event": spec.competing_events}
    return {
        name: f"is the {part} of {words}"
        for words, listed in endpoints.items()
        for each in listed
        for part, name in (("time", each.time), ("status", each.status))
    }


def _joined(frame: pd.DataFrame, key: str | None, second: Table, spec: CohortSpec, encoder: Encoder) -> pd.DataFrame:
    with inquiring() as inquiry:
        joined = join(frame, key, second, Intake(spec, inquiry))
    if not joined.matched.all():
        absent = as_labels(frame[key])[~joined.matched]
        raise InputError(f"Patient {quoted_list(absent)} is not in the second table. Add or remove them.")
    _refuse_varying(joined.varying, encoder)
    return joined.frame


def _spare(frame: pd.DataFrame, spec: CohortSpec, encoder: Encoder) -> list[str]:
    """The columns that are neither the model's predictors nor its outcome."""
    taken = find(frame.columns, [*encoder.inputs, *spec.outcome_columns])
    return list(frame.columns.delete(taken[taken >= 0]))


def _refuse_varying(varying: list[str], encoder: Encoder) -> None:
    if needed := [name for name in varying if name in encoder.inputs]:
        raise InputError(f"Column {quoted_list(needed)} has several values for one patient. Keep the one at time zero.")


def _predictors(
    frame: pd.DataFrame, spec: CohortSpec, encoder: Encoder, matching: Matching, eligible: Bools | None = None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The model's columns once nothing is left to ask about them, and those that the table does without.

    Rows that are not `eligible` are flagged already, and are bound to differ from the model's patients.
    """
    with inquiring() as inquiry:
        raw, matching = _under_model_names(frame, spec, encoder, matching, inquiry)
        if spec.stray_text in ("number", "missing"):
            stored = dict.fromkeys(raw.columns[~number_columns(raw)], spec.stray_text)
            matching = matching.but(stray_cells=stored | matching.stray_cells)
        compared = raw if eligible is None or eligible.all() or not eligible.any() else raw[eligible]
        inquiry.extend(with_words(each, spec) for each in mismatches(compared, encoder, matching, spec.bands))
    inside_text = [name for name, taken in matching.stray_cells.items() if taken == "number"]
    return as_predictors(raw, encoder.levels, inside_text), matching.absent


def _under_model_names(
    frame: pd.DataFrame, spec: CohortSpec, encoder: Encoder, matching: Matching, inquiry: Inquiry
) -> tuple[pd.DataFrame, Matching]:
    """Exactly the model's columns, empty where the table lacks them; those are then all in `matching.absent`."""
    places = find(frame.columns, encoder.inputs)
    lacking = encoder.inputs[places < 0].tolist()
    if EVERY_COLUMN not in matching.absent and (unsaid := [name for name in lacking if name not in matching.absent]):
        questions = absent_columns(frame, unsaid, _spare(frame, spec, encoder), encoder)
        inquiry.extend(with_words(each, spec) for each in questions)
    absent = encoder.inputs[(places < 0) | encoder.inputs.isin(matching.absent)]
    if len(absent) == len(encoder.inputs) and not inquiry.questions:
        raise InputError(f"The table has none of the model’s columns: {quoted_list(absent, 12)}.")
    raw = frame.iloc[:, np.maximum(places, 0)].set_axis(encoder.inputs, axis=1, copy=False)
    return with_columns(raw, dict.fromkeys(absent, np.nan)), matching.but(absent=tuple(absent))
