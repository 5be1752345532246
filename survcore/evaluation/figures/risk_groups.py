"""Held-out patients in groups of predicted risk: what was predicted for each group, and what happened."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.evaluation.figures.curves import estimator_name, observed_figure
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.review import Review
from survcore.figure import Curve, Figure
from survcore.stats.aalen_johansen import incidence
from survcore.stats.outcome import Outcome
from survcore.stats.steps import step_values

THIRDS = ("Low risk", "Middle risk", "High risk")
_PREDICTED_TIMES = 50
# From blue to red, by the number of groups.
_COLOURS = {2: (0, 1), 3: (0, 2, 1), 4: (0, 2, 4, 1), 5: (0, 5, 2, 4, 1)}


def patient_groups(review: Review) -> pd.Categorical:
    """The group of each of the held-out `patients`: by the review's cut points, or else in thirds."""
    held_out = review.main
    if groups := review.risk_groups:
        return groups.of(held_out.by_patient(held_out.risk(groups.horizon)))
    return pd.Categorical.from_codes(thirds(held_out, review.horizon), THIRDS)


def thirds(held_out: HeldOut, horizon: float) -> Ints:
    """Of risk at the horizon, from 0, by rank in the fold: each fold's model has a level of its own."""
    percentile = held_out.by_patient(_percentile(held_out.ranking(held_out.risk(horizon)), held_out.fold))
    if held_out.resampled:
        percentile = _percentile(percentile, np.zeros(len(percentile), dtype=int))
    return (percentile * len(THIRDS)).astype(int)


def _percentile(values: Floats, within: Ints) -> Floats:
    grouped = pd.Series(values).groupby(within)
    return np.asarray((grouped.rank() - 0.5) / grouped.transform("size"))


def grouping_in_words(review: Review) -> str:
    """How the groups are defined."""
    if groups := review.risk_groups:
        return f"grouped by their predicted risk at {time_in_words(groups.horizon, review.cohort.spec.time_unit)}"
    return "in thirds of predicted risk"


def risk_group_figure(review: Review) -> Figure:
    """Each group's observed curve, beside the mean of its predicted ones."""
    held_out, groups = review.main, patient_groups(review)
    if (groups.codes < 0).all():
        raise NotEstimable("no split’s training patients were followed as long as the risk groups need")
    outcome = held_out.outcome[held_out.patients]
    help = (
        f"Patients {grouping_in_words(review)}. Solid lines are what happened ({estimator_name(outcome)}, with 95% "
        "intervals); dashed lines are what the model predicted."
    )
    if len(held_out.folds) > 1:
        help += " The splits share training patients, so the test overstates the evidence; the verdict allows for that."
    title = f"{'Out-of-bag' if held_out.resampled else 'Held-out'} risk groups: observed and predicted"
    figure = observed_figure(outcome, review.cohort.spec, groups, title, help)
    time_label, per = review.time_axis(float(outcome.time.max()))
    # Only as far as every fold can predict: if one dropped out of the mean, a curve could rise.
    reach = min(fold.prediction.last_time for fold in held_out.folds)
    times = np.linspace(0, min(reach, outcome.time.max()), _PREDICTED_TIMES)
    member = groups.codes[np.searchsorted(held_out.patients, held_out.rows)] + 1
    sums = np.array([np.bincount(member, risk) for risk in held_out.risks(times)])
    predicted = []
    for code in np.unique(groups.codes[groups.codes >= 0]):
        risk = sums[:, code + 1] / (member == code + 1).sum()
        name, colour = groups.categories[code].partition(" (")[0], _COLOURS[len(groups.categories)][code]
        mean = risk if outcome.has_competing else 1 - risk
        predicted.append(Curve(f"{name}, predicted", times / per, mean, dashed=True, colour=colour))
    observed = [replace(curve, colour=twin.colour) for curve, twin in zip(figure.curves, predicted, strict=True)]
    top = max(figure.y.limits[1] if figure.y.limits else 0, *(1.02 * curve.y.max() for curve in predicted))
    axis = replace(figure.y, label=review.caveated(figure.y.label), limits=(0, top))
    return replace(figure, x=replace(figure.x, label=time_label), y=axis, curves=[*observed, *predicted])


def risk_group_table(review: Review) -> pd.DataFrame:
    """Each group's size, and its predicted and observed risk at the review's horizon, as text."""
    held_out, groups = review.main, patient_groups(review)
    outcome, risk = held_out.outcome[held_out.patients], held_out.by_patient(held_out.risk(review.horizon))
    rows = []
    for code, name in enumerate(groups.categories):
        own = groups.codes == code
        known = risk[own & ~np.isnan(risk)]
        sizes = f"{own.sum():,} ({own.mean():.0%})", f"{outcome[own].censored_at(review.horizon).events:,}"
        predicted = f"{known.mean():.1%}" if len(known) else ""
        rows.append((name, *sizes, predicted, _observed(outcome[own], review.horizon) if own.any() else ""))
    headings = [f"Events by {review.when}", review.caveated("Predicted risk"), "Observed risk (95% interval)"]
    return pd.DataFrame(rows, columns=["Risk group", "Patients", *headings])


def _observed(outcome: Outcome, horizon: float) -> str:
    if outcome.time.max() < horizon and not outcome.status[outcome.time == outcome.time.max()].all():
        return "no one followed that long"
    curve = incidence(outcome)
    risk, low, high = (float(step_values(curve.times, each, horizon, 0.0)) for each in (curve.risk, *curve.band()))
    return f"{risk:.1%} ({low:.1%} to {high:.1%})" if low < high else f"{risk:.1%}"
