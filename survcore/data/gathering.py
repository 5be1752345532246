"""From the rows of a table to the patients who can be analysed, accounting for everyone left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Bools, Floats
from survcore.data import patients
from survcore.data.follow_up import read_follow_up
from survcore.data.joining import join
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.stats.outcome import Outcome
from survcore.tables.names import as_named
from survcore.tables.reading import Source, Table, read_table
from survcore.tables.values import as_labels


@dataclass(frozen=True, eq=False)
class Patients:
    """A cohort before its predictors are chosen. `frame` is indexed by each patient's first row in the file."""

    frame: pd.DataFrame
    kinds: dict[str, str]
    varying: list[str]  # columns with several values for one patient
    later: list[str]  # columns that only later rows of a patient fill
    outcome: Outcome
    ids: NDArray[Any]
    relatives: pd.Series | None  # an ID that repeats although the user counts each row as a patient
    flow: pd.DataFrame
    dropped: pd.DataFrame
    spec: CohortSpec
    notes: list[str]


def gather_patients(table: Table, spec: CohortSpec, second: Source | None = None) -> Patients:
    """Settle the outcome and the ID, collapse repeats, join the second table and drop the patients who can't count."""
    frame, kinds, notes = table.frame, table.kinds, list(table.detected.notes)
    time, status, spec = read_follow_up(frame, kinds, _as_spelt(spec, frame.columns))
    likely_id = patients.propose_id(frame, {k: v for k, v in kinds.items() if k not in spec.outcome_columns}, time)
    spec = spec.but(id=likely_id if spec.id is None else spec.id)
    steps, varying = {"Rows in the table": len(frame)}, list[str]()
    patient = patients.patient_numbers(frame[spec.id]) if spec.id else np.arange(len(frame))
    repeats = len(frame) - 1 - int(patient.max())
    if repeats:
        patients.refuse_intervals(frame, patient, time)
    if spec.start is None and not spec.followed_from_zero:
        patients.refuse_delayed_entry(frame, spec.time, time)
    later = patients.filled_later(frame, patient, time) if repeats else []
    if repeats:
        time, status = patients.collapse_outcomes(frame[spec.id], patient, time, status)
        frame, varying = patients.collapse_rows(frame, patient)
        steps["Further rows of the same patient, merged"] = repeats
        notes.append(f"Rows that share a value of {quoted(spec.id)} were merged into one patient.")

    faults = {"Status missing": np.isnan(status), "Time missing": np.isnan(time), "Time negative": time < 0}
    only_in_second: list[str] = []
    if second is not None:
        second = read_table(second, spec.join_reading)
        notes += [f"Second table: {note}" for note in second.detected.notes]
        joined = join(frame, spec.id, second, spec.join_id)
        frame, kinds, varying = joined.frame, kinds | joined.kinds, varying + joined.varying
        faults["Not in the second table"], only_in_second = ~joined.matched, joined.only_in_second
        if only_in_second:
            notes.append(f"The second table has {counted(len(only_in_second), 'patient')} not in the first.")
    reasons = np.select(list(faults.values()), np.arange(len(faults)), -1)
    kept = reasons < 0
    ids = _ids(frame, spec.id)
    dropped = pd.DataFrame(
        {"Row": frame.index[~kept], "ID": ids[~kept], "Reason": np.array(list(faults))[reasons[~kept]]}
    )
    _check_enough(kept, status, time, dropped, spec)
    steps |= {f"Left out: {reason.lower()}": count for reason, count in dropped["Reason"].value_counts().items()}
    outcome = Outcome(time[kept] + 0.0, status[kept] == 1)
    steps |= {"Patients analysed": len(outcome), "Patients with the event": outcome.events}
    if only_in_second:
        strangers = pd.DataFrame({"Row": 0, "ID": only_in_second, "Reason": "Only in the second table"})
        dropped = pd.concat([dropped, strangers], ignore_index=True) if len(dropped) else strangers
    frame = frame if kept.all() else frame[kept]
    if not likely_id and not spec.id:  # an ID among the numbers is too unsure a find to merge rows by
        numbers = [name for name in frame.columns[:300] if kinds[name] == "number" and name not in spec.outcome_columns]
        whole = [name for name in numbers if not (frame[name].iloc[:50] % 1 > 0).any()]
        if likely_id := patients.repeated_key(frame, whole, outcome.time):
            notes.append(
                f"Rows that share a value of {quoted(likely_id)} look like one patient, and are never split between "
                "training and testing. If that column is the patient ID, say so to have them merged."
            )
    relatives = frame[likely_id] if likely_id and likely_id != spec.id and likely_id not in varying else None
    flow = pd.DataFrame({"Step": list(steps), "Count": list(steps.values())})
    spec = spec.but(reading=table.options)
    return Patients(frame, kinds, varying, later, outcome, ids[kept], relatives, flow, dropped, spec, notes)


def _as_spelt(spec: CohortSpec, columns: pd.Index) -> CohortSpec:
    single = {field: name for field in ("time", "event", "start", "id") if (name := getattr(spec, field))}
    spelt = dict(zip(single, as_named(columns, list(single.values())), strict=True))
    spec = spec.but(**spelt, time_fallbacks=as_named(columns, spec.time_fallbacks))
    if spec.id in spec.outcome_columns or spec.start in spec.time_columns:
        raise InputError("The ID, the start date and the time must be different columns.")
    return spec


def _ids(frame: pd.DataFrame, id_column: str | None) -> NDArray[Any]:
    if not id_column:
        return np.array(list(map(str, frame.index.tolist())), dtype=object)
    ids: NDArray[Any] = as_labels(frame[id_column])
    blank = ids == ""
    ids[blank] = [f"row {row}" for row in frame.index[blank]]
    return ids


def _check_enough(kept: Bools, status: Floats, time: Floats, dropped: pd.DataFrame, spec: CohortSpec) -> None:
    """Refuse a cohort without events, and ask before losing patients of mainly one status."""
    why = listing(f"{reason.lower()}: {count:,}" for reason, count in dropped["Reason"].value_counts().items())
    if not (status[kept] == 1).any():
        among = f"among the {counted(int(kept.sum()), 'usable patient')}" + (f" ({why})" if why else "")
        raise InputError(
            f"There are no events {among}, so there is nothing to learn from. Check the time column "
            f"{quoted(spec.time)}, the status column {quoted(spec.event)} and which value is the event."
        )
    if not time[kept].any():
        raise InputError(f"Every time in column {quoted_list(spec.time_columns)} is zero. Choose another column.")
    lost = {flag: int((~kept & (status == flag)).sum()) for flag in (0, 1)}
    share = {flag: lost[flag] / max(1, (status == flag).sum()) for flag in (0, 1)}
    for flag, who in ((1, "had the event"), (0, "did not have the event")):
        mostly = lost[flag] >= 4 * lost[1 - flag] and (lost[flag] >= 5 or (lost[flag] >= 2 and share[flag] >= 0.1))
        if not spec.accept_dropped and (mostly or (lost[flag] >= 10 and share[flag] > 2 * share[1 - flag] + 0.1)):
            question = Question(
                "accept_dropped",
                f"{counted(len(dropped), 'patient')} would be left out ({why}; rows {listing(dropped['Row'])}), and "
                f"{lost[flag]:,} of them {who}. That would bias every risk. Their time may be in another column: add "
                f"it after {quoted(spec.time)} (a second --time).",
                one_of("accept_dropped", {True: "leave them out all the same"}),
            )
            raise OpenQuestions(question)
