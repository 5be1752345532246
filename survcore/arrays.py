"""Short names for array types, and groups of named arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]

_CACHED_CELLS = 2**17


def under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    return {prefix + name: values for name, values in arrays.items() if isinstance(values, np.ndarray)}


def row_slices(rows: int, width: int, cells: int = _CACHED_CELLS) -> list[slice]:
    """Blocks of rows that stay in the processor's cache when each row takes `width` values. There is always one."""
    step = max(1, cells // max(width, 1))
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]
