"""When each patient entered, for a model whose risks hold for someone still event-free then."""

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.cohort import Cohort
from survcore.data.outcome.times import Times, durations
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.errors import InputError
from survcore.messages import listing, quoted
from survcore.tables.dates import as_days
from survcore.tables.kinds import propose_kinds
from survcore.tables.names import as_named, find


def entry_times(frame: pd.DataFrame, spec: CohortSpec) -> Floats | None:
    """From a typed table's column `spec.entry`, on the model's time scale; None for a model without late entry."""
    if not spec.entry:
        return None
    if find(frame.columns, [spec.entry])[0] < 0:
        raise InputError(f"The model’s risks depend on when a patient entered. Add the column {quoted(spec.entry)}.")
    (name,) = as_named(frame.columns, [spec.entry])
    kind = propose_kinds(frame[[name]])[name]
    if kind == "date" and spec.start:
        dates = [frame[each] for each in as_named(frame.columns, [spec.start, name])]
        (began, entered), _ = as_days(dates, spec.date_order)
        entry = Times({}, began, DAYS_PER_UNIT[spec.time_unit]).elapsed(entered)
    else:
        entry = durations(frame[name], kind)
    if len(unusable := frame.index[~(entry >= 0)]):
        raise InputError(
            f"Column {quoted(name)} is empty or negative in row {listing(unusable)}. Give every patient’s entry."
        )
    return np.asarray(entry)


def with_entry(predictors: pd.DataFrame, entry: Floats | None, spec: CohortSpec) -> pd.DataFrame:
    """Predictors with the column of entry times that `model.prediction` needs, if it needs one."""
    return predictors if entry is None or not spec.entry else predictors.assign(**{spec.entry: entry})


def patients_of(cohort: Cohort) -> pd.DataFrame:
    """A cohort's rows as a model takes them."""
    return with_entry(cohort.predictors, cohort.outcome.entry, cohort.spec)
