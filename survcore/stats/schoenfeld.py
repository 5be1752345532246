"""Whether a Cox model's effects change with time (Grambsch and Therneau 1994, Biometrika 81:515).

    β(t) = β + θ g(t),    g(t) = 1 − the Kaplan-Meier curve just before t

The score test of θ = 0 is that of R's `cox.zph`, with Efron's ties and late entry. lifelines has only the older
approximation, which takes every risk set to have the same covariance, and it tests a category level by level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from survcore.arrays import Floats, Ints
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.stats.outcome import EVENT, Outcome
from survcore.stats.partial_likelihood import RiskSets, run_bounds
from survcore.stats.regression import fit_cox

# Of the largest eigenvalue of the information, a smaller share than this means terms that copy one another.
_LEAST_INFORMATION = 1e-10
# One patient with a wild value could otherwise take all the risk that a float can hold.
_WIDEST_LOG_RISK = 100.0


@dataclass(frozen=True, eq=False)
class Schoenfeld:
    """A Cox fit's residuals, and what the test needs.

    Attributes
    ----------
    coef : shape (terms,)
    times : shape (events,)
    residuals : shape (events, terms)
        The patient's values less their risk-weighted mean over the risk set.
    covariance : shape (terms, terms)
        Of `coef`.
    score, score_variance : shapes (terms,) and (terms, terms)
        U = Σ g · residual, and its variance Σ g² V − (Σ g V) (Σ V)⁻¹ (Σ g V), where V is a risk set's covariance.
    """

    coef: Floats
    times: Floats
    residuals: Floats
    covariance: Floats
    score: Floats
    score_variance: Floats

    def test(self, terms: Ints) -> tuple[float, int, float]:
        """χ², its degrees of freedom and the p-value, for these terms together."""
        scales, directions = np.linalg.eigh(self.score_variance[np.ix_(terms, terms)])
        informative = scales > _LEAST_INFORMATION * len(self.times)
        statistic = float(np.sum((self.score[terms] @ directions)[informative] ** 2 / scales[informative]))
        freedom = int(informative.sum())
        return statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else 1.0


def schoenfeld(x: Floats, outcome: Outcome) -> Schoenfeld:
    """For terms of shape (patients, terms), on a scale near 1. A competing event censors."""
    outcome = outcome.cause(EVENT)
    order = outcome.latest_first()
    x, outcome = x[order] - x.mean(axis=0), outcome[order]
    coef = fit_cox(x, outcome, ties="efron").coef
    log_risk, times = np.clip(x @ coef, -_WIDEST_LOG_RISK, _WIDEST_LOG_RISK), outcome.time[outcome.event]
    entry = None if outcome.entry is None else outcome.entry[None]
    sets = RiskSets(outcome.time[None], outcome.event[None], "efron", entry)
    means, hazard = sets.means(log_risk, x), np.exp(-sets.log_denominators(log_risk[None]))
    trend = 1 - kaplan_meier(outcome).at(np.nextafter(times, -np.inf))
    trend -= trend.mean()

    def information(weights: Floats) -> Floats:
        """Σ over events of weight · V."""
        expected = np.exp(log_risk) * _while_at_risk(outcome, weights * hazard)
        return np.asarray((x.T * expected) @ x - (means.T * weights) @ means)

    plain, once, twice = (information(trend**power) for power in range(3))
    covariance, residuals = np.linalg.pinv(plain, _LEAST_INFORMATION, hermitian=True), x[outcome.event] - means
    return Schoenfeld(coef, times, residuals, covariance, trend @ residuals, twice - once @ covariance @ once)


def _while_at_risk(outcome: Outcome, values: Floats) -> Floats:
    """Each patient's sum of the events' `values` over the risk sets that hold them, from which ties leave by shares."""
    times = outcome.time[outcome.event]
    rising, until = times[::-1], np.append(0.0, values[::-1].cumsum())
    sums = until[np.searchsorted(rising, outcome.time, "right")]
    if outcome.entry is not None:
        sums -= until[np.searchsorted(rising, outcome.entry, "right")]
    first, last = run_bounds(times)
    sums[outcome.event] -= np.bincount(first, values * (np.arange(len(times)) - first) / (last - first + 1))[first]
    return np.asarray(sums)
