"""The yardstick: a ridge-penalised Cox model with restricted cubic splines."""

from dataclasses import fields
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError
from survcore.models.cox_design import CoxDesign
from survcore.models.estimator import Arrays, SurvivalEstimator
from survcore.models.scaling import row_blocks, row_space
from survcore.models.settings import TIES, Setting
from survcore.models.tuning import is_tuned
from survcore.parallel import single_threaded
from survcore.progress import Progress
from survcore.stats.breslow import Baseline, fit_baseline
from survcore.stats.folds import assign_folds
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxFit, CoxProblem

_N_FOLDS = 5
# Penalties tried, strongest first: for straight terms per column, and for curved terms as they stand.
_STRAIGHT_GRID = 10.0 ** np.arange(2.5, -2.1, -0.5)
_CURVED_GRID = 10.0 ** np.arange(4.0, 0.4, -0.5)
_NO_CURVES = 1e9
# Where more rows would change nothing that matters, a random sample of this size stands in.
_PENALTY_ROWS = 10_000
_COVARIANCE_ROWS = 100_000
_MOST_COVARIANCE_TERMS = 1000
# In standard errors.
_TOLERANCE = 1e-3


class PenalizedCox(SurvivalEstimator):
    """Cox regression that needs no preparation, also with more columns than patients.

    Parameters
    ----------
    penalty : ½ · penalty · Σβ² on standardised columns; None chooses it by cross-validation
    splines : let continuous columns bend, where there are at least three patients for each column
    ties : "breslow", "efron", or "auto" for Efron's where times are coarse
    random_state : a whole number repeats the folds that choose the penalties
    """

    title = "Cox"
    summary = "The classical regression, with gentle curves and a guard against overfitting. It gives hazard ratios."
    settings = (
        Setting(
            "penalty",
            "Penalty",
            "Pulls the hazard ratios towards 1. Without a value, cross-validation chooses one.",
            "float",
            0.01,
            1e5,
            log=True,
            optional=True,
            limits=(0, inf),
        ),
        Setting("splines", "Curves", "Let the effect of a continuous column bend.", "bool"),
        TIES,
    )

    def __init__(
        self, penalty: float | None = None, splines: bool = True, ties: str = "breslow", random_state: int | None = None
    ) -> None:
        self._keep(locals())

    def contrast(self, X: ArrayLike, reference: ArrayLike) -> tuple[Floats, Floats]:
        """Each row's log hazard ratio against `reference`, and its standard error, which is NaN for wide data."""
        change = self.design_.terms(self._validated(X)) - self.design_.terms(self._validated(reference))
        if not self.covariance_.size:
            return change @ self.coef_, np.full(len(change), np.nan)
        return change @ self.coef_, np.sqrt(np.maximum(((change @ self.covariance_) * change).sum(axis=1), 0))

    def _fit(
        self, x: Floats, outcome: Outcome, groups: Ints, rng: np.random.Generator, progress: Progress | None
    ) -> Baseline:
        if any(map(is_tuned, self.settings_.values())):
            raise InputError("The Cox model takes no ranges. Leave its penalty out, and cross-validation chooses it.")
        ties, wide = self.settings_["ties"], x.shape[1] >= len(x)
        with single_threaded():
            self.design_ = CoxDesign.fit(x, self.settings_["splines"] and 3 * x.shape[1] <= len(x))
            terms = self.design_.compact_terms(x)
            # A ridge solution lies in the span of the rows, so wide data is solved there without loss.
            solved, to_components = row_space(terms) if wide else (terms, None)
            straight = np.arange(solved.shape[1]) < x.shape[1]
            sample = _sample(groups, _PENALTY_ROWS, rng)
            folds = _Folds(solved[sample], outcome[sample], groups[sample], ties, rng)
            penalty = folds.choose(straight, self.settings_["penalty"], x.shape[1])
            self.penalty_ = float(penalty[0])
            coef = CoxProblem(solved, outcome, ties).solve(penalty, tolerance=_TOLERANCE / 10).coef
            self.coef_ = coef if to_components is None else (coef @ to_components) @ terms.astype(np.float64)
            self.covariance_: Floats = np.empty((0, 0))
            if not wide and len(coef) <= _MOST_COVARIANCE_TERMS:
                rows = _sample(groups, _COVARIANCE_ROWS, rng)
                share = len(rows) / len(x)
                problem = CoxProblem(terms[rows].astype(np.float64), outcome[rows], ties)
                self.covariance_ = CoxFit(coef, penalty * share, problem).covariance * share
            return fit_baseline(outcome, self._member_log_risks(x)[0], ties)

    def _member_log_risks(self, x: Floats) -> Floats:
        blocks = row_blocks(x, len(self.coef_))
        return np.concatenate([self.design_.terms(block) @ self.coef_ for block in blocks])[None]

    def _gradient(self, x: Floats) -> Floats:
        # The model is a sum over columns, so one central difference moves them all at once.
        design = self.design_
        step = 1e-4 / np.where(design.factor > 0, design.factor, 1)
        change = (design.terms(x + step) - design.terms(x - step)) * self.coef_
        gradient = change[:, : len(step)]
        gradient[:, design.curved] += change[:, len(step) :: 2] + change[:, len(step) + 1 :: 2]
        return np.asarray(gradient / (2 * step))

    def arrays(self) -> Arrays:
        return vars(self.design_) | {"coef": self.coef_, "covariance": self.covariance_}

    def _load(self, arrays: Arrays) -> None:
        parts: dict[str, Any] = {field.name: arrays[field.name] for field in fields(CoxDesign)}
        self.design_, self.coef_, self.covariance_ = CoxDesign(**parts), arrays["coef"], arrays["covariance"]


def _sample(groups: Ints, most: int, rng: np.random.Generator) -> Ints:
    return np.arange(len(groups)) if len(groups) <= most else np.sort(rng.choice(len(groups), most, replace=False))


class _Folds:
    """Chooses penalties by the cross-validated partial likelihood of Verweij and van Houwelingen."""

    def __init__(self, terms: Floats, outcome: Outcome, groups: Ints, ties: Ties, rng: np.random.Generator) -> None:
        fold = assign_folds(outcome.event, groups, _N_FOLDS, rng)
        self._whole = CoxProblem(terms, outcome, ties)
        self._parts = [CoxProblem(terms[fold != k], outcome[fold != k], ties) for k in np.unique(fold)]
        self._starts: list[Floats] = [np.zeros(terms.shape[1]) for _ in self._parts]

    def choose(self, straight: Bools, given: float | None, columns: int) -> Floats:
        """A penalty for each term: first the straight ones' without curves, then the curves'."""
        if given is None:
            given = self._best([np.where(straight, each * columns, _NO_CURVES) for each in _STRAIGHT_GRID])[0]
        if straight.all():
            return np.full(len(straight), given)
        return self._best([np.where(straight, given, each) for each in _CURVED_GRID])

    def _best(self, penalties: list[Floats]) -> Floats:
        losses: list[float] = []
        for penalty in penalties:
            losses.append(self._loss(penalty))
            # Two steps past the best, weaker penalties only overfit more, and are the slowest to solve.
            if len(losses) - int(np.argmin(losses)) > 2:
                break
        return penalties[int(np.argmin(losses))]

    def _loss(self, penalty: Floats) -> float:
        fits = [
            part.solve(penalty, start, 10 * _TOLERANCE) for part, start in zip(self._parts, self._starts, strict=True)
        ]
        self._starts = [fit.coef for fit in fits]
        return sum(self._whole.loss(fit.coef)[0] + fit.log_likelihood for fit in fits)
