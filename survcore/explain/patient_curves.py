"""Predicted curves for one patient, or for a few side by side. Their clock starts at each patient's entry."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.explain.patient import known_span, outlook
from survcore.explain.values import OnePatient, one_row, value_labels, with_values
from survcore.explain.wording import (
    ASSOCIATION,
    BEYOND_FOLLOW_UP,
    caveat_note,
    endings,
    percent,
    risk_label,
    span_words,
    time_axis,
)
from survcore.figure import Axis, Colour, Curve, Figure, Points, Reference, pictogram
from survcore.models.fitted import FittedModel
from survcore.stats.prediction import Prediction

Kind = Literal["survival", "hazard", "risk", "competing"]
_EVENT_COLOUR, _COMPETING_COLOUR = 1, 0
_WHOLE_RANGE = (0, 1.02)


def patient_curves_figure(
    model: FittedModel, frame: pd.DataFrame, labels: Sequence[str], kind: Kind = "survival"
) -> Figure:
    """A predicted curve for each row, beside the cohort's observed one."""
    x, per = time_axis(model, model.last_time)
    prediction, curves = model.prediction(frame).since_entry(), []
    for row, label in enumerate(labels):
        own = prediction[row : row + 1]
        times = _steps(own, known_span(model, frame.iloc[[row]]))
        curves.append(Curve(str(label), times / per, _values(own, kind, times), step=True))
    times = _steps(model.cohort_curve, model.last_time)
    observed = _values(model.cohort_curve, kind, times)
    curves.append(Curve("Whole cohort, observed", times / per, observed, step=True, dashed=True, colour="grey"))
    title, help, y = _headings(model, kind)
    return Figure(title, f"{help} Curves stop at the end of follow-up.", x, y, curves=curves, note=caveat_note(model))


def curve_kinds(model: FittedModel) -> tuple[Kind, Kind]:
    """The two kinds of curve that say most of this model, the main one first."""
    return ("risk", "competing") if model.has_competing else ("survival", "hazard")


def _steps(prediction: Prediction, last: float) -> Floats:
    return np.union1d(prediction.steps[prediction.steps < last], [0.0, last])


def _values(one: Prediction, kind: Kind, times: Floats) -> Floats:
    curve = {
        "survival": one.survival,
        "hazard": one.cumulative_hazard,
        "risk": one.risk,
        "competing": one.competing_risk,
    }
    values = curve[kind](times)[0]
    return np.where(np.isfinite(values), values, np.nan)


def _headings(model: FittedModel, kind: Kind) -> tuple[str, str, Axis]:
    event, other, *_ = endings(model)
    if kind == "hazard":
        help = "Risk as it builds up: the steeper the curve, the more dangerous that period."
        return "Predicted cumulative hazard", help, Axis("Cumulative hazard")
    if kind == "survival":
        free = f"{event} and of {other}" if model.has_competing else event
        axis = Axis(f"Free of {free}", _WHOLE_RANGE, percent=True)
        return "Predicted survival", f"The chance of staying free of {free}.", axis
    ending = event if kind == "risk" else other
    first = ", before the other kind of event" if model.has_competing else ""
    return f"Predicted risk of {ending}", f"The chance of {ending} by each time{first}.", Axis("Risk", percent=True)


def outlook_figures(model: FittedModel, patient: pd.DataFrame, horizon: float | None = None) -> tuple[Figure, Figure]:
    """The patient's curve, or stacked curves with a competing event, and their outlook as a hundred people."""
    found = outlook(model, patient, horizon)
    per = time_axis(model, model.last_time)[1]
    curve = _stacked(model, patient) if model.has_competing else patient_curves_figure(model, patient, ["This patient"])
    if found.interval and not model.has_competing:
        free = 1 - np.array([found.risk, *reversed(found.interval)])[:, None]
        curve = replace(curve, points=[Points("95% interval", np.array([found.horizon / per]), *free)])
    groups = zip(found.counts, (f"in 100: {each}" for each in endings(model)), _colours(model), strict=True)
    help = f"What the model expects {span_words(model, found.horizon)}. It can’t say who is which."
    people = pictogram("100 patients like this one", help, list(groups))
    return replace(curve, references=[Reference("x", found.horizon / per)]), replace(people, note=caveat_note(model))


def _colours(model: FittedModel) -> list[Colour]:
    return [_EVENT_COLOUR, _COMPETING_COLOUR, "grey"] if model.has_competing else [_EVENT_COLOUR, "grey"]


def _stacked(model: FittedModel, patient: pd.DataFrame) -> Figure:
    x, per = time_axis(model, model.last_time)
    prediction = model.prediction(patient).since_entry()
    times = _steps(prediction, known_span(model, patient))
    edges = np.vstack([0 * times, prediction.risks(times)[:, 0].cumsum(axis=0), 1 + 0 * times])
    areas = [
        Curve(name[:1].upper() + name[1:], times / per, high - low, low, high, step=True, area=True, colour=colour)
        for name, colour, low, high in zip(endings(model), _colours(model), edges[:-1], edges[1:], strict=True)
    ]
    help = "The height of each band is the chance of being in it at that time. Whichever event comes first counts."
    return Figure("What happens first", help, x, Axis("Share of such patients", (0, 1), percent=True), curves=areas)


def what_if_figure(
    model: FittedModel, patient: OnePatient, changes: Mapping[str, Any], horizon: float | None = None
) -> Figure:
    """The patient's curve as they are, and with some values changed.

    Parameters
    ----------
    model : from `run` or `load_model`
    patient : a frame of one row, a Series or a dict
    changes : the new values, by column; None is a value that is not known
    horizon : the time after entry at which the note compares the risks; the model's own by default

    Examples
    --------
    >>> what_if_figure(model, patient, {"horTh": "yes"})  # doctest: +SKIP
    """
    horizon = horizon or model.horizon
    pair = [one_row(patient), with_values(model, one_row(patient), changes)]
    changed = ", ".join(value_labels(model, pair[1], list(changes)))
    before, after = (
        patient_curves_figure(model, frame, [label], curve_kinds(model)[0])
        for frame, label in zip(pair, ["This patient", f"With {changed}"], strict=True)
    )
    first, second = (model.prediction(frame).since_entry().risks([horizon]).ravel() for frame in pair)
    labels = [risk_label(model, horizon), f"Risk of {endings(model)[1]}"][: 1 + model.has_competing]
    notes = [
        f"{label}: {percent(first[cause])} as entered, {percent(second[cause])} with the change."
        for cause, label in enumerate(labels)
    ]
    notes += [BEYOND_FOLLOW_UP] * (horizon > known_span(model, pair[1]))
    return replace(
        before,
        title="What if",
        curves=[before.curves[0], *after.curves],
        references=[Reference("x", horizon / time_axis(model, model.last_time)[1])],
        note=" ".join([*notes, ASSOCIATION, before.note]).strip(),
    )
