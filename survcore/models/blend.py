"""A network's log-risk mixed with the Cox model's."""

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from survcore.arrays import Floats
from survcore.models.ridge import Ridge
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import Ties
from survcore.stats.regression import CoxProblem

_SHARES = np.linspace(0, 1, 11)
# Both models were tuned on the patients who judge them, so the evidence counts for less than it seems.
_TEMPERATURE = 3.0


def cox_share(network: Floats, cox: Floats, outcome: Outcome, ties: Ties) -> float:
    """The mean of the possible shares, weighted by how well each mix of these unseen log-risks explains the outcome.

    Unlike the single best share, it stays near a half until the patients show which model is the better.
    """
    problem = CoxProblem(np.column_stack([network, cox]), outcome, ties)
    losses = np.array([problem.loss(np.array([1 - share, share]))[0] for share in _SHARES])
    return float(softmax(-losses / _TEMPERATURE) @ _SHARES)


class Blend(nn.Module):
    """The sum of the two, already weighted, as a module that can be differentiated in its rows."""

    def __init__(self, network: nn.Module, cox: Ridge) -> None:
        super().__init__()
        self.network, self.cox = network, cox

    def forward(self, x: Tensor) -> Tensor:
        rows = x.detach().cpu().numpy()
        log_risks: Tensor = self.network(x) + torch.from_numpy(self.cox.log_risks(rows)).to(x.device)
        if x.requires_grad:
            # Adds zero, whose gradient is the Cox model's.
            log_risks = log_risks + ((x - x.detach()) * torch.from_numpy(self.cox.gradient(rows)).to(x)).sum(dim=1)
        return log_risks
