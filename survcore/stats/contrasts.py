"""Standard errors of sums of a regression's coefficients."""

import numpy as np

from survcore.arrays import Floats

# A log hazard ratio with a larger standard error is infinite, or not determined at all.
_LARGEST_ERROR = 20.0


def contrast_errors(changes: Floats, covariance: Floats) -> Floats:
    """The standard error of each row of `changes` times the coefficients; NaN where the data don't determine it."""
    errors = np.sqrt(np.maximum(((changes @ covariance) * changes).sum(axis=1), 0))
    return np.where(errors < _LARGEST_ERROR, errors, np.nan)
