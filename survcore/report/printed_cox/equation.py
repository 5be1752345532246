"""A Cox model in the rounded numbers that are printed. Every risk here comes from those numbers alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.evaluation.influence import NotEstimable
from survcore.models.cox_effects import Effect, effects_of
from survcore.models.fitted import FittedModel
from survcore.models.predictor import CoxPredictor
from survcore.stats.incidence import incidence_of

MOST_PREDICTORS = 100
_DIGITS = 6
# Rows of the baseline table: for looking a time up, and for summing or interpolating over it.
_FEW_TIMES, _MANY_TIMES = 8, 30


@dataclass(frozen=True, eq=False)
class CauseEquation:
    """log-risk = constant + Σ effects, which is 0 for the typical patient, whose cumulative hazard is `baseline`.

    `effects` has those of each predictor's encoded columns. A level's slope is against the commonest level.
    """

    effects: dict[str, list[Effect]]
    constant: float
    baseline: Floats


@dataclass(frozen=True, eq=False)
class Equation:
    """The event's equation and, as a second of `causes`, a competing event's, with baselines at `times`."""

    model: FittedModel
    horizon: float
    times: Floats
    causes: tuple[CauseEquation, ...]

    @classmethod
    def of(cls, model: FittedModel, horizon: float) -> Self:
        """Raises `NotEstimable`, with the reason, for a model that does not fit on paper."""
        cox, encoder = model.ability(CoxPredictor, "equation"), model.encoder
        if len(encoder.inputs) > MOST_PREDICTORS:
            raise NotEstimable(f"the Cox model has more than {MOST_PREDICTORS} predictors")
        if any(cause.periods.scores > 1 for cause in cox.causes):
            raise NotEstimable("the Cox model’s effects change with time")
        if horizon > model.last_time:
            raise NotEstimable("the horizon is beyond the Cox model’s follow-up")
        times, typical = _table_times(model, cox, horizon), encoder.reference()
        causes = []
        for number, hazard in enumerate(cox.predict(encoder.transform(typical)).causes):
            effects = {name: _printed(effects_of(model, name, number), model, name) for name in encoder.inputs}
            constant = -round(float(_parts(model, effects, typical).sum()), _DIGITS)
            baseline = np.array([_rounded(each) for each in hazard.cumulative(times[None])[0]])
            causes.append(CauseEquation(effects, constant, baseline))
        return cls(model, horizon, times, tuple(causes))

    def parts(self, frame: pd.DataFrame) -> Floats:
        """What each predictor adds to each cause's log-risk, shape (causes, patients, predictors)."""
        return np.array([_parts(self.model, cause.effects, frame) for cause in self.causes])

    def log_risks(self, frame: pd.DataFrame) -> Floats:
        """Shape (causes, patients)."""
        return np.asarray(self.parts(frame).sum(axis=2) + [[cause.constant] for cause in self.causes])

    def baselines_at(self, times: ArrayLike) -> Floats:
        """Each cause's, on straight lines between the table's rows; shape (causes, *times)."""
        return np.array([np.interp(np.asarray(times), self.times, cause.baseline) for cause in self.causes])

    def risk(self, frame: pd.DataFrame, entry: Floats | None = None) -> Floats:
        """Of the event within the horizon, shape (patients,)."""
        start = np.zeros((len(frame), 1)) if entry is None else entry[:, None]
        steps = np.append(self.times, np.inf).clip(start, start + self.horizon)
        rises = self.baselines_at(steps) - (0 if entry is None else self.baselines_at(start))
        return incidence_of(rises * np.exp(self.log_risks(frame))[..., None])[0, :, -1]


def round_step(span: float, most: int) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that cuts `span` into at most `most` steps."""
    power = 10.0 ** np.floor(np.log10(span / most))
    return float(next(power * each for each in (1, 2, 5, 10) if span / (power * each) <= most))


def _table_times(model: FittedModel, cox: CoxPredictor, horizon: float) -> Floats:
    last = cox.causes[0].baseline.last_time
    first, (_, per_unit) = model.entries[0] if model.entries else 0.0, model.spec.time_axis(last)
    step = per_unit * round_step(
        (last - first) / per_unit, _MANY_TIMES if model.entries or model.has_competing else _FEW_TIMES
    )
    if model.entries:
        times = step * np.arange(np.floor(first / step), np.ceil(last / step) + 1)
    else:
        times = step * np.arange(1, np.floor(last / step) + 1)
        times = np.append(times[np.abs(times - horizon) > step / 100], horizon)
    return np.unique([float(f"{time:.10g}") if time != horizon else time for time in times])


def _printed(effects: list[Effect], model: FittedModel, name: str) -> list[Effect]:
    column = model.encoder.columns[model.encoder.inputs.get_loc(name)]
    spread = column.high - column.low
    if (count := len(column.levels)) > 2:
        commonest = effects[column.levels.index(str(column.typical))].slope
        effects = [replace(each, slope=each.slope - commonest) for each in effects[:count]] + effects[count:]
    return [
        replace(
            each,
            low=_rounded(each.low, spread),
            high=_rounded(each.high, spread),
            shift=each.shift and _rounded(each.shift),
            slope=_rounded(each.slope),
            knots=np.array([_rounded(knot, float(np.ptp(each.knots))) for knot in each.knots]),
            bends=np.array([_rounded(bend) for bend in each.bends]),
        )
        for each in effects
    ]


def _rounded(value: float, spread: float = np.nan) -> float:
    """With more digits for a value that is large beside the `spread` of its kind, such as a date."""
    extra = int(np.log10(abs(value) / spread)) if 0 < spread < abs(value) < np.inf else 0
    return float(f"{value:.{_DIGITS + extra}g}")


def _parts(model: FittedModel, effects: dict[str, list[Effect]], frame: pd.DataFrame) -> Floats:
    values = model.encoder.transform(frame) + model.encoder.offset
    every = (effect for own in effects.values() for effect in own)
    by_column = np.array([effect(column) for effect, column in zip(every, values.T, strict=True)]).T
    return np.add.reduceat(by_column, np.searchsorted(model.encoder.source, np.arange(len(effects))), axis=1)
