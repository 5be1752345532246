"""Which of two treatment options a model favours for each patient (Katzman et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.explain.values import column_of, with_values
from survcore.explain.wording import caveat_note, endings, risk_label
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.messages import quoted, quoted_list
from survcore.models.fitted import FittedModel
from survcore.stats.prediction import Prediction
from survcore.tables.values import level_key, number_text

_MOST_OPTIONS = 8
_SAMPLE_ROWS = 2000
_BINS = 30
# Keeps the log of a risk of 0 or 1 finite.
_HAZARDS = (1e-12, 1e12)


@dataclass(frozen=True)
class Treatment:
    """Two values of one of the model's columns, as text. Contrasts are of `option` against `comparator`."""

    column: str
    option: str
    comparator: str

    def label(self, spec: CohortSpec, value: str) -> str:
        """Such as "Hormone therapy = yes"."""
        return f"{spec.column_in_words(self.column, with_unit=False)} = {value}"

    def known_to(self, model: FittedModel) -> bool:
        """An encoder would put the commonest level in place of one that it never saw."""
        column = column_of(model, self.column)
        asked = {level_key(self.option), level_key(self.comparator)}
        return column.kind == "number" or asked <= set(map(level_key, column.levels))

    def predictions(self, model: FittedModel, patients: pd.DataFrame) -> tuple[Prediction, Prediction]:
        """Had everyone been given the option, and had everyone been given the comparator; since each one's entry."""
        if level_key(self.option) == level_key(self.comparator):
            raise InputError("Choose two different options to compare.")
        if not self.known_to(model):
            levels = quoted_list(column_of(model, self.column).levels)
            raise InputError(f"The model knows these options of column {quoted(self.column)}: {levels}. Choose two.")
        return (
            model.prediction(with_values(model, patients, {self.column: self.option})).since_entry(),
            model.prediction(with_values(model, patients, {self.column: self.comparator})).since_entry(),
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


def log_hazards(prediction: Prediction, horizon: float) -> Floats:
    """log(−log(1 − risk)) by the horizon. Under proportional hazards, its differences are log hazard ratios."""
    return np.asarray(np.log(prediction.cumulative_hazard([horizon])[:, 0].clip(*_HAZARDS)))


def treatment_contrast(
    model: FittedModel, patients: pd.DataFrame, treatment: Treatment, horizon: float | None = None
) -> pd.DataFrame:
    """Every patient predicted under both options. The `favoured` one gives the lower risk by the horizon.

    Parameters
    ----------
    model : from `run` or `load_model`
    patients : a table with the model's columns
    treatment : the column, and the two values to compare
    horizon : the time after entry by which risks are given; the model's own by default

    Returns
    -------
    A row for each patient with both risks, their difference, those of any competing event, and `log_hazard_ratio`,
    which compares the cumulative hazards by the horizon.

    Examples
    --------
    >>> treatment_contrast(model, patients, Treatment("horTh", "yes", "no"))  # doctest: +SKIP
    """
    horizon, both = horizon or model.horizon, treatment.predictions(model, patients)
    option, comparator = (each.risks([horizon])[..., 0] for each in both)
    difference = option[0] - comparator[0]
    table = {"risk_with_option": option[0], "risk_with_comparator": comparator[0], "risk_difference": difference}
    if model.has_competing:
        table |= {"competing_with_option": option[1], "competing_with_comparator": comparator[1]}
    table["log_hazard_ratio"] = log_hazards(both[0], horizon) - log_hazards(both[1], horizon)
    table["favoured"] = np.select([difference < 0, difference > 0], [treatment.option, treatment.comparator], "")
    return pd.DataFrame(table | ({"risks_hold": model.spec.caveat} if model.spec.caveat else {}))


def contrast_figure(
    model: FittedModel, contrast: pd.DataFrame, treatment: Treatment, horizon: float | None = None
) -> Figure:
    """How the `treatment_contrast` in risk is spread over the patients."""
    difference = contrast["risk_difference"].to_numpy()
    width = float(np.ptp(np.append(difference, 0))) / _BINS or 0.01
    bins, counts = np.unique(np.floor(difference / width), return_counts=True)
    option, comparator = (treatment.label(model.spec, each) for each in (treatment.option, treatment.comparator))
    sides = ((option, bins < 0), (comparator, bins >= 0))
    bars = [
        Bars(
            f"Favours {value}",
            (bins[side] + 0.5) * width,
            counts[side] * 1.0,
            width=0.9 * width,
            colour=colour,
        )
        for colour, (value, side) in enumerate(sides)
        if side.any()
    ]
    notes = [f"The model favours {option} for {(difference < 0).sum():,} of {len(difference):,} patients."]
    if model.has_competing:
        change = (contrast["competing_with_option"] - contrast["competing_with_comparator"]).mean()
        notes.append(
            f"That leaves aside the risk of {endings(model)[1]}, which it moves by {100 * change:+.1f} points."
        )
    return Figure(
        "Predicted difference in risk",
        f"{risk_label(model, horizon or model.horizon)} with {option}, less that with {comparator}. It varies with "
        "risk even under one shared hazard ratio.",
        Axis("Difference in risk", percent=True),
        Axis("Patients"),
        bars=bars,
        references=[Reference("x", 0)],
        note=" ".join([*notes, caveat_note(model)]).strip(),
    )
