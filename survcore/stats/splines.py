"""Restricted cubic splines (Harrell, Regression Modeling Strategies, section 2.4.5)."""

import numpy as np

from survcore.arrays import Floats


def spline_basis(values: Floats, knots: Floats) -> Floats:
    """The non-linear terms, shape (values, knots − 2), on the scale of `values` and linear beyond the outer knots."""
    cubes = np.maximum(values[:, None] - knots, 0)
    cubes *= cubes * cubes
    mix = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
    terms: Floats = (cubes[:, :-2] - cubes[:, -2:-1] * mix + cubes[:, -1:] * (mix - 1)) / (knots[-1] - knots[0]) ** 2
    return terms
