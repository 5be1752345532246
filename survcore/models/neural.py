"""Fitting a network: scale, search, train on inner folds or on everyone, then blend."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from survcore.arrays import Floats
from survcore.models.blend import TrainedNetwork, blended
from survcore.models.cox import cox_predictor
from survcore.models.estimator import HazardEstimator
from survcore.models.formula import Chain, Scale, follow_in_blocks
from survcore.models.formula_module import FormulaModule
from survcore.models.predictor import CauseModel, HazardPredictor
from survcore.models.regression.ridge import fit_ridge
from survcore.models.scaling import bends, compress
from survcore.models.training.devices import chosen_device
from survcore.models.training.ensembles import (
    inner_folds,
    member_scores,
    out_of_fold_scores,
    train_afresh,
    train_on_everyone,
)
from survcore.models.training.loop import TrainingData
from survcore.models.training.network import Network
from survcore.models.training_set import TrainingSet
from survcore.models.tuning import is_tuned
from survcore.models.wording import cox_words, curves_words, ties_words
from survcore.parallel import run_tasks, single_threaded
from survcore.progress import Progress, silent
from survcore.stats.periods import Periods

# With fewer columns than this, a step is too short to share between threads.
_THREADED_COLUMNS = 2000
_REFITS_AFTER_SEARCH = 3
# With fewer events than this, inner folds can't show that an effect changes with time.
_FEWEST_VARYING_EVENTS = 30
_COX_PART = {"penalty": None, "splines": True, "time_varying": False}


@dataclass(frozen=True, eq=False)
class _Inputs:
    """The `steps` to a network's inputs, and those inputs, times the transpose of any `basis` that compresses them."""

    steps: Chain
    values: Floats
    basis: Floats | None


class NetworkEstimator(HazardEstimator):
    """Each cause has a network of its own. A search is made for the event's, and its settings serve both."""

    architecture: ClassVar[type[Network]]
    scaling: ClassVar[Callable[[Floats], Scale]]
    # What the loop needs to know and this model has no setting for.
    fixed: ClassVar[dict[str, Any]] = {}
    # Changes to the quick preset that make further good first trials of a search.
    other_starts: ClassVar[tuple[dict[str, Any], ...]] = ()

    device: Any
    n_jobs: int | None
    cox_share_: float

    @property
    def module_(self) -> nn.Module:
        """The torch module from rows of X to the constant log-risks of the event."""
        return FormulaModule(self.predictor_.causes[0].formula)

    @property
    def full_title(self) -> str:
        return f"{self.title} blended with {self.cox_share_:.0%} Cox" if self.settings_["blend"] else self.title

    @classmethod
    def methods(cls, used: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
        sentences = [
            f"We trained a neural network ({cls.title}) on the Cox partial likelihood, with {ties_words(used)} and "
            "the settings listed below."
        ]
        if searched := [name for name, value in asked.items() if is_tuned(value)]:
            sentences.append(
                f"A search of {used['n_trials']:,} trials (tree-structured Parzen estimator) chose "
                f"{', '.join(searched)} by {used['n_folds']}-fold cross-validation inside the training patients."
            )
        if used["early_stopping"]:
            sentences.append(
                f"Training was stopped early by the loss on {used['n_folds']} inner folds, whose networks were "
                "averaged."
            )
        if used["blend"]:
            sentences.append(
                f"The log-risk is a weighted mean of the network’s and that of a {cox_words({**used, **_COX_PART})}. "
                "The weights came from inner out-of-fold predictions."
            )
        if used["calibrate"]:
            sentences.append("Log-risks were rescaled by a calibration slope from inner out-of-fold predictions.")
        return " ".join([*sentences, curves_words(used)])

    def _predictor(
        self, causes: list[CauseModel], training: TrainingSet, inputs: Chain, network: Network
    ) -> HazardPredictor:
        """The fitted model, given also the event's network and the steps to its inputs."""
        return HazardPredictor.of(causes, training.outcome)

    def _fit(self, training: TrainingSet, rng: np.random.Generator, progress: Progress | None) -> HazardPredictor:
        x, settings = training.x, self.fixed | self.settings_
        compressing = settings["compress"] and len(x) < x.shape[1]
        with nullcontext() if x.shape[1] > _THREADED_COLUMNS and not compressing else single_threaded():
            causes = training.by_cause()
            coxes = [fit_ridge(each, settings | _COX_PART, rng) for each in causes] if settings["blend"] else []
            cores = [
                fit_ridge(each, settings | _COX_PART, rng, core_only=True) if len(training.core) else None
                for each in causes
            ]
            inputs = self._inputs(training, compressing, rng)
            networks, trained = zip(
                *(self._network(inputs, each, rng, progress if each is causes[0] else None) for each in causes),
                strict=True,
            )
            settings = self.fixed | self.settings_
            alone = settings | {"blend": False}
            models = [blended(*parts, alone).model for parts in zip(trained, cores, causes, strict=True)]
            self.cox_share_ = 0.0
            if coxes:
                self.parts_ = {
                    "network": HazardPredictor.of(models, training.outcome),
                    "cox": cox_predictor(coxes, training, settings["ties"]),
                }
                blends = [blended(*parts, settings) for parts in zip(trained, coxes, causes, strict=True)]
                models, self.cox_share_ = [blend.model for blend in blends], blends[0].cox_share
            return self._predictor(models, training, inputs.steps, networks[0])

    def _inputs(self, training: TrainingSet, compressing: bool, rng: np.random.Generator) -> _Inputs:
        scale = type(self).scaling(training.x)
        bent = bends(training.x, scale, (self.fixed | self.settings_)["n_bends"])
        # A soft limit already tames a new patient's wild value.
        steps = tuple(step for step in (None if scale.limit else training.limits(), scale, bent) if step)
        values = follow_in_blocks(steps, training.x, np.float32)
        if not compressing:
            return _Inputs(steps, values, None)
        order = training.outcome.latest_first()
        values, basis = compress(values[order], rng)
        return _Inputs(steps, values[np.argsort(order)], basis)

    def _network(
        self, inputs: _Inputs, training: TrainingSet, rng: np.random.Generator, progress: Progress | None
    ) -> tuple[Network, TrainedNetwork]:
        """One cause's network. Only the first is searched, and remembered in `history_`."""
        outcome, varying = training.outcome, self.settings_["time_varying"]
        varies = varying is True or (varying and outcome.events >= _FEWEST_VARYING_EVENTS)
        periods, order = Periods.of(outcome) if varies else Periods.one(), outcome.latest_first()
        device = chosen_device(self.device, inputs.values.size)
        data = TrainingData(inputs.values[order], outcome[order], training.groups[order], periods, device)
        if any(map(is_tuned, self.settings_.values())):
            self._search(data, rng, progress or silent)
        judged = bool(len(training.core)) or varying == "auto"
        network, members, out_of_fold = self._train(data, rng, progress, judged)
        if inputs.basis is not None:
            network.expand(torch.from_numpy(inputs.basis))
        back, chain = np.argsort(order), (*inputs.steps, *(layer.step() for layer in network.risk_path))
        out_of_fold = None if out_of_fold is None else out_of_fold[back]
        return network, TrainedNetwork(chain, periods, members[:, back], out_of_fold, len(self.trials_))

    def _search(self, data: TrainingData, rng: np.random.Generator, progress: Progress) -> None:
        # Optuna is slow to import, and most fits have no search.
        from survcore.models.search.halving import search
        from survcore.models.search.space import SearchSpace
        from survcore.models.search.trials import TrialGround

        seed = int(rng.integers(2**31))
        shared = TrialGround.of(self.architecture, data, self.settings_, self.device, seed, rng)

        def judge(candidates: list[dict[str, Any]]) -> Iterator[tuple[int, float | None]]:
            return run_tasks(TrialGround.score, shared, candidates, _workers(self.n_jobs))

        space = SearchSpace(self.settings, self.fixed | self.settings_)
        starts = [self.preset() | changes for changes in ({}, *self.other_starts)]
        best, self.trials_ = search(space, starts, judge, seed, progress)
        self.best_params_ = best.settings
        self.settings_ |= best.settings

    def _train(
        self, data: TrainingData, rng: np.random.Generator, progress: Progress | None, judged: bool
    ) -> tuple[Network, Floats, Floats | None]:
        """The network, each member's scores and, if something needs them, each patient's out-of-fold ones."""
        settings = self.fixed | self.settings_
        members = settings["n_members"] or (_REFITS_AFTER_SEARCH if self.trials_ else 1)
        stopping, out_of_fold = settings["early_stopping"], None
        if stopping or judged or settings["calibrate"] or settings["blend"]:
            repeats = math.ceil(members / settings["n_folds"]) if stopping else 1
            folds = inner_folds(data, settings["n_folds"], repeats, rng)
            trained = train_afresh(self.architecture, len(folds), data, settings, rng, folds, progress or silent)
            self.history_ = self.history_ or trained.history
            scores = member_scores(trained.network, data.x)
            out_of_fold, progress = out_of_fold_scores(scores, folds), None
        if not stopping:
            trained = train_on_everyone(
                self.architecture, members, data, settings, rng, progress, _workers(self.n_jobs)
            )
            self.history_ = self.history_ or trained.history
            scores = member_scores(trained.network, data.x)
        return trained.network, scores, out_of_fold


def _workers(n_jobs: int | None) -> int | None:
    return None if n_jobs is None or n_jobs < 1 else n_jobs
