"""A network's inputs: columns on one scale, their bends, and wide data rotated into few columns."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from survcore.arrays import Floats, row_slices
from survcore.models.formula import Bends, Scale, follow_in_blocks

# A model may bend its columns only with this many patients for each.
PATIENTS_PER_CURVED_COLUMN = 3
_SOFT_LIMIT = 2.0
_MOST_QUANTILE_ROWS = 100_000
_FEWEST_BENT_VALUES = 8
# Bends of more columns than this add more noise than they find curves.
_MOST_BENT_COLUMNS = 50
# Rotating solves an eigenproblem of patients × patients. Past this many, that pays only for this many columns each.
_CHEAP_ROTATION_ROWS, _COLUMNS_PER_ROW, _MOST_ROTATED_ROWS = 2000, 3, 5000
# Of the largest; a component with less variance is rounding error.
_LEAST_VARIANCE = 1e-6
_LEADING_COMPONENTS = 384


def quantile_rows(x: Floats) -> Floats:
    """Enough evenly spaced rows to place quantiles by."""
    return x[:: len(x) // _MOST_QUANTILE_ROWS + 1]


def standard_scale(x: Floats) -> Scale:
    """To mean 0 and standard deviation 1. A constant column's factor is 0, so that it stays without effect."""
    mean, spread = _mean_and_spread(x)
    return Scale(mean, 1 / spread)


def robust_scale(x: Floats) -> Scale:
    """By the median and the interquartile range, with outliers bent softly."""
    sample = np.sort(quantile_rows(x).T).astype(np.float64)
    least, low, median, high, most = sample[:, np.linspace(0, sample.shape[1] - 1, 5).round().astype(int)].T
    spread = _mean_and_spread(x)[1]
    # Mostly one value, such as a rare category: the quartiles coincide.
    spread = np.where(high > low, high - low, np.where(most > least, np.minimum(most - least, 4 * spread), spread))
    return Scale(median.copy(), 1 / spread, _SOFT_LIMIT)


def _mean_and_spread(x: Floats) -> tuple[Floats, Floats]:
    mean = x.mean(axis=0, dtype=np.float64)
    variance = sum(np.square(x[rows] - mean).sum(axis=0) for rows in row_slices(*x.shape)) / len(x)
    return mean, np.where(x.max(axis=0) > x.min(axis=0), np.sqrt(variance), np.inf)


def bends(x: Floats, scale: Scale, per_column: int) -> Bends | None:
    """Smooth steps at quantiles of each continuous column, from which a network learns a curve in few epochs."""
    if not per_column or PATIENTS_PER_CURVED_COLUMN * x.shape[1] > len(x):
        return None
    sample = follow_in_blocks([scale], quantile_rows(x), np.float32)
    ordered = np.sort(sample.T)
    continuous = np.flatnonzero(np.count_nonzero(np.diff(ordered), axis=1) + 1 >= _FEWEST_BENT_VALUES)
    if not 0 < len(continuous) <= _MOST_BENT_COLUMNS:
        return None
    places = ((np.arange(per_column) + 0.5) / per_column * len(sample)).astype(int)
    columns, at = continuous.repeat(per_column), ordered[continuous][:, places].ravel()
    return Bends(columns, at, Bends(columns, at, 0 * at)(sample)[:, x.shape[1] :].mean(axis=0, dtype=np.float64))


def rotation_pays(rows: int, columns: int) -> bool:
    """Whether working in the `row_space` saves more time than finding it takes."""
    cheap = rows <= _CHEAP_ROTATION_ROWS or (_COLUMNS_PER_ROW * rows <= columns and rows < _MOST_ROTATED_ROWS)
    return rows < columns and cheap


def row_space(x: Floats) -> tuple[Floats, Floats]:
    """For wide rows: their principal component scores, and the matrix whose product with `x` is the components."""
    variances, vectors = np.linalg.eigh((x @ x.T).astype(np.float64))
    kept = variances > _LEAST_VARIANCE * variances[-1]
    if not kept.any():
        return np.zeros((len(x), 1)), np.zeros((1, len(x)))
    lengths = np.sqrt(variances[kept])
    return vectors[:, kept] * lengths, (vectors[:, kept] / lengths).T


def compress(x: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The rows in as many columns as they span, with the same mean square; and the basis that takes them there.

    A random rotation spreads the variance evenly. Without it Adam, which steps every weight equally far, would learn
    from the faintest component as fast as from the strongest. Where finding every component would take too long, only
    the leading ones are kept.
    """
    if rotation_pays(*x.shape):
        scores, mix = row_space(x)
        source = x
    else:
        source = randomized_svd(x, _LEADING_COMPONENTS, n_iter=1, random_state=int(rng.integers(2**31)))[2]
        scores, mix = x @ source.T, np.eye(len(source))
    rank = scores.shape[1]
    rotation = np.linalg.qr(rng.standard_normal((rank, rank)))[0] * np.sqrt(rank / x.shape[1])
    return (scores @ rotation).astype(np.float32), (rotation.T @ mix).astype(np.float32) @ source
