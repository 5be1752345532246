"""Whether predicted risks can be taken at face value: Cox regressions of the outcome on log(−log(1 − risk))."""

from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, inflation
from survcore.stats.estimate import Z95, Estimate
from survcore.stats.outcome import Outcome
from survcore.stats.regression import CoxFit, fit_cox
from survcore.stats.risk_table import risk_table
from survcore.stats.splines import spline_basis

# Risks of exactly 0 or 1 are infinite on the regression's scale.
_HAZARD_LIMITS = (1e-10, 40.0)
_DRAWS = 1000


def calibration_slope(censoring: Censoring, horizon: float) -> Estimate:
    score, outcome = _scores(censoring, horizon)
    fit = _fit(score[:, None], outcome)
    return Estimate.normal(fit.coef[0], np.sqrt(fit.covariance[0, 0] * inflation(censoring.held_out)))


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """Observed risk as a smooth function of predicted risk (Austin, Harrell and van Klaveren 2020).

    `coef` and `covariance` are for the log cumulative hazard at the horizon: its level at `centre`, then the terms.
    """

    scores: Floats
    knots: Floats
    centre: Floats
    coef: Floats
    covariance: Floats

    def at(self, predicted: Floats) -> tuple[Floats, Floats, Floats]:
        """The observed risk and its pointwise 95% band."""
        design = self._design(_score(-np.log1p(-predicted)))
        margin = Z95 * np.sqrt(np.einsum("ij,jk,ik->i", design, self.covariance, design))
        middle = design @ self.coef
        return _risk(middle), _risk(middle - margin), _risk(middle + margin)

    def ici(self) -> Estimate:
        """The mean gap between observed and predicted risk.

        The true gap differs from it by no more than the curve's own mean error, so that error's 95th percentile is
        the margin. Unlike a bootstrap's percentiles, this interval can reach the 0 of a perfect model.
        """
        gap = float(np.abs(_risk(self._design(self.scores) @ self.coef) - _risk(self.scores)).mean())
        design = self._design(np.quantile(self.scores, np.linspace(0.005, 0.995, 100)))
        draws = np.random.default_rng(0).multivariate_normal(self.coef, self.covariance, _DRAWS, check_valid="ignore")
        margin = float(np.quantile(np.abs(_risk(draws @ design.T) - _risk(design @ self.coef)).mean(axis=1), 0.95))
        return Estimate(gap, max(gap - margin, 0.0), min(gap + margin, 1.0))

    def _design(self, scores: Floats) -> Floats:
        return np.column_stack([np.ones(len(scores)), _terms(scores, self.knots) - self.centre])


def calibration_curve(censoring: Censoring, horizon: float) -> CalibrationCurve:
    score, outcome = _scores(censoring, horizon)
    knots = np.unique(np.quantile(score, [0.1, 0.5, 0.9]))
    terms = _terms(score, knots)
    fit = _fit(terms, outcome)
    log_risk = terms @ fit.coef
    weight = np.exp(np.maximum(log_risk - log_risk.max(), -300))
    total = _efron_sums(outcome, weight)
    hazard = (1 / total).sum()
    # At this centre the level of the hazard is uncorrelated with the coefficients.
    centre = np.array([(_efron_sums(outcome, weight * term) / total**2).sum() for term in terms.T]) / hazard
    level = np.log(hazard) + centre @ fit.coef - log_risk.max()
    covariance = np.pad(fit.covariance, (1, 0))
    covariance[0, 0] = ((1 / total / hazard) ** 2).sum()
    return CalibrationCurve(
        score, knots, centre, np.append(level, fit.coef), covariance * inflation(censoring.held_out)
    )


def predicting(held_out: HeldOut, horizon: float) -> HeldOut:
    """The folds that have risks at the horizon."""
    reaching = held_out.reaching(horizon)
    if not reaching.folds:
        longest = max(fold.prediction.last_time for fold in held_out.folds)
        raise NotEstimable(f"the model's training patients were not followed that long (the longest: {longest:,g})")
    return reaching


def _score(hazard: Floats) -> Floats:
    return np.log(np.clip(hazard, *_HAZARD_LIMITS))


def _risk(score: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(score, 700)))


def _scores(censoring: Censoring, horizon: float) -> tuple[Floats, Outcome]:
    censoring.contrast(horizon)
    held_out = censoring.held_out
    score = _score(held_out.hazard(horizon))
    # Differences between folds alone would only measure which patients each fold left out.
    if np.abs(np.diff(score))[np.diff(held_out.fold) == 0].max(initial=0) < 1e-9:
        raise NotEstimable("the model gives every patient the same risk")
    return score, held_out.observed.censored_at(horizon)


def _terms(score: Floats, knots: Floats) -> Floats:
    return np.column_stack([score, spline_basis(score, knots)]) if len(knots) == 3 else score[:, None]


def _fit(terms: Floats, outcome: Outcome) -> CoxFit:
    fit = fit_cox(terms, outcome, ties="efron")
    if outcome.events < 5 or not np.isfinite(fit.covariance).all():
        raise NotEstimable("too few events, or too few different risks, to relate observed to predicted risk")
    return fit


def _efron_sums(outcome: Outcome, values: Floats) -> Floats:
    """For each event, the sum of `values` over its risk set, from which tied events leave by equal shares."""
    ties, sums = risk_table(outcome).events.astype(int), risk_table(outcome, values)
    time = np.repeat(np.arange(len(ties)), ties)
    gone = (np.arange(len(time)) - (ties.cumsum() - ties)[time]) / ties[time]
    remaining: Floats = sums.at_risk[time] - gone * sums.events[time]
    return remaining
