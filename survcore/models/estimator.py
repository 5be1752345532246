"""What all models share: the scikit-learn interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from survcore.arrays import Floats, Ints
from survcore.errors import InputError
from survcore.models.predictor import HazardPredictor, Predictor
from survcore.models.settings import Setting
from survcore.models.training_set import TrainingSet
from survcore.optional import require_scikit_survival
from survcore.parallel import single_threaded
from survcore.progress import Progress, Trial
from survcore.stats.breslow import suitable_ties
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction

# Waking other threads can take longer than predicting fewer values than this.
_THREADED_CELLS = 500_000


class SurvivalEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """A model of any kind. A subclass declares its `settings`, and writes `_fit` and `methods`."""

    title: ClassVar[str]
    summary: ClassVar[str]
    settings: ClassVar[tuple[Setting, ...]] = ()
    sweep_axes: ClassVar[tuple[str, str] | None] = None
    quick: ClassVar[dict[str, Any]] = {}
    tuned: ClassVar[dict[str, Any]] = {}

    predictor_: Predictor
    settings_: dict[str, Any]
    history_: dict[str, list[float]]
    trials_: list[Trial]
    # Parts of the fitted model that are judged beside it, by the name under which results show them.
    parts_: dict[str, Predictor]

    @classmethod
    def preset(cls, tune: bool = False) -> dict[str, Any]:
        """The dashboard's settings as keywords: the quick values or, with `tune`, ranges that hold them."""
        chosen = cls().get_params() | {"ties": "auto"} | cls.quick | (cls.tuned if tune else {})
        return {setting.name: setting.checked(chosen[setting.name]) for setting in cls.settings}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], seed: int, device: str | None = None) -> Self:
        """The estimator that the workflow fits."""
        estimator = cls(**settings)
        extra = {"random_state": seed, "device": device}
        estimator.set_params(**{name: extra[name] for name in extra.keys() & estimator.get_params().keys()})
        return estimator

    @classmethod
    @abstractmethod
    def methods(cls, used: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
        """The model's paragraph in a report, from the settings as `used` and as `asked` for, ranges included."""

    @abstractmethod
    def _fit(self, training: TrainingSet, rng: np.random.Generator, progress: Progress | None) -> Predictor: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | Outcome,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
        core: ArrayLike = (),
    ) -> Self:
        """Learn from these patients.

        Parameters
        ----------
        X : numbers of shape (patients, predictors), scaled or not, without gaps
        y : a structured array of event and time, or those two as columns
            The array may have further fields: `competing` flags a competing event, and `entry` is a late entry's time.
        groups : shape (patients,)
            Rows of one group share an inner fold. By default, identical rows are a group.
        progress : called with each `Epoch` and `Trial`
        core : the positions of the columns that many others must not drown

        Returns
        -------
        The estimator.
        """
        for learnt in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learnt)
        outcome, x = Outcome.from_target(y), self._validated(X, reset=True)
        if len(x) != len(outcome):
            raise InputError(f"X has {len(x)} rows but y has {len(outcome)}.")
        if not outcome.events:
            raise InputError("No patient had the event, so there is nothing to learn. Check which value marks it.")
        if not np.isin(core, np.arange(x.shape[1])).all():
            raise InputError(f"core takes positions of columns, from 0 to {x.shape[1] - 1}.")
        training = TrainingSet.of(x, outcome, _group_numbers(groups, x, outcome), np.unique(core).astype(np.int64))
        self.settings_ = {setting.name: setting.checked(getattr(self, setting.name)) for setting in self.settings}
        if self.settings_.get("ties") == "auto":
            coarse = any(suitable_ties(each.outcome) == "efron" for each in training.by_cause())
            self.settings_["ties"] = "efron" if coarse else "breslow"
        self.history_, self.trials_, self.parts_ = {}, [], {}
        self.predictor_ = self._fit(training, _generator(getattr(self, "random_state", None)), progress)
        return self

    def prediction(self, X: ArrayLike, entry: ArrayLike | None = None) -> Prediction:
        """Everything predicted for the rows of X, given that each was event-free at its `entry`, shape (patients,)."""
        x = self._validated(X)
        entries = None if entry is None else np.asarray(entry, dtype=np.float64).reshape(-1)
        if entries is not None and (len(entries) != len(x) or not (entries >= 0).all()):
            raise InputError(f"entry needs one time, zero or more, for each of the {len(x)} rows.")
        with single_threaded() if x.size < _THREADED_CELLS else nullcontext():
            return self.predictor_.predict(x, entries)

    def predict(self, X: ArrayLike) -> Floats:
        """Log-risks, shape (patients,); higher means an earlier event. See `Prediction.score`."""
        return self.prediction(X).score()

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> Floats:
        """The chance of no event of any kind at just these times, shape (patients, times)."""
        return self.prediction(X).survival(times)

    def predict_survival_function(self, X: ArrayLike, return_array: bool = False) -> NDArray[Any]:
        """One `StepFunction` per patient from 0 to the last follow-up, or an array over `unique_times_`."""
        prediction = self.prediction(X)
        return _curves(prediction, prediction.survival, return_array)

    def predict_cumulative_hazard_function(self, X: ArrayLike, return_array: bool = False) -> NDArray[Any]:
        """One `StepFunction` per patient from 0 to the last follow-up, or an array over `unique_times_`."""
        prediction = self.prediction(X)
        return _curves(prediction, prediction.cumulative_hazard, return_array)

    def score(self, X: ArrayLike, y: ArrayLike | Outcome) -> float:
        """Harrell's C; NaN if no pair of patients is comparable."""
        outcome = Outcome.from_target(y)
        if len(x := self._validated(X)) != len(outcome):
            raise InputError(f"X has {len(x)} rows but y has {len(outcome)}.")
        return count_pairs(outcome.since_entry(), self.prediction(X, outcome.entry).score()).c

    @property
    def full_title(self) -> str:
        """What the fitted model is, for those who will quote it."""
        return self.title

    @property
    def unique_times_(self) -> Floats:
        """The distinct event times of the training patients."""
        return self.predictor_.predict(np.zeros((0, self.n_features_in_))).steps

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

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


class HazardEstimator(SurvivalEstimator):
    """A model of each cause's hazard, with Breslow's baseline."""

    predictor_: HazardPredictor

    def predict_members(self, X: ArrayLike) -> Floats:
        """Each ensemble member's constant log-risk of the event, shape (members, patients)."""
        x = self._validated(X)
        return self.predictor_.log_risks(x)

    def gradient(self, X: ArrayLike) -> Floats:
        """The change in each patient's constant log-risk per unit of each predictor, with the shape of X."""
        x = self._validated(X)
        return self.predictor_.gradient(x)


def _curves(prediction: Prediction, curve: Callable[[Floats], Floats], return_array: bool) -> NDArray[Any]:
    if return_array:
        return curve(prediction.steps)
    require_scikit_survival("A step function", instead="pass return_array=True")
    from sksurv.functions import StepFunction  # Slow to import, and needed nowhere else.

    times = np.union1d(prediction.steps, [0.0, prediction.last_time])
    return np.array([StepFunction(times, values) for values in curve(times)], dtype=object)


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or (isinstance(random_state, Integral) and int(random_state) >= 0):
        return np.random.default_rng(None if random_state is None else int(random_state))
    raise InputError(f"random_state must be a whole number, zero or more, or None; not {random_state!r}.")


def _group_numbers(groups: ArrayLike | None, x: Floats, outcome: Outcome) -> Ints:
    if groups is None:
        rows = np.column_stack([outcome.time, outcome.status, x])
        groups = rows.view(f"V{rows.strides[0]}").ravel()
    numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
    if numbers.shape != (len(x),):
        raise InputError(f"groups needs one label for each of the {len(x)} rows.")
    if not numbers.any():
        raise InputError("A model needs at least two different patients.")
    return numbers
