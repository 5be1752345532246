"""DeepSurv (Katzman et al. 2018): a feed-forward network trained on the Cox loss."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import inf
from typing import Any, ClassVar

import numpy as np
from torch import nn

from survcore.models.neural import NetworkEstimator
from survcore.models.scaling import robust_scale
from survcore.models.settings import Setting, dropout
from survcore.models.training.batches import Batch
from survcore.models.training.layers import ACTIVATIONS, Dense, DropoutMasks, trace_layers
from survcore.models.training.network import Network, Terms
from survcore.models.training.optimizer import OPTIMIZERS
from survcore.models.training.settings import TRAINING_SETTINGS
from survcore.models.tuning import TunedCategorical, TunedFloat, TunedInt, TunedTopology


class DeepSurvNetwork(Network):
    def __init__(self, members: int, inputs: int, scores: int, settings: Mapping[str, Any]) -> None:
        super().__init__(members, inputs, scores, settings)
        widths = [inputs, *settings["hidden_layer_sizes"]]
        rates = [settings["input_dropout"], *(settings["dropout"] for _ in widths[1:])]
        self.risk_path = [
            Dense(members, *sizes, settings["activation"], rates[depth]) for depth, sizes in enumerate(pairwise(widths))
        ]
        self.risk_path.append(Dense(members, widths[-1], scores, dropout=rates[-1]))
        self.l1_penalty: float = settings["l1_penalty"]
        self.layers = nn.ModuleList(self.risk_path)

    def initialise(self, rng: np.random.Generator) -> None:
        super().initialise(rng)
        # Everyone starts at nearly one risk, so that an early stop leaves no random ranking behind.
        self.risk_path[-1].initialise(rng, gain=0.1)

    def learn(self, batch: Batch, masks: DropoutMasks) -> Terms:
        traces = trace_layers(self.risk_path, batch.inputs, masks)
        cox, summed = batch.steadied_cox(traces[-1].after)
        gradient = batch.tensor(summed / np.maximum(batch.risk_sets.events, 1)[:, None, None])
        # A useless column's gradient is noise that shrinks with the root of the events, and so does its penalty.
        self.risk_path[0].l1_slope = self.l1_penalty / batch.cohort_events**0.5
        for depth in reversed(range(len(traces))):
            gradient = self.risk_path[depth].backward(traces[depth], gradient, onward=depth > 0)
        return {"cox": cox}


class DeepSurv(NetworkEstimator):
    """DeepSurv as a scikit-learn estimator: blocks of linear layer, activation and dropout, trained on the Cox loss.

    The defaults are the published proportional-hazards model, searched over the space of the `torch_survival` package.
    `DeepSurv(**DeepSurv.preset())` is the dashboard's quick preset. A setting may be a value or a `Tuned…` range.

    Parameters
    ----------
    hidden_layer_sizes : list of int
        The units in each hidden layer; an empty list gives a linear model.
    activation : "relu", "selu", "silu", "gelu" or "tanh"
    dropout : float
        The share of units switched off after each hidden layer.
    optimizer : "sgd", "adam" or "adamw"
    learning_rate : float
        At the first epoch.
    momentum : float
        SGD's momentum, or Adam's β₁.
    scheduler : "inverse_time", "constant" or None
        With "inverse_time", the rate is divided by 1 + decay · epoch.
    decay : float
    n_epochs : int
        Passes over the training patients.
    n_trials : int
        How many settings a search tries.
    random_state : int or None
        A whole number repeats the fit exactly, and leaves global random state alone.
    device : str or None
        None takes a GPU that works, if the data are large enough to gain from it.
    input_dropout : float
        The share of inputs hidden at each step.
    l1_penalty : float
        Adds l1_penalty · Σ|first-layer weights| / √events to the loss.
    n_bends : int
        Extra inputs for each continuous column: smooth steps at its quantiles.
    weight_decay : float
    batch_size : int or None
        The most patients in a step; None takes them all.
    n_members : int or None
        Networks that are averaged. None is 1, or 3 after a search; early stopping rounds it up to whole sets of folds.
    early_stopping : bool
        Train a network for each inner fold, and keep the epoch with the best mean loss on the folds.
    patience : int
        Epochs without improvement before stopping.
    averaging : float
        The share of itself that a moving average of the weights keeps at each step; 0 keeps no average.
    blend : bool
        Mix the network with a Cox model, in shares learnt on the inner folds.
    calibrate : bool
        Rescale log-risks by their slope on the inner folds, and take the baseline hazard from there too.
    compress : bool
        With more columns than patients, train on a rotation into fewer columns.
    time_varying : bool or "auto"
        Let log-risks change over follow-up; with "auto", as far as the inner folds support that.
    skew, sparse : bool
        As in `PenalizedCox`, for the Cox part of a blend or of core columns.
    ties : "breslow", "efron", or "auto" for Efron's where times are coarse
    n_folds : int
        The inner folds that stop training, judge trials and calibrate.
    pruning : bool
        Screen every trial briefly, and train only the best in full.
    n_jobs : int or None
        Processes for a search, or a large cohort's members; None takes every core. Results don't depend on it.

    Attributes
    ----------
    history_ : dict of lists
        Each loss term by epoch.
    best_params_ : dict
        After a search, the chosen values.
    trials_ : list of `Trial`
    cox_share_ : float
        The Cox model's share of the constant log-risk; 0 without `blend`.
    module_ : torch module
        From rows of X, shape (patients, predictors), to constant log-risks, shape (patients,).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = np.column_stack([np.ones(200), np.exp(-X[:, 0])])
    >>> model = DeepSurv(**DeepSurv.preset(), random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.9, model.predict_survival(X[:4], [0.5, 1]).shape
    (True, (4, 2))

    References
    ----------
    Katzman et al. 2018, doi:10.1186/s12874-018-0482-1.
    """

    title = "DeepSurv"
    summary = (
        "A neural network for ordinary clinical tables. It can find interactions and changes over time that Cox "
        "misses, and by default is blended with Cox as far as that helps."
    )
    architecture = DeepSurvNetwork
    scaling = robust_scale
    sweep_axes = ("dropout", "learning_rate")
    settings = (
        dropout("The share of units switched off at each step. More guards against memorising the patients."),
        Setting("hidden_layer_sizes", "Hidden layers", "The number of units in each layer, such as 32, 32.", "layers"),
        Setting("activation", "Activation", "The bend applied by each unit.", "choice", choices=tuple(ACTIVATIONS)),
        Setting(
            "input_dropout",
            "Input dropout",
            "The share of inputs hidden at each step, so that the network leans on no single one.",
            "float",
            0,
            0.9,
        ),
        Setting(
            "l1_penalty",
            "L1 penalty",
            "Pulls the first layer's weights to zero. Without compression, more helps where few columns matter.",
            "float",
            1e-4,
            1,
            log=True,
            limits=(0, inf),
        ),
        Setting(
            "n_bends",
            "Bends per column",
            "Extra inputs that make a continuous column's curve easier to learn. Unused with over 50 such columns, or "
            "under three patients a column.",
            "int",
            0,
            8,
            tunable=False,
        ),
        Setting("optimizer", "Optimiser", "The rule that updates the weights.", "choice", choices=OPTIMIZERS),
        Setting("momentum", "Momentum", "How much of the last step carries into the next.", "float", 0, 0.999),
        Setting(
            "scheduler",
            "Learning-rate schedule",
            "With inverse_time, the learning rate is divided by 1 + decay × epoch.",
            "choice",
            choices=("inverse_time", "constant"),
            optional=True,
        ),
        Setting("decay", "Learning-rate decay", "How fast the learning rate falls.", "float", 0, 0.1, limits=(0, inf)),
        *TRAINING_SETTINGS,
    )
    quick: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": [32, 32],
        "activation": "gelu",
        "dropout": 0.2,
        "input_dropout": 0.1,
        "l1_penalty": 0.03,
        "n_bends": 2,
        "optimizer": "adamw",
        "learning_rate": 0.025,
        "momentum": 0.9,
        "decay": 0.0,
        "weight_decay": 0.01,
        "batch_size": 2048,
        "early_stopping": True,
        "patience": 15,
        "averaging": 0.9,
        "blend": True,
        "calibrate": True,
        "compress": True,
        "time_varying": "auto",
    }
    other_starts = tuple(
        {"activation": "relu", "optimizer": "adam", "dropout": dropout, "learning_rate": rate}
        for dropout, rate in ((0.35, 1e-3), (0.15, 3e-4))
    )
    tuned: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": TunedCategorical(choices=[[16], [64], [32, 32], [64, 64], [48, 48, 48]]),
        "activation": TunedCategorical(choices=["gelu", "relu"]),
        "dropout": TunedFloat(low=0.0, high=0.5),
        "input_dropout": TunedFloat(low=0.0, high=0.25),
        "l1_penalty": TunedFloat(low=0.002, high=0.3, log=True),
        "learning_rate": TunedFloat(low=0.01, high=0.05, log=True),
        "patience": TunedInt(low=15, high=60),
        "n_trials": 30,
    }

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | TunedTopology | TunedCategorical = TunedTopology(n_layers=4, n_neurons=50),
        activation: str | TunedCategorical = TunedCategorical(choices=["relu", "selu"]),
        dropout: float | TunedFloat = TunedFloat(low=0.0, high=0.5),
        optimizer: str | TunedCategorical = TunedCategorical(choices=["sgd", "adam"]),
        learning_rate: float | TunedFloat = TunedFloat(low=1e-7, high=1e-3, log=True),
        momentum: float | TunedFloat = TunedFloat(low=0.8, high=0.95),
        scheduler: str | TunedCategorical | None = "inverse_time",
        decay: float | TunedFloat = TunedFloat(low=0.0, high=0.001),
        n_epochs: int | TunedInt = 500,
        n_trials: int = 50,
        random_state: int | None = None,
        device: str | None = None,
        *,
        input_dropout: float | TunedFloat = 0.0,
        l1_penalty: float | TunedFloat = 0.0,
        n_bends: int = 0,
        weight_decay: float | TunedFloat = 0.0,
        batch_size: int | TunedInt | None = None,
        n_members: int | None = None,
        early_stopping: bool = False,
        patience: int = 20,
        averaging: float | TunedFloat = 0.0,
        blend: bool = False,
        calibrate: bool = False,
        compress: bool = False,
        time_varying: bool | str = False,
        skew: bool = True,
        sparse: bool = True,
        ties: str = "breslow",
        n_folds: int = 5,
        pruning: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())
