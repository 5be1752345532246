"""A network's inputs: columns on one scale, their bends, and wide data rotated into few columns."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from survcore.arrays import Floats

_CELLS_PER_BLOCK = 2**19
_SOFT_LIMIT = 2.0
_MOST_QUANTILE_ROWS = 100_000
_FEWEST_BENT_VALUES = 8
# Bends of more columns than this add more noise than they find curves.
_MOST_BENT_COLUMNS = 50


def row_blocks(x: Floats, width: int = 0) -> list[Floats]:
    """Views of `x` small enough to stay in the cache when each row grows by `width` values."""
    return np.array_split(x, min(len(x), len(x) * (x.shape[1] + width) // _CELLS_PER_BLOCK + 1))


def mean_and_spread(x: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column's is infinite, so that it stays without effect."""
    mean = x.mean(axis=0, dtype=np.float64)
    variance = sum(np.square(block - mean).sum(axis=0) for block in row_blocks(x)) / len(x)
    return mean, np.where(x.max(axis=0) > x.min(axis=0), np.sqrt(variance), np.inf)


class Scaler(nn.Module):
    """(x − centre) · factor. A robust one uses quartiles and bends outliers softly towards ±2."""

    centre: Tensor
    factor: Tensor

    def __init__(self, columns: int, robust: bool) -> None:
        super().__init__()
        self.robust = robust
        self.register_buffer("centre", torch.empty(columns, dtype=torch.float64))
        self.register_buffer("factor", torch.empty(columns, dtype=torch.float64))

    def fit(self, x: Floats) -> Self:
        centre, spread = mean_and_spread(x)
        if self.robust:
            sample = np.sort(x[:: len(x) // _MOST_QUANTILE_ROWS + 1].T).astype(np.float64)
            least, low, centre, high, most = sample[:, np.linspace(0, sample.shape[1] - 1, 5).round().astype(int)].T
            # Mostly one value, such as a rare category: the quartiles coincide.
            spread = np.where(
                high > low, high - low, np.where(most > least, np.minimum(most - least, 4 * spread), spread)
            )
        self.centre, self.factor = torch.from_numpy(centre.copy()), torch.from_numpy(1 / spread)
        return self

    def forward(self, x: Tensor) -> Tensor:
        scaled = (x - self.centre) * self.factor
        if self.robust:
            scaled = scaled * torch.rsqrt(1 + (scaled / _SOFT_LIMIT) ** 2)
        return scaled.float()

    def restore(self, scaled: Tensor) -> Tensor:
        """Back to the original units; for a scaler that is not robust."""
        return self.centre + torch.where(self.factor > 0, scaled / self.factor, 0)


class Bends(nn.Module):
    """Adds smooth steps at quantiles of each continuous column, from which a network learns a curve in few epochs."""

    columns: Tensor
    at: Tensor
    level: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("columns", torch.empty(count, dtype=torch.int64))
        self.register_buffer("at", torch.zeros(count, dtype=torch.float32))
        self.register_buffer("level", torch.zeros(count, dtype=torch.float32))

    @classmethod
    def fit(cls, x: Floats, scaler: Scaler, per_column: int) -> Self:
        """There are none with fewer than three patients for each column, as in the Cox model."""
        if not per_column or 3 * x.shape[1] > len(x):
            return cls(0)
        sample = transformed(scaler, x[:: len(x) // _MOST_QUANTILE_ROWS + 1])
        ordered = np.sort(sample.T)
        continuous = np.flatnonzero(np.count_nonzero(np.diff(ordered), axis=1) + 1 >= _FEWEST_BENT_VALUES)
        if len(continuous) > _MOST_BENT_COLUMNS:
            return cls(0)
        places = ((np.arange(per_column) + 0.5) / per_column * len(sample)).astype(int)
        bends = cls(len(continuous) * per_column)
        bends.columns = torch.from_numpy(continuous.repeat(per_column))
        bends.at = torch.from_numpy(ordered[continuous][:, places].ravel())
        bends.level = bends(torch.from_numpy(sample))[:, x.shape[1] :].mean(dim=0)
        return bends

    def forward(self, scaled: Tensor) -> Tensor:
        if not len(self.columns):
            return scaled
        return torch.cat([scaled, torch.tanh(2 * (scaled[:, self.columns] - self.at)) / 2 - self.level], dim=1)


def transformed(module: nn.Module, x: Floats) -> Floats:
    """The module's output for all rows, made block by block."""
    result = np.empty((len(x), module(torch.tensor(x[:1])).shape[1]), dtype=np.float32)
    blocks = row_blocks(x)
    for source, target in zip(blocks, np.array_split(result, len(blocks)), strict=True):
        target[:] = module(torch.tensor(source)).numpy()
    return result


def row_space(x: Floats) -> tuple[Floats, Floats]:
    """For wide rows: their principal component scores, and the matrix whose product with `x` is the components."""
    variances, vectors = np.linalg.eigh((x @ x.T).astype(np.float64))
    kept = variances > 1e-6 * variances[-1]
    if not kept.any():
        return np.zeros((len(x), 1)), np.zeros((1, len(x)))
    lengths = np.sqrt(variances[kept])
    return vectors[:, kept] * lengths, (vectors[:, kept] / lengths).T


def compress(x: Floats, rng: np.random.Generator) -> tuple[Floats, Tensor]:
    """The rows in as many columns as they span, with the same mean square; and the basis that takes them there.

    A random rotation spreads the variance evenly. Without it Adam, which steps every weight equally far, would learn
    from the faintest component as fast as from the strongest.
    """
    scores, to_components = row_space(x)
    rank = scores.shape[1]
    rotation = np.linalg.qr(rng.standard_normal((rank, rank)))[0] * np.sqrt(rank / x.shape[1])
    return (scores @ rotation).astype(np.float32), torch.from_numpy((rotation.T @ to_components).astype(np.float32) @ x)
