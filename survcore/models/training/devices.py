"""Where a network trains."""

from functools import cache
from typing import Any

import torch

from survcore.errors import InputError

# Every step brings its scores back to the processor for the Cox loss, so a GPU can only gain on large inputs.
_FEWEST_GPU_CELLS = 2_000_000


def chosen_device(asked: Any, cells: int) -> str:
    """The device that was `asked` for or, for None, a GPU if it works and the inputs have enough `cells` to gain."""
    if asked is None:
        return "cuda" if cells >= _FEWEST_GPU_CELLS and torch.cuda.is_available() and _works("cuda") else "cpu"
    if not _works(str(asked)):
        raise InputError(f"This machine has no device {str(asked)!r} that torch can use. Choose 'cpu'.")
    return str(asked)


@cache
def _works(device: str) -> bool:
    """A GPU can be reported and still be full, busy, or too old for this build of torch."""
    try:
        ones = torch.ones(2, 2, device=device)
        return bool((ones @ ones).sum() == 8)
    except (RuntimeError, AssertionError, ImportError, TypeError):
        return False
