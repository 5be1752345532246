"""Each network's own patients, stacked into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from survcore.arrays import Bools, Floats, Ints
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets, Ties


@dataclass(frozen=True, eq=False)
class Batch:
    """`inputs` is (members, predictors, patients). `real` is false where a shorter member was padded."""

    rows: Ints
    real: Bools
    inputs: Tensor
    risk_sets: RiskSets
    cohort_events: int

    def cox(self, log_risks: Tensor) -> tuple[float, Floats]:
        """The Cox loss per event over all members, and the gradient of each member's summed loss."""
        loss, gradient = self.risk_sets.loss(log_risks.cpu().numpy())
        return float(loss.sum() / max(self.risk_sets.events.sum(), 1)), gradient

    def null_cox(self) -> float:
        """The loss of giving everyone the same risk."""
        return self.cox(torch.zeros(self.rows.shape))[0]

    def tensor(self, values: Floats) -> Tensor:
        """One value per member and patient, shaped as a layer's output."""
        return torch.from_numpy(values.astype(np.float32)[:, None]).to(self.inputs.device)


class BatchMaker:
    """Draws batches from a cohort that is in `Outcome.latest_first` order, so that sorted rows are sorted times."""

    def __init__(self, x: Tensor, outcome: Outcome, ties: Ties) -> None:
        self._x, self._ties, self._padding, self._events = x, ties, len(outcome), outcome.events
        self._time, self._event = np.append(outcome.time, -1.0), np.append(outcome.event, False)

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
        risk_sets = RiskSets(self._time[rows], self._event[rows], self._ties)
        return Batch(rows, rows < self._padding, inputs, risk_sets, self._events)
