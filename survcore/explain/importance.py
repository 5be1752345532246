"""Which columns a model relies on: by shuffling them among held-out patients or, for wide data, by its gradient."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.errors import InputError
from survcore.evaluation.discrimination import harrell_c
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.explain.hazards import changes_with_time
from survcore.explain.unseen import Validated, unseen_patients
from survcore.explain.values import is_wide
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.models.abilities import Differentiable
from survcore.models.fitted import FittedModel
from survcore.stats.prediction import Prediction

_MOST_PATIENTS = 5000
# Shuffles are repeated until about this many rows have been predicted, within the limits beside it.
_SHUFFLED_ROWS, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 150_000, 2, 10
_MOST_GRADIENT_CELLS = 2**23
_MOST_BARS = 20
# Two standard normal values lie this far apart on average.
_MEAN_NORMAL_GAP = 2 / np.sqrt(np.pi)
_FEWEST_SWAPS = 8


def permutation_importance(result: Validated, name: str | None = None, seed: int = 0) -> pd.DataFrame:
    """The fall in held-out C when each original column is shuffled. Each patient keeps their own entry.

    Parameters
    ----------
    result : a validated run
    name : one of its models; the plan's by default
    seed : fixes the shuffles

    Returns
    -------
    A row for each `column`, the largest `importance` first, with the 95% limits `low` and `high`.

    Examples
    --------
    >>> permutation_importance(result, "cox")  # doctest: +SKIP

    References
    ----------
    Breiman 2001, doi:10.1023/A:1010933404324, section 10.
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
    """How far one standard deviation of each column moves the log-risk of these patients.

    It comes from the gradient or, for a model without one, from giving each patient another's value. A competing event
    moves the risk without moving the event's hazard, so then too values are swapped, unless the data are wide.

    Parameters
    ----------
    model : from `run` or `load_model`
    patients : a table with the model's columns; no outcome is needed

    Returns
    -------
    A row for each `column`, the largest first. `saliency` is the mean size of the move, and `slope` its mean with the
    sign, which a category does not have.

    Examples
    --------
    >>> saliency(model, patients)  # doctest: +SKIP
    """
    encoder = model.encoder
    if len(patients) < 2:
        raise InputError("Saliency needs at least two patients, to see how much each column varies. Add patients.")
    most = max(_FEWEST_SWAPS, _MOST_GRADIENT_CELLS // len(encoder.source))
    sample = patients.iloc[np.random.default_rng(0).permutation(len(patients))[:most]]
    size: Floats
    encoded, first = model.encode(sample), np.unique(encoder.source, return_index=True)[1]
    if model.can(Differentiable) and (is_wide(model) or not model.has_competing):
        moves = model.gradient(encoded) * encoded.std(axis=0, dtype=np.float64)
        size, slope = np.add.reduceat(np.abs(moves).mean(axis=0), first), moves.mean(axis=0)[first]
    else:
        size, slope = _moves_by_swapping(model, encoded, model.entry_of(sample), first)
    slope = np.where(encoder.inputs.isin(list(encoder.levels)), np.nan, slope)
    return _largest_first(pd.DataFrame({"column": encoder.inputs, "saliency": size, "slope": slope}), "saliency")


def _moves_by_swapping(model: FittedModel, encoded: Floats, entry: Floats | None, first: Ints) -> tuple[Floats, Floats]:
    """The rows are in a random order, so each takes a column from the one before. `first` is where columns start."""
    rows = slice(max(_FEWEST_SWAPS, min(_SHUFFLED_ROWS, _MOST_GRADIENT_CELLS // encoded.shape[1]) // len(first)))
    encoded, entry = encoded[rows], None if entry is None else entry[rows]
    others, intact = np.roll(encoded, 1, axis=0), model.predict_encoded(encoded, entry).score()
    swapped = (np.where(model.encoder.source == place, others, encoded) for place in range(len(first)))
    moves = np.array([model.predict_encoded(each, entry).score() - intact for each in swapped]) / _MEAN_NORMAL_GAP
    return np.abs(moves).mean(axis=1), (moves * np.sign(others - encoded)[:, first].T).mean(axis=1)


def can_shuffle(model: FittedModel, result: Validated | None) -> bool:
    """Whether `permutation_importance` can rank this model's columns. If not, `saliency` stands in."""
    return bool(result and result.held_out) and not is_wide(model)


def _largest_first(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table.sort_values(by, ascending=False, kind="stable", ignore_index=True)


def importance_figure(model: FittedModel, table: pd.DataFrame) -> Figure:
    """The top of `permutation_importance`."""
    help = (
        "How much worse the model ranks patients it never saw when a column is shuffled among them. Lines are "
        "approximate 95% intervals. Columns that say the same thing share the credit."
    )
    values, low, high = table.head(_MOST_BARS)[["importance", "low", "high"]].to_numpy(dtype=float).T
    bars = [Bars("", values, np.arange(len(values), dtype=float), low, high)]
    return _ranking(model, table, bars, "What the model relies on", help, "Fall in held-out C-index")


def saliency_figure(model: FittedModel, table: pd.DataFrame) -> Figure:
    """The top of `saliency`."""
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
    return _ranking(model, table, bars, "What the model responds to", help, "Log-risk per standard deviation")


def _ranking(model: FittedModel, table: pd.DataFrame, bars: list[Bars], title: str, help: str, label: str) -> Figure:
    top = table.head(_MOST_BARS)
    if model.has_competing and not is_wide(model):
        help += (
            f" A column also counts if it changes the risk of {model.spec.event_in_words} through the competing event."
        )
    elif changes_with_time(model):
        help += " An effect that reverses with time counts for little here: see its effect over time."
    return Figure(
        title,
        help,
        Axis(label),
        Axis(categories=[model.spec.column_in_words(name, with_unit=False) for name in top["column"]]),
        bars=bars,
        references=[Reference("x", 0)],
        note=f"The top {len(top)} of {len(table):,} columns." if len(table) > len(top) else "",
    )
