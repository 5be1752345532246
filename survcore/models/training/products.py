"""Matrix products for training's large or very wide layers."""

import torch
from torch import Tensor

from survcore.models.training.torch_internals import thin_product

# The multiply-adds that repay the cost of calling oneDNN.
_LARGE_PRODUCT = 2**20


def thin_products(left: Tensor, right: Tensor) -> Tensor:
    """`torch.bmm`, one network at a time."""
    products = [thin_product(own, other.T) for own, other in zip(left, right, strict=True)]
    return torch.stack(products) if len(products) > 1 else products[0][None]


def is_large(weight: Tensor, inputs: Tensor) -> bool:
    """Whether `thin_products` pays for an ordinary layer. With several networks, stacking its results eats the gain."""
    members, outputs, _ = weight.shape
    return members == 1 < outputs and outputs * inputs.numel() >= _LARGE_PRODUCT
