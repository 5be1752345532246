"""Tables whose rows are visits, intervals or different endpoints: recognising them, and the values at a landmark."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.intake import Intake
from survcore.data.rows.identity import COLUMNS_SEARCHED, first_rows
from survcore.data.rows.repeats import first_filled
from survcore.messages import counted, quoted, quoted_list
from survcore.questions import Answer, one_of
from survcore.tables.values import as_categories, as_labels, is_number, number_blocks, number_columns

_MOST = 0.8  # of rows or patients: enough to show how a table is laid out
_NEARLY_ALL = 0.95
_MOST_RECORD_TYPES = 12
_MOST_OFFERED = 3
_PAIRS_COMPARED = 1000


def last_known(
    frame: pd.DataFrame, patient: Ints, visit: Floats, landmark: float | Floats
) -> tuple[pd.DataFrame, Bools]:
    """Each patient's latest value of each column at or before the landmark, and who has a row by then.

    A row without a time counts only if it is the patient's first, as a baseline form is.
    """
    firsts = first_rows(patient)
    visit = visit.copy()
    visit[firsts] = np.where(np.isnan(visit[firsts]), -np.inf, visit[firsts])
    rows = (visit <= landmark).nonzero()[0]
    rows = rows[np.argsort(visit[rows], kind="stable")[::-1]]
    known = first_filled(frame.iloc[rows], patient[rows]).reindex(range(len(firsts)))
    return known.set_axis(frame.index[firsts]), np.bincount(patient[rows], minlength=len(firsts)) > 0


def interval_starts(frame: pd.DataFrame, patient: Ints, time: Floats) -> str:
    """The column that starts each of a patient's rows when the one before ended, or ""."""
    order = np.lexsort((time, patient))
    follows = (patient[order[1:]] == patient[order[:-1]]) & (time[order[1:]] > time[order[:-1]])
    later, earlier = order[1:][follows][:_PAIRS_COMPARED], order[:-1][follows][:_PAIRS_COMPARED]
    positions = number_columns(frame).nonzero()[0]
    for part, block in number_blocks(frame.iloc[later], positions) if later.size else ():
        if (starts := positions[part][(block == time[earlier, None]).mean(axis=0) > _MOST]).size:
            return str(frame.columns[starts[0]])
    return ""


def ask_about_intervals(starts: str, intake: Intake) -> None:
    intake.ask(
        "visits",
        f"This is a start/stop table: column {quoted(starts)} starts each row where the patient's last one ended. The "
        "models predict from the values known at one time, the landmark, which is time zero unless you set another.",
        [Answer("use the values known at the landmark, and follow to the first event", {"visit_time": starts})],
        [starts],
    )


def ask_about_visits(clocks: pd.DataFrame, patient: Ints, varying: list[str], intake: Intake) -> None:
    """Ask before losing the `varying` columns, if one of `clocks` runs from time zero through each patient's rows."""
    clocks = clocks.iloc[:, :COLUMNS_SEARCHED]
    rows = clocks.groupby(patient)
    distinct = rows.nunique().sum() >= _NEARLY_ALL * len(clocks)
    from_zero = ((rows.min() <= 0).mean() >= _MOST) & ((clocks >= 0).mean() >= 0.5)
    timing = clocks.columns[distinct & from_zero & (clocks.nunique() > 1)][:_MOST_OFFERED]
    if len(timing) and (lost := [name for name in varying if name not in timing]):
        intake.ask(
            "visits",
            f"Patients have several rows, in which {quoted_list(lost)} change. These look like visits. The models "
            "predict from the values known at one time, the landmark, which is time zero unless you set another.",
            [
                *(Answer(f"rows are visits, timed by {quoted(name)}", {"visit_time": name}) for name in timing),
                Answer("leave out the columns that change", {"repeats": "drop_columns"}),
            ],
            timing,
        )


def ask_about_outcomes(frame: pd.DataFrame, patient: Ints, time: Floats, conflicting: Bools, intake: Intake) -> None:
    """Ask if the rows are different endpoints, or if follow-up goes on after an event for the `conflicting` patients.

    Endpoints show also before the event value is known: they end on the same day for some patients only.
    """
    rows = pd.Series(time).groupby(patient)
    same_day = (rows.max() == rows.min())[rows.count() > 1].mean()
    like_endpoints = intake.inquiry.awaits("event_values") and 1 - _NEARLY_ALL < same_day < _NEARLY_ALL
    if not conflicting.any() and not like_endpoints:
        return
    ids = frame[intake.spec.id][conflicting[patient]]
    first = Answer("follow each patient to their first event", {"repeats": "first"})
    apart = Answer("count each row as a patient of its own", {"id": ""})
    if types := _record_types(frame.drop(columns=list(intake.spec.outcome_columns)), patient):
        name, counts = types
        keep = (
            Answer(f"keep the {count:,} rows with {quoted(value)}", {"where": (f"{name}={value}",)})
            for value, count in counts.items()
        )
        coded = [apart] if is_number(frame[name]) else []  # it may as well number a patient's two eyes
        evidence = (
            f"Patients have one row for each value of {quoted(name)}, and the rows disagree about the outcome. The "
            "models predict one event for each patient. Which rows hold the endpoint?"
        )
        intake.ask("repeated_outcomes", evidence, [*keep, first, *coded], [name], ids.index)
    elif not intake.inquiry.awaits("event_values"):
        who = pd.unique(as_labels(ids))
        evidence = (
            f"In column {quoted(ids.name)}, the rows of {counted(len(who), 'patient')} ({quoted_list(who, 3)}) "
            "disagree about the outcome: follow-up goes on after an event. The models predict one event for each."
        )
        others = {"last": "use each patient's longest follow-up", "drop_patients": "leave those patients out"}
        intake.ask("repeated_outcomes", evidence, [first, *one_of("repeats", others), apart], [ids.name], ids.index)


def _record_types(frame: pd.DataFrame, patient: Ints) -> tuple[str, dict[str, int]] | None:
    """A column with a few values that no patient has twice and most have two of; and how many rows have each."""
    for name, column in frame.iloc[:, :COLUMNS_SEARCHED].items():
        if 2 <= column.nunique() <= _MOST_RECORD_TYPES and not column.hasnans:
            levels = as_categories(column)
            counts = levels.value_counts(sort=False)
            once = not pd.DataFrame({"patient": patient, "level": levels.array}).duplicated().any()
            if once and counts.nlargest(2).min() >= _MOST * (patient.max() + 1):
                return str(name), counts.to_dict()
    return None
