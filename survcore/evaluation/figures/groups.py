"""Figures by groups of patients. Each raises NotEstimable where it can't be drawn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.summary import as_groups
from survcore.evaluation.assessment import MEASURES, measure
from survcore.evaluation.baseline_columns import DEMOGRAPHIC
from survcore.evaluation.figures.curves import estimator_name, observed_figure
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.review import Review
from survcore.evaluation.verdict import FEWEST_EVENTS
from survcore.figure import Axis, Curve, Figure, Points, Reference, brief

RISK_GROUPS = ("Low risk", "Middle risk", "High risk")
_PREDICTED_TIMES = 50
_COLOURS = (0, 2, 1)  # blue to red
SUBGROUP_MEASURES = {"harrell_c": 0.5, "observed_expected": 1.0}
"""The measures that subgroups can be compared on, each with its line of reference."""


def risk_groups(held_out: HeldOut) -> Ints:
    """The third of risk, from 0, of each of `held_out.patients`, by rank in the fold: folds share no other scale."""
    percentile = held_out.by_patient(_percentile(held_out.score, held_out.fold))
    if held_out.resampled:
        percentile = _percentile(percentile, np.zeros(len(percentile), dtype=int))
    return (percentile * len(RISK_GROUPS)).astype(int)


def _percentile(values: Floats, within: Ints) -> Floats:
    grouped = pd.Series(values).groupby(within)
    return np.asarray((grouped.rank() - 0.5) / grouped.transform("size"))


def risk_group_figure(review: Review) -> Figure:
    """Each risk group's observed curve, beside the mean of its predicted ones."""
    held_out = review.main
    group, outcome = risk_groups(held_out), held_out.outcome[held_out.patients]
    help = (
        f"Patients in thirds of predicted risk. Solid lines are what happened ({estimator_name(outcome)}, with 95% "
        "intervals); dashed lines are what the model predicted."
    )
    if len(held_out.folds) > 1:
        help += " The splits share training patients, so the test overstates the evidence; the verdict allows for that."
    title = f"{'Out-of-bag' if held_out.resampled else 'Held-out'} risk groups: observed and predicted"
    figure = observed_figure(outcome, review.cohort.spec, pd.Categorical.from_codes(group, RISK_GROUPS), title, help)
    time_label, per = review.time_axis(float(outcome.time.max()))
    # Only as far as every fold can predict: if one dropped out of the mean, a curve could rise.
    reach = min(fold.prediction.last_time for fold in held_out.folds)
    times = np.linspace(0, min(reach, outcome.time.max()), _PREDICTED_TIMES)
    member = group[np.searchsorted(held_out.patients, held_out.rows)]
    sums = np.array([np.bincount(member, risk) for risk in held_out.risks(times)])
    means = {number: sums[:, number] / (member == number).sum() for number in np.unique(group)}
    predicted = [
        Curve(
            f"{RISK_GROUPS[number]}, predicted",
            times / per,
            mean if outcome.has_competing else 1 - mean,
            dashed=True,
            colour=_COLOURS[number],
        )
        for number, mean in means.items()
    ]
    observed = [replace(curve, colour=twin.colour) for curve, twin in zip(figure.curves, predicted, strict=True)]
    top = max(figure.y.limits[1] if figure.y.limits else 0, *(1.02 * curve.y.max() for curve in predicted))
    axis = replace(figure.y, label=review.caveated(figure.y.label), limits=(0, top))
    return replace(figure, x=replace(figure.x, label=time_label), y=axis, curves=[*observed, *predicted])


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
