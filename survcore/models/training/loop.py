"""The one training loop. It steps a stack of networks: a single fit, an ensemble, or the folds of a trial."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from survcore.arrays import Floats, Ints
from survcore.errors import InputError
from survcore.models.training.batches import Batch, BatchMaker
from survcore.models.training.layers import DropoutMasks
from survcore.models.training.network import Network, Terms
from survcore.models.training.optimizer import FlatOptimizer
from survcore.progress import Epoch, Progress
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods

# Equal risks for all lose about log(patients) per event, so this much means that the weights have blown up.
_DIVERGED_LOSS = 40.0
_LEAST_IMPROVEMENT = 1e-4
# An epoch of a large cohort is many steps, so patience also ends after this many of them.
_PATIENCE_STEPS = 400
# More patients than this tell no more about when to stop.
_MOST_VALIDATION_ROWS = 20_000
# Of one member in one step. With more, members are quicker one by one.
_CACHED_VALUES = 250_000


class DivergenceError(InputError):
    """Training blew up."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Scaled predictors and outcomes in `Outcome.latest_first` order."""

    x: Floats
    outcome: Outcome
    groups: Ints
    periods: Periods
    device: str


@dataclass(frozen=True, eq=False)
class Trained:
    network: Network
    history: dict[str, list[float]]
    validation_c: float


@torch.no_grad()
def train(
    network: Network,
    data: TrainingData,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    folds: Sequence[Ints] = (),
    progress: Progress | None = None,
) -> Trained:
    """Train each member on all rows but its own of `folds`, if any. Without `progress`, C is found only once."""
    _keep_freed_memory()
    everyone = np.arange(len(data.outcome))
    members = [np.delete(everyone, rows) for rows in folds] or [everyone] * network.members
    maker = BatchMaker(torch.from_numpy(data.x).to(data.device), data.outcome, settings["ties"], data.periods)
    n_batches = math.ceil(max(map(len, members)) / (settings["batch_size"] or len(everyone)))
    events_per_batch = float(np.mean([data.outcome.event[rows].sum() for rows in members])) / n_batches
    validation = _Validation(maker, data.outcome, folds) if folds else None
    stopping = _Stopping(min(settings["patience"], max(2, _PATIENCE_STEPS // n_batches)))

    optimizer = FlatOptimizer(network.to(data.device), settings)
    blocks = _blocks(network, members, n_batches)
    whole = [[maker.whole(rows) for _, rows in blocks]] if n_batches == 1 else None
    masks = DropoutMasks(rng)
    history: defaultdict[str, list[float]] = defaultdict(list)
    null_cox = 0.0
    for epoch in range(settings["n_epochs"]):
        terms: Terms = defaultdict(float)
        for batches in whole or zip(*(maker.shuffled(rows, n_batches, rng) for _, rows in blocks), strict=True):
            for (block, _), batch in zip(blocks, batches, strict=True):
                # Weighted by events, as a batch without any has a loss of zero.
                share = batch.risk_sets.events.sum() / max(events_per_batch * n_batches * network.members, 1)
                for name, value in _learn(block, batch, masks, settings).items():
                    terms[name] += value * (share if name == "cox" else 1 / n_batches / len(blocks))
                if validation and not epoch:
                    null_cox += batch.null_cox() * share
            optimizer.step(epoch)
        values = {"loss": network.total(terms, events_per_batch), **terms}
        if validation and (progress or settings["early_stopping"]):
            with optimizer.averaged():
                values |= validation.values(network, null_cox, events_per_batch, with_c=progress is not None)
        for name, value in values.items():
            history[name].append(float(value))
        if progress:
            shown = {name: series[-1] for name, series in history.items() if math.isfinite(series[-1])}
            progress(Epoch(epoch + 1, settings["n_epochs"], shown))
        if validation and settings["early_stopping"] and stopping.ends(values["validation_loss"], optimizer):
            break
    optimizer.weights.copy_(optimizer.snapshot() if stopping.best_weights is None else stopping.best_weights)
    # No step has seen the last update's effect yet.
    for (block, _), batch in zip(blocks, batches, strict=True):
        _learn(block, batch, masks, settings)
    optimizer.release()
    validation_c = validation.concordance(network.scores(validation.batch.inputs)) if validation else math.nan
    return Trained(network.cpu(), dict(history), validation_c)


def _keep_freed_memory() -> None:
    """glibc would hand each step's arrays back to the system, and fetching them again takes as long as the step.

    Once it has freed a block of up to 32 MiB, it keeps twice that much for reuse: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(31 * 2**20, dtype=np.uint8)


def _blocks(network: Network, members: Sequence[Ints], n_batches: int) -> list[tuple[Network, Sequence[Ints]]]:
    """The stack with its members' rows or, where a step would outgrow a processor's cache, each member alone."""
    large = network.width * max(map(len, members)) / n_batches > _CACHED_VALUES
    if large and all(each.is_cpu and each.grad is not None for each in network.parameters()):
        return [(network.alone(member), [rows]) for member, rows in enumerate(members)]
    return [(network, members)]


def _learn(network: Network, batch: Batch, masks: DropoutMasks, settings: Mapping[str, Any]) -> Terms:
    terms = network.learn(batch, masks)
    if not (terms["cox"] < _DIVERGED_LOSS and math.isfinite(sum(terms.values()))):
        raise DivergenceError(
            f"Training diverged: the loss blew up at a learning rate of {settings['learning_rate']:g}. "
            "Choose a smaller learning rate."
        )
    return terms


class _Validation:
    """Each member's performance on the validation fold that it does not train on."""

    def __init__(self, maker: BatchMaker, outcome: Outcome, folds: Sequence[Ints]) -> None:
        self.batch: Batch = maker.whole([rows[:: math.ceil(len(rows) / _MOST_VALIDATION_ROWS)] for rows in folds])
        self._null_cox = self.batch.null_cox()
        self._outcome = outcome.since_entry()[self.batch.rows[self.batch.real]]
        self._member = np.nonzero(self.batch.real)[0]

    def values(self, network: Network, training_null: float, events_per_batch: float, with_c: bool) -> Terms:
        scores = network.scores(self.batch.inputs)
        # The loss grows with the size of the risk sets; the shift puts both curves on the training batches' level.
        terms = {"cox": self.batch.cox(scores)[0] - self._null_cox + training_null}
        terms |= network.other_terms(self.batch)
        terms["loss"] = network.total(terms, events_per_batch)
        if with_c:
            terms["c"] = self.concordance(scores)
        return {f"validation_{name}": value for name, value in terms.items()}

    def concordance(self, scores: Tensor) -> float:
        return count_pairs(self._outcome, scores[:, 0].cpu().numpy()[self.batch.real], self._member).c


class _Stopping:
    """All members stop together: their mean loss is far steadier than any one fold's."""

    def __init__(self, patience: int) -> None:
        self.best_weights: Tensor | None = None
        self._patience, self._waited, self._best = patience, 0, math.inf

    def ends(self, loss: float, optimizer: FlatOptimizer) -> bool:
        self._waited += 1
        if loss < self._best - _LEAST_IMPROVEMENT:
            self._waited, self._best, self.best_weights = 0, loss, optimizer.snapshot()
        return self._waited >= self._patience
