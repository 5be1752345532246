"""Cox regression on numbers that are ready for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from survcore.arrays import Floats
from survcore.parallel import single_threaded
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.periods import PeriodRiskSets, Periods

# A correlation matrix with a smaller eigenvalue is singular but for rounding.
_LEAST_EIGENVALUE = 1e-10


class CoxProblem:
    """The partial likelihood of one design, to be maximised under any ridge penalty ½ Σ penalty · β².

    Parameters
    ----------
    x : shape (patients, terms)
    outcome : its competing events count as censored
    ties : "breslow" or "efron"
    strata : shape (patients,); each has a baseline hazard of its own
    offset : a part of the log-risk that is fixed, shape (patients,); with `periods`, it may be (patients, scores)
    periods : with these, the coefficients are those of the part that changes with time, cosine after cosine
    """

    def __init__(
        self,
        x: Floats,
        outcome: Outcome,
        ties: Ties = "breslow",
        strata: NDArray[Any] | None = None,
        offset: Floats | None = None,
        periods: Periods | None = None,
    ) -> None:
        order = outcome.latest_first()
        parts = [order] if strata is None else [order[strata[order] == name] for name in np.unique(strata)]
        periods = periods or Periods.one()
        self._varies = periods.scores > 1
        self._parts = []
        for rows in parts:
            centred = x[rows]
            centred -= centred.mean(axis=0, dtype=np.float64)
            fixed = np.zeros((periods.scores, len(rows)))
            if offset is not None:
                given = offset[rows].reshape(len(rows), -1).T
                fixed[: len(given)] = given
            self._parts.append((centred, fixed, PeriodRiskSets.of(outcome[rows], ties, periods)))
        squares = sum(np.einsum("ij,ij->j", part, part, dtype=np.float64) for part, *_ in self._parts)
        by_score = np.square(periods.basis[:, self._varies :]).mean(axis=0)
        self.curvature: Floats = np.outer(by_score, squares).ravel() * outcome.events / len(outcome)

    def loss(self, coef: Floats) -> tuple[float, Floats]:
        """The negative log partial likelihood and its gradient."""
        total, gradient = 0.0, np.zeros(len(coef))
        for x, fixed, sets in self._parts:
            loss, residual = sets.loss(self._scores(x, fixed, coef))
            total += loss[0]
            gradient += (residual[0, self._varies :].astype(x.dtype) @ x).ravel()
        return total, gradient

    def information(self, coef: Floats) -> Floats:
        """The loss's second derivative, for coefficients that are constant in time."""
        return np.asarray(sum(sets.information(self._scores(x, fixed, coef), x) for x, fixed, sets in self._parts))

    def solve(self, penalty: float | Floats = 0.0, start: Floats | None = None, tolerance: float = 1e-7) -> "CoxFit":
        """L-BFGS in units of each coefficient's rough standard error, in which `tolerance` is given too."""
        unit = np.sqrt(self.curvature + penalty)
        unit[unit == 0] = 1

        def objective(scaled: Floats) -> tuple[float, Floats]:
            coef = scaled / unit
            loss, gradient = self.loss(coef)
            return loss + float(np.sum(penalty * coef**2)) / 2, (gradient + penalty * coef) / unit

        first = np.zeros(len(unit)) if start is None else start * unit
        options = {"gtol": tolerance, "ftol": 1e-15, "maxiter": 200, "maxcor": 20}
        return CoxFit(minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x / unit, penalty, self)

    def _scores(self, x: Floats, fixed: Floats, coef: Floats) -> Floats:
        scores = fixed.copy()
        scores[self._varies :] += coef.astype(x.dtype).reshape(-1, x.shape[1]) @ x.T
        return scores[None]


@dataclass(frozen=True, eq=False)
class CoxFit:
    """The coefficients that solve `problem` under `penalty`."""

    coef: Floats
    penalty: float | Floats
    problem: CoxProblem

    @cached_property
    def log_likelihood(self) -> float:
        """Without the penalty."""
        return -self.problem.loss(self.coef)[0]

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the penalised information; NaN where the data don't determine the coefficients."""
        inverse, determined = self._inverse
        return inverse if determined else np.full_like(inverse, np.nan)

    @property
    def contrast_covariance(self) -> Floats:
        """`covariance`, also for collinear terms such as every level of a category. Use it with `contrast_errors`.

        It is the pseudo-inverse, which is right for any contrast that the data determine (Searle 1971, section 5.4),
        plus a vast variance in each direction that they don't.
        """
        return self._inverse[0]

    @cached_property
    def _inverse(self) -> tuple[Floats, bool]:
        with np.errstate(all="ignore"):
            information = self.problem.information(self.coef) + np.diag(self.penalty + np.zeros(len(self.coef)))
        if not np.isfinite(information).all():
            return np.full_like(information, np.nan), False
        diagonal = np.diag(information)
        unit = np.sqrt(np.where(diagonal > 0, diagonal, 1))
        values, vectors = np.linalg.eigh(information / np.outer(unit, unit))
        vectors /= unit[:, None]
        return (vectors / np.maximum(values, _LEAST_EIGENVALUE)) @ vectors.T, bool(values[0] >= _LEAST_EIGENVALUE)


def fit_cox(
    x: Floats, outcome: Outcome, penalty: float = 0.0, ties: Ties = "breslow", strata: NDArray[Any] | None = None
) -> CoxFit:
    """Fit log-risks x·β for x of shape (patients, terms), with a baseline hazard of its own in each stratum."""
    with single_threaded():
        terms = np.asarray(x, dtype=np.float64).reshape(len(outcome), -1)
        return CoxProblem(terms, outcome, ties, strata).solve(penalty)


class Slope(NamedTuple):
    """A Cox coefficient, and the likelihood-ratio statistic against 0."""

    slope: float
    chi_squared: float


def fit_slope(
    scores: Floats, outcome: Outcome, ties: Ties, periods: Periods, offset: Floats | None = None, penalty: float = 0.0
) -> Slope:
    """The one factor on `scores` (patients, scores) that fits best beside the fixed log-risks `offset`.

    The ridge `penalty` is on the slope per standard deviation of the log-risks, which must not all be equal.
    """
    order = outcome.latest_first()
    sets = PeriodRiskSets.of(outcome[order], ties, periods)
    spread = float(np.sqrt(scores.var(axis=0) @ np.square(periods.basis).mean(axis=0)))
    unit = np.sqrt(outcome.events + penalty)
    direction = np.ascontiguousarray(scores[order].T[None]) / (spread * unit)
    fixed = np.zeros_like(direction)
    fixed[0, 0] = 0 if offset is None else offset[order]

    def objective(size: Floats) -> tuple[float, Floats]:
        loss, gradient = sets.loss(fixed + size * direction)
        pull = penalty * size / unit**2
        return loss[0] + float(pull @ size) / 2, np.vdot(gradient, direction) + pull

    best = minimize(objective, np.zeros(1), jac=True, method="L-BFGS-B", options={"gtol": 1e-6, "ftol": 1e-15}).x
    gain = sets.loss(fixed)[0] - sets.loss(fixed + best * direction)[0]
    return Slope(float(best[0] / (spread * unit)), 2 * float(gain[0]))
