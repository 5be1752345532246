"""Ridge-penalised Cox regression with splines, its penalties chosen by cross-validation."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from survcore.arrays import Arrays, Bools, Floats, Ints
from survcore.models.cox_design import CoxDesign
from survcore.models.scaling import row_blocks, row_space
from survcore.stats.folds import assign_folds
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxProblem

_N_FOLDS = 5
# Penalties tried, strongest first: for straight terms per column, and for curved terms as they stand.
_STRAIGHT_GRID = 10.0 ** np.arange(2.5, -2.1, -0.5)
_CURVED_GRID = 10.0 ** np.arange(4.0, 0.4, -0.5)
_NO_CURVES = 1e9
# More rows would choose no better penalties, so a random sample of this size stands in.
_PENALTY_ROWS = 10_000
# In standard errors.
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Ridge:
    """A log-risk that is a sum over columns."""

    design: CoxDesign
    coef: Floats

    def log_risks(self, x: Floats) -> Floats:
        return np.concatenate([self.design.terms(block) @ self.coef for block in row_blocks(x, len(self.coef))])

    def gradient(self, x: Floats) -> Floats:
        # In a sum over columns, one central difference moves them all at once.
        design = self.design
        step = 1e-4 / np.where(design.factor > 0, design.factor, 1)
        change = (design.terms(x + step) - design.terms(x - step)) * self.coef
        gradient = change[:, : len(step)]
        gradient[:, design.curved] += change[:, len(step) :: 2] + change[:, len(step) + 1 :: 2]
        return np.asarray(gradient / (2 * step))

    def arrays(self) -> Arrays:
        return vars(self.design) | {"coef": self.coef}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(CoxDesign(**{field.name: arrays[field.name] for field in fields(CoxDesign)}), arrays["coef"])


class RidgeFit(NamedTuple):
    """`unseen` is each patient's log-risk from the folds that were fitted without them."""

    model: Ridge
    penalty: Floats
    unseen: Floats


def fit_ridge(
    x: Floats,
    outcome: Outcome,
    groups: Ints,
    ties: Ties,
    rng: np.random.Generator,
    penalty: float | None = None,
    splines: bool = True,
) -> RidgeFit:
    """`penalty` is that of the straight terms; without one, it is chosen too."""
    design = CoxDesign.fit(x, splines and 3 * x.shape[1] <= len(x))
    terms = design.compact_terms(x)
    # A ridge solution lies in the span of the rows, so wide data is solved there without loss.
    solved, to_components = row_space(terms) if x.shape[1] >= len(x) else (terms, None)
    sample = sample_rows(len(x), _PENALTY_ROWS, rng)
    # Everyone has a fold, so that a row outside the sample is not scored by a fit that saw its twin.
    fold = np.unique(assign_folds(outcome.event, groups, _N_FOLDS, rng), return_inverse=True)[1]
    folds = _Folds(solved[sample], outcome[sample], [fold[sample] != k for k in range(fold.max() + 1)], ties)
    best = folds.choose(np.arange(solved.shape[1]) < x.shape[1], penalty, x.shape[1])
    unseen = (solved @ best.coefs.T.astype(solved.dtype))[np.arange(len(x)), fold].astype(np.float64)
    coef = CoxProblem(solved, outcome, ties).solve(best.penalty, best.coefs.mean(axis=0), _TOLERANCE / 10).coef
    if to_components is not None:
        coef = (coef @ to_components) @ terms.astype(np.float64)
    return RidgeFit(Ridge(design, coef), best.penalty, unseen)


def sample_rows(rows: int, most: int, rng: np.random.Generator) -> Ints:
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


class _Tried(NamedTuple):
    loss: float
    penalty: Floats
    coefs: Floats


class _Folds:
    """Chooses penalties by the cross-validated partial likelihood of Verweij and van Houwelingen."""

    def __init__(self, terms: Floats, outcome: Outcome, parts: list[Bools], ties: Ties) -> None:
        self._whole = CoxProblem(terms, outcome, ties)
        self._parts = [CoxProblem(terms[rows], outcome[rows], ties) for rows in parts]
        self._starts = np.zeros((len(parts), terms.shape[1]))

    def choose(self, straight: Bools, given: float | None, columns: int) -> _Tried:
        """A penalty for each term: first the straight ones' without curves, then the curves'."""
        grid = _STRAIGHT_GRID * columns if given is None else [given]
        best = self._best([np.where(straight, each, _NO_CURVES) for each in grid])
        return best if straight.all() else self._best([np.where(straight, best.penalty, each) for each in _CURVED_GRID])

    def _best(self, penalties: list[Floats]) -> _Tried:
        tried: list[_Tried] = []
        for penalty in penalties:
            tried.append(self._try(penalty))
            best = int(np.argmin([each.loss for each in tried]))
            # Two steps past the best, weaker penalties only overfit more, and are the slowest to solve.
            if len(tried) - best > 2:
                break
        return tried[best]

    def _try(self, penalty: Floats) -> _Tried:
        fits = [
            part.solve(penalty, start, 10 * _TOLERANCE) for part, start in zip(self._parts, self._starts, strict=True)
        ]
        self._starts = np.array([fit.coef for fit in fits])
        return _Tried(sum(self._whole.loss(fit.coef)[0] + fit.log_likelihood for fit in fits), penalty, self._starts)
