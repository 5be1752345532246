"""Figures by groups of patients or periods of follow-up. Each raises NotEstimable where it can't be drawn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.summary import as_groups
from survcore.evaluation.assessment import MEASURES, measure
from survcore.evaluation.figures.curves import SURVIVAL_AXIS, kaplan_meier_figure, p_in_words
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, overlap
from survcore.evaluation.proportionality import proportionality
from survcore.evaluation.review import Review
from survcore.evaluation.verdict import FEWEST_EVENTS
from survcore.figure import Axis, Curve, Figure, Points, Reference, brief
from survcore.stats.estimate import Z95

RISK_GROUPS = ("Low risk", "Middle risk", "High risk")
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
    held_out = review.main
    third = risk_groups(held_out)
    figure = kaplan_meier_figure(
        held_out.outcome[held_out.patients],
        pd.Categorical.from_codes(third, RISK_GROUPS),
        f"{'Out-of-bag' if held_out.resampled else 'Held-out'} risk groups: observed and predicted",
        review.cohort.spec.time_label,
        "Patients in thirds of predicted risk. Solid lines are what happened (Kaplan-Meier, with 95% intervals); "
        "dashed lines are what the model predicted.",
        twins=held_out.groups[held_out.patients],
        overlap=overlap(held_out),
    )
    # Only as far as every fold can predict: if one dropped out of the mean, a curve could rise.
    reach = min(fold.prediction.last_time for fold in held_out.folds)
    times = np.linspace(0, min(reach, held_out.observed.time.max()), 50)
    member = third[np.searchsorted(held_out.patients, held_out.rows)]
    sizes = np.bincount(member)
    risks = np.array([np.bincount(member, held_out.risk(time)) for time in times])
    means = {group: 1 - risks[:, group] / sizes[group] for group in np.unique(third)}
    predicted = [
        Curve(f"{RISK_GROUPS[group]}, predicted", times, mean, dashed=True, colour=_COLOURS[group])
        for group, mean in means.items()
    ]
    observed = [replace(curve, colour=twin.colour) for curve, twin in zip(figure.curves, predicted, strict=True)]
    axis = replace(SURVIVAL_AXIS, label=review.caveated(SURVIVAL_AXIS.label))
    return replace(figure, y=axis, curves=[*observed, *predicted])


def usual_subgroups(review: Review) -> list[str]:
    """A few predictors to start with: any age or sex first, then categories."""
    kinds = review.cohort.predictors.dtypes
    return sorted(
        kinds.index, key=lambda name: (name.lower() not in ("age", "sex", "gender"), kinds[name].kind == "f")
    )[:3]


def subgroup_figure(review: Review, columns: list[str] | None = None, name: str = "harrell_c") -> Figure:
    """One measure within each column's commonest categories, or its thirds."""
    subgroups: dict[str, Bools] = {}
    for column in usual_subgroups(review) if columns is None else columns:
        labels = as_groups(review.cohort.columns[column])
        subgroups |= {
            f"{brief(column, 14)}: {label}": labels.codes == code for code, label in enumerate(labels.categories)
        }
    return _forest(review, subgroups, name, "subgroup")


def split_figure(review: Review) -> Figure:
    """Harrell's C for each held-out hospital, year or the like."""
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
    label = MEASURES[name].label
    labels = [f"{brief(text, 34)} ({outcome.event[rows].sum():,}/{rows.sum():,})" for text, rows in chosen.items()]
    return Figure(
        f"{label} by {kind}",
        f"{MEASURES[name].help} Lines are 95% intervals, and brackets hold events/patients. "
        f"Those with fewer than {FEWEST_EVENTS} events are left out.",
        Axis(review.caveated(f"{label} at {review.when}") if MEASURES[name].absolute else label),
        Axis(categories=labels),
        points=points,
        references=[Reference("x", SUBGROUP_MEASURES[name])],
    )


def proportionality_figure(review: Review) -> Figure:
    found = proportionality(review.main)
    margin, ends = Z95 * found.standard_errors, np.array([0, 1.1 * found.times[-1]])
    finding = "The score’s effect changes over time" if found.p_value < 0.05 else "No clear change over time"
    return Figure(
        "Proportional-hazards check",
        "The model assumes that its risk score matters equally at all times. If so, the points (with 95% intervals) "
        "stay near the dashed line; if they fall, it foresees early events better than late ones.",
        Axis(review.cohort.spec.time_label, (0, ends[1])),
        Axis("Log hazard ratio per unit of score"),
        curves=[Curve("Whole follow-up", ends, np.full(2, found.slope), dashed=True, colour="grey")],
        points=[
            Points("Each fifth of the events", found.times, found.slopes, found.slopes - margin, found.slopes + margin)
        ],
        references=[Reference("y", 0)],
        note=f"{finding} (Grambsch-Therneau test: {p_in_words(found.p_value)}).",
    )
