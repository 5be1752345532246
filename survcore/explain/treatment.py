"""Which of two treatment options a model favours for each patient (Katzman et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.errors import InputError
from survcore.explain.patient import caveat_note, column_of, risk_label, with_values
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.messages import quoted, quoted_list
from survcore.models.fitted import FittedModel
from survcore.stats.prediction import Prediction
from survcore.tables.values import level_key, number_text

_MOST_OPTIONS = 8
_SAMPLE_ROWS = 2000
_BINS = 30


@dataclass(frozen=True)
class Treatment:
    """Two values of one of the model's columns, as text. Contrasts are of `option` against `comparator`."""

    column: str
    option: str
    comparator: str

    def label(self, value: str) -> str:
        return f"{self.column} = {value}"

    def known_to(self, model: FittedModel) -> bool:
        """An encoder would put the commonest level in place of one that it never saw."""
        column = column_of(model, self.column)
        asked = {level_key(self.option), level_key(self.comparator)}
        return column.kind == "number" or asked <= set(map(level_key, column.levels))

    def predictions(self, model: FittedModel, patients: pd.DataFrame) -> tuple[Prediction, Prediction]:
        """Had everyone been given the option, and had everyone been given the comparator."""
        if level_key(self.option) == level_key(self.comparator):
            raise InputError("Choose two different options to compare.")
        if not self.known_to(model):
            levels = quoted_list(column_of(model, self.column).levels)
            raise InputError(f"The model knows these options of column {quoted(self.column)}: {levels}. Choose two.")
        return (
            model.prediction(with_values(model, patients, {self.column: self.option})),
            model.prediction(with_values(model, patients, {self.column: self.comparator})),
        )


def treatment_options(model: FittedModel, patients: pd.DataFrame) -> dict[str, list[str]]:
    """The model's columns that take few enough values to be a treatment, with those values."""
    encoder, patients = model.encoder, model.replayed(patients)
    sample = patients.iloc[:: len(patients) // _SAMPLE_ROWS + 1][encoder.inputs.difference(list(encoder.levels))]
    values = np.sort(sample.to_numpy(dtype=float), axis=0)
    few = np.flatnonzero((np.diff(values, axis=0) > 0).sum(axis=0) < _MOST_OPTIONS)
    options = {name: list(levels) for name, levels in encoder.levels.items()}
    for name in sample.columns[few]:
        options[name] = [number_text(value) for value in np.unique(patients[name].dropna().astype(float)).tolist()]
    return {name: options[name] for name in encoder.inputs if 2 <= len(options.get(name, ())) <= _MOST_OPTIONS}


def treatment_contrast(
    model: FittedModel, patients: pd.DataFrame, treatment: Treatment, horizon: float | None = None
) -> pd.DataFrame:
    """For each patient: both risks by the horizon, their difference, the log hazard ratio and the favoured value."""
    with_option, with_comparator = treatment.predictions(model, patients)
    risks, ratio = (
        [each.since_entry().risk([horizon or model.horizon])[:, 0] for each in (with_option, with_comparator)],
        with_option.score() - with_comparator.score(),
    )
    table = pd.DataFrame(
        {
            "risk_with_option": risks[0],
            "risk_with_comparator": risks[1],
            "risk_difference": risks[0] - risks[1],
            "log_hazard_ratio": ratio,
            "favoured": np.select([ratio < 0, ratio > 0], [treatment.option, treatment.comparator], ""),
        }
    )
    return table.assign(risks_hold=model.spec.caveat) if model.spec.caveat else table


def contrast_figure(
    model: FittedModel, contrast: pd.DataFrame, treatment: Treatment, horizon: float | None = None
) -> Figure:
    """How the `treatment_contrast` in risk is spread over the patients."""
    difference = contrast["risk_difference"].to_numpy()
    width = float(np.ptp(np.append(difference, 0))) / _BINS or 0.01
    bins, counts = np.unique(np.floor(difference / width), return_counts=True)
    sides = ((treatment.option, bins < 0), (treatment.comparator, bins >= 0))
    bars = [
        Bars(
            f"Favours {treatment.label(value)}",
            (bins[side] + 0.5) * width,
            counts[side] * 1.0,
            width=0.9 * width,
            colour=colour,
        )
        for colour, (value, side) in enumerate(sides)
        if side.any()
    ]
    favoured = f"The model favours {treatment.label(treatment.option)} for {(difference < 0).sum():,} of"
    return Figure(
        "Predicted difference in risk",
        f"{risk_label(model, horizon or model.horizon)} with {treatment.label(treatment.option)}, less that with "
        f"{treatment.label(treatment.comparator)}. It varies with risk even under one shared hazard ratio.",
        Axis("Difference in risk", percent=True),
        Axis("Patients"),
        bars=bars,
        references=[Reference("x", 0)],
        note=f"{favoured} {len(difference):,} patients. {caveat_note(model)}".strip(),
    )
