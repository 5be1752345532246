"""The equation as a reader gets it: what to do, the numbers to do it with, and an example worked through."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from survcore.data.cohort import Cohort
from survcore.data.encoding import Column
from survcore.evaluation.horizon import time_in_words
from survcore.messages import quoted
from survcore.models.cox_effects import Effect
from survcore.report.printed_cox.equation import CauseEquation, Equation

# Enough to tell how far rounding moves a risk.
_MOST_CHECKED = 2000
_SPLINE = (
    "With knots k1 to k4, Sj(u) = [ (u − kj)₊³ − (u − k3)₊³ (k4 − kj) / (k4 − k3) + (u − k4)₊³ (k3 − kj) / (k4 − k3) ] "
    "/ (k4 − k1)², where (a)₊ is a if that is above 0, and otherwise 0."
)


@dataclass(frozen=True, eq=False)
class PrintedCox:
    """The report's section. `terms` has a table for each cause, by its heading."""

    steps: list[str]
    terms: dict[str, pd.DataFrame]
    baseline: pd.DataFrame
    example: pd.DataFrame
    notes: list[str]

    @classmethod
    def of(cls, equation: Equation, cohort: Cohort) -> Self:
        """For the `cohort` that the model was fitted to. The example is made up, and is none of its patients."""
        patient = _made_up_patient(equation, cohort)
        headings = [
            f"{name}, for {words}" for name, words in zip(_names(equation, "L"), _events(equation), strict=False)
        ]
        return cls(
            _steps(equation),
            {heading: _terms(equation, cause) for heading, cause in zip(headings, equation.causes, strict=True)},
            _baseline(equation),
            _example(equation, patient),
            [_worked(equation, patient), _agreement(equation, cohort)],
        )


def _names(equation: Equation, letter: str) -> list[str]:
    return [f"{letter}1", f"{letter}2"] if len(equation.causes) > 1 else [letter]


def _events(equation: Equation) -> list[str]:
    spec = equation.model.spec
    return [spec.event_in_words, spec.competing_in_words or "the competing event"]


def _number(value: float) -> str:
    return f"{value + 0.0:.15g}"


def _steps(equation: Equation) -> list[str]:
    model = equation.model
    risk = f"risk of {model.spec.event_in_words}" + (f" ({model.spec.caveat})" if model.spec.caveat else "")
    steps = [
        "Replace a missing value, or a category that is not listed, by the value under “If missing”. Bring a number x "
        "within its limits, which only guard against wild values, and work out u from it.",
        f"Multiply each term by its coefficient, and add them up to get {' and '.join(_names(equation, 'L'))}. A term "
        "that begins with “is” counts as 1 if it holds and 0 if not; “is missing” holds though the gap was filled.",
    ]
    if any(len(each.knots) for own in equation.causes[0].effects.values() for each in own):
        steps[-1] += f" {_SPLINE}"
    between = "Between two rows of the table of H, take the straight line."
    span = "from the entry e to e + t" if model.entries else "from time 0, where H is 0, to t"
    who = "For a patient who is free of any event at e, the" if model.entries else "The"
    if model.has_competing:
        return [
            *steps,
            f"Go {span} in steps that end at the table’s times, starting with S = 1. In each step, a = (the rise in "
            "H1) × exp(L1) and b = (the rise in H2) × exp(L2). Add S × (1 − exp(−a − b)) × a / (a + b) to the risk, "
            f"unless a is 0, and then multiply S by exp(−a − b). {between}",
            f"{who} sum is the {risk} within t, and S is the chance of neither event.",
        ]
    if model.entries:
        return [*steps, f"{who} {risk} within a further t is 1 − exp(−(H(e + t) − H(e)) × exp(L)). {between}"]
    return [*steps, f"The {risk} by time t is 1 − exp(−H(t) × exp(L))."]


def _terms(equation: Equation, cause: CauseEquation) -> pd.DataFrame:
    encoder, rows = equation.model.encoder, []
    for column, marked in zip(encoder.columns, encoder.marks_gaps, strict=True):
        effects, title = cause.effects[column.name], equation.model.spec.column_in_words(column.name)
        if column.kind == "category":
            terms, about = _level_terms(column, effects), [str(column.typical), "", "", ""]
        else:
            terms, about = _number_terms(effects[0]), [_number(float(column.typical)), *_preparation(effects[0])]
        terms += [("is missing", effects[-1].slope)] * bool(marked)
        for place, (term, coefficient) in enumerate(terms):
            rows.append([title * (not place), term, _number(coefficient), *(each * (not place) for each in about)])
    rows.append(["Constant", "1", _number(cause.constant), "", "", "", ""])
    table = pd.DataFrame(rows, columns=["Predictor", "Term", "Coefficient", "If missing", "Limits", "u", "Knots"])
    return table.loc[:, (table != "").any()]


def _level_terms(column: Column, effects: list[Effect]) -> list[tuple[str, float]]:
    if len(column.levels) == 2:  # Encoded as one column, for the second level.
        return [(f"is {quoted(column.levels[1])}", effects[0].slope)]
    pairs = zip(column.levels, effects, strict=False)
    return [(f"is {quoted(level)}", effect.slope) for level, effect in pairs if level != column.typical]


def _number_terms(effect: Effect) -> list[tuple[str, float]]:
    bends = [(f"S{order}(u)", bend) for order, bend in enumerate(effect.bends.tolist(), 1)]
    return [("u", effect.slope), *bends[: len(effect.knots)]]


def _preparation(effect: Effect) -> list[str]:
    limits = f"{_number(effect.low)} to {_number(effect.high)}" if np.isfinite(effect.high) else ""
    u = "x" if effect.shift is None else f"ln(x + {_number(effect.shift)})" if effect.shift else "ln(x)"
    return [limits, u, "; ".join(map(_number, effect.knots))]


def _baseline(equation: Equation) -> pd.DataFrame:
    spec = equation.model.spec
    columns = {spec.time_label: list(map(_number, equation.times))}
    label, per_unit = spec.time_axis(equation.times[-1])
    if per_unit != 1:
        columns[label] = [f"{time / per_unit:.3g}" for time in equation.times]
    for name, cause in zip(_names(equation, "H"), equation.causes, strict=True):
        columns[name] = list(map(_number, cause.baseline))
    if not (equation.model.entries or equation.model.has_competing):
        columns["Risk where L is 0"] = [f"{risk:.2%}" for risk in -np.expm1(-equation.causes[0].baseline)]
    return pd.DataFrame(columns)


def _made_up_patient(equation: Equation, cohort: Cohort) -> pd.DataFrame:
    """Each number at its upper quartile, and each category at its commonest level."""
    patient = equation.model.encoder.reference()
    for name in patient.select_dtypes("number"):
        if pd.notna(quartile := cohort.predictors[name].quantile(0.75, interpolation="nearest")):
            patient[name] = float(f"{quartile:.10g}")
    return patient


def _example(equation: Equation, patient: pd.DataFrame) -> pd.DataFrame:
    values = [each if isinstance(each, str) else _number(each) for each in patient.iloc[0]]
    columns = {
        "Predictor": [*map(equation.model.spec.column_in_words, patient.columns), "Constant", "Sum"],
        "Value": [*values, "", ""],
    }
    for name, cause, parts in zip(_names(equation, "L"), equation.causes, equation.parts(patient)[:, 0], strict=True):
        columns[f"Adds to {name}"] = [
            f"{part + 0.0:.4f}" for part in (*parts, cause.constant, parts.sum() + cause.constant)
        ]
    return pd.DataFrame(columns)


def _worked(equation: Equation, patient: pd.DataFrame) -> str:
    model, horizon = equation.model, equation.horizon
    entry = float(f"{model.entries[1]:.3g}") if model.entries else 0.0
    risk = equation.risk(patient, np.array([entry]) if model.entries else None)[0]
    when = time_in_words(horizon, model.spec.time_unit)
    subject = f"The risk of {model.spec.event_in_words} within {when}" + f" of entry at {entry:g}" * bool(model.entries)
    if model.has_competing:
        return f"{subject}, summed over the table’s steps, is {risk:.1%}."
    start, end = equation.baselines_at([entry, entry + horizon])[0]
    hazard = f"({end:.4g} − {start:.4g})" if model.entries else f"{end:.4g}"
    return f"{subject} is 1 − exp(−{hazard} × exp({equation.log_risks(patient)[0, 0]:.4f})) = {risk:.1%}."


def _agreement(equation: Equation, cohort: Cohort) -> str:
    rows = slice(None, None, len(cohort) // _MOST_CHECKED + 1)
    frame, entry, model = cohort.predictors.iloc[rows], cohort.outcome[rows].entry, equation.model
    own = model.predict_encoded(model.encoder.transform(frame), entry).since_entry().risk([equation.horizon])[:, 0]
    gaps = 100 * np.abs(equation.risk(frame, entry) - own)
    return (
        f"Over {len(gaps):,} of the cohort’s patients, this risk from the printed numbers differs from the model "
        f"file’s by {gaps.mean():.2f} percentage points on average, and by {gaps.max():.2f} at most."
    )
