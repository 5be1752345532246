"""Restricted cubic splines (Harrell, Regression Modeling Strategies, section 2.4.5).

    term j = [(x − tⱼ)₊³ − m · (x − tₖ₋₁)₊³ + (m − 1) · (x − tₖ)₊³] / (tₖ − t₁)²,   m = (tₖ − tⱼ) / (tₖ − tₖ₋₁)

With k knots t there are k − 2 such terms. They are on the scale of x, and linear beyond the outer knots.
"""

import numpy as np

from survcore.arrays import Floats


def spline_terms(values: Floats, knots: Floats) -> list[Floats]:
    """Each term in the shape of `values`. `knots` is (knots,), or (knots, columns) for values of several columns."""
    cubes = [(past := (values - knot).clip(min=0)) * past * past for knot in knots]
    mixes = [(knots[-1] - knot) / (knots[-1] - knots[-2]) for knot in knots[:-2]]
    span = (knots[-1] - knots[0]) ** 2
    return [(cube - cubes[-2] * mix + cubes[-1] * (mix - 1)) / span for cube, mix in zip(cubes, mixes, strict=False)]


def spline_basis(values: Floats, knots: Floats) -> Floats:
    """The terms of one column, shape (values, knots − 2)."""
    return np.column_stack(spline_terms(values, knots))
