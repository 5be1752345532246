"""The Cox loss for PyTorch users."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from survcore.errors import InputError
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import RiskSets, Ties


def cox_loss(
    log_risk: torch.Tensor | ArrayLike,
    time: torch.Tensor | ArrayLike,
    event: torch.Tensor | ArrayLike,
    ties: Ties = "breslow",
) -> torch.Tensor:
    """The negative log partial likelihood, as a mean per event; 0 if there is no event.

    Parameters
    ----------
    log_risk, time, event : shape (n,) or (n, 1), in any row order
    ties : "breslow" or "efron"

    Returns
    -------
    A scalar tensor, differentiable once in `log_risk`: −Σᵢ δᵢ (hᵢ − log Σ_{j: tⱼ ≥ tᵢ} exp hⱼ) / Σᵢ δᵢ.

    Examples
    --------
    >>> round(cox_loss([1, 0, 0], [1, 1, 2], [1, 1, 0]).item(), 6)
    1.051445

    References
    ----------
    Cox 1972, doi:10.1111/j.2517-6161.1972.tb00899.x; Efron 1977, doi:10.1080/01621459.1977.10480613.
    """
    scores = log_risk if isinstance(log_risk, torch.Tensor) else torch.as_tensor(np.asarray(log_risk, dtype=float))
    outcome = Outcome.of(*(_on_host(values) for values in (time, event)))
    if scores.numel() != len(outcome) or not len(outcome):
        raise InputError(f"There are {scores.numel()} log-risks for {len(outcome)} patients; each needs one.")
    scores = scores if scores.is_floating_point() else scores.double()
    loss: torch.Tensor = _CoxLoss.apply(scores.reshape(-1), outcome, ties)  # type: ignore[no-untyped-call]
    return loss


def _on_host(values: torch.Tensor | ArrayLike) -> ArrayLike:
    return values.detach().cpu().double().numpy() if isinstance(values, torch.Tensor) else values


class _CoxLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, log_risk: torch.Tensor, outcome: Outcome, ties: Ties) -> torch.Tensor:
        order = outcome.latest_first()
        sets = RiskSets(outcome.time[None, order], outcome.event[None, order], ties)
        loss, gradient = sets.loss(np.asarray(_on_host(log_risk))[None, order])
        events = max(outcome.events, 1)
        ctx.save_for_backward(log_risk.new_tensor(gradient[0, np.argsort(order)] / events))
        return log_risk.new_tensor(loss[0] / events)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return upstream * ctx.saved_tensors[0], None, None
