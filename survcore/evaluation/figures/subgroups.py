"""A measure within subgroups or splits. Each raises NotEstimable where it can't be drawn."""

import numpy as np

from survcore.arrays import Bools
from survcore.data.summary import as_groups
from survcore.evaluation.assessment import MEASURES, measure
from survcore.evaluation.baseline_columns import DEMOGRAPHIC
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.review import Review
from survcore.evaluation.verdict import FEWEST_EVENTS
from survcore.figure import Axis, Figure, Points, Reference, brief

SUBGROUP_MEASURES = {"harrell_c": 0.5, "observed_expected": 1.0}
"""The measures that subgroups can be compared on, each with its line of reference."""


def usual_subgroups(review: Review) -> list[str]:
    """A few predictors to start with: any age or sex first, then categories."""
    kinds = review.cohort.predictors.dtypes
    return sorted(kinds.index, key=lambda name: (name.lower() not in DEMOGRAPHIC, kinds[name].kind == "f"))[:3]


def subgroup_figure(review: Review, columns: list[str] | None = None, name: str = "harrell_c") -> Figure:
    """One measure within each column's commonest categories, or its thirds."""
    subgroups: dict[str, Bools] = {}
    for column in usual_subgroups(review) if columns is None else columns:
        labels = as_groups(review.cohort.columns[column])
        words = brief(review.cohort.spec.column_in_words(column, with_unit=False), 18)
        subgroups |= {f"{words}: {label}": labels.codes == code for code, label in enumerate(labels.categories)}
    return _forest(review, subgroups, name, "subgroup")


def split_figure(review: Review) -> Figure:
    """C for each held-out hospital, year or the like."""
    rows = np.arange(len(review.cohort))
    return _forest(review, {fold.label: np.isin(rows, fold.rows) for fold in review.main.folds}, "harrell_c", "split")


def _forest(review: Review, subgroups: dict[str, Bools], name: str, kind: str) -> Figure:
    outcome, judged = review.cohort.outcome, np.isin(np.arange(len(review.cohort)), review.main.patients)
    chosen = {"All patients": judged} | {label: rows & judged for label, rows in subgroups.items()}
    chosen = {label: rows for label, rows in chosen.items() if outcome.event[rows].sum() >= FEWEST_EVENTS}
    if len(chosen) < 2:
        raise NotEstimable(f"no {kind} has {FEWEST_EVENTS} held-out events")
    points = []
    for place, (model, title) in enumerate(review.titles.items()):
        found = [measure(review.held_out[model].among(rows), review.horizon, [name])[name] for rows in chosen.values()]
        value, low, high = np.array([(one.estimate, one.low, one.high) for one in found], dtype=float).T
        offset = 0.3 * (place - (len(review.titles) - 1) / 2)
        points.append(Points(title, value, np.arange(len(chosen)) + offset, low, high))
    label = review.label(name)
    labels = [f"{brief(text, 38)} ({outcome.event[rows].sum():,}/{rows.sum():,})" for text, rows in chosen.items()]
    return Figure(
        f"{label} by {kind}",
        f"{MEASURES[name].help} Lines are 95% intervals, and brackets hold events/patients. "
        f"Those with fewer than {FEWEST_EVENTS} events are left out.",
        Axis(review.caveated(f"{label} at {review.when}") if MEASURES[name].absolute else label),
        Axis(categories=labels),
        points=points,
        references=[Reference("x", SUBGROUP_MEASURES[name])],
    )
