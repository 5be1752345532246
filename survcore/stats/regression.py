"""Cox regression on numbers that are ready for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from survcore.arrays import Floats
from survcore.parallel import single_threaded
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets, Ties


class CoxProblem:
    """The partial likelihood of one design, to be maximised under any ridge penalty ½ Σ penalty · β²."""

    def __init__(self, x: Floats, outcome: Outcome, ties: Ties = "breslow", strata: NDArray[Any] | None = None) -> None:
        order = outcome.latest_first()
        parts = [order] if strata is None else [order[strata[order] == name] for name in np.unique(strata)]
        self._parts = []
        for rows in parts:
            centred = x[rows]
            centred -= centred.mean(axis=0, dtype=np.float64)
            self._parts.append((centred, RiskSets(outcome.time[None, rows], outcome.event[None, rows], ties)))
        squares = sum(np.einsum("ij,ij->j", part, part, dtype=np.float64) for part, _ in self._parts)
        self._curvature: Floats = np.asarray(squares) * outcome.events / len(outcome)

    def loss(self, coef: Floats) -> tuple[float, Floats]:
        """The negative log partial likelihood and its gradient."""
        total, gradient = 0.0, np.zeros(len(coef))
        for x, sets in self._parts:
            loss, residual = sets.loss((x @ coef.astype(x.dtype))[None])
            total += loss[0]
            gradient += residual[0].astype(x.dtype) @ x
        return total, gradient

    def information(self, coef: Floats) -> Floats:
        return np.asarray(sum(sets.information(x @ coef, x) for x, sets in self._parts))

    def solve(self, penalty: float | Floats = 0.0, start: Floats | None = None, tolerance: float = 1e-7) -> "CoxFit":
        """L-BFGS in units of each coefficient's rough standard error, in which `tolerance` is given too."""
        unit = np.sqrt(self._curvature + penalty)
        unit[unit == 0] = 1

        def objective(scaled: Floats) -> tuple[float, Floats]:
            coef = scaled / unit
            loss, gradient = self.loss(coef)
            return loss + float(np.sum(penalty * coef**2)) / 2, (gradient + penalty * coef) / unit

        first = np.zeros(len(unit)) if start is None else start * unit
        options = {"gtol": tolerance, "ftol": 1e-15, "maxiter": 200, "maxcor": 20}
        return CoxFit(minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x / unit, penalty, self)


@dataclass(frozen=True, eq=False)
class CoxFit:
    coef: Floats
    penalty: float | Floats
    problem: CoxProblem

    @cached_property
    def log_likelihood(self) -> float:
        return -self.problem.loss(self.coef)[0]

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the penalised information; NaN where the data don't determine the coefficients."""
        with np.errstate(all="ignore"):
            information = self.problem.information(self.coef) + np.diag(self.penalty + np.zeros(len(self.coef)))
            unit = np.outer(*[np.sqrt(np.diag(information))] * 2)
            correlation = information / unit
        if not np.isfinite(correlation).all() or np.linalg.eigvalsh(correlation)[0] < 1e-12:
            return np.full_like(information, np.nan)
        covariance: Floats = np.linalg.inv(correlation) / unit
        return covariance


def fit_cox(
    x: Floats, outcome: Outcome, penalty: float = 0.0, ties: Ties = "breslow", strata: NDArray[Any] | None = None
) -> CoxFit:
    """Fit log-risks x·β for x of shape (patients, terms), with a baseline hazard of its own in each stratum."""
    with single_threaded():
        terms = np.asarray(x, dtype=np.float64).reshape(len(outcome), -1)
        return CoxProblem(terms, outcome, ties, strata).solve(penalty)
