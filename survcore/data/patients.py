"""From rows to patients: finding the ID, collapsing repeats, and refusing layouts that the models can't take."""

import re

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.names import names_a_patient, names_an_id, words
from survcore.tables.values import as_categories, is_number, levels_of, number_blocks, number_columns, with_columns

_ENTRY = re.compile(r"\b(t?start|entry|enter|begin|t0|time0|time1|truncation)(time|age)?\b|age(at)?entry")
_EXIT = re.compile(r"\b(t?stop|exit|end|t1|time2)(time|age)?\b|\bage\b")
_ENTRY_ALONE = re.compile(
    r"((left|delayed|time|days|months|years|to|at|of) )*(t?start|entry|enter|truncation)( ?time)?"
)


def propose_id(frame: pd.DataFrame, kinds: dict[str, str], time: Floats | None = None) -> str:
    """The column that names the patient, or "". Failing a telling name, one whose repeats all share their time."""
    candidates = [name for name, kind in kinds.items() if kind in ("id", "text") and frame[name].notna().mean() > 0.5]
    if named := [name for name in candidates if names_a_patient(name)]:
        named.sort(key=lambda name: (frame[name].nunique(), "submitter" in name, len(words(name).split())))
        # A "case" or "study" number that patients with different times share is a matched set or a trial.
        vague = len(named) > 1 and re.search("case|study", named[0], re.I)
        return named[1] if vague and not _one_time_each(frame[named[0]], time) else named[0]
    if time is not None and (key := repeated_key(frame, candidates, time)):
        return key
    unique = [name for name in candidates if kinds[name] == "id" and frame[name].is_unique]
    return next((name for name in unique if names_an_id(name) and not name.startswith("Unnamed")), "")


def repeated_key(frame: pd.DataFrame, candidates: list[str], time: Floats) -> str:
    """A column whose repeated values come with the same time and with several other equal cells, or ""."""
    times = len(pd.unique(time))
    for name in candidates if 10 < times <= 0.95 * len(frame) else ():
        if not times <= frame[name].nunique() <= 0.95 * frame[name].count() or not _one_time_each(frame[name], time):
            continue
        order = np.argsort(patient := patient_numbers(frame[name]), kind="stable")
        pairs = (np.diff(patient[order]) == 0).nonzero()[0][:500]
        first, second = (frame.iloc[order[pairs + step], :300].to_numpy(object) for step in (0, 1))
        alike = ((first == second) | (pd.isna(first) & pd.isna(second))).all(axis=0)
        varied = (first != first[0]).any(axis=0) & pd.notna(first).all(axis=0)
        if (alike & varied).sum() >= max(4, 0.3 * varied.sum()):  # the key, the time, the status and more
            return name
    return ""


def _one_time_each(ids: pd.Series, time: Floats | None) -> bool:
    return time is None or bool(pd.Series(time).groupby(patient_numbers(ids)).nunique().max() <= 1)


def patient_numbers(ids: pd.Series) -> Ints:
    """0, 1, 2... in order of first appearance. Each row without an ID is a patient of its own."""
    codes = pd.factorize(ids)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def refuse_delayed_entry(frame: pd.DataFrame, time_name: str, time: Floats) -> None:
    for name in frame.columns[number_columns(frame)]:
        spelt = words(name)
        if name == time_name or not _ENTRY.search(spelt):
            continue
        if _ENTRY_ALONE.fullmatch(spelt) or _EXIT.search(words(time_name)):
            entry = frame[name].to_numpy()
            if (entry > 0).any() and (entry > time).mean() < 0.02:
                question = Question(
                    "followed_from_zero",
                    f"Column {quoted(name)} looks like the time at which each patient entered the study, on the scale "
                    f"of {quoted(time_name)}. Delayed entry and start/stop tables are not supported: counting patients "
                    "as at risk before they entered overstates survival. Measure time from entry instead.",
                    one_of(
                        "followed_from_zero",
                        {True: "it means something else: every patient was followed from time zero"},
                    ),
                    (name,),
                )
                raise OpenQuestions(question)


def refuse_intervals(frame: pd.DataFrame, patient: Ints, time: Floats) -> None:
    """Refuse a table in which each of a patient's rows starts when the one before ended."""
    order = np.lexsort((time, patient))
    follows = (patient[order[1:]] == patient[order[:-1]]) & (time[order[1:]] > time[order[:-1]])
    later, earlier = order[1:][follows][:1000], order[:-1][follows][:1000]
    positions = number_columns(frame).nonzero()[0]
    for part, block in number_blocks(frame.iloc[later], positions) if later.size else ():
        if (starts := positions[part][(block == time[earlier, None]).mean(axis=0) > 0.8]).size:
            raise InputError(
                f"This is a start/stop table: column {quoted(frame.columns[starts[0]])} starts each row where the "
                "patient's last one ended. The models take values known at time zero, not ones that change. Give one "
                "row per patient, with the first values and the whole follow-up."
            )


def collapse_outcomes(ids: pd.Series, patient: Ints, time: Floats, status: Floats) -> tuple[Floats, Floats]:
    """Each patient's last follow-up. An event counts even if its time is unknown, so it can't turn into censoring."""
    known = np.where(np.isnan(status), np.nan, time)
    rows = pd.DataFrame({"status": status, "known": known, "time": time})
    rows["event"], rows["censored"] = np.where(status == 1, time, np.nan), np.where(status == 0, time, np.nan)
    last, first_event = rows.groupby(patient).max(), rows["event"].groupby(patient).min()
    if (conflicts := ((last["known"] > first_event) | (last["censored"] == first_event)).to_numpy().nonzero()[0]).size:
        who = ids[np.isin(patient, conflicts)]
        raise InputError(
            f"In column {quoted(ids.name)}, the rows of patient {quoted_list(levels_of(as_categories(who))[1])} "
            "disagree about the outcome: follow-up goes on after an event. Recurrent events and start/stop tables are "
            "not supported, as the models predict one event per patient. Keep one row each, up to the first event; "
            "or, if the rows are different patients, say that there is no ID (--no-id)."
        )
    final = np.where(last["status"] == 1, last["event"], np.where(last["status"] == 0, last["known"], last["time"]))
    return final, last["status"].to_numpy()


def collapse_rows(frame: pd.DataFrame, patient: Ints) -> tuple[pd.DataFrame, list[str]]:
    """One row per patient, holding each column's first filled value; and the columns that vary within a patient."""
    first_rows = np.unique(patient, return_index=True)[1]
    is_number = number_columns(frame)
    merged = {name: as_categories(frame[name]) for name in frame.columns[~is_number]}
    frame = with_columns(frame, merged)
    numbers = frame.loc[:, is_number].groupby(patient)
    codes = pd.DataFrame({name: each.cat.codes.replace(-1, np.nan) for name, each in merged.items()}, index=frame.index)
    varying = [
        name
        for each in (numbers, codes.groupby(patient))
        for name, varies in (each.max() > each.min()).any().items()
        if varies
    ]
    text = {
        name: pd.Categorical.from_codes(each.fillna(-1).astype(int), dtype=merged[name].dtype)
        for name, each in codes.groupby(patient).first().items()
    }
    parts = [numbers.first().reset_index(drop=True), pd.DataFrame(text, index=range(len(first_rows)))]
    return pd.concat(parts, axis=1)[frame.columns].set_axis(frame.index[first_rows]), varying


def filled_later(frame: pd.DataFrame, patient: Ints, time: Floats) -> list[str]:
    """The columns that many patients have in some row, but not in their first or earliest."""
    order = np.lexsort((np.nan_to_num(time, nan=-np.inf), patient))
    starts = np.flatnonzero(np.diff(patient[order], prepend=-1))
    filled = frame.notna().to_numpy()
    ever = np.logical_or.reduceat(filled[order], starts)
    at_first = filled[order[starts]] | filled[np.unique(patient, return_index=True)[1]]
    return list(frame.columns[(ever & ~at_first).sum(axis=0) > 0.2 * ever.sum(axis=0)])


def split_groups(predictors: pd.DataFrame, time: Floats, event: Bools, relatives: pd.Series | None) -> Ints:
    """Equal numbers for rows that must stay on one side of a split: identical rows, and those sharing `relatives`."""
    marks = _mixed(time + 0.0, 0) + event
    suspects = pd.Series(marks).duplicated(keep=False).to_numpy().nonzero()[0]
    for first in range(0, predictors.shape[1], 256):
        if not suspects.size:
            break
        for place, (_, column) in enumerate(predictors.iloc[:, first : first + 256].items(), first + 1):
            values = column.to_numpy()[suspects] if is_number(column) else column.array.codes[suspects]
            marks[suspects] += _mixed(np.where(np.isnan(values), np.inf, values + 0.0), place)
            if place % 4 == 0:
                suspects = suspects[pd.Series(marks[suspects]).duplicated(keep=False).to_numpy()]
    groups: Ints = pd.factorize(marks)[0]
    if relatives is None or relatives.is_unique:
        return groups
    from scipy.sparse import coo_array, csgraph

    links = coo_array(
        (np.ones(len(groups)), (groups, len(groups) + patient_numbers(relatives))), (2 * len(groups),) * 2
    )
    return np.asarray(pd.factorize(csgraph.connected_components(links, directed=False)[1][groups])[0])


def _mixed(values: Floats, place: int) -> np.ndarray:
    """A 64-bit hash of each value that also depends on its column."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(values.astype(np.float64)) + np.uint64(place)))
