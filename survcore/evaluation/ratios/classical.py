"""The Cox regression of the textbooks and of R's `coxph`: no penalty, complete cases, Wald intervals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from survcore.arrays import Bools, Floats
from survcore.evaluation.ratios.terms import Contrast, Term
from survcore.stats.contrasts import contrast_errors
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxFit, fit_cox

# With fewer, coefficients are biased and their intervals too narrow (Vittinghoff and McCulloch 2007).
EVENTS_PER_PARAMETER = 5
_LEAST_EIGENVALUE = 1e-9


def complete_cases(terms: Sequence[Term]) -> Bools:
    """Who has a value of every term."""
    return np.asarray(np.logical_and.reduce([term.values.notna().to_numpy() for term in terms]))


class LikelihoodRatio(NamedTuple):
    """Twice the gain in log partial likelihood, against χ² with `freedom` degrees of freedom."""

    chi_squared: float
    freedom: int
    p_value: float
    patients: int


@dataclass(frozen=True, eq=False)
class ClassicalCox:
    """A fit of `terms` to the `rows` that have them all. A competing event censors: its ratios are cause-specific."""

    terms: Sequence[Term]
    rows: Bools
    design: Floats
    outcome: Outcome
    ties: Ties
    fit: CoxFit

    @classmethod
    def of(cls, terms: Sequence[Term], outcome: Outcome, ties: Ties) -> Self | None:
        """None if no complete case had the event."""
        rows = complete_cases(terms)
        if not outcome.event[rows].any():
            return None
        design = np.hstack([term.design(term.values[rows]) for term in terms])
        return cls(terms, rows, design, outcome[rows], ties, fit_cox(design, outcome[rows], ties=ties))

    def log_ratio(self, contrast: Contrast) -> tuple[float, float]:
        """The log hazard ratio and its standard error; both NaN where the data don't determine it."""
        term = next(term for term in self.terms if term.name == contrast.column)
        change = np.zeros((1, self.design.shape[1]))
        change[0, self._columns({term.name})] = term.change(contrast)
        error = float(contrast_errors(change, self.fit.contrast_covariance)[0])
        return (np.nan if np.isnan(error) else float(change[0] @ self.fit.coef)), error

    def test_of(self, names: Collection[str]) -> LikelihoodRatio:
        """Against the fit without these terms, to the same patients."""
        rest = self.design[:, ~self._columns(names)]
        gain = max(2 * (self.fit.log_likelihood - fit_cox(rest, self.outcome, ties=self.ties).log_likelihood), 0.0)
        freedom = _rank(self.design) - _rank(rest)
        return LikelihoodRatio(gain, freedom, float(chdtrc(freedom, gain)) if freedom else 1.0, len(self.outcome))

    def _columns(self, names: Collection[str]) -> Bools:
        return np.repeat([term.name in names for term in self.terms], [len(term.levels) or 1 for term in self.terms])


def _rank(design: Floats) -> int:
    varying = design[:, np.ptp(design, axis=0) > 0]
    if not varying.size:
        return 0
    return int(np.linalg.matrix_rank(np.atleast_2d(np.corrcoef(varying.T)), tol=_LEAST_EIGENVALUE, hermitian=True))
