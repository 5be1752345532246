"""The yardstick: a penalised Cox model with restricted cubic splines."""

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.models.estimator import HazardEstimator
from survcore.models.formula import Formula, follow_in_blocks
from survcore.models.predictor import CauseModel, CoxPredictor
from survcore.models.regression.inner_folds import sample_rows
from survcore.models.regression.ridge import RidgeFit, fit_ridge
from survcore.models.settings import SKEW, SPARSE, TIES, TIME_VARYING, Setting
from survcore.models.training_set import TrainingSet
from survcore.models.tuning import is_tuned
from survcore.models.wording import cox_words, curves_words, ties_words
from survcore.parallel import single_threaded
from survcore.progress import Progress
from survcore.stats.breslow import fit_baseline
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxFit, CoxProblem

# More rows would change nothing that matters, so a random sample of this size stands in.
_COVARIANCE_ROWS = 100_000
_MOST_COVARIANCE_TERMS = 1000


class PenalizedCox(HazardEstimator):
    """Cox regression that needs no preparation, also with more columns than patients.

    It minimises the Cox loss plus ½ · penalty · Σβ² on standardised columns. A competing event has a fit of its own.

    Parameters
    ----------
    penalty : float or None
        None chooses it by cross-validation. With 0 and no splines, the fit is the classical one.
    splines : bool
        Let continuous columns bend, where there are at least three patients for each column.
    ties : "breslow", "efron", or "auto" for Efron's where times are coarse
    random_state : int or None
        A whole number repeats the folds that choose the penalties.
    skew : bool
        With `splines`, take skewed columns on the log scale, and place knots between tied values.
    sparse : bool
        With no `penalty` given and 20 columns or more, mix in a fit of the best few, as far as the folds favour it.
    time_varying : bool or "auto"
        Let effects change with time; with "auto", only if the folds support that.

    Attributes
    ----------
    coef_ : shape (predictors,)
        The event's log hazard ratio per unit of each column. For a column that bends or is on the log scale, it is
        the slope at the column's median.
    penalty_ : float
        The penalty on the straight terms.

    Examples
    --------
    >>> X, y = [[1], [1], [1], [0], [0], [0]], [(1, 1), (0, 1), (1, 6), (1, 6), (0, 8), (1, 9)]
    >>> PenalizedCox(penalty=0, splines=False).fit(X, y).coef_.round(3).tolist()
    [1.475]

    References
    ----------
    Cox 1972, doi:10.1111/j.2517-6161.1972.tb00899.x; Verweij and van Houwelingen 1994, doi:10.1002/sim.4780132307.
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
        SKEW,
        SPARSE,
        TIME_VARYING,
        TIES,
    )

    predictor_: CoxPredictor

    def __init__(
        self,
        penalty: float | None = None,
        splines: bool = True,
        ties: str = "breslow",
        random_state: int | None = None,
        *,
        skew: bool = True,
        sparse: bool = True,
        time_varying: bool | str = False,
    ) -> None:
        self._keep(locals())

    @classmethod
    def methods(cls, used: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
        return f"We fitted a {cox_words(used)}, with {ties_words(used)}. {curves_words(used)}"

    def contrast(self, X: ArrayLike, reference: ArrayLike) -> tuple[Floats, Floats]:
        """Each row's log hazard ratio against `reference`, and its standard error, which is NaN for wide data."""
        x, other = self._validated(X), self._validated(reference)
        return self.predictor_.contrast(x, other)

    def _fit(self, training: TrainingSet, rng: np.random.Generator, progress: Progress | None) -> CoxPredictor:
        if any(map(is_tuned, self.settings_.values())):
            raise InputError("The Cox model takes no ranges. Leave its penalty out, and cross-validation chooses it.")
        with single_threaded():
            fits = [fit_ridge(each, self.settings_, rng) for each in training.by_cause()]
            self.coef_, self.penalty_ = fits[0].slopes(np.median(training.x, axis=0)), float(fits[0].penalty[0])
            return cox_predictor(fits, training, self.settings_["ties"])


def cox_predictor(fits: list[RidgeFit], training: TrainingSet, ties: Ties) -> CoxPredictor:
    """The Cox model that has these fits for its causes."""
    causes = []
    for fit, own in zip(fits, training.by_cause(), strict=True):
        baseline = fit_baseline(own.outcome, fit.scores(training.x), ties, fit.periods)
        causes.append(CauseModel(Formula(((training.limits(), *fit.chain()),)), fit.periods, baseline))
    return CoxPredictor.of(causes, training.outcome, covariance=_covariance(fits[0], training, ties))


def _covariance(fit: RidgeFit, training: TrainingSet, ties: Ties) -> Floats:
    x = training.x
    if x.shape[1] >= len(x) or len(fit.penalty) > _MOST_COVARIANCE_TERMS:
        return np.empty((0, 0))
    rows = sample_rows(len(x), _COVARIANCE_ROWS, np.random.default_rng(0))
    share = len(rows) / len(x)
    problem = CoxProblem(follow_in_blocks(fit.design.steps, x[rows]), training.outcome[rows], ties)
    return CoxFit(fit.coef[0], fit.penalty * share, problem).contrast_covariance * share
