"""One model against another on the same splits, and the verdict's sentence on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from survcore.evaluation.discrimination import harrell_c
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import or_reason
from survcore.models.registry import YARDSTICK
from survcore.stats.estimate import Estimate

if TYPE_CHECKING:
    from survcore.evaluation.review import Review

Comparison = Literal["unknown", "none", "worse", "no better", "better"]


def c_difference(first: HeldOut, second: HeldOut) -> Estimate:
    """The first model's C less the second's, paired patient by patient."""
    if not (np.array_equal(first.rows, second.rows) and np.array_equal(first.fold, second.fold)):
        return Estimate.unavailable("the two models were not judged on the same splits")
    return or_reason(lambda: (harrell_c(first) - harrell_c(second)).interval(lowest=-1))


def against_cox(review: Review, beats_chance: bool) -> tuple[Comparison, str]:
    """How the model compares with the Cox model, and the sentence that says so."""
    if review.gain is None:
        alone = "This is the Cox model itself, so there is no comparison with one."
        return "none", alone if review.name == YARDSTICK else ""
    if review.gain.reason:
        return "unknown", f"It can’t be compared with the Cox model, as {review.gain.reason}."
    value, low, high = review.gain.numbers()
    figures = f"difference in C {value:+.3f}, 95% interval {low:+.3f} to {high:+.3f}"
    if low > 0 and beats_chance:
        return "better", f"It beat the Cox model ({figures})."
    if high < 0:
        return "worse", f"It is no better than Cox, and in fact ranked patients worse ({figures})."
    advice = ", so the simpler Cox model will do" if beats_chance and high < 0.05 else ""
    return "no better", f"It is no better than Cox ({figures}){advice}."
