"""What a model says of one patient, in numbers and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.encoding import Column
from survcore.errors import InputError
from survcore.evaluation.horizon import time_in_words
from survcore.figure import brief
from survcore.messages import quoted
from survcore.models.abilities import HazardRatios
from survcore.models.fitted import FittedModel
from survcore.stats.estimate import Z95
from survcore.tables.names import locate
from survcore.tables.values import level_key, with_columns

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
    """For each named column: the patient's `value`, the `typical` one, and a `note` if imputed or out of range."""
    rows, patient = [], model.replayed(patient)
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


def value_labels(model: FittedModel, patient: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Such as "age = 95 (out of range)"."""
    return [
        f"{brief(row.column, 24)} = {row.value}" + (f" ({row.note})" if row.note else "")
        for row in described_values(model, patient, names).itertuples()
    ]


def another_value(model: FittedModel, patient: pd.DataFrame, name: str) -> float | str | None:
    """A first change to try: another level, or a number that the training patients reach."""
    column, own = column_of(model, name), described_values(model, patient, [name]).iloc[0]
    if own["value"] != own["typical"] and "imputed" not in own["note"]:
        return column.typical
    if column.kind == "category":
        return next((level for level in column.levels if level != column.typical), None)
    return column.high if column.high != column.typical else column.low


def value_text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def percent(risk: float) -> str:
    """Never 0% or 100%, as no model is certain."""
    return "under 1%" if risk < 0.005 else "over 99%" if risk >= 0.995 else f"{round(100 * risk)}%"


def caveat_note(model: FittedModel) -> str:
    return f"These risks hold {model.spec.caveat}." if model.spec.caveat else ""


def risk_label(model: FittedModel, horizon: float) -> str:
    return f"Risk by {time_in_words(horizon, model.spec.time_unit)}"


def risk_by(model: FittedModel, patients: pd.DataFrame, horizon: float) -> Floats:
    """Each patient's chance of the event by `horizon`."""
    return model.prediction(patients).since_entry().risk([horizon])[:, 0]


@dataclass(frozen=True)
class Outlook:
    """`median` is None where survival stays above a half in follow-up. `restricted_mean` ends at the horizon."""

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
    horizon, prediction = horizon or model.horizon, model.prediction(one_row(patient)).since_entry()
    risk, cohort_risk = (each.risk([horizon]).item() for each in (prediction, model.cohort_curve))
    count = round(100 * risk)
    share = {0: "fewer than 1", 100: "more than 99"}.get(count, f"about {count}")
    words = (
        f"Of 100 patients like this one, {share} would have the event by {time_in_words(horizon, model.spec.time_unit)}"
        f"{model.spec.caveat and ', ' + model.spec.caveat}. In the whole cohort it is {percent(cohort_risk)}."
    )
    median = float(prediction.median()[0])
    return Outlook(
        horizon,
        risk,
        cohort_risk,
        None if np.isnan(median) else median,
        float(prediction.restricted_mean(horizon)[0]),
        words,
        _uncertainty(model, patient),
        model.spec.time_unit,
    )


def one_row(patient: pd.DataFrame) -> pd.DataFrame:
    if len(patient) != 1:
        raise InputError(f"This view is of one patient, but the table has {len(patient):,} rows. Pick one row.")
    return patient


def _uncertainty(model: FittedModel, patient: pd.DataFrame) -> str:
    encoded = model.encode(patient)
    if isinstance(model.predictor, HazardRatios):
        (change,), (error,) = model.predictor.contrast(encoded, model.encoder.transform(model.encoder.reference()))
        if error > 0:
            ratio, low, high = np.exp(model.slope * change + abs(model.slope) * Z95 * error * np.array([0, -1, 1]))
            return (
                f"The hazard is {ratio:.2f} times the typical patient’s (95% interval {low:.2f} to {high:.2f}). "
                "That interval leaves out the uncertainty of the typical patient’s own curve."
            )
    return "The model gives no measure of uncertainty for this patient. That does not make the risk certain."
