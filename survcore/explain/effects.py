"""How the typical patient's risk changes with one or two columns, and how a column's effect changes with time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from survcore.arrays import Bools, Floats
from survcore.data.encoding import Column
from survcore.errors import InputError
from survcore.evaluation.figures.curves import round_ticks
from survcore.explain.hazards import changes_with_time, event_scores
from survcore.explain.patient import risk_by, typical_patient
from survcore.explain.values import asked_columns, column_of, with_values
from survcore.explain.wording import ASSOCIATION, caveat_note, endings, risk_label, span_words, value_text
from survcore.figure import PALETTE, Axis, Curve, Figure, HeatMap, Points, Reference
from survcore.models.fitted import FittedModel

_CURVE_STEPS, _SURFACE_STEPS = 100, 25
_LEAST_PERCENT_SPAN = 5
# A number with whole ends no further apart than this is a code, between whose values no patient lies.
_WIDEST_CODE = 4
_OTHERS = "Every other column is held at its typical value. Few patients may lie near the ends of a range."


def telling_columns(model: FittedModel, ranking: pd.DataFrame | None = None) -> list[str]:
    """The columns in the order worth looking at: that of a `ranking` by importance, or else continuous ones first."""
    if ranking is not None:
        return list(ranking["column"])
    return [column.name for column in sorted(asked_columns(model), key=lambda each: not _is_continuous(each))]


def effect_figure(model: FittedModel, name: str, horizon: float | None = None) -> Figure:
    """The typical patient's risk, and that of any competing event, as one column runs over its training range.

    Parameters
    ----------
    model : from `run` or `load_model`
    name : a predictor or, with late entry, the entry's column
    horizon : the time after entry by which risks are given; the model's own by default

    Examples
    --------
    >>> effect_figure(model, "age")  # doctest: +SKIP
    """
    horizon, column = horizon or model.horizon, column_of(model, name)
    values, places, axis = _steps(model, column, _CURVE_STEPS)
    patients = _typical_but(model, {name: values})
    risks = model.prediction(patients).since_entry().risks([horizon])[: 1 + model.has_competing, :, 0]
    risks = np.where(_beyond_follow_up(model, patients, horizon), np.nan, risks)
    names = [f"Risk of {each}" for each in endings(model)[:2]] if model.has_competing else [""]
    layers = list(zip(names, [places] * len(names), risks, strict=True))
    number = column.kind == "number"
    label = risk_label(model, horizon) if not model.has_competing else f"Risk {span_words(model, horizon)}"
    return Figure(
        f"Risk by {model.spec.column_in_words(name, with_unit=False)}",
        _OTHERS,
        axis,
        Axis(label, (0, min(1.02, 1.15 * float(np.nanmax(risks, initial=0))) or 1), percent=True),
        curves=[Curve(*layer, dashed=place > 0) for place, layer in enumerate(layers)] if number else [],
        points=[] if number else [Points(*layer) for layer in layers],
        references=[Reference("x", float(column.typical))] if number else [],
        note=f"{ASSOCIATION} {caveat_note(model)}".strip(),
    )


def surface_figure(model: FittedModel, across: str, down: str, horizon: float | None = None) -> Figure:
    """The typical patient's risk as two columns run over their training ranges.

    Parameters
    ----------
    model, horizon : as for `effect_figure`
    across, down : the columns on the two axes

    Examples
    --------
    >>> surface_figure(model, "age", "pnodes")  # doctest: +SKIP
    """
    if across == down:
        raise InputError("A risk surface needs two different columns. Change one of them.")
    horizon = horizon or model.horizon
    (x_values, x, x_axis), (y_values, y, y_axis) = (
        _steps(model, column_of(model, name), _SURFACE_STEPS) for name in (across, down)
    )
    patients = _typical_but(model, {across: np.tile(x_values, len(y)), down: np.repeat(y_values, len(x))})
    risk = np.where(_beyond_follow_up(model, patients, horizon), np.nan, 100 * risk_by(model, patients, horizon))
    scale = f"Risk {span_words(model, horizon)}, %"
    return Figure(
        "Risk by {} and {}".format(*(model.spec.column_in_words(name, with_unit=False) for name in (across, down))),
        f"{risk_label(model, horizon)}. {_OTHERS} Some combinations may never occur.",
        x_axis,
        y_axis,
        heat_map=HeatMap(risk.reshape(len(y), len(x)), scale, x, y, least_span=_LEAST_PERCENT_SPAN),
        note=f"{ASSOCIATION} {caveat_note(model)}".strip(),
    )


def effect_over_time_figure(model: FittedModel, name: str) -> Figure:
    """In each period of follow-up, the hazard ratio of other values of one predictor against its typical value.

    Parameters
    ----------
    model : one whose effects change with time
    name : one of its predictors

    Examples
    --------
    >>> effect_over_time_figure(model, "arm")  # doctest: +SKIP
    """
    if not changes_with_time(model) or name not in model.encoder.inputs:
        raise InputError("Only a predictor of a model whose effects change with time has an effect over time.")
    column, label = column_of(model, name), model.spec.column_in_words(name, with_unit=False)
    values = _contrasting(column)
    patients = _typical_but(model, {name: np.array([column.typical, *values], dtype=object)})
    scores, periods = event_scores(model, model.encode(patients))
    ratios = np.exp((scores[1:] - scores[0]) @ periods.basis.T)
    first, last = min(model.entries, default=0.0), model.prediction(patients).last_time
    time_label, per = model.spec.time_axis(last)
    times = np.concatenate([[first], periods.cuts, [last]]).clip(first, last) / per
    widest = max(1.1 * np.max([ratios, 1 / ratios], initial=1), 2)
    ticks = [tick for tick in (0.1, 0.25, 0.5, 1, 2, 4, 10) if 1 / widest <= tick <= widest]
    return Figure(
        f"Effect of {label} over time",
        f"The hazard of {model.spec.event_in_words} among patients still free of any event, against that at "
        f"{label} = {value_text(column.typical)}. Above 1 is worse. Each step holds equally many events.",
        Axis(time_label, (times[0], times[-1]), ticks=round_ticks(times[-1], times[0]).tolist()),
        Axis("Hazard ratio", (1 / widest, widest), log=True, ticks=ticks),
        curves=[
            Curve(f"{label} = {value_text(value)}", times, np.append(ratio, ratio[-1]), step=True)
            for value, ratio in zip(values, ratios, strict=True)
        ],
        references=[Reference("y", 1)],
        note=ASSOCIATION,
    )


def _is_continuous(column: Column) -> bool:
    is_code = column.high - column.low <= _WIDEST_CODE and column.low.is_integer() and column.high.is_integer()
    return column.kind == "number" and not is_code


def _contrasting(column: Column) -> list[float] | list[str]:
    """The other levels, or for a continuous column the values halfway to each end of its range."""
    if column.kind == "category":
        return [level for level in column.levels if level != column.typical][: len(PALETTE)]
    ends = [end for end in (column.low, column.high) if end != column.typical]
    return [float(f"{(end + float(column.typical)) / 2:.3g}") for end in ends] if _is_continuous(column) else ends


def _steps(model: FittedModel, column: Column, count: int) -> tuple[NDArray[Any], Floats, Axis]:
    """The values to try, where they lie on the axis, and that axis."""
    label = model.spec.column_in_words(column.name)
    if column.kind == "number":
        values = np.unique(np.linspace(column.low, column.high, count))
        return values, values, Axis(label)
    levels = column.levels or ("missing",)
    return np.array(levels, dtype=object), np.arange(len(levels), dtype=float), Axis(label, categories=levels)


def _typical_but(model: FittedModel, values: dict[str, NDArray[Any]]) -> pd.DataFrame:
    copies = typical_patient(model).iloc[np.zeros(len(next(iter(values.values()))), dtype=int)]
    return with_values(model, copies.reset_index(drop=True), values)


def _beyond_follow_up(model: FittedModel, patients: pd.DataFrame, horizon: float) -> Bools | bool:
    entry = model.entry_of(patients)
    return False if entry is None else entry + horizon > model.prediction(patients.iloc[:1]).last_time
