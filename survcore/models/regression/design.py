"""The terms of the Cox model: each column standardised, on the log scale if skewed, and two more for each curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from survcore.arrays import Floats, Ints, row_slices
from survcore.models.formula import Chain, Logs, Scale, Splines, follow_in_blocks
from survcore.models.scaling import PATIENTS_PER_CURVED_COLUMN, quantile_rows, standard_scale
from survcore.stats.splines import spline_basis

_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
_FEWEST_VALUES = 10
# Where ties would put two knots on one value, no value counts for more than this share of the patients.
_LARGEST_TIE = 0.05
_WORST_CONDITION = 1e8
# A column is taken on the log scale if its skewness is above this, and the logs have less than this share of it.
_SKEWED, _SKEW_LEFT = 1.0, 0.5


@dataclass(frozen=True, eq=False)
class CoxDesign:
    """A curve's two terms have variance 1 and are uncorrelated with the column's straight term.

    A penalty on those alone then shrinks the curve towards the best straight line.
    """

    logs: Logs | None
    scale: Scale
    splines: Splines | None

    @classmethod
    def fit(cls, x: Floats, splines: bool, skew: bool, core: Ints) -> Self:
        """Without enough patients for every column's curve, only the `core` columns may have one."""
        logs = _logs(x) if splines and skew else None
        if logs:
            x = follow_in_blocks([logs], x, x.dtype.type)
        scale, sample = standard_scale(x), quantile_rows(x)
        offered = (np.arange(x.shape[1]), core) if splines else ()
        curved = next((each for each in offered if PATIENTS_PER_CURVED_COLUMN * len(each) <= len(x)), core[:0])
        curves = {
            column: curve
            for column in curved
            if (curve := _curve((sample[:, column] - scale.centre[column]) * scale.factor[column], skew))
        }
        knots, mixing = (np.array([curve[part] for curve in curves.values()]) for part in range(2))
        return cls(logs, scale, Splines(np.array(list(curves)), knots, mixing) if curves else None)

    @property
    def steps(self) -> Chain:
        """From the predictors to the terms."""
        return tuple(step for step in (self.logs, self.scale, self.splines) if step)

    @property
    def source(self) -> Ints:
        """The column behind each term. The straight terms come first."""
        straight = np.arange(len(self.scale.centre))
        return np.concatenate([straight, self.splines.columns.repeat(2)]) if self.splines else straight


def _curve(z: Floats, allow_for_ties: bool) -> tuple[Floats, Floats] | None:
    """A standardised column's knots, and the mix of its powers that gives its two terms."""
    values, counts = np.unique(z, return_counts=True)
    knots = np.quantile(z, _KNOT_QUANTILES)
    if allow_for_ties and not (np.diff(knots) > 0).all():
        knots = np.quantile(values.repeat(counts.clip(max=int(_LARGEST_TIE * len(z)) + 1)), _KNOT_QUANTILES)
    if len(values) < _FEWEST_VALUES or not (np.diff(knots) > 0).all():
        return None
    triangle = np.linalg.qr(np.column_stack([np.ones(len(z)), z, spline_basis(z, knots)]), mode="r") / np.sqrt(len(z))
    return (knots, np.linalg.inv(triangle)[:, 2:]) if np.linalg.cond(triangle) < _WORST_CONDITION else None


def _logs(x: Floats) -> Logs | None:
    """For the columns of counts and concentrations: never negative, with many values and a long right tail."""
    sample, least = quantile_rows(x), x.min(axis=0).astype(np.float64)
    found = []
    for block in row_slices(x.shape[1], len(sample)):
        columns = np.arange(x.shape[1])[block][least[block] >= 0]
        values = sample[:, columns].T.astype(np.float64)
        skewed = _skewness(values) > _SKEWED
        columns, values = columns[skewed], np.sort(values[skewed])
        # With zeros, the smallest value above zero is added: 1 for a count.
        shift = np.where(least[columns] > 0, 0, np.where(values > 0, values, np.inf).min(axis=1))
        helps = _skewness(np.log(values + shift[:, None])) < _SKEW_LEFT * _skewness(values)
        kept = helps & (np.count_nonzero(np.diff(values), axis=1) + 1 >= _FEWEST_VALUES)
        found.append((columns[kept], shift[kept]))
    columns, shift = map(np.concatenate, zip(*found, strict=True))
    return Logs(columns, shift, (least[columns] + shift) / 2) if len(columns) else None


def _skewness(rows: Floats) -> Floats:
    """Each row's third standardised moment; 0 for a constant row."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    squares = centred * centred
    return np.asarray((squares * centred).mean(axis=1) / np.maximum(squares.mean(axis=1) ** 1.5, 1e-300))
