"""Whether predicted risks can be taken at face value: regressions of the outcome on s = log(−log(1 − risk)).

    log(−log(1 − observed risk)) = level + f(s),    with f a line for the slope, or a spline for the curve

Proportional hazards of one cause are judged by a Cox regression on the follow-up to the horizon (Austin, Harrell and
van Klaveren 2020, Stat Med 39:2714). With a competing event, or predicted curves that are not proportional, right
risks would fail that regression, so the horizon alone is judged, by least squares on pseudo-values (van Geloven et
al. 2022, BMJ 377:e069249).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from survcore.arrays import Floats
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, inflation, squared_sum
from survcore.stats.estimate import Z95, Estimate
from survcore.stats.outcome import Outcome
from survcore.stats.regression import fit_cox
from survcore.stats.risk_table import risk_table
from survcore.stats.splines import spline_basis

# Risks of exactly 0 or 1 are infinite on the regression's scale.
_HAZARD_LIMITS = (1e-10, 40.0)
_LOWEST_LOG = -300.0
_KNOTS = (0.1, 0.5, 0.9)
# From this share of the events to the horizon, s may change by this share of its spread and count as constant.
_EARLY, _HARMLESS_CHANGE = 0.25, 0.1
_DRAWS = 1000
_FEWEST_EVENTS = 5
_SAME_SCORE = 1e-9
_WORST_CONDITION = 1e12
_UNDETERMINED = "too few events, or too few different risks, to relate observed to predicted risk"


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """Observed risk as a smooth function of predicted risk.

    `coef` and `covariance` are for log(−log(1 − observed risk)): its level at `centre`, then the terms.
    """

    scores: Floats
    knots: Floats
    centre: Floats
    coef: Floats
    covariance: Floats

    def at(self, predicted: Floats) -> tuple[Floats, Floats, Floats]:
        """The observed risk and its pointwise 95% band."""
        design = self._design(_score(predicted))
        margin = Z95 * np.sqrt(np.einsum("ij,jk,ik->i", design, self.covariance, design).clip(min=0))
        middle = design @ self.coef
        return _risk(middle), _risk(middle - margin), _risk(middle + margin)

    def ici(self) -> Estimate:
        """The integrated calibration index, mean |observed − predicted risk| (Austin and Steyerberg 2019).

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


def calibration_slope(censoring: Censoring, horizon: float) -> Estimate:
    """The coefficient of s: 1 if the risks are as far apart as they should be."""
    line = _regression(censoring, horizon, ())
    return Estimate.normal(line.coef[1], np.sqrt(line.covariance[1, 1]))


def calibration_curve(censoring: Censoring, horizon: float) -> CalibrationCurve:
    """A restricted cubic spline of s, with three knots."""
    return _regression(censoring, horizon, _KNOTS)


def uses_pseudo_values(held_out: HeldOut, horizon: float) -> bool:
    """Whether these predictions are judged at the horizon alone: a Cox regression needs s to hold at earlier times."""
    outcome = held_out.observed.censored_at(horizon)
    if held_out.observed.has_competing or held_out.proportional or not outcome.events:
        return held_out.observed.has_competing
    early, late = map(_score, held_out.risks(np.array([np.quantile(outcome.time[outcome.event], _EARLY), horizon])))
    return bool(held_out.centred(late - early).std() > _HARMLESS_CHANGE * late.std())


def predicting(held_out: HeldOut, horizon: float) -> HeldOut:
    """The predictions whose risks can be judged at the horizon: their folds reach it, and their groups do."""
    reaching = held_out.reaching(horizon)
    if not reaching.folds:
        longest = max(fold.prediction.last_time for fold in held_out.folds)
        raise NotEstimable(f"the model's training patients were not followed that long (the longest: {longest:,g})")
    if reaching.observed.time.max() < horizon <= held_out.observed.time.max():
        raise NotEstimable("in no split were both the training and the held-out patients followed that long")
    return reaching.followed_to(horizon)


def _regression(censoring: Censoring, horizon: float, quantiles: tuple[float, ...]) -> CalibrationCurve:
    held_out, case = censoring.held_out, censoring.contrast(horizon)[0]
    score = _score(held_out.risk(horizon))
    # Differences between folds alone would only measure which patients each fold left out.
    if np.abs(np.diff(score))[np.diff(held_out.fold) == 0].max(initial=0) < _SAME_SCORE:
        raise NotEstimable("the model gives every patient the same risk")
    if case.sum() < _FEWEST_EVENTS:
        raise NotEstimable(_UNDETERMINED)
    knots = np.unique(np.quantile(score, quantiles))
    if uses_pseudo_values(held_out, horizon):
        centre, coef, covariance = _pseudo_value_fit(_terms(score, knots), censoring.pseudo_values(horizon))
    else:
        centre, coef, covariance = _cox_fit(_terms(score, knots), held_out.observed.censored_at(horizon))
    return CalibrationCurve(score, knots, centre, coef, covariance * inflation(held_out) * _by_site(censoring, horizon))


def _by_site(censoring: Censoring, horizon: float) -> float:
    """The factor on a variance for errors that a site's patients share."""
    held_out = censoring.held_out
    if held_out.sites is None:
        return 1.0
    risk = held_out.risk(horizon)
    terms = (censoring.pseudo_values(horizon) - risk) * (risk - risk.mean())
    terms -= terms.mean()
    return squared_sum(held_out, terms) / squared_sum(replace(held_out, sites=None), terms)


def _cox_fit(terms: Floats, outcome: Outcome) -> tuple[Floats, Floats, Floats]:
    """The centre, coefficients and covariance, with Efron's ties in the baseline too."""
    fit = fit_cox(terms, outcome, ties="efron")
    if not np.isfinite(fit.covariance).all():
        raise NotEstimable(_UNDETERMINED)
    log_risk = terms @ fit.coef
    weight = np.exp(np.maximum(log_risk - log_risk.max(), _LOWEST_LOG))
    total, *sums = _efron_sums(outcome, [weight, *(weight * terms.T)])
    hazard = (1 / total).sum()
    # At this centre the level of the hazard is uncorrelated with the coefficients.
    centre = (np.array(sums) / total**2).sum(axis=1) / hazard
    level = np.log(hazard) + centre @ fit.coef - log_risk.max()
    covariance = np.pad(fit.covariance, (1, 0))
    covariance[0, 0] = ((1 / total / hazard) ** 2).sum()
    return centre, np.append(level, fit.coef), covariance


def _pseudo_value_fit(terms: Floats, pseudo_values: Floats) -> tuple[Floats, Floats, Floats]:
    """The same from minimising Σ (risk − pseudo-value)², with the sandwich covariance (J'J)⁻¹ J' e² J (J'J)⁻¹."""
    centre = terms.mean(axis=0)
    design, start = np.column_stack([np.ones(len(terms)), terms - centre]), np.zeros(1 + len(centre))
    start[0] = _score(np.clip(pseudo_values.mean(), 0, 1))

    def jacobian(coef: Floats) -> Floats:
        score = np.minimum(design @ coef, -_LOWEST_LOG)
        return np.asarray(design * np.exp(score - np.exp(score))[:, None])

    fit = least_squares(lambda coef: _risk(design @ coef) - pseudo_values, start, jacobian, method="lm", ftol=1e-10)
    scales = np.linalg.eigvalsh(information := fit.jac.T @ fit.jac)
    if not fit.success or scales[0] * _WORST_CONDITION <= max(scales[-1], 1):
        raise NotEstimable(_UNDETERMINED)
    influence = np.linalg.solve(information, fit.jac.T * fit.fun)
    return centre, fit.x, influence @ influence.T


def _score(risk: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.clip(-np.log1p(-risk), *_HAZARD_LIMITS)))


def _risk(score: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(score, -_LOWEST_LOG)))


def _terms(score: Floats, knots: Floats) -> Floats:
    return np.column_stack([score, spline_basis(score, knots)]) if len(knots) == len(_KNOTS) else score[:, None]


def _efron_sums(outcome: Outcome, values: list[Floats]) -> list[Floats]:
    """For each event, the sum of each of `values` over its risk set, from which tied events leave by equal shares."""
    ties = risk_table(outcome).events.astype(int)
    time = np.repeat(np.arange(len(ties)), ties)
    gone = (np.arange(len(time)) - (ties.cumsum() - ties)[time]) / ties[time]
    tables = (risk_table(outcome, each) for each in values)
    return [sums.at_risk[time] - gone * sums.events[time] for sums in tables]
