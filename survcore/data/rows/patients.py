"""From rows with their endings to one row and one ending for each patient."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.intake import Intake
from survcore.data.outcome.endings import Endings, one_for_each_patient, whichever_first
from survcore.data.outcome.follow_up import FollowUp
from survcore.data.outcome.times import Times, durations, earliest, on_age_scale, readable_dates, visit_times
from survcore.data.rows import visits
from survcore.data.rows.identity import first_rows, patient_numbers
from survcore.data.rows.repeats import RepeatedRows, filled_later
from survcore.errors import InputError
from survcore.messages import quoted
from survcore.tables.values import number_columns, with_columns


@dataclass(frozen=True, eq=False)
class Patients:
    """Everyone in the table, usable or not, under the number of their first row in the file."""

    frame: pd.DataFrame
    endings: Endings
    entry: Floats | None
    dates: pd.DataFrame  # the table's spare dates, as times since time zero
    varying: list[str] = field(default_factory=list)  # columns with several values for one patient
    differing: list[str] = field(default_factory=list)  # those, and the ones for which the user chose a value
    later: list[str] = field(default_factory=list)  # columns that only later rows of a patient fill
    faults: dict[str, Bools] = field(default_factory=dict)  # who must be left out, by reason


def one_row_each(frame: pd.DataFrame, kinds: dict[str, str], follow_up: FollowUp, intake: Intake) -> Patients:
    """Merge the rows that share the spec's ID, or take their values at the landmark if they are visits."""
    spec = intake.spec
    if spec.visit_time and not spec.id:
        raise InputError("Visits need the column of patient IDs, to tell whose they are.", fields=("id",))
    patient = patient_numbers(frame[spec.id]) if spec.id else np.arange(len(frame))
    repeated = patient.max() + 1 < len(frame)
    times = follow_up.times.within(patient) if repeated else follow_up.times
    endpoints = [replace(each, time=times.elapsed(each.time)) for each in follow_up.endpoints]
    entry = _entry(frame, kinds, times, intake)
    if repeated and entry is not None:
        entry = earliest(entry, patient)
    if spec.since_entry and entry is not None:
        endpoints = [replace(each, time=on_age_scale(each.time, entry, spec.since_entry)) for each in endpoints]
    spare = {name: times.elapsed(days) for name, days in times.written.items() if name not in spec.outcome_columns}
    dates = pd.DataFrame(spare, index=frame.index)
    if not repeated and not spec.visit_time:
        return Patients(frame, whichever_first(endpoints), entry, dates)

    firsts, time = first_rows(patient), endpoints[0].time
    starts = visits.interval_starts(frame, patient, time)
    if starts and not spec.visit_time:
        visits.ask_about_intervals(starts, intake)
    merged = [one_for_each_patient(each, patient, spec.repeats == "last") for each in endpoints]
    conflicting = np.any([goes_on for _, goes_on in merged], axis=0) & (not starts)
    if spec.repeats in (None, "drop_columns") and not starts:
        visits.ask_about_outcomes(frame, patient, time, conflicting, intake)
    found = Patients(
        frame,
        whichever_first([endings for endings, _ in merged]),
        None if entry is None else entry[firsts],
        dates.iloc[firsts, :0],
        faults={"Rows disagree": conflicting & (spec.repeats == "drop_patients")},
    )
    if spec.visit_time:
        return _at_landmark(found, patient, entry, intake)
    return _merged(found, kinds, patient, time, times, intake)


def _entry(frame: pd.DataFrame, kinds: dict[str, str], times: Times, intake: Intake) -> Floats | None:
    spec = intake.spec
    if spec.entry is None:
        if spec.since_entry:
            raise InputError("Age as the time scale needs the column of ages at entry.", fields=("entry",))
        return None
    if spec.landmark:
        raise InputError("A landmark and late entry can't be combined. Use one.", fields=("landmark", "entry"))
    if spec.since_entry:
        if spec.start or spec.asked.get("time_unit", spec.time_unit) not in ("", "years", spec.since_entry):
            raise InputError("On the scale of age, time is counted in years, from durations.", fields=("since_entry",))
        intake.decide(time_unit="years")
    dated = spec.entry in times.written and spec.start
    entry = times.elapsed(times.written[spec.entry]) if dated else durations(frame[spec.entry], kinds[spec.entry])
    return np.maximum(entry, 0)  # whoever came before time zero was at risk from it


def _at_landmark(found: Patients, patient: Ints, entry: Floats | None, intake: Intake) -> Patients:
    spec, frame = intake.spec, found.frame
    landmark = spec.landmark if entry is None or spec.since_entry else entry
    known, seen = visits.last_known(frame, patient, visit_times(frame, spec, patient), landmark)
    when = "entry" if spec.entry else f"time {spec.landmark:g}"
    intake.notes.append(f"Rows are visits, timed by {quoted(spec.visit_time)}. Each value is the last known at {when}.")
    known = with_columns(known, {str(spec.id): frame[spec.id].iloc[first_rows(patient)]})
    return replace(found, frame=known, faults=found.faults | {f"No visit by {when}": ~seen})


def _merged(
    found: Patients, kinds: dict[str, str], patient: Ints, time: Floats, times: Times, intake: Intake
) -> Patients:
    spec, frame = intake.spec, found.frame
    usable = (name for name, kind in kinds.items() if kind in ("number", "category", "mixed"))
    named = spec.asked.get("predictors", spec.predictors)
    wanted = usable if named is None else (*named, *spec.include)
    matter = {*wanted, *filter(None, [spec.start])} - {*spec.time_columns, spec.event, *spec.exclude}
    repeats = RepeatedRows(frame, str(spec.id), patient)
    changing = [name for name in repeats.changing if name in matter]
    if changing and spec.repeats is None and not intake.inquiry.awaits("repeated_outcomes", "visits"):
        visits.ask_about_visits(_clocks(frame, kinds, patient, times, intake), patient, changing, intake)
    rows = repeats.merged(matter.difference(changing), "repeats", intake)
    intake.notes.append(f"Rows that share a value of {quoted(spec.id)} were merged into one patient.")
    faults = {"Rows disagree": found.faults["Rows disagree"] | rows.disagreeing}
    return replace(
        found,
        frame=rows.frame,
        varying=rows.varying,
        differing=repeats.differing,
        later=filled_later(frame, patient, time),
        faults=faults,
    )


def _clocks(frame: pd.DataFrame, kinds: dict[str, str], patient: Ints, times: Times, intake: Intake) -> pd.DataFrame:
    """The columns that could time visits: numbers, and dates as days since the patient's start or first row."""
    dated = readable_dates(frame, [name for name, kind in kinds.items() if kind == "date"], intake.spec.date_order)
    days = {
        name: np.floor(each) - np.floor(earliest(each, patient) if times.origin is None else times.origin)
        for name, each in dated.items()
    }
    numbers = frame.loc[:, number_columns(frame)].drop(columns=intake.spec.event, errors="ignore")
    return pd.concat([pd.DataFrame(days, index=frame.index), numbers], axis=1)
