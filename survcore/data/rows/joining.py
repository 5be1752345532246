"""Adding a second table, such as genes or imaging, by patient ID."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Bools
from survcore.data.intake import Intake
from survcore.data.rows.identity import patient_numbers
from survcore.data.rows.repeats import RepeatedRows
from survcore.errors import InputError
from survcore.messages import counted, quoted, quoted_list
from survcore.questions import Answer
from survcore.tables.names import as_named, find, names_an_id
from survcore.tables.reading import Table, read_table
from survcore.tables.values import as_labels, is_number, number_columns

_KEYS_SEARCHED = 10  # first columns, among which a key of plain numbers may stand
_RIVAL = 0.5  # a second key is a rival if it matches this share of what the best one does


@dataclass(frozen=True, eq=False)
class Joined:
    """Every row of the first table, with the second's columns where the patient is found in it."""

    frame: pd.DataFrame
    kinds: dict[str, str]  # of the added columns
    matched: Bools
    disagreeing: Bools  # left out, as the user chose, because their rows in the second table differ
    only_in_second: list[str]
    varying: list[str]


def join(frame: pd.DataFrame, id_column: str | None, second: Table, intake: Intake) -> Joined:
    """Find the second table's key unless the spec names it, and add its other columns to `frame`."""
    if not id_column:
        raise InputError("A second table is joined on the patient ID. Say which column holds it.", fields=("id",))
    ids = pd.Series(as_labels(frame[id_column]))
    second = _patients_as_rows(second, ids)
    if intake.spec.join_id and find(second.frame.columns, [intake.spec.join_id])[0] < 0:
        intake.spec = intake.spec.reopened("join_id")
    (key,) = as_named(second.frame.columns, [intake.spec.join_id or _find_key(second, ids, id_column, intake)])
    intake.decide(join_id=key)
    added = second.frame[second.frame[key].notna()]
    labels = pd.Series(as_labels(added[key]))
    own, theirs = _matching(ids, labels, id_column, key, intake)
    sample, varying = patient_numbers(theirs), list[str]()
    disagreeing = np.zeros(len(added), bool)
    if not theirs.is_unique:
        shown = added.assign(**{key: pd.Categorical(labels.groupby(sample).transform("first"))})
        matter = {name for name, kind in second.kinds.items() if kind in ("number", "category", "mixed")}
        merged = RepeatedRows(shown, key, sample).merged(matter - set(intake.spec.exclude), "join_repeats", intake)
        added, varying, disagreeing = merged.frame, merged.varying, merged.disagreeing
    rows = pd.Index(theirs.drop_duplicates()).get_indexer(own)
    names = {name: f"{name} (second table)" if name in frame.columns else name for name in added.columns if name != key}
    aligned = added.drop(columns=key).reset_index(drop=True).reindex(rows).set_axis(frame.index).rename(columns=names)
    strangers = labels[~theirs.isin(own) & ~theirs.duplicated()].tolist()
    intake.notes.append(
        f"Joined {quoted(id_column)} to the second table's {quoted(key)}: {counted(int((rows >= 0).sum()), 'patient')} "
        f"matched, {(rows < 0).sum():,} only in the first table and {len(strangers):,} only in the second."
    )
    return Joined(
        pd.concat([frame, aligned], axis=1),
        {new: second.kinds[name] for name, new in names.items()},
        rows >= 0,
        np.append(disagreeing, False)[rows],
        strangers,
        [names[name] for name in varying],
    )


def _find_key(second: Table, ids: pd.Series, id_column: str, intake: Intake) -> str:
    """The column that shares the IDs. Row numbers share any small ones, so they count only if the user says so."""
    frame = second.frame
    whole = [name for name in frame.columns[:_KEYS_SEARCHED] if _is_whole_and_distinct(frame[name])]
    keys = [name for name, kind in second.kinds.items() if kind in ("id", "text") or name == id_column]
    shared = {name: _overlap(ids, as_labels(frame[name])) for name in [*keys, frame.columns[0], *whole]}
    numbering = [name for name in shared if _numbers_rows(frame[name])]
    real = {name: count for name, count in shared.items() if count and name not in numbering}
    if id_column in real:
        return id_column
    ranked = sorted(real, key=real.__getitem__, reverse=True)
    rivals = [name for name in ranked if real[name] >= _RIVAL * real[ranked[0]]]
    if len(rivals) == 1 and (rivals[0] not in whole or names_an_id(rivals[0]) or not numbering):
        return rivals[0]
    if not (offered := [*rivals, *(name for name in numbering if shared[name])]):
        return next((name for name in shared if name not in numbering), str(frame.columns[0]))
    intake.ask(
        "join_id",
        f"Which column of the second table holds the IDs of {quoted(id_column)}? Numbers can match by accident, and "
        "each patient would then get another's values.",
        (
            Answer(
                f"{quoted(name)}{', which counts the rows,' * (name in numbering)} matches {shared[name]:,}",
                {"join_id": name},
            )
            for name in offered
        ),
        offered,
    )
    return offered[0]


def _is_whole_and_distinct(column: pd.Series) -> bool:
    return is_number(column) and not (column % 1 > 0).any() and column.nunique() >= 0.9 * len(column)


def _numbers_rows(column: pd.Series) -> bool:
    """Whether a column with no name of its own, or none that says ID, runs 1, 2, 3 down the file."""
    name = str(column.name)
    if not is_number(column) or (names_an_id(name) and not name.lower().startswith(("unnamed", "row"))):
        return False
    return bool(column.iloc[0] in (0, 1) and (np.diff(column) == 1).all())


def _matching(
    ids: pd.Series, labels: pd.Series, id_column: str, key: str, intake: Intake
) -> tuple[pd.Series, pd.Series]:
    """Both tables' IDs, in a form in which those of one patient are equal."""
    own, theirs = _comparable(ids, labels)
    whole = own.isin(theirs).sum()
    if whole and not intake.spec.join_by_start:
        return own, theirs
    as_written = own, theirs
    own, theirs = _by_start(ids.str.lower(), labels.str.lower())
    unmatched = (
        f"No ID in column {quoted(id_column)} ({quoted_list(ids, 2)}) is in the second table's column {quoted(key)} "
        f"({quoted_list(labels, 2)})"
    )
    if (found := own.isin(theirs)).sum() < whole:
        return as_written
    if not found.any():
        raise InputError(f"{unmatched}. Say which of its columns holds the same IDs.", fields=("join_id",))
    if not intake.spec.join_by_start:
        answers = [Answer("match IDs by their start", {"join_by_start": True})]
        intake.ask("join_by_start", f"{unmatched}, but {found.sum():,} begin alike.", answers, [id_column, key])
    return own, theirs


def _comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """IDs without letter case and leading zeros, which spreadsheets strip, unless that would merge two of them."""
    loose = [each.str.lower().str.replace(r"^0+(?=\d+$)", "", regex=True) for each in (first, second)]
    distinct = loose[0].nunique() == first.nunique() and loose[1].nunique() == second.nunique()
    return (loose[0], loose[1]) if distinct else (first, second)


def _by_start(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    return _cut_to(first, second), _cut_to(second, first)


def _cut_to(long: pd.Series, short: pd.Series) -> pd.Series:
    """Each of `long` as the longest of `short` that it starts with. A number is never cut: P1 does not start P12."""
    known = set(short) - {""}
    lengths = sorted(set(map(len, known)), reverse=True)

    def cut(label: str) -> str:
        starts = (label[:at] for at in lengths if not (len(label) > at and label[at - 1 : at + 1].isdigit()))
        return next((start for start in starts if start in known), label)

    return long.map(cut)


def _overlap(ids: pd.Series, others: np.ndarray) -> int:
    """How many IDs are among `others`: whole or, failing that, by their start."""
    own, theirs = _comparable(ids[ids != ""], pd.Series(others, dtype=object))
    if not own.isin(theirs).any():
        own, theirs = _by_start(own, theirs)
    return int(own.isin(theirs).sum())


def _patients_as_rows(table: Table, ids: pd.Series) -> Table:
    """Turn a matrix with one gene per row and one patient per column."""
    frame = table.frame
    patients = frame.columns[number_columns(frame)]
    labels = as_labels(frame.iloc[:, 0])
    if _overlap(ids, patients.to_numpy()) <= max(_overlap(ids, labels), len(patients) / 4):
        return table
    turned = frame[patients.drop(frame.columns[0], errors="ignore")].set_axis(labels).T.rename_axis("Patient ID")
    return read_table(turned, table.options.but(repeated_names=table.options.repeated_names or "number"), table.name)
