"""What all models share: the scikit-learn interface, survival curves and saving."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data
from sksurv.functions import StepFunction

from survcore.arrays import Arrays, Floats, Ints
from survcore.errors import InputError
from survcore.models.settings import Setting
from survcore.parallel import single_threaded
from survcore.progress import Progress, Trial
from survcore.stats.breslow import Baseline, suitable_ties
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome

# Waking other threads can take longer than predicting fewer values than this.
_THREADED_CELLS = 500_000


class SurvivalEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """A proportional-hazards model: a log-risk for each patient, and one baseline hazard."""

    title: ClassVar[str]
    summary: ClassVar[str]
    settings: ClassVar[tuple[Setting, ...]]
    sweep_axes: ClassVar[tuple[str, str] | None] = None
    quick: ClassVar[dict[str, Any]] = {}
    tuned: ClassVar[dict[str, Any]] = {}

    random_state: Any
    baseline_: Baseline
    settings_: dict[str, Any]
    history_: dict[str, list[float]]
    trials_: list[Trial]

    @classmethod
    def preset(cls, tune: bool = False) -> dict[str, Any]:
        """A value for every setting: the quick ones or, with `tune`, ranges that hold them."""
        chosen = cls().get_params() | {"ties": "auto"} | cls.quick | (cls.tuned if tune else {})
        return {setting.name: setting.checked(chosen[setting.name]) for setting in cls.settings}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], seed: int, device: str | None = None) -> Self:
        """The estimator that the workflow fits."""
        estimator = cls(**settings)
        extra = {"random_state": seed, "device": device}
        estimator.set_params(**{name: extra[name] for name in extra.keys() & estimator.get_params().keys()})
        return estimator

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, progress: Progress | None = None
    ) -> Self:
        """Learn the log-risk and the baseline hazard.

        Parameters
        ----------
        X : numbers of shape (patients, predictors), scaled or not
        y : a structured array of event and time, or those two as columns
        groups : shape (patients,); rows of one group share an inner fold. By default, identical rows are a group.
        progress : called with each `Epoch` and `Trial`
        """
        for learnt in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learnt)
        outcome, x = Outcome.from_target(y), self._validated(X, reset=True)
        if len(x) != len(outcome):
            raise InputError(f"X has {len(x)} rows but y has {len(outcome)}.")
        if not outcome.events:
            raise InputError("No patient had the event, so there is nothing to learn. Check which value marks it.")
        labels = (
            _identical_rows(x, outcome) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        )
        if labels.shape != (len(x),):
            raise InputError(f"groups needs one label for each of the {len(x)} rows.")
        if not labels.any():
            raise InputError("A model needs at least two different patients.")
        self.settings_ = {setting.name: setting.checked(getattr(self, setting.name)) for setting in self.settings}
        if self.settings_["ties"] == "auto":
            self.settings_["ties"] = suitable_ties(outcome)
        self.history_, self.trials_ = {}, []
        self.baseline_ = self._fit(x, outcome, labels, _generator(self.random_state), progress)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Log-risks, shape (patients,); higher means an earlier event."""
        log_risks: Floats = self.predict_members(X).mean(axis=0)
        return log_risks

    def predict_members(self, X: ArrayLike) -> Floats:
        """The log-risks that `predict` averages, shape (members, patients)."""
        x = self._validated(X)
        with single_threaded() if x.size < _THREADED_CELLS else nullcontext():
            log_risks = self._member_log_risks(x)
        if not np.isfinite(log_risks).all():
            raise InputError("Some values are too far outside the training data to give a risk. Check their units.")
        return log_risks

    def gradient(self, X: ArrayLike) -> Floats:
        """The change in each patient's log-risk per unit of each predictor, with the shape of X."""
        return self._gradient(self._validated(X))

    @property
    def full_title(self) -> str:
        """What the fitted model is, for those who will quote it."""
        return self.title

    @property
    def unique_times_(self) -> Floats:
        return self.baseline_.times

    def predict_cumulative_hazard_function(self, X: ArrayLike, return_array: bool = False) -> NDArray[Any]:
        """One `StepFunction` per patient from 0 to the last follow-up, or an array over `unique_times_`."""
        return self._curves(self.predict(X), Baseline.cumulative_hazard, return_array)

    def predict_survival_function(self, X: ArrayLike, return_array: bool = False) -> NDArray[Any]:
        """One `StepFunction` per patient from 0 to the last follow-up, or an array over `unique_times_`."""
        return self._curves(self.predict(X), Baseline.survival, return_array)

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> Floats:
        """Survival at just these times, shape (patients, times)."""
        log_risks = self.predict(X)
        return self.baseline_.survival(log_risks, times)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C; NaN if no pair of patients is comparable."""
        outcome, log_risks = Outcome.from_target(y), self.predict(X)
        if len(log_risks) != len(outcome):
            raise InputError(f"X has {len(log_risks)} rows but y has {len(outcome)}.")
        return count_pairs(outcome, log_risks).c

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "baseline_")

    @classmethod
    def restore(cls, settings: Mapping[str, Any], columns: int, baseline: Baseline, arrays: Arrays) -> Self:
        """The fitted estimator whose `settings_`, `n_features_in_`, `baseline_` and `arrays()` these are."""
        checked = {setting.name: setting.checked(settings[setting.name]) for setting in cls.settings}
        estimator = cls(**checked)
        estimator.settings_, estimator.n_features_in_, estimator.baseline_ = checked, columns, baseline
        estimator.history_, estimator.trials_ = {}, []
        estimator._load(arrays)
        return estimator

    @abstractmethod
    def arrays(self) -> Arrays:
        """Everything learnt but the baseline."""

    @abstractmethod
    def _load(self, arrays: Arrays) -> None: ...

    @abstractmethod
    def _fit(
        self, x: Floats, outcome: Outcome, groups: Ints, rng: np.random.Generator, progress: Progress | None
    ) -> Baseline: ...

    @abstractmethod
    def _member_log_risks(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _gradient(self, x: Floats) -> Floats: ...

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as scikit-learn asks."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _validated(self, X: ArrayLike, reset: bool = False) -> Floats:
        if not reset:
            check_is_fitted(self)
        try:
            x: Floats = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], order="C")
        except ValueError as error:
            raise InputError(str(error)) from error
        # NumPy calls a reversed view of one row or column contiguous, and torch refuses it.
        return x.copy() if min(x.strides) < 0 else x

    def _curves(self, log_risks: Floats, curve: Any, return_array: bool) -> NDArray[Any]:
        baseline = self.baseline_
        if return_array:
            return np.asarray(curve(baseline, log_risks, baseline.times))
        times = np.union1d(baseline.times, [0.0, baseline.last_time])
        return np.array([StepFunction(times, values) for values in curve(baseline, log_risks, times)], dtype=object)


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or (isinstance(random_state, Integral) and int(random_state) >= 0):
        return np.random.default_rng(None if random_state is None else int(random_state))
    raise InputError(f"random_state must be a whole number, zero or more, or None; not {random_state!r}.")


def _identical_rows(x: Floats, outcome: Outcome) -> Ints:
    rows = np.column_stack([outcome.time, outcome.event, x])
    return np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_inverse=True)[1]
