"""Each network's own patients, stacked into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.periods import PeriodRiskSets, Periods

# Times the mean square of the part that changes with time, against the Cox loss summed over the cohort's events.
_VARYING_PENALTY = 15.0


@dataclass(frozen=True, eq=False)
class Batch:
    """`inputs` is (members, predictors, patients). `real` is false where a shorter member was padded."""

    rows: Ints
    real: Bools
    inputs: Tensor
    risk_sets: PeriodRiskSets
    periods: Periods
    cohort_events: int

    def cox(self, scores: Tensor) -> tuple[float, Floats]:
        """The Cox loss per event over all members, and the gradient of each member's summed loss."""
        loss, gradient = self.risk_sets.loss(scores.cpu().numpy())
        return float(loss.sum() / max(self.risk_sets.events.sum(), 1)), gradient

    def steadied_cox(self, scores: Tensor) -> tuple[float, Floats]:
        """`cox`, with the gradient of a penalty on the variance of the part of the log-risks that changes with time."""
        loss, gradient = self.cox(scores)
        if self.periods.scores > 1:
            real = self.real[:, None] / np.maximum(self.real.sum(axis=1), 1).astype(np.float32)[:, None, None]
            varying = scores[:, 1:].cpu().numpy()
            centred = (varying - (varying * real).sum(axis=2, keepdims=True)) * real
            share = self.risk_sets.events / self.cohort_events
            by_score = 2 * _VARYING_PENALTY * np.square(self.periods.basis[:, 1:]).mean(axis=0)
            gradient[:, 1:] += np.outer(share, by_score).astype(np.float32)[..., None] * centred
        return loss, gradient

    def null_cox(self) -> float:
        """The loss of giving everyone the same risk."""
        return self.cox(torch.zeros(len(self.rows), self.periods.scores, self.rows.shape[1]))[0]

    def tensor(self, values: Floats) -> Tensor:
        """Values of shape (members, units, patients), as a layer's output."""
        return torch.from_numpy(values.astype(np.float32, copy=False)).to(self.inputs.device)


class BatchMaker:
    """Draws batches from a cohort that is in `Outcome.latest_first` order, so that sorted rows are sorted times."""

    def __init__(self, x: Tensor, outcome: Outcome, ties: Ties, periods: Periods) -> None:
        self._x, self._ties, self._periods, self._padding, self._events = x, ties, periods, len(outcome), outcome.events
        self._time, self._event = np.append(outcome.time, -1.0), np.append(outcome.event, False)
        self._entry = None if outcome.entry is None else np.append(outcome.entry, -1.0)

    def whole(self, members: Sequence[Ints]) -> Batch:
        return self._batch(self._padded(members, max(map(len, members))))

    def shuffled(self, members: Sequence[Ints], n_batches: int, rng: np.random.Generator) -> Iterator[Batch]:
        """One epoch. Rows are dealt like cards, so that no batch is left with a patient or two."""
        size = -(-max(map(len, members)) // n_batches)
        rows = self._padded([rng.permutation(member) for member in members], size * n_batches)
        for dealt in np.sort(rows.reshape(len(members), size, n_batches).transpose(2, 0, 1)):
            yield self._batch(dealt)

    def _padded(self, members: Sequence[Ints], length: int) -> Ints:
        rows = np.full((len(members), length), self._padding)
        for padded, member in zip(rows, members, strict=True):
            padded[: len(member)] = member
        return rows

    def _batch(self, rows: Ints) -> Batch:
        taken = torch.from_numpy(np.minimum(rows, self._padding - 1).ravel()).to(self._x.device)
        inputs = self._x.index_select(0, taken).view(*rows.shape, -1).mT.contiguous()
        entry = None if self._entry is None else self._entry[rows]
        risk_sets = PeriodRiskSets(self._time[rows], self._event[rows], entry, self._ties, self._periods)
        return Batch(rows, rows < self._padding, inputs, risk_sets, self._periods, self._events)
