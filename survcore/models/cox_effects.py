"""A fitted Cox model read back column by column, in the columns' own units."""

from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats
from survcore.models.fitted import FittedModel
from survcore.models.formula import Clip, Linear, Logs, Scale, Splines
from survcore.models.predictor import CoxPredictor
from survcore.stats.splines import spline_basis


@dataclass(frozen=True, eq=False)
class Effect:
    """One encoded column's part of the constant log-risk, but for a constant.

        slope · u + bends · spline_terms(u, knots),    u = x, or log(x + shift) if there is a shift

    x is first held between `low` and `high`.
    """

    low: float
    high: float
    shift: float | None
    slope: float
    knots: Floats
    bends: Floats

    def scaled(self, values: Floats) -> Floats:
        """u."""
        held = values.clip(self.low, self.high)
        return held if self.shift is None else np.log(held + self.shift)

    def __call__(self, values: Floats) -> Floats:
        u = self.scaled(values)
        return np.asarray(self.slope * u + (spline_basis(u, self.knots) @ self.bends if len(self.knots) else 0))

    @property
    def form(self) -> str:
        """Such as "straight" or "spline of log(x + 1)"."""
        if self.bends.any():
            return "spline" if self.shift is None else f"spline of {scale_words(self.shift)}"
        return scale_words(self.shift) if self.slope else "no effect"


def scale_words(shift: float | None) -> str:
    """Such as "straight", "log(x)" or "log(x + 1)"."""
    return "straight" if shift is None else f"log(x + {shift:g})" if shift else "log(x)"


def effects_of(model: FittedModel, predictor: str, cause: int = 0) -> list[Effect]:
    """For each encoded column of a Cox model's predictor: its value or its levels, and then any marker of gaps."""
    encoder, cox = model.encoder, model.ability(CoxPredictor, "equation")
    columns = np.flatnonzero(encoder.source == encoder.inputs.get_loc(predictor))
    return [_effect(cox, cause, column, encoder.offset[column]) for column in columns.tolist()]


def _effect(cox: CoxPredictor, cause: int, column: int, offset: float) -> Effect:
    ((*design, last),) = cox.causes[cause].formula.terms
    assert isinstance(last, Linear)
    coef, low, high, shift, knots = last.weight[0, 0], -np.inf, np.inf, None, np.zeros(0)
    centre, factor, by_power = offset, 1.0, np.array([0.0, coef[column], 0.0, 0.0])
    for step in design:
        match step:
            case Clip():
                low, high = step.low[column] + offset, step.high[column] + offset
            case Logs():
                for at in np.flatnonzero(step.columns == column):
                    shift, centre = float(step.shift[at] - offset), 0.0
                    low = max(low, step.floor[at] - shift)
            case Scale():
                centre, factor = centre + step.centre[column], step.factor[column]
            case Splines():
                for at in np.flatnonzero(step.columns == column):
                    knots = centre + step.knots[at] / factor
                    by_power += step.mixing[at] @ coef[len(coef) - 2 * len(step.columns) :].reshape(-1, 2)[at]
            case _:
                raise NotImplementedError(f"A Cox model's step {step.kind!r} has no printed form.")
    # Spline terms are on the scale of their column, so all three coefficients change by the same factor.
    return Effect(float(low), float(high), shift, float(by_power[1] * factor), knots, by_power[2:] * factor)
