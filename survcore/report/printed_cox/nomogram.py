"""The equation as scales to lay a ruler on (Harrell, Regression Modeling Strategies, section 14.10)."""

import numpy as np

from survcore.arrays import Floats
from survcore.data.cohort import Cohort
from survcore.data.encoding import Column
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.ratios.terms import Term
from survcore.figure import Axis, Figure, Ruler, brief
from survcore.models.cox_effects import Effect
from survcore.report.printed_cox.equation import Equation, round_step

_MOST_PREDICTORS = 20
_POINTS = 100
_TICKS = 10
_RISKS = (0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.4, 0.6, 0.8, 0.05, 0.95, 0.02, 0.99, 0.01, 0.005, 0.002, 0.001)
# In points, at the size at which the figure is drawn.
_LETTER_WIDTH = 1.5
_CURVE_POINTS = 200
HELP = (
    "Find each of the patient’s values on its scale, read its points straight above on the top scale, and add them up. "
    "Find the sum on the scale of total points, and read the risk straight below it. Where an effect turns back, "
    "its falling part is labelled under the line."
)

# A label, the log-risk at which it stands, and whether it belongs under the line.
_Mark = tuple[str, float, bool]


def nomogram(equation: Equation, cohort: Cohort) -> Figure:
    """For patients without gaps. Raises `NotEstimable`, with the reason, where no nomogram can give the risk."""
    model, spec = equation.model, equation.model.spec
    if model.has_competing:
        raise NotEstimable("with a competing event a risk depends on two sums, and a nomogram can show only one")
    if len(model.encoder.columns) > _MOST_PREDICTORS:
        raise NotEstimable(f"the Cox model has more than {_MOST_PREDICTORS} predictors")
    (cause,), columns = equation.causes, model.encoder.columns
    scales = [_scale(column, cause.effects[column.name], cohort) for column in columns]
    spans = np.array([high - low for _, low, high in scales])
    if not spans.any():
        raise NotEstimable("no predictor has any effect")
    rulers, per_point = [_numbered(_POINTS)], spans.max() / _POINTS
    for marks, low, high in scales:
        rulers.append(
            _ruler([(text, (at - low) / per_point, under) for text, at, under in marks], (high - low) / per_point)
        )
    least = cause.constant + sum(low for _, low, _ in scales)
    rulers.append(_numbered(total := spans.sum() / per_point))
    labels = ["Points", *(brief(spec.column_in_words(column.name), 32) for column in columns), "Total points"]
    for label, hazard in _risk_scales(equation, cohort).items():
        places = (np.log(-np.log1p(-np.array(_RISKS)) / hazard) - least) / per_point * _POINTS / total
        marks = [(f"{100 * risk:g}%", at, False) for risk, at in zip(_RISKS, places, strict=True) if 0 <= at <= _POINTS]
        rulers.append(_ruler(marks, _POINTS))
        labels.append(label)
    when = time_in_words(equation.horizon, spec.time_unit)
    note = f"Risk of {spec.event_in_words} within {when}{' of entry' * bool(model.entries)} {spec.caveat}".strip()
    x = Axis("Points", (-5, _POINTS + 5), hidden=True)
    note += ". For a patient with a missing value, use the equation."
    return Figure("Nomogram of the Cox model", HELP, x, Axis(categories=labels), rulers=rulers, note=note)


def _risk_scales(equation: Equation, cohort: Cohort) -> dict[str, float]:
    """The baseline hazard within the horizon: with late entry, from each quartile of the entries."""
    if (entry := cohort.outcome.entry) is None:
        hazards = {"Risk": equation.baselines_at(equation.horizon)[0]}
    else:
        entries = [float(f"{each:.2g}") for each in np.quantile(entry, [0.25, 0.5, 0.75])]
        rises = (np.diff(equation.baselines_at([each, each + equation.horizon])[0])[0] for each in entries)
        hazards = {f"Risk, with entry at {each:g}": rise for each, rise in zip(entries, rises, strict=True)}
    if not any(hazards.values()):
        raise NotEstimable("the Cox model expects no event by this time")
    return {label: hazard for label, hazard in hazards.items() if hazard}


def _scale(column: Column, effects: list[Effect], cohort: Cohort) -> tuple[list[_Mark], float, float]:
    """A predictor's marks, the most wanted first, and the least and greatest log-risk that it adds."""
    if column.kind == "category":
        slopes = [0.0, effects[0].slope] if len(column.levels) == 2 else [each.slope for each in effects]
        ordered = sorted(zip(slopes, column.levels or ("",), strict=False))
        marks = [(brief(level, 16), at, bool(place % 2)) for place, (at, level) in enumerate(ordered)]
        return marks, ordered[0][0], ordered[-1][0]
    effect = effects[0]
    known = Term.of(cohort.predictors[column.name], effect.shift).values.dropna().to_numpy()
    ticks = _ticks(known if len(known) else np.array([column.typical]), effect.shift is not None)
    curve = effect(np.union1d(ticks, np.linspace(ticks.min(), ticks.max(), _CURVE_POINTS)))
    falls = effect(ticks + 1e-3 * np.ptp(ticks)) < effect(ticks)
    under = falls if falls.any() and not falls.all() else np.arange(len(ticks)) == (1 if len(ticks) == 2 else -1)
    marks = list(zip((f"{tick:.10g}" for tick in ticks), effect(ticks).tolist(), under.tolist(), strict=True))
    return marks, float(curve.min()), float(curve.max())


def _ticks(values: Floats, logged: bool) -> Floats:
    """Round values over the range, the two outermost first."""
    ticks, low, high = np.unique(values), values.min(), values.max()
    if len(ticks) > _TICKS:
        step = round_step(high - low, _TICKS)
        ticks = step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)
        if logged:
            least = values[values > 0].min()
            ladder = np.outer(10.0 ** np.arange(np.floor(np.log10(least)), np.log10(high) + 1), [1, 2, 5]).ravel()
            ticks = np.append([0] * (not low), ladder[(ladder >= least) & (ladder <= high)])
            ticks = np.union1d(ticks, [float(f"{end:.2g}") for end in (low, high)])
    return np.roll(ticks, 1)


def _numbered(points: float) -> Ruler:
    """A scale of points across the whole width."""
    step = round_step(points, _TICKS + 2)
    return _ruler(
        [(f"{each:g}", each * _POINTS / points, False) for each in np.arange(0, points + 1e-9, step)], _POINTS
    )


def _ruler(marks: list[_Mark], length: float) -> Ruler:
    """Without the marks whose labels would run into an earlier one's."""
    kept: list[_Mark] = []
    for text, at, under in marks:
        room = (
            abs(at - other) / _LETTER_WIDTH - (len(text) + len(said)) / 2 for said, other, side in kept if side == under
        )
        if min(room, default=1) > 0.5:
            kept.append((text, at, under))
    kept.sort(key=lambda mark: mark[1])
    return Ruler(
        length, np.array([at for _, at, _ in kept]), [text for text, *_ in kept], [under for *_, under in kept]
    )
