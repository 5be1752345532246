"""Making one row of a patient's several, and asking where they disagree."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.intake import Intake
from survcore.data.rows.identity import first_rows
from survcore.data.spec import Repeats
from survcore.messages import listing, quoted_list
from survcore.questions import Answer, one_of
from survcore.tables.values import as_categories, as_labels, number_columns, with_columns

_FEW_PATIENTS = 0.1  # a column that differs for at most this share was mistyped or measured twice; it does not change
_OFTEN_LATER = 0.2  # of the patients with a value


@dataclass(frozen=True, eq=False)
class Merged:
    """One row for each patient, under the number of their first row in the file."""

    frame: pd.DataFrame
    varying: list[str]  # columns with several values for one patient, which were not settled
    disagreeing: Bools  # the patients to leave out, as the user chose


def first_filled(frame: pd.DataFrame, patient: Ints) -> pd.DataFrame:
    """Each column's first filled cell for each patient who has a row, indexed by their number."""
    coded, levels = _coded(frame)
    return _decoded(coded.groupby(patient).first(), levels)


class RepeatedRows:
    """A table in which some patients have several rows.

    Attributes
    ----------
    differing : the columns that differ between the rows of any patient
    changing : those that do for more than a few patients, as measurements over time do
    """

    def __init__(self, frame: pd.DataFrame, id_column: str, patient: Ints) -> None:
        self._ids, self._patient = frame[id_column], patient
        coded, self._levels = _coded(frame)
        self._rows = coded.groupby(patient)
        highest = self._rows.max()
        self._differs = highest > self._rows.min()
        often = self._differs.sum() > np.maximum(1, _FEW_PATIENTS * highest.count())
        self.differing: list[str] = frame.columns[self._differs.any()].tolist()
        self.changing: list[str] = frame.columns[often].tolist()

    def merged(self, matter: Collection[str], field: str, intake: Intake) -> Merged:
        """One row each. Where they disagree in the columns that `matter`, the spec's `field` says what is done."""
        policy: Repeats | None = getattr(intake.spec, field)
        slips = [name for name in self.differing if name in matter]
        disagreeing = self._differs[slips].any(axis=1).to_numpy()
        if slips and policy is None and not intake.inquiry.awaits("repeated_outcomes", "visits"):
            _ask(self._ids[disagreeing[self._patient]], slips, field, intake)
        merged = _decoded(self._rows.last() if policy == "last" else self._rows.first(), self._levels)
        return Merged(
            merged.set_axis(self._ids.index[first_rows(self._patient)]),
            [name for name in self.differing if policy == "drop_columns" or name not in matter],
            disagreeing & (policy == "drop_patients"),
        )


def _ask(ids: pd.Series, columns: list[str], field: str, intake: Intake) -> None:
    who, where = pd.unique(as_labels(ids)), " of the second table" if field == "join_repeats" else ""
    intake.ask(
        field,
        f"The rows{where} for patient {quoted_list(who, 3)} (rows {listing(ids.index, 6)}) disagree in "
        f"{quoted_list(columns)}.",
        [
            *one_of(
                field,
                {
                    "first": "use the first row",
                    "last": "use the last row",
                    "drop_patients": "leave this patient out" if len(who) == 1 else f"leave these {len(who):,} out",
                    "drop_columns": "leave those columns out, for everyone",
                },
            ),
            *[Answer("they are different patients", {"id": ""})] * (field == "repeats"),
        ],
        columns,
        ids.index,
    )


def filled_later(frame: pd.DataFrame, patient: Ints, time: Floats) -> list[str]:
    """The columns that many patients have in some row, but not in their first or earliest."""
    order = np.lexsort((np.nan_to_num(time, nan=-np.inf), patient))
    starts = np.flatnonzero(np.diff(patient[order], prepend=-1))
    filled = frame.notna().to_numpy()
    ever = np.logical_or.reduceat(filled[order], starts)
    at_first = filled[order[starts]] | filled[first_rows(patient)]
    return list(frame.columns[(ever & ~at_first).sum(axis=0) > _OFTEN_LATER * ever.sum(axis=0)])


def _coded(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.CategoricalDtype]]:
    """All numbers, so that thousands of columns are grouped at once. Spellings of one level get one code."""
    text = {name: as_categories(frame[name]).array for name in frame.columns[~number_columns(frame)]}
    codes = {name: np.where(each.codes < 0, np.nan, each.codes) for name, each in text.items()}
    return with_columns(frame, codes), {name: each.dtype for name, each in text.items()}


def _decoded(coded: pd.DataFrame, levels: dict[str, pd.CategoricalDtype]) -> pd.DataFrame:
    return with_columns(
        coded,
        {name: pd.Categorical.from_codes(coded[name].fillna(-1).astype(int), dtype=of) for name, of in levels.items()},
    )
