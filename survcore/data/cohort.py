"""A table and a spec become a cohort: one row per patient, with an outcome and typed predictors."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Ints
from survcore.data.intake import Intake
from survcore.data.population import study_population
from survcore.data.predictors.lone import lone_predictor_warning
from survcore.data.predictors.selection import select_predictors
from survcore.data.spec import CohortSpec
from survcore.data.spelling import with_described_unit, with_descriptions
from survcore.messages import counted, listing
from survcore.questions import inquiring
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
    giveaways: tuple[str, ...] = ()  # the columns left out because they certainly give the outcome away
    copies: dict[str, str] = field(default_factory=dict)  # for each column left out as a copy, its original

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Every usable column, for subgroups, colouring and splits."""
        return pd.concat([self.predictors, self.others], axis=1, copy=False) if self.others.size else self.predictors

    @cached_property
    def digest(self) -> str:
        """Identifies the predictors, the outcome and the groups, however the file was saved."""
        outcome = self.outcome
        arrays = [outcome.time + 0.0, outcome.status.astype(np.int8), self.groups.astype(np.int64)]
        arrays += [] if outcome.entry is None else [outcome.entry + 0.0]
        return frame_digest(self.predictors, hashlib.sha256(b"".join(array.tobytes() for array in arrays)))

    @cached_property
    def lone_predictor(self) -> str:
        """A warning if one predictor alone nearly gives the outcome, as a value known only later would; else ""."""
        return lone_predictor_warning(self.predictors, self.outcome)

    def __repr__(self) -> str:
        competing = f", {counted(int(self.outcome.competing.sum()), 'competing event')}" * self.outcome.has_competing
        predictors = f"{counted(self.predictors.shape[1], 'predictor')}: {listing(self.predictors, 8)}"
        return (
            f"Cohort({counted(len(self), 'patient')}, {counted(self.outcome.events, 'event')}{competing}; {predictors})"
        )

    def __len__(self) -> int:
        return len(self.outcome)


def build_cohort(table: Source, spec: CohortSpec, second: Source | None = None) -> Cohort:
    """Apply `spec` to a table, proposing what its content settles and asking about the rest.

    Parameters
    ----------
    table : a file's path or bytes, a DataFrame, or a table from `read_table`
    spec : which columns mean what, and the steps to take
    second : a further table, such as genes, to be joined on the patient ID

    Returns
    -------
    The cohort. Its `spec` has every decision filled in, and builds the same cohort again.

    Raises
    ------
    OpenQuestions
        An `InputError` whose `questions` are all that the table leaves open, each with the answers that settle it.

    Examples
    --------
    >>> table = b"days,dead,age\\n30,1,70\\n90,0,55\\n45,1,64\\n"
    >>> build_cohort(table, CohortSpec(time="days", event="dead")).outcome.events
    2
    """
    table = read_table(table, spec.reading)
    joined = None if second is None else read_table(second, spec.join_reading)
    if joined and spec.join_id is None:  # predictors that were proposed for one table must not keep the other's out
        spec = spec.reopened("predictors", "core", "alike_in")
    with inquiring() as inquiry:
        intake = Intake(spec, inquiry)
        population = study_population(table, joined, intake)
        chosen = select_predictors(population, intake)
    files = [each.detected for each in (table, joined) if each]
    spec = with_descriptions(with_described_unit(intake.spec, table.detected), files)
    usable = chosen.usable.set_axis(range(len(population.frame)), copy=False)
    names = list(spec.predictors or ())
    return Cohort(
        predictors=usable if names == usable.columns.tolist() else usable[names],
        others=usable.drop(columns=names),
        outcome=population.outcome,
        ids=population.ids,
        groups=population.groups,
        flow=population.flow,
        dropped=population.dropped,
        left_out=chosen.left_out,
        kinds=chosen.kinds,
        notes=intake.notes,
        spec=spec,
        name=table.name,
        giveaways=chosen.giveaways,
        copies=chosen.copies,
    )
