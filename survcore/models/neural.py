"""Fitting a network: scale, search, train on folds or on everyone, blend, calibrate."""

import math
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from survcore.arrays import Arrays, Floats, Ints, prefixed, under
from survcore.errors import InputError
from survcore.models.blend import Blend, CoxPart, cox_share
from survcore.models.estimator import SurvivalEstimator
from survcore.models.ridge import RidgeFit, fit_ridge
from survcore.models.scaling import Bends, Scaler, compress, row_blocks, transformed
from survcore.models.shrinkage import shrinkage_slope
from survcore.models.training.loop import DivergenceError, Trained, TrainingData, train
from survcore.models.training.network import Network
from survcore.models.tuning import is_tuned
from survcore.parallel import run_tasks, single_threaded
from survcore.progress import Progress, silent
from survcore.stats.breslow import Baseline, fit_baseline
from survcore.stats.folds import assign_folds
from survcore.stats.outcome import Outcome

# Compression solves an eigenproblem of patients × patients, which stops paying about here.
_MOST_COMPRESSED_ROWS = 5000
# With fewer columns than this, a step is too short to share between threads.
_THREADED_COLUMNS = 2000
_REFITS_AFTER_SEARCH = 3


class NetworkEstimator(SurvivalEstimator):
    """After `fit`, `module_` is the torch module from raw rows to log-risks."""

    architecture: ClassVar[type[Network]]
    robust_scaling: ClassVar[bool]
    # What the loop needs to know and this model has no setting for.
    fixed: ClassVar[dict[str, Any]] = {}
    # Changes to the quick preset that make further good first trials of a search.
    other_starts: ClassVar[tuple[dict[str, Any], ...]] = ()

    device: Any
    n_jobs: int | None
    scaler_: Scaler
    bends_: Bends
    network_: Network
    cox_: CoxPart | None

    @property
    def cox_share_(self) -> float:
        return self.cox_.share if self.cox_ else 0.0

    @property
    def module_(self) -> nn.Module:
        network = nn.Sequential(self.scaler_, self.bends_, self.network_)
        return Blend(network, self.cox_) if self.cox_ else network

    @property
    def full_title(self) -> str:
        return f"{self.title} blended with {self.cox_share_:.0%} Cox" if self.cox_ else self.title

    def _inputs(self, x: Floats) -> Floats:
        return transformed(nn.Sequential(self.scaler_, self.bends_), x)

    def _fit(
        self, x: Floats, outcome: Outcome, groups: Ints, rng: np.random.Generator, progress: Progress | None
    ) -> Baseline:
        device, settings = _device(self.device), self.fixed | self.settings_
        compressing = settings["compress"] and len(x) < min(x.shape[1], _MOST_COMPRESSED_ROWS)
        with nullcontext() if x.shape[1] > _THREADED_COLUMNS and not compressing else single_threaded():
            order = outcome.latest_first()
            cox = fit_ridge(x, outcome, groups, settings["ties"], rng) if settings["blend"] else None
            self.scaler_ = Scaler(x.shape[1], self.robust_scaling).fit(x)
            self.bends_ = Bends.fit(x, self.scaler_, settings["n_bends"])
            scaled = self._inputs(x[order])
            scaled, basis = compress(scaled, rng) if compressing else (scaled, None)
            data = TrainingData(scaled, outcome[order], groups[order], device)
            if any(map(is_tuned, self.settings_.values())):
                self._search(data, rng, progress or silent)
            log_risks, unseen = self._train(data, rng, progress)
            if basis is not None:
                self.network_.expand(basis)
            back = np.argsort(order)
            return self._combine(x, outcome, log_risks[:, back], None if unseen is None else unseen[back], cox)

    def _search(self, data: TrainingData, rng: np.random.Generator, progress: Progress) -> None:
        # Optuna is slow to import, and most fits have no search.
        from survcore.models.search.halving import search
        from survcore.models.search.space import SearchSpace

        seed = int(rng.integers(2**31))
        contest = _Contest(self.architecture, data, _set_aside(data, self.settings_["n_folds"], 1, rng), seed)

        def judge(candidates: list[dict[str, Any]]) -> Iterator[tuple[int, float | None]]:
            return run_tasks(_score_trial, contest, candidates, _workers(self.n_jobs))

        space = SearchSpace(self.settings, self.fixed | self.settings_)
        starts = [self.preset() | changes for changes in ({}, *self.other_starts)]
        best, self.trials_ = search(space, starts, judge, seed, progress)
        self.best_params_ = best.settings
        self.settings_ |= best.settings

    def _train(
        self, data: TrainingData, rng: np.random.Generator, progress: Progress | None
    ) -> tuple[Floats, Floats | None]:
        """Each member's log-risks and, where folds were set aside, each patient's unseen one."""
        settings = self.fixed | self.settings_
        members = settings["n_members"] or (_REFITS_AFTER_SEARCH if self.trials_ else 1)
        stopping, unseen = settings["early_stopping"], None
        if stopping or settings["calibrate"] or settings["blend"]:
            repeats = math.ceil(members / settings["n_folds"]) if stopping else 1
            set_aside = _set_aside(data, settings["n_folds"], repeats, rng)
            trained = _fresh(self.architecture, len(set_aside), data, settings, rng, set_aside, progress or silent)
            self.history_ = trained.history
            log_risks = _log_risks(trained.network, data.x)
            unseen, progress = _unseen(log_risks, set_aside), None
        if not stopping:
            trained = _fresh(self.architecture, members, data, settings, rng, [], progress)
            self.history_ = self.history_ or trained.history
            log_risks = _log_risks(trained.network, data.x)
        self.network_ = trained.network
        return log_risks, unseen

    def _combine(
        self, x: Floats, outcome: Outcome, log_risks: Floats, unseen: Floats | None, cox: RidgeFit | None
    ) -> Baseline:
        """Weigh the network against the Cox model, calibrate their sum, and fit its baseline."""
        centres, ties = log_risks.mean(axis=1), self.settings_["ties"]
        scores = log_risks.mean(axis=0) - centres.mean()
        share, slope = 0.0, 1.0
        if cox and unseen is not None:
            share = cox_share(unseen, cox.unseen, outcome, ties)
            unseen = (1 - share) * unseen + share * cox.unseen
            scores = (1 - share) * scores + share * cox.model.log_risks(x)
        if self.settings_["calibrate"] and unseen is not None:
            # A network that memorises spreads its own patients too far, so the baseline too comes from unseen ones.
            scores, slope = unseen, shrinkage_slope(unseen, outcome, ties, len(self.trials_), blended=bool(cox))
        self.network_.rescale(centres, slope * (1 - share))
        self.cox_, self.slope_ = CoxPart.of(cox.model, x, share, slope) if cox else None, slope
        return fit_baseline(outcome, slope * scores, ties)

    def _member_log_risks(self, x: Floats) -> Floats:
        log_risks = _log_risks(self.network_, self._inputs(x))
        return log_risks + self.cox_.log_risks(x) if self.cox_ else log_risks

    def _gradient(self, x: Floats) -> Floats:
        parts = []
        for block in row_blocks(x, self.network_.members * self.network_.width):
            rows = torch.tensor(block, requires_grad=True)
            with torch.enable_grad():
                parts.append(torch.autograd.grad(self.module_(rows).sum(), rows)[0].numpy())
        return np.concatenate(parts)

    def _stored_modules(self) -> nn.Module:
        return nn.ModuleDict({"scaler": self.scaler_, "bends": self.bends_, "network": self.network_})

    def arrays(self) -> Arrays:
        arrays = {name: values.numpy() for name, values in self._stored_modules().state_dict().items()}
        return arrays | (prefixed("cox.", self.cox_.arrays()) if self.cox_ else {})

    def _load(self, arrays: Arrays) -> None:
        members, bends = len(next(iter(under("network.", arrays).values()))), len(arrays["bends.at"])
        # On the meta device, sizes claimed by a file take no memory until its arrays bear them out.
        with torch.device("meta"):
            self.scaler_, self.bends_ = Scaler(self.n_features_in_, self.robust_scaling), Bends(bends)
            self.network_ = self.architecture(members, self.n_features_in_ + bends, self.settings_)
        modules = self._stored_modules()
        modules.load_state_dict({name: torch.tensor(arrays[name]) for name in modules.state_dict()}, assign=True)
        self.cox_ = CoxPart.from_arrays(under("cox.", arrays)) if self.settings_["blend"] else None


@dataclass(frozen=True, eq=False)
class _Contest:
    """The folds and the seed that all trials share, so that they differ in their settings alone."""

    architecture: type[Network]
    data: TrainingData
    set_aside: list[Ints]
    seed: int


def _score_trial(contest: _Contest, settings: dict[str, Any]) -> float | None:
    rng, set_aside = np.random.default_rng(contest.seed), contest.set_aside
    try:
        c = _fresh(contest.architecture, len(set_aside), contest.data, settings, rng, set_aside, None).validation_c
    except DivergenceError:
        return None
    return 0.5 if math.isnan(c) else c


def _fresh(
    architecture: type[Network],
    members: int,
    data: TrainingData,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    set_aside: list[Ints],
    progress: Progress | None,
) -> Trained:
    network = architecture(members, data.x.shape[1], settings)
    network.initialise(rng)
    with np.errstate(invalid="ignore", over="ignore"):  # The loop reports a loss that is not finite.
        return train(network, data, settings, rng, set_aside, progress)


def _set_aside(data: TrainingData, n_folds: int, repeats: int, rng: np.random.Generator) -> list[Ints]:
    dealings = [assign_folds(data.outcome.event, data.groups, n_folds, rng) for _ in range(repeats)]
    return [np.flatnonzero(folds == fold) for folds in dealings for fold in np.unique(folds)]


def _unseen(log_risks: Floats, set_aside: list[Ints]) -> Floats:
    """Each patient's mean centred log-risk among the members that did not train on them."""
    centred = [member[rows] - member.mean() for member, rows in zip(log_risks, set_aside, strict=True)]
    rows = np.concatenate(set_aside)
    return np.bincount(rows, np.concatenate(centred)) / np.bincount(rows)


@torch.no_grad()
def _log_risks(network: Network, scaled: Floats) -> Floats:
    log_risks = np.empty((network.members, len(scaled)))
    blocks = row_blocks(scaled, network.members * network.width)
    for block, target in zip(blocks, np.array_split(log_risks, len(blocks), axis=1), strict=True):
        target[:] = network.log_risks(network.stacked(torch.from_numpy(block))).numpy()
    return log_risks


def _workers(n_jobs: int | None) -> int | None:
    return None if n_jobs is None or n_jobs < 1 else n_jobs


def _device(asked: Any) -> str:
    if asked is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=asked).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(f"This machine has no device {str(asked)!r} that torch can use. Choose 'cpu'.") from error
    return str(asked)
