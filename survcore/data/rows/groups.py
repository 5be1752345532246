"""Rows that must stay on one side of every split, found without regard to which columns predict."""

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.intake import Intake
from survcore.data.rows.identity import COLUMNS_SEARCHED, patient_numbers, repeated_key
from survcore.messages import quoted
from survcore.stats.outcome import Outcome
from survcore.tables.names import as_named
from survcore.tables.values import is_number, number_columns, with_columns

_PAIRS_COMPARED, _FEWEST_PAIRS = 2000, 10
# Rows with one outcome are repeats if most columns agree in most such pairs, as they would hardly ever do by luck.
_FEWEST_ALIKE, _SHARE_ALIKE, _BEYOND_LUCK, _RARE = 3, 2 / 3, 0.5, 0.01
_MEASURED = ("number", "category", "mixed")


def find_groups(
    frame: pd.DataFrame, kinds: dict[str, str], outcome: Outcome, likely_id: str, differing: list[str], intake: Intake
) -> Ints:
    """A number for each patient, from their outcome and the measured columns among `kinds`, predictors or not."""
    spec, ignored = intake.spec, {*differing, intake.spec.id}
    measured = [name for name, kind in kinds.items() if kind in _MEASURED and name not in ignored]
    searched = frame[measured[:COLUMNS_SEARCHED]]
    if not likely_id and not spec.id:  # an ID among the numbers is too unsure a find to merge rows by
        head = searched.iloc[:50, number_columns(searched)]
        if likely_id := repeated_key(frame, head.columns[~(head % 1 > 0).any()].tolist(), outcome.time):
            intake.notes.append(
                f"Rows that share a value of {quoted(likely_id)} look like one patient, and are never split between "
                "training and testing. If that column is the patient ID, say so to have them merged."
            )
    relatives = frame[likely_id] if likely_id and likely_id not in ignored else None
    if spec.alike_in is not None:
        return _equal_rows(frame, list(as_named(frame.columns, spec.alike_in)), outcome, relatives)
    counters = set(_counters_of_repeats(searched, outcome))
    return _equal_rows(frame, [name for name in measured if name not in counters], outcome, relatives)


def _equal_rows(frame: pd.DataFrame, names: list[str], outcome: Outcome, relatives: pd.Series | None) -> Ints:
    """Equal numbers for rows with the same outcome and cells, and for those that share a value of `relatives`."""
    marks = _mixed(outcome.time + 0.0, 0) + outcome.status.astype(np.uint64)
    suspects = pd.Series(marks).duplicated(keep=False).to_numpy().nonzero()[0]
    for place, name in enumerate(names, 1):
        if not suspects.size:
            break
        marks[suspects] += _mixed(_cells(frame[name], suspects), place)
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


def _counters_of_repeats(columns: pd.DataFrame, outcome: Outcome) -> list[str]:
    """The columns that tell apart rows which most others show to be repeats, as a visit's number or a drug would."""
    order = np.lexsort((outcome.status, outcome.time))
    tied = ((np.diff(outcome.time[order]) == 0) & (np.diff(outcome.status[order]) == 0)).nonzero()[0]
    if len(tied) < _FEWEST_PAIRS:
        return []
    rng = np.random.default_rng(0)
    tied = rng.permutation(tied)[:_PAIRS_COMPARED]
    one, other = order[tied], order[tied + 1]
    stranger = rng.integers(len(outcome), size=len(tied))
    rows = columns.iloc[np.concatenate([one, other, stranger])]
    codes = {name: rows[name].array.codes for name in rows.columns[~number_columns(rows)]}
    own, *theirs = np.split(np.nan_to_num(with_columns(rows, codes).to_numpy(np.float64), nan=np.inf), 3)
    agree, luck = own == theirs[0], (own == theirs[1]).mean(axis=0)
    alike = (agree.mean(axis=0) - luck >= _BEYOND_LUCK * (1 - luck)) & (luck < 1)
    if alike.sum() < max(_FEWEST_ALIKE, _SHARE_ALIKE * (luck < 1).sum()):
        return []
    evident = agree[:, alike].all(axis=1).mean() >= _BEYOND_LUCK and luck[alike].prod() < _RARE
    return columns.columns[~alike & (luck < 1)].tolist() if evident else []


def _cells(column: pd.Series, rows: Ints) -> Floats:
    values = column.to_numpy()[rows] if is_number(column) else column.array.codes[rows]
    return np.where(np.isnan(values), np.inf, values + 0.0)


def _mixed(values: Floats, place: int) -> np.ndarray:
    """A 64-bit hash of each value that also depends on its column."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(values.astype(np.float64)) + np.uint64(place)))
