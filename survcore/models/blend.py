"""A network's log-risk mixed with the Cox model's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from survcore.arrays import Arrays, Floats
from survcore.models.ridge import Ridge
from survcore.models.scaling import row_blocks
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxProblem

_SHARES = np.linspace(0, 1, 11)
# Both models were tuned on the patients who judge them, so the evidence counts for less than it seems.
_TEMPERATURE = 3.0
# How far a column is followed past each end of its training range, as a share of that range.
_MARGIN = 0.25


def cox_share(network: Floats, cox: Floats, outcome: Outcome, ties: Ties) -> float:
    """The mean of the possible shares, weighted by how well each mix of these unseen log-risks explains the outcome.

    Unlike the single best share, it stays near a half until the patients show which model is the better.
    """
    problem = CoxProblem(np.column_stack([network, cox]), outcome, ties)
    losses = np.array([problem.loss(np.array([1 - share, share]))[0] for share in _SHARES])
    return float(softmax(-losses / _TEMPERATURE) @ _SHARES)


@dataclass(frozen=True, eq=False)
class CoxPart:
    """The Cox model's `share` of a blend. Like the network, it does not follow a wild value beyond `limits`."""

    weighted: Ridge
    limits: Floats
    share: float

    @classmethod
    def of(cls, cox: Ridge, x: Floats, share: float, slope: float) -> Self:
        low, high = x.min(axis=0).astype(np.float64), x.max(axis=0).astype(np.float64)
        margin = _MARGIN * (high - low)
        return cls(Ridge(cox.design, slope * share * cox.coef), np.array([low - margin, high + margin]), share)

    def log_risks(self, x: Floats) -> Floats:
        return np.concatenate([self.weighted.log_risks(block.clip(*self.limits)) for block in row_blocks(x)])

    def gradient(self, x: Floats) -> Floats:
        within = x.clip(*self.limits)
        return np.where(within == x, self.weighted.gradient(within), 0)

    def arrays(self) -> Arrays:
        return self.weighted.arrays() | {"limits": self.limits, "share": np.array([self.share])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        cox = Ridge.from_arrays(arrays)
        return cls(cox, arrays["limits"].reshape(2, len(cox.design.centre)), arrays["share"].item())


class Blend(nn.Module):
    """The sum of the two, already weighted, as a module that can be differentiated in its rows."""

    def __init__(self, network: nn.Module, cox: CoxPart) -> None:
        super().__init__()
        self.network, self.cox = network, cox

    def forward(self, x: Tensor) -> Tensor:
        rows = x.detach().cpu().numpy()
        log_risks: Tensor = self.network(x) + torch.from_numpy(self.cox.log_risks(rows)).to(x.device)
        if x.requires_grad:
            # Adds zero, whose gradient is the Cox model's.
            log_risks = log_risks + ((x - x.detach()) * torch.from_numpy(self.cox.gradient(rows)).to(x)).sum(dim=1)
        return log_risks
