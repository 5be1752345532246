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
    """Whether `thin_products` pays for an ordinary layer's gradient, whose long side is summed over."""
    _, outputs, width = weight.shape
    return weight.is_cpu and outputs > 1 and outputs * width * inputs.shape[2] >= _LARGE_PRODUCT


def is_large_alone(weight: Tensor, inputs: Tensor) -> bool:
    """Whether it pays for a result as long as the patients. With several networks, stacking those eats the gain."""
    return weight.shape[0] == 1 and is_large(weight, inputs)
