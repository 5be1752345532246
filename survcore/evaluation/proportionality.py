"""Whether each predictor matters as much late in follow-up as early, as a proportional-hazards model assumes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.cohort import Cohort
from survcore.evaluation.influence import NotEstimable
from survcore.stats.schoenfeld import Schoenfeld, schoenfeld
from survcore.tables.values import is_number

PERIODS = 5
MOST_PATIENTS = 50_000
_MOST_TERMS = 100
_EVENTS_PER_TERM = 3


@dataclass(frozen=True)
class EffectTest:
    """One predictor's test. `drift` is about the standard deviation, over time and patients, of what it changes."""

    predictor: str
    chi_squared: float
    freedom: int
    p_value: float
    drift: float


@dataclass(frozen=True, eq=False)
class EffectOverTime:
    """The log hazard ratio of one `contrast`, overall and in periods with equally many events."""

    contrast: str
    overall: float
    times: Floats
    log_ratios: Floats
    standard_errors: Floats


@dataclass(frozen=True, eq=False)
class _Term:
    """A column of the design. `span` of it is the `contrast` that is shown, such as a level against the commonest."""

    predictor: str
    contrast: str
    values: Floats
    span: float = 1.0


class Proportionality:
    """The tests of a Cox model with a linear term for each number, equal to R's `cox.zph`.

    A gap is given the median or the commonest level. A larger cohort than `MOST_PATIENTS` is sampled, and where the
    events can't carry every predictor, the first are tested.

    Parameters
    ----------
    rows : the cohort's rows to use; all by default
    beside : shape (rows,); a further term, such as a model's own log-risk, that is adjusted for and not tested
    """

    def __init__(self, cohort: Cohort, rows: Ints | None = None, beside: Floats | None = None) -> None:
        rows = np.arange(len(cohort)) if rows is None else rows
        drawn = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_PATIENTS])
        outcome = cohort.outcome[rows[drawn]]
        self.patients = len(outcome)
        self._terms = _design(cohort.predictors.iloc[rows[drawn], :_MOST_TERMS], outcome.events // _EVENTS_PER_TERM)
        if len(np.unique(outcome.time[outcome.event])) < 2 * PERIODS or not self._terms:
            raise NotEstimable("there are too few event times to follow a predictor’s effect over time")
        columns = [term.values for term in self._terms] + ([] if beside is None else [beside[drawn]])
        self._fit: Schoenfeld = schoenfeld(np.column_stack(columns), outcome)
        self.tests: dict[str, EffectTest] = {}
        for name in dict.fromkeys(term.predictor for term in self._terms):
            statistic, freedom, p_value = self._fit.test(self._places(name))
            drift = float(np.sqrt(max(statistic - freedom, 0) / outcome.events))
            self.tests[name] = EffectTest(name, statistic, freedom, p_value, drift)

    @property
    def strongest(self) -> EffectTest:
        """The predictor with the best evidence of a change."""
        return min(self.tests.values(), key=lambda test: (test.p_value, -test.chi_squared))

    def over_time(self, predictor: str) -> list[EffectOverTime]:
        """Means of the scaled Schoenfeld residuals, β + events · residual · Cov(β), which estimate β(t)."""
        fit, found = self._fit, []
        period = np.searchsorted(np.quantile(fit.times, np.arange(1, PERIODS) / PERIODS), fit.times)
        period = np.unique(period, return_inverse=True)[1]
        share = np.bincount(period) / len(period)
        times = np.array([np.median(fit.times[period == number]) for number in range(len(share))])
        for place in self._places(predictor):
            term, covariance = self._terms[place], fit.covariance[place]
            ratios = fit.coef[place] + np.bincount(period, fit.residuals @ covariance) / share
            errors = np.sqrt(max(covariance[place], 0) / share)
            overall = float(fit.coef[place] * term.span)
            found.append(EffectOverTime(term.contrast, overall, times, ratios * term.span, errors * term.span))
        return found

    def _places(self, predictor: str) -> Ints:
        return np.flatnonzero([term.predictor == predictor for term in self._terms])


def _design(predictors: pd.DataFrame, most: int) -> list[_Term]:
    terms: list[_Term] = []
    for name, column in predictors.items():
        if column.nunique() > 1:
            own = _number_terms(name, column) if is_number(column) else _level_terms(name, column)
            terms += own if len(terms) + len(own) <= min(most, _MOST_TERMS) else []
    return terms


def _number_terms(name: str, column: pd.Series) -> list[_Term]:
    values = column.fillna(column.median()).to_numpy()
    lower, upper = np.quantile(column.dropna(), [0.25, 0.75], method="nearest")
    if lower == upper:
        lower, upper = values.min(), values.max()
    spread = values.std()
    return [_Term(name, f"{upper:.4g} vs {lower:.4g}", values / spread, (upper - lower) / spread)]


def _level_terms(name: str, column: pd.Series) -> list[_Term]:
    counts = column.value_counts()
    reference, *others = counts.index[counts > 0]
    return [_Term(name, f"{level} vs {reference}", (column == level).to_numpy(dtype=float)) for level in others]
