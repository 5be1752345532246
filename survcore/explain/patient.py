"""What a model says of one patient, or of a few side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survcore.data.encoding import Column
from survcore.data.messages import quoted
from survcore.data.names import locate
from survcore.data.values import level_key, with_columns
from survcore.errors import InputError
from survcore.evaluation.curves import SURVIVAL_AXIS, round_ticks
from survcore.evaluation.horizon import time_in_words
from survcore.figure import Axis, Curve, Figure, Reference, pictogram
from survcore.models.abilities import Linear
from survcore.models.fitted import FittedModel
from survcore.stats.estimate import Z95

NOT_A_DEVICE = "survcore is a research tool, not a medical device. Do not base a patient’s care on it."
ASSOCIATION = "This is the model’s association between patients, not the effect of a treatment or of any change."
_MOST_FORM_COLUMNS = 100


def is_wide(model: FittedModel) -> bool:
    """Whether there are too many columns to type in, or to shuffle one by one."""
    return len(model.encoder.inputs) > _MOST_FORM_COLUMNS


def column_of(model: FittedModel, name: str) -> Column:
    if name not in model.encoder.inputs:
        raise InputError(f"The model has no column {quoted(name)}. Choose one of its predictors.")
    column: Column = model.encoder.columns[model.encoder.inputs.get_loc(name)]
    return column


def with_values(model: FittedModel, frame: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    """`frame` with these of the model's columns replaced, each by one value or one a row. None is missing."""
    changed = {}
    for name, place in zip(values, locate(frame.columns, list(values)), strict=True):
        kind = float if column_of(model, name).kind == "number" else object
        try:
            changed[frame.columns[place]] = np.full(len(frame), np.array(values[name], dtype=kind))
        except ValueError:
            raise InputError(f"Column {quoted(name)} takes one number, or one for each row.") from None
    return with_columns(frame, changed)


def typical_patient(model: FittedModel, values: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """One row with each column's training median or commonest level, but for the `values` given."""
    return with_values(model, model.encoder.reference(), values or {})


def described_values(model: FittedModel, patient: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """For each named column: the patient's `value`, the `typical` one, and a `note` if it is imputed or out of range."""
    rows = []
    for name, value in zip(names, patient.iloc[0, locate(patient.columns, names)], strict=True):
        column, note = column_of(model, name), ""
        if pd.isna(value):
            value, note = "missing", "imputed"
        elif column.kind == "category" and level_key(value_text(value)) not in map(level_key, column.levels):
            note = "new category, imputed"
        elif column.kind == "number" and not column.low <= float(value) <= column.high:
            note = "out of range"
        rows.append((name, value_text(value), value_text(column.typical), note))
    return pd.DataFrame(rows, columns=["column", "value", "typical", "note"])


def value_text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def percent(risk: float) -> str:
    """Never 0% or 100%, as no model is certain."""
    return "under 1%" if risk < 0.005 else "over 99%" if risk >= 0.995 else f"{round(100 * risk)}%"


def caveat_note(model: FittedModel) -> str:
    return f"These risks hold {model.spec.caveat}." if model.spec.caveat else ""


def risk_label(model: FittedModel, horizon: float) -> str:
    return f"Risk by {time_in_words(horizon, model.spec.time_unit)}"


def risk_by(model: FittedModel, log_risk: ArrayLike, horizon: float) -> Any:
    """The probability of the event by `horizon`, in the shape of `log_risk`."""
    return -np.expm1(-model.baseline.cumulative_hazard(log_risk, [horizon])).reshape(np.shape(log_risk))


@dataclass(frozen=True)
class Outlook:
    """`median` is None where survival stays above a half throughout follow-up. `restricted_mean` ends at the horizon."""

    horizon: float
    risk: float
    cohort_risk: float
    median: float | None
    restricted_mean: float
    words: str
    uncertainty: str
    unit: str

    def headlines(self) -> list[tuple[str, str, str]]:
        """A label, a value and a line of help for each figure."""
        by = time_in_words(self.horizon, self.unit)
        median = "not reached" if self.median is None else self._duration(self.median)
        return [
            ("Risk of the event", percent(self.risk), f"The chance of the event by {by}."),
            ("Median survival", median, "The time by which half of such patients have had the event, if in follow-up."),
            ("Restricted mean survival", self._duration(self.restricted_mean), f"Mean event-free time up to {by}."),
        ]

    def _duration(self, time: float) -> str:
        return f"{time:{',.0f' if time >= 100 else '.3g'}} {self.unit}".strip()


def outlook(model: FittedModel, patient: pd.DataFrame, horizon: float | None = None) -> Outlook:
    """The prediction for a one-row frame, in numbers and in words."""
    horizon, log_risk = horizon or model.horizon, model.predict(one_row(patient))
    risk, cohort_risk = float(risk_by(model, log_risk[0], horizon)), 1 - float(model.cohort_curve.at([horizon])[0])
    count = round(100 * risk)
    share = {0: "fewer than 1", 100: "more than 99"}.get(count, f"about {count}")
    words = (
        f"Of 100 patients like this one, {share} would have the event by {time_in_words(horizon, model.spec.time_unit)}"
        f"{model.spec.caveat and ', ' + model.spec.caveat}. In the whole cohort it is {percent(cohort_risk)}."
    )
    median = float(model.baseline.median(log_risk)[0])
    return Outlook(
        horizon,
        risk,
        cohort_risk,
        None if np.isnan(median) else median,
        float(model.baseline.restricted_mean(log_risk, horizon)[0]),
        words,
        _uncertainty(model, patient, horizon),
        model.spec.time_unit,
    )


def one_row(patient: pd.DataFrame) -> pd.DataFrame:
    if len(patient) != 1:
        raise InputError(f"This view is of one patient, but the table has {len(patient):,} rows. Pick one row.")
    return patient


def _uncertainty(model: FittedModel, patient: pd.DataFrame, horizon: float) -> str:
    encoded = model.encoder.transform(patient)
    if len(members := risk_by(model, model.member_log_risks(encoded), horizon)) > 1:
        return (
            f"The model averages {len(members)} networks, whose risks run from {percent(members.min())} to "
            f"{percent(members.max())}. That spread is not a confidence interval: the true uncertainty is usually larger."
        )
    if isinstance(model.estimator, Linear):
        (change,), (error,) = model.estimator.contrast(encoded, model.encoder.transform(model.encoder.reference()))
        if error > 0:
            ratio, low, high = np.exp(model.slope * change + abs(model.slope) * Z95 * error * np.array([0, -1, 1]))
            return (
                f"The hazard is {ratio:.2f} times the typical patient’s (95% interval {low:.2f} to {high:.2f}). "
                "That interval leaves out the uncertainty of the typical patient’s own curve."
            )
    return "The model gives no measure of uncertainty for this patient. That does not make the risk certain."


def patient_curves_figure(
    model: FittedModel,
    frame: pd.DataFrame,
    labels: Sequence[str],
    kind: Literal["survival", "hazard"] = "survival",
    spread: bool = False,
) -> Figure:
    """A predicted curve for each row, beside the cohort's observed one. `spread` shades the range of an ensemble."""
    last = model.baseline.last_time
    times = np.union1d(model.baseline.times, [0.0, last])
    predict = model.baseline.survival if kind == "survival" else model.baseline.cumulative_hazard
    members = model.member_log_risks(model.encoder.transform(frame))
    shaded = spread and len(members) > 1
    curves = []
    for label, own in zip(labels, members.T, strict=True):
        middle, *ends = predict([own.mean(), own.min(), own.max()], times)
        low, high = np.sort(ends, axis=0) if shaded else (None, None)
        curves.append(Curve(str(label), times, middle, low, high, step=True))
    observed = model.cohort_curve.at(times)
    if kind == "survival":
        title, axis, help = "Predicted survival", SURVIVAL_AXIS, "The chance of staying free of the event."
    else:
        title, axis = "Predicted cumulative hazard", Axis("Cumulative hazard")
        help = "Risk as it builds up: the steeper the curve, the more dangerous that period."
        observed = -np.log(np.where(observed > 0, observed, np.nan))
    curves.append(Curve("Whole cohort, observed", times, observed, step=True, dashed=True, colour="grey"))
    band = "Shading is the spread of the model’s networks, not a confidence interval. " if shaded else ""
    return Figure(
        title,
        f"{help} Curves stop at the end of follow-up.",
        Axis(model.spec.time_label, (0, last * 1.02), ticks=round_ticks(last).tolist()),
        axis,
        curves=curves,
        note=f"{band}{caveat_note(model)}".strip(),
    )


def outlook_figures(model: FittedModel, patient: pd.DataFrame, horizon: float | None = None) -> tuple[Figure, Figure]:
    """The patient's survival curve, and their risk by the horizon as a hundred people."""
    horizon = horizon or model.horizon
    curve = patient_curves_figure(model, one_row(patient), ["This patient"], spread=True)
    people = pictogram(
        float(risk_by(model, model.predict(patient)[0], horizon)),
        "100 patients like this one",
        f"What the model expects by {time_in_words(horizon, model.spec.time_unit)}. It can’t say who is which.",
        "with the event",
        "without",
    )
    return replace(curve, references=[Reference("x", horizon)]), replace(people, note=caveat_note(model))


def what_if_figure(
    model: FittedModel, patient: pd.DataFrame, changes: Mapping[str, Any], horizon: float | None = None
) -> Figure:
    """The patient's curve as they are, and with some values changed."""
    horizon = horizon or model.horizon
    pair = [one_row(patient), with_values(model, patient, changes)]
    changed = ", ".join(f"{name} = {'missing' if to is None else value_text(to)}" for name, to in changes.items())
    before, after = (
        patient_curves_figure(model, frame, [label])
        for frame, label in zip(pair, ["This patient", f"With {changed}"], strict=True)
    )
    first, second = (percent(risk_by(model, model.predict(frame)[0], horizon)) for frame in pair)
    note = f"{risk_label(model, horizon)}: {first} as entered, {second} with the change. {ASSOCIATION} {before.note}"
    curves = [before.curves[0], *after.curves]
    return replace(before, title="What if", curves=curves, references=[Reference("x", horizon)], note=note.strip())
