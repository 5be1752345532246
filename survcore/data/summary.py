"""What a cohort looks like before any model is fitted."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.cohort import Cohort
from survcore.messages import counted
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.stats.outcome import CENSORED, Outcome
from survcore.tables.values import as_categories, is_number, number_columns

MOST_CURVES = 6
MOST_DESCRIBED = 60
_FEWEST_DISCLOSED = 5


class Characteristic(NamedTuple):
    """One row of a baseline table, as text. `column` is the predictor that it describes, if any."""

    column: str
    label: str
    value: str
    missing: str = ""


def baseline_table(cohort: Cohort, most: int = MOST_DESCRIBED) -> pd.DataFrame:
    """Text cells for the first `most` predictors: the median and quartiles of a number, the count of each level."""
    event = cohort.outcome.event
    groups = {"All patients": np.ones_like(event), "With the event": event, "Without the event": ~event}
    rows = [["Patients", *(f"{members.sum():,}" for members in groups.values()), ""]]
    rows += [[label, *cells, missing] for _, label, cells, missing in _described(cohort, most, groups.values(), 0)]
    return pd.DataFrame(rows, columns=["Characteristic", *groups, "Missing"])


def characteristics(cohort: Cohort) -> tuple[Characteristic, ...]:
    """The baseline table of all the patients, fit to leave the hospital: no cell speaks of just a few of them."""
    outcome, follow_up = cohort.outcome, median_follow_up(cohort.outcome)
    rows = [("Patients", f"{len(cohort):,}"), ("Had the event", _share(outcome.event, 0))]
    rows += [("Had a competing event", _share(outcome.competing, 0))] * outcome.has_competing
    followed = "not reached" if follow_up is None else f"{short_number(follow_up)} {cohort.spec.time_unit}".strip()
    described = _described(cohort, MOST_DESCRIBED, [np.ones(len(cohort), dtype=bool)], _FEWEST_DISCLOSED)
    return (
        *(Characteristic("", *row) for row in [*rows, ("Median follow-up", followed)]),
        *(Characteristic(name, label, cells[0], missing) for name, label, cells, missing in described),
    )


def _described(
    cohort: Cohort, most: int, groups: Collection[Bools], fewest: int
) -> Iterator[tuple[str, str, list[str], str]]:
    """Each row's predictor, its label, its cell for each group, and the count of gaps."""
    for name, column in cohort.predictors.iloc[:, :most].items():
        filled, words = column.notna().to_numpy(), cohort.spec.column_in_words(name)
        missing = f"{(~filled).sum():,}"
        if is_number(column) and column.nunique() > 2:
            cells = [_quartiles(column.to_numpy()[members & filled], fewest) for members in groups]
            yield name, f"{words}, median (quartiles)", cells, missing
            continue
        levels = as_categories(column).array
        for code, level in enumerate(levels.categories):
            cells = [_share(levels.codes[members & filled] == code, fewest) for members in groups]
            yield name, f"{words}: {level}", cells, "" if code else missing


def _quartiles(values: Floats, fewest: int) -> str:
    if len(values) <= 2 * fewest:
        return ""
    return "{1} ({0} to {2})".format(*map(short_number, np.percentile(values, [25, 50, 75])))


def _share(flags: Bools, fewest: int) -> str:
    if 0 < flags.sum() < fewest:
        return f"under {fewest}"
    return f"{flags.sum():,} ({flags.mean():.0%})" if len(flags) else ""


def short_number(value: float) -> str:
    if abs(value) < 99.95:
        return f"{value:.3g}"
    return f"{value:.0f}" if abs(value) < 10_000 else f"{value:,.0f}"  # a year takes no comma


def missingness(cohort: Cohort) -> pd.DataFrame:
    """The predictors with gaps, those with the most first. "Share" runs from 0 to 1."""
    missing = cohort.predictors.isna().sum().sort_values(ascending=False, kind="stable")
    missing = missing[missing > 0]
    return pd.DataFrame(
        {"Predictor": missing.index, "Missing": missing.to_numpy(), "Share": missing.to_numpy() / len(cohort)}
    )


def median_follow_up(outcome: Outcome) -> float | None:
    """By reverse Kaplan-Meier, which early events don't shorten. None if too few patients were censored."""
    return kaplan_meier(Outcome(outcome.since_entry().time, outcome.status == CENSORED)).median


def as_groups(column: pd.Series) -> pd.Categorical:
    """A few labels to draw survival by: the commonest levels, or thirds of a number, and "missing"."""
    if is_number(column) and column.nunique() > MOST_CURVES:
        values = column.to_numpy()
        cuts = np.unique(np.nanquantile(values, [1 / 3, 2 / 3], method="lower"))
        cuts = (
            cuts[cuts < np.nanmax(values)] if cuts[0] < np.nanmax(values) else np.unique(values[values < cuts[0]])[-1:]
        )
        edges = [f"{cut:.10g}" for cut in cuts]
        labels = [f"up to {edges[0]}", *(f"over {low} to {high}" for low, high in pairwise(edges)), f"over {edges[-1]}"]
        groups = pd.cut(column, [-np.inf, *cuts, np.inf], labels=labels)
    else:
        groups = as_categories(column)
        if len(groups.cat.categories) > MOST_CURVES:
            rare = groups.value_counts().index[MOST_CURVES - 1 :]
            groups = groups.cat.add_categories("(all others)").mask(groups.isin(rare), "(all others)")
    return groups.cat.add_categories("(missing)").fillna("(missing)").array.remove_unused_categories()


def riley_patients(parameters: int, event_share: float, r_squared: float | None = None) -> int:
    """The fewest patients for a regression model, by Riley's criteria as R's pmsampsize has them.

    They are shrinkage of at most 10%, and optimism of at most 0.05 in Nagelkerke's R². The third, on the precision of
    the overall risk, pmsampsize only reports. Without a Cox-Snell `r_squared`, 15% of its largest value is assumed.
    """
    largest = 1 - math.exp(2 * event_share * (math.log(event_share) - 1))
    r_squared = r_squared or 0.15 * largest
    shrinkage = max(0.9, r_squared / (r_squared + 0.05 * largest))
    return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage)))


@dataclass(frozen=True)
class SampleSize:
    patients: int
    events: int
    parameters: int
    patients_needed: int

    @property
    def enough(self) -> bool:
        return self.patients >= self.patients_needed

    def __str__(self) -> str:
        events_needed = math.ceil(self.patients_needed * self.events / self.patients)
        floor = (
            f"These predictors call for at least {self.patients_needed:,} patients with {events_needed:,} events "
            f"(Riley's criteria, {counted(self.parameters, 'term')}); there are {self.patients:,} with {self.events:,}."
        )
        if self.enough:
            return f"{floor} That is the floor for a regression model, and a network can need more."
        return f"{floor} You can still train, but expect wide intervals, and validate the model elsewhere before use."


def enough_events(cohort: Cohort) -> SampleSize:
    is_number = number_columns(cohort.predictors)
    levels = [len(dtype.categories) for dtype in cohort.predictors.dtypes[~is_number]]
    parameters = int(is_number.sum()) + sum(max(1, count - 1) for count in levels)
    events = cohort.outcome.events
    return SampleSize(len(cohort), events, parameters, riley_patients(parameters, events / len(cohort)))
