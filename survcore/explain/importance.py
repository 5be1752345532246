"""Which columns a model relies on: by shuffling them among held-out patients or, for wide data, by its gradient."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.evaluation.discrimination import harrell_c
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.explain.unseen import Validated, unseen_patients
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.models.fitted import FittedModel
from survcore.stats.prediction import Prediction

_MOST_PATIENTS = 5000
# Shuffles are repeated until about this many rows have been predicted, within the limits beside it.
_SHUFFLED_ROWS, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 150_000, 2, 10
_MOST_GRADIENT_CELLS = 2**23
_MOST_BARS = 20


def permutation_importance(result: Validated, name: str | None = None, seed: int = 0) -> pd.DataFrame:
    """The fall in held-out C when each original `column` is shuffled, with its 95% interval; the largest first.

    `name` picks one of the result's models; the plan's by default.
    """
    held_out, models = unseen_patients(result, name, _MOST_PATIENTS)
    try:
        intact = harrell_c(held_out)
    except NotEstimable as reason:
        raise InputError(f"Importance can't be estimated: {reason}.") from None
    predictors, rng = result.cohort.predictors, np.random.default_rng(seed)
    shuffles = _SHUFFLED_ROWS // (len(held_out.rows) * predictors.shape[1])
    shuffles = min(max(shuffles, _FEWEST_SHUFFLES), _MOST_SHUFFLES)
    parts = [
        (fold, model, model.encoder.transform(predictors.iloc[fold.rows]))
        for fold, model in zip(held_out.folds, models, strict=True)
    ]
    rows = []
    for place, column in enumerate(predictors.columns):
        by_fold = [
            [
                replace(fold, prediction=each)
                for each in _shuffled(model, encoded, result.cohort.outcome[fold.rows].entry, place, shuffles, rng)
            ]
            for fold, model, encoded in parts
        ]
        falls = [intact - harrell_c(replace(held_out, folds=folds)) for folds in zip(*by_fold, strict=True)]
        value, influence = np.mean([fall.value for fall in falls]), np.mean([fall.influence for fall in falls], axis=0)
        mean = Statistic(held_out, float(value), influence).interval(lowest=-1)
        rows.append((column, mean.estimate, mean.low, mean.high))
    return _largest_first(pd.DataFrame(rows, columns=["column", "importance", "low", "high"]), "importance")


def _shuffled(
    model: FittedModel, encoded: Floats, entry: Floats | None, place: int, shuffles: int, rng: np.random.Generator
) -> list[Prediction]:
    """A prediction for each shuffle. A column's levels and its marker of gaps move together."""
    own = model.encoder.source == place
    copies = np.tile(encoded, (shuffles, 1))
    copies[:, own] = np.concatenate([rng.permutation(encoded[:, own]) for _ in range(shuffles)])
    prediction = model.predict_encoded(copies, None if entry is None else np.tile(entry, shuffles)).since_entry()
    return [prediction[rows] for rows in np.arange(len(copies)).reshape(shuffles, -1)]


def saliency(model: FittedModel, patients: pd.DataFrame) -> pd.DataFrame:
    """For every `column`, how far one standard deviation moves the log-risk of these patients; the largest first.

    `saliency` is the mean size of that move, and `slope` its mean with the sign, which a category does not have.
    """
    encoder = model.encoder
    if len(patients) < 2:
        raise InputError("Saliency needs at least two patients, to see how much each column varies. Add patients.")
    most = max(2, _MOST_GRADIENT_CELLS // len(encoder.source))
    encoded = model.encode(patients.iloc[np.random.default_rng(0).permutation(len(patients))[:most]])
    moves = model.gradient(encoded) * encoded.std(axis=0, dtype=np.float64)
    slope = moves.mean(axis=0)[np.unique(encoder.source, return_index=True)[1]]
    table = {
        "column": encoder.inputs,
        "saliency": np.bincount(encoder.source, np.abs(moves).mean(axis=0)),
        "slope": np.where(encoder.inputs.isin(list(encoder.levels)), np.nan, slope),
    }
    return _largest_first(pd.DataFrame(table), "saliency")


def _largest_first(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table.sort_values(by, ascending=False, kind="stable", ignore_index=True)


def importance_figure(table: pd.DataFrame) -> Figure:
    help = (
        "How much worse the model ranks patients it never saw when a column is shuffled among them. Lines are "
        "approximate 95% intervals. Columns that say the same thing share the credit."
    )
    values, low, high = table.head(_MOST_BARS)[["importance", "low", "high"]].to_numpy(dtype=float).T
    bars = [Bars("", values, np.arange(len(values), dtype=float), low, high)]
    return _ranking(table, bars, "What the model relies on", help, "Fall in held-out C-index")


def saliency_figure(table: pd.DataFrame) -> Figure:
    help = (
        "How strongly the predicted risk responds to each column, on average. It describes the model, and does not "
        "show that a column helps to predict."
    )
    values, slope = table.head(_MOST_BARS)[["saliency", "slope"]].to_numpy(dtype=float).T
    # A category has no slope, and a column whose moves largely cancel out has no one direction.
    side = np.where(np.abs(slope) > values / 2, np.sign(slope), 0)
    sides = {1: ("Risk rises with it", 1), -1: ("Risk falls with it", 0), 0: ("No one direction", 2)}
    bars = [
        Bars(name, values[side == sign], np.flatnonzero(side == sign) * 1.0, colour=colour)
        for sign, (name, colour) in sides.items()
        if sign in side
    ]
    return _ranking(table, bars, "What the model responds to", help, "Log-risk per standard deviation")


def _ranking(table: pd.DataFrame, bars: list[Bars], title: str, help: str, label: str) -> Figure:
    top = table.head(_MOST_BARS)
    return Figure(
        title,
        help,
        Axis(label),
        Axis(categories=top["column"].tolist()),
        bars=bars,
        references=[Reference("x", 0)],
        note=f"The top {len(top)} of {len(table):,} columns." if len(table) > len(top) else "",
    )
