"""A table and a spec become a cohort: one row per patient, with an outcome and typed predictors."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Ints
from survcore.data.gathering import gather_patients
from survcore.data.patients import split_groups
from survcore.data.predictors import select_predictors
from survcore.data.spec import CohortSpec
from survcore.stats.outcome import Outcome
from survcore.tables.reading import Source, read_table
from survcore.tables.values import frame_digest


@dataclass(frozen=True, eq=False)
class Cohort:
    """Frames have one row per patient, numbered from 0, and columns of float64 (NaN for missing) or categories."""

    predictors: pd.DataFrame
    others: pd.DataFrame  # usable columns that are not predictors
    outcome: Outcome
    ids: NDArray[Any]  # text; the file's row number for a patient without an ID
    groups: Ints  # patients with the same number stay on one side of every split
    flow: pd.DataFrame  # "Step" and "Count", from the file's rows to the patients analysed; names nobody
    dropped: pd.DataFrame  # "Row", "ID" and "Reason" for each patient left out
    left_out: dict[str, str]  # the reason for each column left out
    kinds: dict[str, str]
    notes: list[str]  # what the user should know about how the file was taken; names no patient
    spec: CohortSpec
    name: str = ""
    absent: tuple[str, ...] = ()  # a finished model's predictors that this table lacks, and that are imputed

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Every usable column, for subgroups, colouring and splits."""
        return pd.concat([self.predictors, self.others], axis=1, copy=False) if self.others.size else self.predictors

    @cached_property
    def digest(self) -> str:
        """Identifies the predictors, the outcome and the groups, however the file was saved."""
        arrays = (self.outcome.time + 0.0, self.outcome.event, self.groups.astype(np.int64))
        return frame_digest(self.predictors, hashlib.sha256(b"".join(array.tobytes() for array in arrays)))

    def __len__(self) -> int:
        return len(self.outcome)


def build_cohort(table: Source, spec: CohortSpec, second: Source | None = None) -> Cohort:
    """Apply `spec` to a file, DataFrame or `Table`, proposing whatever it leaves open."""
    table = read_table(table, spec.reading)
    found = gather_patients(table, spec, second)
    chosen = select_predictors(found)
    usable = chosen.usable.set_axis(range(len(found.frame)), copy=False)
    names = list(chosen.spec.predictors or ())
    predictors = usable if names == usable.columns.tolist() else usable[names]
    return Cohort(
        predictors=predictors,
        others=usable.drop(columns=names),
        outcome=found.outcome,
        ids=found.ids,
        groups=split_groups(predictors, found.outcome.time, found.outcome.event, found.relatives),
        flow=found.flow,
        dropped=found.dropped,
        left_out=chosen.left_out,
        kinds=chosen.kinds,
        notes=[*found.notes, *chosen.notes],
        spec=chosen.spec,
        name=table.name,
    )
