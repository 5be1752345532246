"""Intervals from each patient's influence on a measure, with no resampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats, Ints
from survcore.evaluation.held_out import HeldOut
from survcore.stats.estimate import Z95, Estimate

# Fold A's patients shape fold B's model and B's shape A's. Influences count these two effects as independent, but at
# worst, when the models have learnt only noise, they are the same effect, which doubles the variance.
SHARED_TRAINING = 2.0


class NotEstimable(Exception):
    """The data can't give a measure; the message says why."""


def or_reason(measure: Callable[[], Estimate]) -> Estimate:
    """The measure, or the reason that there is none."""
    try:
        return measure()
    except NotEstimable as reason:
        return Estimate.unavailable(str(reason))


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value, and its derivative in the weight of each of `held_out`'s predictions."""

    held_out: HeldOut
    value: float
    influence: Floats

    @property
    def standard_error(self) -> float:
        """√ Σ influence² (the infinitesimal jackknife: Efron 1982, chapter 6), widened for overlapping folds."""
        return float(np.sqrt(squared_sum(self.held_out, self.influence) * overlap(self.held_out)))

    def interval(self, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
        """The value with its 95% limits, kept within what is possible."""
        margin = Z95 * self.standard_error
        return Estimate(
            float(self.value), max(float(self.value) - margin, lowest), min(float(self.value) + margin, highest)
        )

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.held_out, self.value - other.value, self.influence - other.influence)

    def __truediv__(self, other: "Statistic") -> "Statistic":
        ratio = self.value / other.value
        return Statistic(self.held_out, ratio, (self.influence - ratio * other.influence) / other.value)


def squared_sum(held_out: HeldOut, terms: Floats) -> float:
    """The variance of a sum of centred terms, one for each prediction.

    Those of one patient, or of identical rows, move together and so are added before squaring. So are those of a site,
    if that gives more (Liang and Zeger 1986).
    """
    units = [held_out.group] if held_out.sites is None else [held_out.group, held_out.sites[held_out.rows]]
    return max(float(np.square(np.bincount(unit, terms)).sum()) for unit in units)


def overlap(held_out: HeldOut) -> float:
    """The factor on a variance for folds whose models share training patients."""
    return SHARED_TRAINING if len(held_out.folds) > 1 else 1.0


def design_effect(twins: Ints) -> float:
    """By how much copied rows overstate the information: their size-weighted mean number (Kish)."""
    sizes = np.unique(twins, return_counts=True)[1]
    return float(sizes @ sizes / max(sizes.sum(), 1))


def inflation(held_out: HeldOut) -> float:
    """The factor on a regression's variance, which takes all the predictions to be independent."""
    return design_effect(held_out.group) * overlap(held_out)
