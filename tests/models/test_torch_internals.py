"""The calls below torch's documented surface. `test_training.py` holds `Updater` to torch's optimiser classes."""

import re
from pathlib import Path

import pytest
import torch
from torch.nn import functional

import survcore
from survcore.models import formula
from survcore.models.training.layers import ACTIVATIONS
from survcore.models.training.torch_internals import SLOPES, thin_product


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_and_its_slope_equal_torchs(name):
    before = torch.linspace(-12, 12, 400, requires_grad=True)
    after, upstream = getattr(functional, name)(before), torch.linspace(1, 2, 400)
    (expected,) = torch.autograd.grad(after, before, upstream)
    torch.testing.assert_close(SLOPES[name](upstream, before.detach(), after.detach()), expected)
    torch.testing.assert_close(torch.tensor(formula.ACTIVATIONS[name](before.detach().numpy())), after.detach())


def test_a_thin_product_is_the_matrix_product():
    left, right = torch.arange(600.0).view(3, 200).sin(), torch.arange(8000.0).view(200, 40).cos().T
    torch.testing.assert_close(thin_product(left, right), left @ right.T)


def test_no_other_file_goes_below_the_surface():
    sources = Path(survcore.__file__).parent.rglob("*.py")
    found = [path.name for path in sources if re.search(r"torch\.(ops|_|optim\.\w+ import)", path.read_text("utf-8"))]
    assert found == ["torch_internals.py"]
