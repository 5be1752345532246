"""Adding a second table, such as genes or imaging, by patient ID."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Bools
from survcore.data.patients import collapse_rows, patient_numbers
from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.tables.names import as_named
from survcore.tables.reading import Table, read_table
from survcore.tables.values import as_labels, number_columns


@dataclass(frozen=True)
class Joined:
    frame: pd.DataFrame
    kinds: dict[str, str]  # of the added columns
    matched: Bools
    only_in_second: list[str]
    varying: list[str]


def join(frame: pd.DataFrame, id_column: str | None, second: Table, join_id: str | None) -> Joined:
    """Every row of `frame`, with the second table's columns where the patient is found in it."""
    if not id_column:
        raise InputError("A second table is joined on the patient ID. Say which column holds it (--id).")
    ids = pd.Series(as_labels(frame[id_column]))
    if join_id is None:
        second = _patients_as_rows(second, ids)
        candidates = [name for name, kind in second.kinds.items() if kind in ("id", "text") or name == id_column]
        shared = {name: _overlap(ids, as_labels(second.frame[name])) for name in [*candidates, second.frame.columns[0]]}
        join_id = max(shared, key=lambda name: (name == id_column and shared[name] > 0, shared[name]))
    (key,) = as_named(second.frame.columns, [join_id])
    added, varying = second.frame[second.frame[key].notna()], list[str]()
    if not added[key].is_unique:
        added, varying = collapse_rows(added, patient_numbers(added[key]))
    own, theirs = _comparable(ids, pd.Series(as_labels(added[key])))
    rows = pd.Index(theirs).get_indexer(own)
    if (rows < 0).all():
        raise InputError(
            f"No ID in column {quoted(id_column)} ({quoted_list(ids, 2)}) is in the second table's column "
            f"{quoted(key)} ({quoted_list(theirs, 2)}). Say which of its columns holds the same IDs (--join-id)."
        )
    names = {name: f"{name} (second table)" if name in frame.columns else name for name in added.columns if name != key}
    aligned = added.drop(columns=key).reset_index(drop=True).reindex(rows).set_axis(frame.index).rename(columns=names)
    return Joined(
        pd.concat([frame, aligned], axis=1),
        {new: second.kinds[name] for name, new in names.items()},
        rows >= 0,
        as_labels(added[key])[~theirs.isin(own)].tolist(),
        [names[name] for name in varying],
    )


def _comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """IDs without letter case and leading zeros, which spreadsheets strip, unless that would merge two of them."""
    loose = [each.str.lower().str.replace(r"^0+(?=\d+$)", "", regex=True) for each in (first, second)]
    distinct = loose[0].nunique() == first.nunique() and loose[1].nunique() == second.nunique()
    return (loose[0], loose[1]) if distinct else (first, second)


def _overlap(ids: pd.Series, others: np.ndarray) -> int:
    own, theirs = _comparable(ids[ids != ""], pd.Series(others, dtype=object))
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
