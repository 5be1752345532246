"""The typical patient's risk as one or two columns run over their training range."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from survcore.arrays import Floats
from survcore.data.encoding import Column
from survcore.errors import InputError
from survcore.explain.patient import (
    ASSOCIATION,
    caveat_note,
    column_of,
    risk_by,
    risk_label,
    typical_patient,
    with_values,
)
from survcore.figure import Axis, Curve, Figure, HeatMap, Points, Reference
from survcore.models.fitted import FittedModel

_CURVE_STEPS, _SURFACE_STEPS = 100, 25
_LEAST_PERCENT_SPAN = 5
_OTHERS = "Every other column is held at its typical value. Few patients may lie near the ends of a range."


def effect_figure(model: FittedModel, name: str, horizon: float | None = None) -> Figure:
    horizon, column = horizon or model.horizon, column_of(model, name)
    values, places, axis = _steps(column, _CURVE_STEPS)
    risk = _risks(model, {name: values}, horizon)
    number = column.kind == "number"
    return Figure(
        f"Risk by {name}",
        _OTHERS,
        axis,
        Axis(risk_label(model, horizon), (0, min(1.02, 1.15 * risk.max()) or 1), percent=True),
        curves=[Curve("", places, risk)] if number else [],
        points=[] if number else [Points("", places, risk)],
        references=[Reference("x", float(column.typical))] if number else [],
        note=f"{ASSOCIATION} {caveat_note(model)}".strip(),
    )


def surface_figure(model: FittedModel, across: str, down: str, horizon: float | None = None) -> Figure:
    if across == down:
        raise InputError("A risk surface needs two different columns. Change one of them.")
    horizon = horizon or model.horizon
    (x_values, x, x_axis), (y_values, y, y_axis) = (
        _steps(column_of(model, name), _SURFACE_STEPS) for name in (across, down)
    )
    grid = {across: np.tile(x_values, len(y)), down: np.repeat(y_values, len(x))}
    risk = _risks(model, grid, horizon).reshape(len(y), len(x))
    return Figure(
        f"Risk by {across} and {down}",
        f"{_OTHERS} Some combinations may never occur.",
        x_axis,
        y_axis,
        heat_map=HeatMap(100 * risk, f"{risk_label(model, horizon)}, %", x, y, least_span=_LEAST_PERCENT_SPAN),
        note=f"{ASSOCIATION} {caveat_note(model)}".strip(),
    )


def _steps(column: Column, count: int) -> tuple[NDArray[Any], Floats, Axis]:
    """The values to try, where they lie on the axis, and that axis."""
    if column.kind == "number":
        values = np.unique(np.linspace(column.low, column.high, count))
        return values, values, Axis(column.name)
    levels = column.levels or ("missing",)
    return np.array(levels, dtype=object), np.arange(len(levels), dtype=float), Axis(column.name, categories=levels)


def _risks(model: FittedModel, values: dict[str, NDArray[Any]], horizon: float) -> Floats:
    copies = typical_patient(model).iloc[np.zeros(len(next(iter(values.values()))), dtype=int)]
    return risk_by(model, with_values(model, copies.reset_index(drop=True), values), horizon)
