"""Stacks whose members each leave out an inner fold, or none, and the scores that they give."""

import math
import operator
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch

from survcore.arrays import Floats, Ints, row_slices
from survcore.models.training.loop import Trained, TrainingData, train
from survcore.models.training.network import Network
from survcore.parallel import run_tasks
from survcore.progress import Progress
from survcore.stats.folds import assign_folds

_CACHED_CELLS = 2**19
# With this many patients in a step, a stack is no quicker than its members one by one.
_UNSTACKED_ROWS = 4000


def train_afresh(
    architecture: type[Network],
    members: int,
    data: TrainingData,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    folds: list[Ints],
    progress: Progress | None,
) -> Trained:
    """A new stack of `members` networks, each trained without its own of `folds`, if there are any."""
    network = architecture(members, data.x.shape[1], data.periods.scores, settings)
    network.initialise(rng)
    with np.errstate(invalid="ignore", over="ignore"):  # The loop reports a loss that is not finite.
        return train(network, data, settings, rng, folds, progress)


def train_on_everyone(
    architecture: type[Network],
    members: int,
    data: TrainingData,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    progress: Progress | None,
    workers: int | None,
) -> Trained:
    """`train_afresh` without folds. A large cohort's members are shared among workers; the history is the first's."""
    if members == 1 or data.device != "cpu" or min(len(data.x), settings["batch_size"] or math.inf) < _UNSTACKED_ROWS:
        return train_afresh(architecture, members, data, settings, rng, [], progress)
    alone = partial(train_afresh, architecture, 1, data, settings, folds=[], progress=None)
    own, *others = map(np.random.default_rng, rng.integers(2**63, size=members))
    with closing(run_tasks(operator.call, alone, others, workers)) as tasks:
        trained = alone(own, progress=progress)
        trained.network.join([each.network for _, each in sorted(tasks, key=operator.itemgetter(0))])
    return trained


def inner_folds(data: TrainingData, n_folds: int, repeats: int, rng: np.random.Generator) -> list[Ints]:
    """The rows of each fold, over `repeats` dealings."""
    dealings = [assign_folds(data.outcome.event, data.groups, n_folds, rng) for _ in range(repeats)]
    return [np.flatnonzero(folds == fold) for folds in dealings for fold in np.unique(folds)]


def out_of_fold_scores(scores: Floats, folds: list[Ints]) -> Floats:
    """Each patient's mean centred scores among the members that did not train on them."""
    total = np.zeros(scores.shape[1:])
    for member, rows in zip(scores, folds, strict=True):
        total[rows] += member[rows] - member.mean(axis=0)
    return np.asarray(total / np.bincount(np.concatenate(folds))[:, None])


@torch.no_grad()
def member_scores(network: Network, inputs: Floats) -> Floats:
    """Shape (members, patients, scores)."""
    blocks = row_slices(len(inputs), network.members * network.width, _CACHED_CELLS)
    parts = [network.scores(network.stacked(torch.from_numpy(inputs[rows]))).mT.numpy() for rows in blocks]
    return np.concatenate(parts, axis=1, dtype=np.float64)
