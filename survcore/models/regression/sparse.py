"""A Cox fit of the few columns that matter among many, which a ridge penalty would shrink along with the rest.

Columns are ranked by their score test within each fold (sure screening: Fan, Feng and Wu 2010), and cross-validation
chooses how many to keep, and their penalty.
"""

from typing import NamedTuple

import numpy as np

from survcore.arrays import Floats, Ints
from survcore.models.regression.inner_folds import FINE, InnerFolds, PenaltyPath, Tried, until_past_best
from survcore.stats.periods import PeriodRiskSets, Periods
from survcore.stats.regression import CoxProblem

# With fewer columns than this, a ridge penalty drowns nothing.
FEWEST_COLUMNS = 20
_SIZES = (1, 3, 6, 12, 24, 48)
# Per event. An effect shrinks by about 1 / (1 + this).
_PENALTIES = (1.0, 0.2, 0.02)


class Fit(NamedTuple):
    """Coefficients and penalties for every term, and each patient's log-risk from the fold that left them out."""

    coef: Floats
    penalty: Floats
    out_of_fold: Floats


class _Sized(NamedTuple):
    loss: float
    size: int
    tried: Tried


def fit_sparse(terms: Floats, offered: Ints, core: Ints, core_fit: Tried | None, folds: InnerFolds) -> Fit:
    """The `core` terms under the penalties of their own fit, and the best few of those `offered`."""
    parts, everyone = folds.training_rows, np.arange(len(terms))
    core_coefs = core_fit.coefs if core_fit else np.zeros((len(parts), 0))
    core_penalty, core_terms = core_fit.penalty if core_fit else np.zeros(0), terms[:, core]
    residuals = [
        _residuals(core_terms @ coef, rows, folds)
        for rows, coef in zip([*parts, everyone], [*core_coefs, core_coefs.mean(axis=0)], strict=True)
    ]
    # The terms are standardised, so their score tests share nearly one variance.
    strength = np.abs(np.array(residuals, dtype=terms.dtype) @ terms)[:, offered]
    *by_fold, overall = offered[np.argsort(-strength, axis=1, kind="stable")]
    events = folds.outcome[folds.sample].events

    def of_size(size: int) -> _Sized:
        path = PenaltyPath(terms, folds, [np.concatenate([core, ranked[:size]]) for ranked in by_fold])
        tried = path.best(np.concatenate([core_penalty, np.full(size, each * events)]) for each in _PENALTIES)
        return _Sized(tried.loss, size, tried)

    _, size, best = until_past_best(of_size(size) for size in _SIZES if 2 * size <= len(offered))
    coefs, coef, penalty = np.zeros((len(parts), terms.shape[1])), np.zeros(terms.shape[1]), np.zeros(terms.shape[1])
    for own, ranked, values in zip(coefs, by_fold, best.coefs, strict=True):
        own[np.concatenate([core, ranked[:size]])] = values
    kept = np.concatenate([core, overall[:size]])
    coef[kept] = CoxProblem(terms[:, kept], folds.outcome, folds.ties).solve(best.penalty, tolerance=FINE).coef
    penalty[kept] = best.penalty
    return Fit(coef, penalty, folds.out_of_fold(terms, coefs))


def _residuals(log_risk: Floats, rows: Ints, folds: InnerFolds) -> Floats:
    """Expected less observed events among `rows`, and 0 for everyone else."""
    ordered = rows[folds.outcome[rows].latest_first()]
    residuals = np.zeros(len(log_risk))
    sets = PeriodRiskSets.of(folds.outcome[ordered], folds.ties, Periods.one())
    residuals[ordered] = sets.loss(log_risk[None, None, ordered])[1][0, 0]
    return residuals
