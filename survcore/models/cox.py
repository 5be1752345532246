"""The yardstick: a ridge-penalised Cox model with restricted cubic splines."""

from math import inf

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Arrays, Floats, Ints
from survcore.errors import InputError
from survcore.models.estimator import SurvivalEstimator
from survcore.models.ridge import Ridge, fit_ridge, sample_rows
from survcore.models.settings import TIES, Setting
from survcore.models.tuning import is_tuned
from survcore.parallel import single_threaded
from survcore.progress import Progress
from survcore.stats.breslow import Baseline, fit_baseline
from survcore.stats.outcome import Outcome
from survcore.stats.regression import CoxFit, CoxProblem

# More rows would change nothing that matters, so a random sample of this size stands in.
_COVARIANCE_ROWS = 100_000
_MOST_COVARIANCE_TERMS = 1000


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
        design, coef = self.ridge_.design, self.ridge_.coef
        change = design.terms(self._validated(X)) - design.terms(self._validated(reference))
        if not self.covariance_.size:
            return change @ coef, np.full(len(change), np.nan)
        return change @ coef, np.sqrt(np.maximum(((change @ self.covariance_) * change).sum(axis=1), 0))

    def _fit(
        self, x: Floats, outcome: Outcome, groups: Ints, rng: np.random.Generator, progress: Progress | None
    ) -> Baseline:
        settings, ties = self.settings_, self.settings_["ties"]
        if any(map(is_tuned, settings.values())):
            raise InputError("The Cox model takes no ranges. Leave its penalty out, and cross-validation chooses it.")
        with single_threaded():
            self.ridge_, penalty, _ = fit_ridge(x, outcome, groups, ties, rng, settings["penalty"], settings["splines"])
            self.penalty_ = float(penalty[0])
            self.covariance_: Floats = np.empty((0, 0))
            if x.shape[1] < len(x) and len(penalty) <= _MOST_COVARIANCE_TERMS:
                rows = sample_rows(len(x), _COVARIANCE_ROWS, rng)
                share = len(rows) / len(x)
                problem = CoxProblem(self.ridge_.design.terms(x[rows]), outcome[rows], ties)
                self.covariance_ = CoxFit(self.ridge_.coef, penalty * share, problem).covariance * share
            return fit_baseline(outcome, self.ridge_.log_risks(x), ties)

    def _member_log_risks(self, x: Floats) -> Floats:
        return self.ridge_.log_risks(x)[None]

    def _gradient(self, x: Floats) -> Floats:
        return self.ridge_.gradient(x)

    def arrays(self) -> Arrays:
        return self.ridge_.arrays() | {"covariance": self.covariance_}

    def _load(self, arrays: Arrays) -> None:
        self.ridge_, self.covariance_ = Ridge.from_arrays(arrays), arrays["covariance"]
