"""The supervised denoising autoencoder of 4Dsurvival (Bello et al. 2019)."""

from collections.abc import Mapping
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from torch import Tensor, nn

from survcore.arrays import Floats
from survcore.models.formula import Chain, Scale
from survcore.models.neural import NetworkEstimator
from survcore.models.predictor import CauseModel, CodePredictor
from survcore.models.scaling import standard_scale
from survcore.models.settings import Setting, dropout, units
from survcore.models.training.batches import Batch
from survcore.models.training.layers import Dense, DropoutMasks, trace_layers
from survcore.models.training.network import Network, Terms
from survcore.models.training.settings import TRAINING_SETTINGS
from survcore.models.training_set import TrainingSet
from survcore.models.tuning import TunedFloat, TunedInt


class AutoencoderNetwork(Network):
    def __init__(self, members: int, inputs: int, scores: int, settings: Mapping[str, Any]) -> None:
        super().__init__(members, inputs, scores, settings)
        hidden, latent = settings["hidden_units"], settings["latent_units"]
        self.alpha: float = settings["alpha"]
        self.l1_penalty: float = settings["l1_penalty"]
        self.hidden = Dense(members, inputs, hidden, "relu", settings["dropout"])
        self.code = Dense(members, hidden, latent, "relu")
        self.risk = Dense(members, latent, scores)
        self.widen = Dense(members, latent, hidden, "relu")
        self.rebuild = Dense(members, hidden, inputs)
        self.risk_path = [self.hidden, self.code, self.risk]

    def initialise(self, rng: np.random.Generator) -> None:
        # With many columns and few patients, a random start on the risk path is noise that training never removes.
        # Positive biases start every unit alive and the encoder linear; the decoder's large first layer speeds it up.
        self.hidden.initialise(rng, gain=0.05, bias=1.0)
        self.code.initialise(rng, bias=1.0)
        self.risk.initialise(rng, gain=0.05)
        self.widen.initialise(rng, gain=3.0)
        self.rebuild.initialise(rng, gain=0.1)

    def learn(self, batch: Batch, masks: DropoutMasks) -> Terms:
        hidden, code, risk = trace_layers(self.risk_path, batch.inputs, masks)
        widen, rebuild = trace_layers([self.widen, self.rebuild], code.after, masks)
        cox, cox_gradient = batch.steadied_cox(risk.after)
        mean_square, gradient = _squared_error(rebuild.after, batch)
        real = batch.tensor(batch.real[:, None] * 1.0)

        gradient = self.rebuild.backward(rebuild, gradient.mul_(self.alpha))
        gradient = self.widen.backward(widen, gradient)
        gradient += self.risk.backward(risk, batch.tensor((1 - self.alpha) * cox_gradient))
        # The activations are never negative, so the L1 penalty's slope is a constant.
        gradient = self.code.backward(code, gradient).add_(real, alpha=self.l1_penalty)
        self.hidden.backward(hidden, gradient, onward=False)
        activity = float((hidden.after * real).sum()) / self.members
        return {"cox": cox, "reconstruction": mean_square, "l1": self.l1_penalty * activity}

    def other_terms(self, batch: Batch) -> Terms:
        return {"reconstruction": _squared_error(self.decode(self.encode(batch.inputs)), batch)[0]}

    def total(self, terms: Terms, events_per_batch: float) -> float:
        cox = terms["cox"] * events_per_batch
        return self.alpha * terms["reconstruction"] + (1 - self.alpha) * cox + terms.get("l1", 0.0)

    def expand(self, basis: Tensor) -> None:
        super().expand(basis)
        # The basis is orthogonal but for one factor, so its inverse is its transpose over that factor squared.
        inverse = basis.T * (basis.shape[1] / basis.shape[0])
        self.rebuild.weight = nn.Parameter(inverse @ self.rebuild.weight.detach())
        self.rebuild.bias = nn.Parameter(inverse @ self.rebuild.bias.detach())

    def encode(self, inputs: Tensor) -> Tensor:
        return trace_layers([self.hidden, self.code], inputs, None)[-1].after

    def decode(self, code: Tensor) -> Tensor:
        return trace_layers([self.widen, self.rebuild], code, None)[-1].after


def _squared_error(rebuilt: Tensor, batch: Batch) -> tuple[float, Tensor]:
    """The members' average mean squared error, and the gradient of each one's. `rebuilt` is overwritten."""
    cells = np.maximum(batch.real.sum(axis=1, keepdims=True), 1) * rebuilt.shape[1]
    error = rebuilt.sub_(batch.inputs)
    gradient = error * batch.tensor((2 * batch.real / cells)[:, None])
    return float(error.view(-1) @ gradient.view(-1)) / (2 * len(cells)), gradient


class SurvivalAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NetworkEstimator):  # type: ignore[misc]
    """The 4Dsurvival network as a scikit-learn estimator, for far more columns than patients.

        batch loss = alpha · mean squared error + (1 − alpha) · Cox loss summed over the batch + l1_penalty · Σ|a|

    Here a is the first layer's activations. The defaults need no search, and assume proportional hazards. A setting
    may be a value or a `Tuned…` range.

    Parameters
    ----------
    hidden_units : int
        The width of the layers on each side of the code.
    latent_units : int
        The size of the code, from which both the log-risk and the reconstruction come.
    dropout : float
        The share of inputs hidden at each step.
    learning_rate : float
        Adam's.
    l1_penalty : float
    alpha : float
        From 0 to below 1: the balance between predicting survival (low) and reconstructing (high).
    batch_size : int or None
        The most patients in a step. Risk sets are formed within a batch.
    n_epochs, n_trials, random_state, device, weight_decay, n_members, early_stopping, patience, averaging
        As in `DeepSurv`.
    blend, calibrate, compress, time_varying, skew, sparse, ties, n_folds, pruning, n_jobs
        As in `DeepSurv`.

    Attributes
    ----------
    history_, best_params_, trials_, cox_share_, module_
        As in `DeepSurv`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> y = np.column_stack([np.ones(40), np.exp(-X[:, 0])])
    >>> model = SurvivalAutoencoder(latent_units=4, n_epochs=2, random_state=0).fit(X, y)
    >>> model.transform(X).shape, model.reconstruct(X).shape
    ((40, 4), (40, 100))

    References
    ----------
    Bello et al. 2019, doi:10.1038/s42256-019-0019-2.
    """

    title = "Autoencoder"
    summary = "The 4Dsurvival network, for far more columns than patients, such as imaging or gene expression."
    architecture = AutoencoderNetwork
    scaling = standard_scale
    sweep_axes = ("alpha", "dropout")
    fixed: ClassVar[dict[str, Any]] = {
        "optimizer": "adamw",
        "momentum": 0.9,
        "scheduler": None,
        "decay": 0.0,
        "n_bends": 0,
    }
    settings = (
        Setting(
            "alpha",
            "Alpha",
            "The balance between predicting survival (low) and reconstructing the input (high).",
            "float",
            0,
            0.99,
            prominent=True,
            limits=(0, 0.999999),
        ),
        dropout("The share of inputs hidden at each step. More guards against memorising the patients."),
        units("hidden_units", "Hidden units", "The width of the layers on each side of the code.", 500),
        units("latent_units", "Code size", "How many numbers sum up each patient.", 64),
        Setting(
            "l1_penalty",
            "L1 penalty",
            "Keeps few of the first layer's units active for each patient.",
            "float",
            1e-8,
            1e-2,
            log=True,
            limits=(0, inf),
        ),
        *TRAINING_SETTINGS,
    )
    quick: ClassVar[dict[str, Any]] = {"n_members": 5, "time_varying": "auto"}
    tuned: ClassVar[dict[str, Any]] = {
        "alpha": TunedFloat(low=0.3, high=0.97),
        "dropout": TunedFloat(low=0.1, high=0.9),
        "hidden_units": TunedInt(low=32, high=150),
        "latent_units": TunedInt(low=5, high=32),
        "l1_penalty": TunedFloat(low=1e-7, high=1e-3, log=True),
        "learning_rate": TunedFloat(low=3e-4, high=5e-3, log=True),
        "n_trials": 20,
    }
    predictor_: CodePredictor

    def __init__(
        self,
        hidden_units: int | TunedInt = 64,
        latent_units: int | TunedInt = 16,
        dropout: float | TunedFloat = 0.6,
        learning_rate: float | TunedFloat = 0.001,
        l1_penalty: float | TunedFloat = 1e-5,
        alpha: float | TunedFloat = 0.9,
        batch_size: int | TunedInt | None = 16,
        n_epochs: int | TunedInt = 100,
        n_trials: int = 50,
        random_state: int | None = None,
        device: str | None = None,
        *,
        weight_decay: float | TunedFloat = 0.0,
        n_members: int | None = None,
        early_stopping: bool = True,
        patience: int = 10,
        averaging: float | TunedFloat = 0.0,
        blend: bool = False,
        calibrate: bool = True,
        compress: bool = True,
        time_varying: bool | str = False,
        skew: bool = True,
        sparse: bool = True,
        ties: str = "breslow",
        n_folds: int = 5,
        pruning: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def _n_features_out(self) -> int:
        return int(self.settings_["latent_units"])

    def transform(self, X: ArrayLike) -> Floats:
        """The code, shape (patients, latent_units). In an ensemble it is the first member's: each has its own axes."""
        x = self._validated(X)
        return self.predictor_.transform(x)

    def reconstruct(self, X: ArrayLike) -> Floats:
        """The members' mean reconstruction, in the units and shape of X."""
        x = self._validated(X)
        return self.predictor_.reconstruct(x)

    def reconstruction_error(self, X: ArrayLike) -> float:
        """The mean squared error of the standardised columns; predicting their training means gives about 1."""
        x = self._validated(X)
        return self.predictor_.reconstruction_error(x)

    def _predictor(
        self, causes: list[CauseModel], training: TrainingSet, inputs: Chain, network: Network
    ) -> CodePredictor:
        assert isinstance(network, AutoencoderNetwork)
        scale = next(step for step in inputs if isinstance(step, Scale))
        encoder = causes[0].formula.terms[0][:-1]
        decoder = (network.widen.step(), network.rebuild.step())
        return CodePredictor.of(causes, training.outcome, scale=scale, encoder=encoder, decoder=decoder)
