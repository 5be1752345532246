"""From the rows of a table to the patients who can be analysed, accounting for everyone left out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Bools, Ints
from survcore.data import flow, steps
from survcore.data.intake import Intake
from survcore.data.outcome.endings import Endings
from survcore.data.outcome.follow_up import is_event_date, read_follow_up
from survcore.data.outcome.status import refuse_absent_statuses
from survcore.data.predictors.odd_values import ask_about_odd_times
from survcore.data.rows import conditions
from survcore.data.rows.groups import find_groups
from survcore.data.rows.identity import (
    id_labels,
    patient_numbers,
    propose_id,
    record_numbers,
)
from survcore.data.rows.joining import join
from survcore.data.rows.patients import Patients, one_row_each
from survcore.data.spec import CohortSpec
from survcore.data.spelling import as_spelt, in_own_unit, refuse_unknown_columns, with_times_like_codes
from survcore.errors import InputError
from survcore.messages import quoted
from survcore.questions import inquiring
from survcore.stats.outcome import COMPETING, Outcome
from survcore.tables.names import names_a_patient
from survcore.tables.reading import Source, Table, read_table


@dataclass(frozen=True, eq=False)
class Population:
    """A cohort before its predictors are chosen. Frames are indexed by each patient's first row in the file."""

    frame: pd.DataFrame
    kinds: dict[str, str]
    added: frozenset[str]  # the second table's columns
    varying: list[str]  # columns with several values for one patient
    later: list[str]  # columns that only later rows of a patient fill
    dates: pd.DataFrame  # the table's spare dates, as times since time zero
    outcome: Outcome
    recorded: Outcome  # as the table has it, before any landmark or stop
    ids: NDArray[Any]
    groups: Ints
    flow: pd.DataFrame
    dropped: pd.DataFrame
    spec: CohortSpec
    notes: list[str]


def external_population(table: Table, spec: CohortSpec, second: Source | None = None) -> Population:
    """Another table's patients, after every step of a model's spec. Raises all its questions as `OpenQuestions`."""
    with inquiring() as inquiry:
        joined = None if second is None else read_table(second, spec.join_reading)
        found = study_population(table, joined, Intake(spec, inquiry), training=False)
    kinds = found.kinds | {name: "category" for name in spec.bands if name in found.kinds}
    return replace(found, frame=steps.banded(found.frame, found.spec), kinds=kinds)


def study_population(table: Table, second: Table | None, intake: Intake, training: bool = True) -> Population:
    """Keep the rows asked for, settle the outcome and the ID, join the second table, and leave out who can't count.

    A table for `training` must have every column and value that the spec names.
    """
    intake.notes += table.detected.notes
    intake.spec = as_spelt(intake.spec, table.frame.columns).rewritten(reading=table.options)
    frame = steps.cleaned(with_times_like_codes(table, intake), intake.spec)
    kinds = steps.kinds_after(frame, table.kinds, intake.spec)
    kinds |= {name: "id" for name in record_numbers(frame) if name not in intake.spec.outcome_columns}
    removed: dict[str, int] = {}
    if training:
        for each in filter(None, [table, second]):
            steps.refuse_absent_levels(each.frame, intake.spec)
    whole = steps.merged(frame, intake.spec)
    frame, second = _kept_rows(frame, kinds, second, removed, intake, training)
    frame = whole if len(frame) == len(whole) else whole.loc[frame.index]
    kinds = steps.kinds_after(frame, kinds, intake.spec)

    if not is_event_date(intake.spec, kinds) and not intake.spec.event_if_filled:
        refuse_absent_statuses(whole[intake.spec.event], intake.spec)
    follow_up = read_follow_up(frame, kinds, table.detected.unknown, intake)
    intake.spec = in_own_unit(intake.spec)
    if intake.spec.start is None:
        ask_about_odd_times(frame.index, follow_up.times.written, intake)
    likely_id = propose_id(frame, _id_candidates(kinds, intake.spec), follow_up.endpoints[0].time)
    intake.decide(id=likely_id if intake.spec.id is None else intake.spec.id)
    patients = one_row_each(frame, kinds, follow_up, intake)
    removed["Further rows of the same patient, merged"] = len(frame) - len(patients.frame)

    strangers: list[str] = []
    if second is not None:
        patients, kinds, strangers = _with_second(patients, kinds, second, intake)
    elif training and (intake.spec.join_id or intake.spec.join_by_start):
        raise InputError("These choices are for a second table, but none was given.", fields=("join",))
    if training:
        refuse_unknown_columns(intake.spec, patients.frame.columns)
    return _analysed(patients, kinds, likely_id, len(table.frame), removed, strangers, table.kinds, intake)


def _spare(kinds: dict[str, str], spec: CohortSpec) -> dict[str, str]:
    roles = {*spec.outcome_columns, spec.visit_time}
    return {name: kind for name, kind in kinds.items() if name not in roles}


def _id_candidates(kinds: dict[str, str], spec: CohortSpec) -> dict[str, str]:
    """Not those that the user wants as predictors, unless their name says that they are the ID."""
    wanted = {*(spec.predictors or ()), *spec.include, *(name for name, kind in spec.types.items() if kind == "number")}
    unsure = {name: kind for name, kind in _spare(kinds, spec).items() if kind in ("id", "text")}
    return {name: kind for name, kind in unsure.items() if name not in wanted or names_a_patient(name)}


def _kept_rows(
    frame: pd.DataFrame,
    kinds: dict[str, str],
    second: Table | None,
    removed: dict[str, int],
    intake: Intake,
    training: bool,
) -> tuple[pd.DataFrame, Table | None]:
    """Both tables' rows that meet the conditions. A condition is on the first table, if that has its column."""
    spec = intake.spec
    own, rest = conditions.split_by_table(spec.where, frame.columns)
    theirs, rest = conditions.split_by_table(rest, second.frame.columns) if second else ([], rest)
    if training or "where" not in spec.asked:
        conditions.refuse_unknown_columns(rest, frame.columns)
    intake.notes += [f"The condition {quoted(text)} was not applied: the table has no such column." for text in rest]
    if training:
        conditions.refuse_absent_values(frame, own)
    if own:
        id_column = propose_id(frame, _id_candidates(kinds, spec)) if spec.id is None else spec.id
        patient = patient_numbers(frame[id_column]) if id_column else np.arange(len(frame))
        kept = np.ones(len(frame), bool)
        for words, rows in conditions.meeting(frame, own, patient, spec.date_order).items():
            removed[f"Left out: rows without {words}"] = int((kept & ~rows).sum())
            if not (kept := kept & rows).any():
                raise InputError(f"No row is left with {words}.", fields=("where",))
        frame = frame[kept]
    if second and theirs:
        met = conditions.meeting(second.frame, theirs, np.arange(len(second.frame)), spec.date_order)
        intake.notes += [
            f"Second table: {(~rows).sum():,} rows without {words} were left out." for words, rows in met.items()
        ]
        second = replace(second, frame=second.frame[np.all(list(met.values()), axis=0)], source=None)
        if second.frame.empty:
            raise InputError("No row of the second table meets the conditions.", fields=("where",))
    return frame, second


def _with_second(
    patients: Patients, kinds: dict[str, str], second: Table, intake: Intake
) -> tuple[Patients, dict[str, str], list[str]]:
    intake.notes += [f"Second table: {note}" for note in second.detected.notes]
    intake.spec = intake.spec.rewritten(join_reading=second.options)
    joined = join(patients.frame, intake.spec.id, second, intake)
    frame = steps.merged(steps.cleaned(joined.frame, intake.spec), intake.spec)
    faults = {"Not in the second table": ~joined.matched, "Rows disagree in the second table": joined.disagreeing}
    patients = replace(
        patients, frame=frame, varying=patients.varying + joined.varying, faults=patients.faults | faults
    )
    return patients, steps.kinds_after(frame, kinds | joined.kinds, intake.spec), joined.only_in_second


def _analysed(
    patients: Patients,
    kinds: dict[str, str],
    likely_id: str,
    rows: int,
    removed: dict[str, int],
    strangers: list[str],
    own_columns: Iterable[str],
    intake: Intake,
) -> Population:
    spec, frame, recorded, entry = intake.spec, patients.frame, patients.endings, patients.entry
    endings, too_early = _in_window(recorded, spec)
    gaps = {"Status missing": np.isnan(recorded.status), "Time missing": np.isnan(recorded.time)}
    gaps |= {"Time negative": recorded.time < 0} | patients.faults
    by_design = {f"Follow-up ended by the landmark, {spec.landmark:g}": too_early}
    if entry is not None:
        gaps["Entry missing"] = np.isnan(entry)
        by_design["Entry not before the end of follow-up"] = entry >= endings.time
    faults = gaps | by_design
    first_fault = np.select(list(faults.values()), np.arange(len(faults)), -1)
    kept, ids = first_fault < 0, id_labels(frame, spec.id)
    reasons = np.array(list(faults), dtype=object)[first_fault[~kept]]
    dropped = pd.DataFrame({"Row": frame.index[~kept], "ID": ids[~kept], "Reason": reasons})
    counts = dropped["Reason"].value_counts()
    removed |= {f"Left out: {reason[0].lower()}{reason[1:]}": counts.get(reason, 0) for reason in faults}
    flow.refuse_no_events(endings[kept], removed, intake)
    lost = ~kept & (first_fault < len(gaps))
    flow.ask_about_losses(frame, recorded, lost, dropped["Reason"][lost[~kept]], intake)
    if strangers:
        others = pd.DataFrame({"Row": 0, "ID": strangers, "Reason": "Only in the second table"})
        dropped = pd.concat([dropped, others], ignore_index=True) if len(dropped) else others

    analysed = _as_asked(endings[kept], intake)
    frame = frame if kept.all() else frame[kept]
    outcome, as_recorded = (
        Outcome(each.time + 0.0, each.status.astype(np.int8), None if entry is None else entry[kept])
        for each in (analysed, recorded[kept])
    )
    return Population(
        frame=frame,
        kinds=kinds,
        added=frozenset(kinds).difference(own_columns),
        varying=patients.varying,
        later=patients.later,
        dates=patients.dates[kept],
        outcome=outcome,
        recorded=as_recorded,
        ids=ids[kept],
        groups=find_groups(frame, _spare(kinds, spec), as_recorded, likely_id, patients.differing, intake),
        flow=flow.flow_table(rows, removed, analysed),
        dropped=dropped,
        spec=intake.spec,
        notes=intake.notes,
    )


def _in_window(endings: Endings, spec: CohortSpec) -> tuple[Endings, Bools]:
    """Followed until the spec's stop, and timed from its landmark; and whose follow-up had ended by then."""
    if spec.stop_at is not None:
        if spec.stop_at <= spec.landmark:
            raise InputError("Follow-up must stop after the landmark.", fields=("stop_at", "landmark"))
        endings = endings.censored(endings.time > spec.stop_at, spec.stop_at, f"followed beyond {spec.stop_at:g}")
    too_early = (endings.time <= spec.landmark) & (spec.landmark > 0)
    return replace(endings, time=endings.time - spec.landmark), too_early


def _as_asked(endings: Endings, intake: Intake) -> Endings:
    """Say what the risks will mean, and censor a competing event if that was asked for."""
    spec, competing = intake.spec, endings.status == COMPETING
    if spec.landmark:
        intake.notes.append(f"Time is counted from the landmark, {spec.landmark:g}, for those still event-free then.")
    if competing.any() and not spec.censor_competing:
        intake.notes.append(
            f"A competing event rules the event out: {spec.competing_in_words} ({competing.sum():,} of the patients). "
            "Risks are cumulative incidences, which allow for it."
        )
    return replace(endings, status=np.where(competing, 0, endings.status)) if spec.censor_competing else endings
