"""A Cox fit of the few columns that matter among many, which a ridge penalty would shrink along with the rest.

Columns are ranked by their score test within each fold (sure screening: Fan, Feng and Wu 2010), and cross-validation
weighs how many to keep, and chooses their penalty.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from survcore.arrays import Floats, Ints, row_slices
from survcore.models.regression.inner_folds import FINE, InnerFolds, PenaltyPath, Tried, until_past_best
from survcore.stats.periods import PeriodRiskSets, Periods
from survcore.stats.regression import CoxProblem

# With fewer columns than this, a ridge penalty drowns nothing.
FEWEST_COLUMNS = 20
_SIZES = (2, 4, 8, 16, 32, 64)
# Sizes are averaged by their cross-validated likelihood to this root, as the single best is unsteady.
_TEMPERATURE = 2.0
# Per event. An effect shrinks by about 1 / (1 + this).
_PENALTIES = (1.0, 0.2, 0.02)


class Fit(NamedTuple):
    """Coefficients and penalties for every term, and each patient's log-risk from the fold that left them out."""

    coef: Floats
    penalty: Floats
    out_of_fold: Floats


class _Sized(NamedTuple):
    """`coefs` has a row for each fold, and a last one for everyone."""

    loss: float
    coefs: Floats
    penalty: Floats


def fit_sparse(terms: Floats, offered: Ints, core: Ints, core_fit: Tried | None, folds: InnerFolds) -> Fit:
    """The `core` terms under the penalties of their own fit, and the best few of those `offered`."""
    parts, everyone = folds.training_rows, np.arange(len(terms))
    core_coefs = core_fit.coefs if core_fit else np.zeros((len(parts), 0))
    core_penalty, core_terms = core_fit.penalty if core_fit else np.zeros(0), terms[:, core]
    residuals = [
        _residuals(core_terms @ coef, rows, folds)
        for rows, coef in zip([*parts, everyone], [*core_coefs, core_coefs.mean(axis=0)], strict=True)
    ]
    strength = _score_tests(np.array(residuals, dtype=terms.dtype), terms)[:, offered]
    *by_fold, overall = offered[np.argsort(-strength, axis=1, kind="stable")]
    events = folds.outcome[folds.sample].events

    def of_size(size: int) -> _Sized:
        kept = [np.concatenate([core, ranked[:size]]) for ranked in by_fold]
        grid = (np.concatenate([core_penalty, np.full(size, each * events)]) for each in _PENALTIES)
        best = PenaltyPath(terms, folds, kept).best(grid)
        final = np.concatenate([core, overall[:size]])
        coefs, penalty = np.zeros((len(parts) + 1, terms.shape[1])), np.zeros(terms.shape[1])
        found = CoxProblem(terms[:, final], folds.outcome, folds.ties).solve(best.penalty, tolerance=FINE).coef
        for own, columns, values in zip(coefs, [*kept, final], [*best.coefs, found], strict=True):
            own[columns] = values
        penalty[final] = best.penalty
        return _Sized(best.loss, coefs, penalty)

    sizes = until_past_best(of_size(size) for size in _SIZES if 2 * size <= len(offered))
    weights = softmax([-each.loss / _TEMPERATURE for each in sizes])
    coefs = np.tensordot(weights, [each.coefs for each in sizes], axes=1)
    return Fit(coefs[-1], sizes[weights.argmax()].penalty, folds.out_of_fold(terms, coefs[:-1]))


def _score_tests(residuals: Floats, terms: Floats) -> Floats:
    """|Σ rx| / √Σ r²x² for each row of residuals and each term. With this robust variance, no outlier ranks a term."""
    blocks = (terms[:, columns] for columns in row_slices(terms.shape[1], len(terms)))
    tests = [abs(residuals @ block) / np.sqrt(residuals**2 @ block**2 + np.finfo(terms.dtype).tiny) for block in blocks]
    return np.concatenate(tests, axis=1)


def _residuals(log_risk: Floats, rows: Ints, folds: InnerFolds) -> Floats:
    """Expected less observed events among `rows`, and 0 for everyone else."""
    ordered = rows[folds.outcome[rows].latest_first()]
    residuals = np.zeros(len(log_risk))
    sets = PeriodRiskSets.of(folds.outcome[ordered], folds.ties, Periods.one())
    residuals[ordered] = sets.loss(log_risk[None, None, ordered])[1][0, 0]
    return residuals
