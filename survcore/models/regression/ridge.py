"""Ridge-penalised Cox regression with splines, its penalties chosen by cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from survcore.arrays import Bools, Floats, Ints
from survcore.models.formula import Chain, Linear, follow_in_blocks
from survcore.models.mixing import second_share
from survcore.models.regression.design import CoxDesign
from survcore.models.regression.inner_folds import FINE, InnerFolds, PenaltyPath, Tried
from survcore.models.regression.sparse import FEWEST_COLUMNS, Fit, fit_sparse
from survcore.models.scaling import rotation_pays, row_space
from survcore.models.training_set import TrainingSet
from survcore.stats.periods import Periods
from survcore.stats.regression import CoxProblem

# Penalties tried, strongest first: for straight terms per column, and for curved terms as they stand.
_STRAIGHT_GRID = 10.0 ** np.arange(2.5, -2.1, -0.5)
_CURVED_GRID = 10.0 ** np.arange(4.0, 0.4, -0.5)
_VARYING_GRID = 10.0 ** np.arange(3.5, -0.1, -0.5)
# Of log-likelihood: a sparse fit has had more tries on the folds that judge it.
_SPARSE_HANDICAP = 4.0
_NO_EFFECT = 1e9
_SMALL_STEP = 1e-6
# Of cross-validated log-likelihood; with less, effects are taken to be constant unless told otherwise.
_LEAST_VARYING_GAIN = 3.0


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """A log-risk that is a sum over columns.

    Attributes
    ----------
    coef : shape (scores, terms); the first row is the constant part
    penalty : shape (terms,)
    out_of_fold : shape (patients,); each patient's constant log-risk from the fold that was fitted without them
    """

    design: CoxDesign
    coef: Floats
    periods: Periods
    penalty: Floats
    out_of_fold: Floats

    def chain(self, factor: float = 1.0, scores: int | None = None) -> Chain:
        """From the predictors to `factor` times the scores, with zeros to make up `scores` of them."""
        weight = np.pad(factor * self.coef, ((0, (scores or len(self.coef)) - len(self.coef)), (0, 0)))
        return (*self.design.steps, Linear(weight[None], np.zeros((1, 1, len(weight)))))

    def scores(self, x: Floats) -> Floats:
        """Shape (patients, scores)."""
        return np.asarray(follow_in_blocks(self.chain(), x)[0])

    def slopes(self, at: Floats) -> Floats:
        """The constant log-risk's slope in each column at one row. In a sum over columns, all can move at once."""
        factor = self.design.scale.factor
        step = _SMALL_STEP * np.where(at != 0, np.abs(at), 1 / np.where(factor > 0, factor, 1))
        low, high = follow_in_blocks(self.design.steps, np.array([at - step, at + step]))
        return np.bincount(self.design.source, (high - low) * self.coef[0]) / (2 * step)


def fit_ridge(
    training: TrainingSet, settings: Mapping[str, Any], rng: np.random.Generator, core_only: bool = False
) -> RidgeFit:
    """Fit one cause under the Cox model's `settings`. With `core_only`, the other columns have no effect.

    The core columns' penalties are chosen first, without the rest, whose number then can't shrink them.
    """
    x, given = training.x, settings["penalty"]
    design = CoxDesign.fit(x, settings["splines"], settings["skew"], training.core)
    terms = follow_in_blocks(design.steps, x, np.float32)
    folds = InnerFolds.of(training.outcome, training.groups, settings["ties"], rng)
    straight, is_core = np.arange(terms.shape[1]) < x.shape[1], np.isin(design.source, training.core)
    core, rest = np.flatnonzero(is_core), np.flatnonzero(~is_core & (not core_only))
    core_fit = _choose(terms[:, core], straight[core], None, given, len(training.core), folds) if len(core) else None
    fit = _ridge(terms, straight, core, core_fit, rest, given, folds)
    if settings["sparse"] and given is None and straight[rest].sum() >= FEWEST_COLUMNS:
        fit = _mixed(fit, fit_sparse(terms, rest[straight[rest]], core, core_fit, folds), folds)
    periods, varying = _varying(terms, straight, fit.coef, settings["time_varying"], folds)
    return RidgeFit(design, np.vstack([fit.coef, varying]), periods, fit.penalty, fit.out_of_fold)


def _ridge(
    terms: Floats,
    straight: Bools,
    core: Ints,
    core_fit: Tried | None,
    rest: Ints,
    given: float | None,
    folds: InnerFolds,
) -> Fit:
    others = terms[:, rest] if len(rest) < terms.shape[1] else terms
    # A ridge solution lies in the span of the rows, so wide data is solved there without loss.
    rotating = straight[rest].all() and rotation_pays(*others.shape)
    solved, to_components = row_space(others) if rotating else (others, None)
    is_straight = np.ones(solved.shape[1], dtype=bool) if rotating else straight[rest]
    if len(core):
        solved = np.hstack([terms[:, core], solved])
    best = _choose(solved, is_straight, core_fit, given, int(straight[rest].sum()), folds)
    found = CoxProblem(solved, folds.outcome, folds.ties).solve(best.penalty, best.coefs.mean(axis=0), FINE).coef
    coef, penalty = np.zeros(terms.shape[1]), np.full(terms.shape[1], _NO_EFFECT)
    coef[core], penalty[core] = found[: len(core)], best.penalty[: len(core)]
    if to_components is None:
        coef[rest], penalty[rest] = found[len(core) :], best.penalty[len(core) :]
    else:
        coef[rest], penalty[rest] = (found[len(core) :] @ to_components) @ others.astype(np.float64), best.penalty[-1]
    return Fit(coef, penalty, folds.out_of_fold(solved, best.coefs))


def _choose(
    terms: Floats, straight: Bools, core_fit: Tried | None, given: float | None, columns: int, folds: InnerFolds
) -> Tried:
    """Penalties for the terms after those of `core_fit`: first the straight ones' without curves, then the curves'."""
    if core_fit and not len(straight):
        return core_fit
    path, settled = PenaltyPath(terms, folds), core_fit.penalty if core_fit else np.zeros(0)
    grid = _STRAIGHT_GRID * columns if given is None else [given]
    best = path.best(np.append(settled, np.where(straight, each, _NO_EFFECT)) for each in grid)
    if straight.all():
        return best
    return path.best(np.append(settled, np.where(straight, best.penalty[len(settled)], each)) for each in _CURVED_GRID)


def _mixed(ridge: Fit, sparse: Fit, folds: InnerFolds) -> Fit:
    share = second_share(ridge.out_of_fold, sparse.out_of_fold, folds.outcome, folds.ties, _SPARSE_HANDICAP)
    return Fit(
        (1 - share) * ridge.coef + share * sparse.coef,
        np.where((sparse.penalty > 0) & (share > 0.5), sparse.penalty, ridge.penalty),
        (1 - share) * ridge.out_of_fold + share * sparse.out_of_fold,
    )


def _varying(
    terms: Floats, straight: Bools, constant: Floats, wanted: bool | str, folds: InnerFolds
) -> tuple[Periods, Floats]:
    """The periods, and the straight terms' coefficients of each cosine over them."""
    none = Periods.one(), np.zeros((0, len(constant)))
    if not wanted or (periods := Periods.of(folds.outcome)).scores == 1:
        return none
    x, offset = terms[:, straight], (terms @ constant.astype(terms.dtype)).astype(np.float64)
    path, size = PenaltyPath(x, folds, offset=offset, periods=periods), (periods.scores - 1) * x.shape[1]
    without = path.at(np.full(size, _NO_EFFECT))
    best = path.best(np.full(size, each * max(1, x.shape[1] / FEWEST_COLUMNS)) for each in _VARYING_GRID)
    if wanted == "auto" and without.loss - best.loss < _LEAST_VARYING_GAIN:
        return none
    problem = CoxProblem(x, folds.outcome, folds.ties, offset=offset, periods=periods)
    coef = np.zeros((periods.scores - 1, len(constant)))
    coef[:, straight] = problem.solve(best.penalty, best.coefs.mean(axis=0), FINE).coef.reshape(len(coef), -1)
    return periods, coef
