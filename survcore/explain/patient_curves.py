"""Predicted curves for one patient, or for a few side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from survcore.evaluation.figures.curves import SURVIVAL_AXIS, round_ticks
from survcore.evaluation.horizon import time_in_words
from survcore.explain.patient import (
    ASSOCIATION,
    caveat_note,
    one_row,
    percent,
    risk_by,
    risk_label,
    value_labels,
    with_values,
)
from survcore.figure import Axis, Curve, Figure, Reference, pictogram
from survcore.models.fitted import FittedModel


def patient_curves_figure(
    model: FittedModel,
    frame: pd.DataFrame,
    labels: Sequence[str],
    kind: Literal["survival", "hazard"] = "survival",
) -> Figure:
    """A predicted curve for each row, beside the cohort's observed one."""
    last = model.last_time
    prediction, curves = model.prediction(frame).since_entry(), []
    for row, label in enumerate(labels):
        own = prediction[row : row + 1]
        times = np.union1d(own.steps, [0.0, last])
        values = own.survival(times) if kind == "survival" else own.cumulative_hazard(times)
        curves.append(Curve(str(label), times, values[0], step=True))
    times = np.union1d(model.cohort_curve.steps, [0.0, last])
    observed = model.cohort_curve.survival(times)[0]
    if kind == "survival":
        title, axis, help = "Predicted survival", SURVIVAL_AXIS, "The chance of staying free of the event."
    else:
        title, axis = "Predicted cumulative hazard", Axis("Cumulative hazard")
        help = "Risk as it builds up: the steeper the curve, the more dangerous that period."
        observed = -np.log(np.where(observed > 0, observed, np.nan))
    curves.append(Curve("Whole cohort, observed", times, observed, step=True, dashed=True, colour="grey"))
    return Figure(
        title,
        f"{help} Curves stop at the end of follow-up.",
        Axis(model.spec.time_label, (0, last * 1.02), ticks=round_ticks(last).tolist()),
        axis,
        curves=curves,
        note=caveat_note(model),
    )


def outlook_figures(model: FittedModel, patient: pd.DataFrame, horizon: float | None = None) -> tuple[Figure, Figure]:
    """The patient's survival curve, and their risk by the horizon as a hundred people."""
    horizon = horizon or model.horizon
    curve = patient_curves_figure(model, one_row(patient), ["This patient"])
    count = round(100 * risk_by(model, patient, horizon).item())
    people = pictogram(
        "100 patients like this one",
        f"What the model expects by {time_in_words(horizon, model.spec.time_unit)}. It can’t say who is which.",
        [(count, "with the event", 1), (100 - count, "without", "grey")],
    )
    return replace(curve, references=[Reference("x", horizon)]), replace(people, note=caveat_note(model))


def what_if_figure(
    model: FittedModel, patient: pd.DataFrame, changes: Mapping[str, Any], horizon: float | None = None
) -> Figure:
    """The patient's curve as they are, and with some values changed."""
    horizon = horizon or model.horizon
    pair = [one_row(patient), with_values(model, patient, changes)]
    changed = ", ".join(value_labels(model, pair[1], list(changes)))
    before, after = (
        patient_curves_figure(model, frame, [label])
        for frame, label in zip(pair, ["This patient", f"With {changed}"], strict=True)
    )
    first, second = (percent(risk_by(model, frame, horizon).item()) for frame in pair)
    note = f"{risk_label(model, horizon)}: {first} as entered, {second} with the change. {ASSOCIATION} {before.note}"
    curves = [before.curves[0], *after.curves]
    return replace(before, title="What if", curves=curves, references=[Reference("x", horizon)], note=note.strip())
