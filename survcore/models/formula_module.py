"""A formula in torch, for gradients."""

import numpy as np
import torch
from torch import Tensor, nn

from survcore.arrays import Floats
from survcore.models.formula import Formula, blocks_for, follow
from survcore.parts import describe, rebuild


class FormulaModule(nn.Module):
    """From rows of predictors to the constant part of their log-risks. Its parameters are the formula's arrays."""

    def __init__(self, formula: Formula) -> None:
        super().__init__()
        self._tree, arrays = describe(formula)
        self._names = list(arrays)
        self.arrays = nn.ParameterList(
            nn.Parameter(torch.tensor(values), requires_grad=name.endswith(("weight", "bias")))
            for name, values in arrays.items()
        )

    def forward(self, x: Tensor) -> Tensor:
        formula = rebuild(self._tree, dict(zip(self._names, self.arrays, strict=True)))
        return torch.stack([follow(term, x.double()).mean(dim=0)[:, 0].double() for term in formula.terms]).sum(dim=0)


def gradient(formula: Formula, x: Floats) -> Floats:
    """The change in each patient's constant log-risk per unit of each predictor, in the shape of `x`."""
    module, parts = FormulaModule(formula).requires_grad_(False), []
    for block in blocks_for([step for term in formula.terms for step in term], x):
        rows = torch.tensor(x[block], requires_grad=True)
        with torch.enable_grad():
            parts.append(torch.autograd.grad(module(rows).sum(), rows)[0].numpy())
    return np.concatenate(parts)
