"""The terms of the Cox model: each column standardised, and two curved terms for each continuous one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from survcore.arrays import Floats, Ints
from survcore.models.scaling import mean_and_spread, row_blocks
from survcore.stats.splines import spline_basis

_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
_FEWEST_VALUES = 10
_MOST_SAMPLE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class CoxDesign:
    """`mixing` turns (1, z, two spline terms) of a curved column into two terms of variance 1, uncorrelated with z.

    A penalty on those alone then shrinks the curve towards the best straight line.
    """

    centre: Floats
    factor: Floats
    curved: Ints
    knots: Floats
    mixing: Floats

    @classmethod
    def fit(cls, x: Floats, splines: bool) -> Self:
        centre, spread = mean_and_spread(x)
        curved, knots, mixing = [], [], []
        for column in range(x.shape[1] if splines else 0):
            z = (x[:: len(x) // _MOST_SAMPLE_ROWS + 1, column] - centre[column]) / spread[column]
            at = np.quantile(z, _KNOT_QUANTILES)
            if len(np.unique(z)) >= _FEWEST_VALUES and (np.diff(at) > 0).all():
                triangle = np.linalg.qr(_powers(z, at), mode="r") / np.sqrt(len(z))
                if np.linalg.cond(triangle) < 1e8:
                    curved.append(column)
                    knots.append(at)
                    mixing.append(np.linalg.inv(triangle)[:, 2:])
        return cls(
            centre,
            1 / spread,
            np.array(curved, dtype=np.int64),
            np.reshape(knots, (-1, 4)),
            np.reshape(mixing, (-1, 4, 2)),
        )

    @property
    def source(self) -> Ints:
        """The column behind each term."""
        return np.concatenate([np.arange(len(self.centre)), np.repeat(self.curved, 2)])

    def terms(self, x: Floats) -> Floats:
        z = (x - self.centre) * self.factor
        parts = zip(self.curved, self.knots, self.mixing, strict=True)
        return np.hstack([z, *(_powers(z[:, column], knots) @ mixing for column, knots, mixing in parts)])

    def compact_terms(self, x: Floats) -> Floats:
        """`terms` in single precision, built in blocks."""
        terms = np.empty((len(x), len(self.source)), dtype=np.float32)
        start = 0
        for block in row_blocks(x, terms.shape[1]):
            terms[start : start + len(block)] = self.terms(block)
            start += len(block)
        return terms


def _powers(z: Floats, knots: Floats) -> Floats:
    return np.column_stack([np.ones(len(z)), z, spline_basis(z, knots)])
