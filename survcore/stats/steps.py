"""Step functions of time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.errors import InputError


def step_values(steps: Floats, values: Floats, times: ArrayLike, before: float) -> Floats:
    """A right-continuous step function at `times`; it is `before` until the first step."""
    return np.concatenate([[before], values])[np.searchsorted(steps, np.asarray(times), side="right")]


def within_follow_up(times: ArrayLike, last_time: float) -> Floats:
    """The times as a flat array, or an error for one at which nothing is known."""
    asked = np.asarray(times, dtype=np.float64).reshape(-1)
    outside = asked[~((asked >= 0) & (asked <= last_time))]
    if len(outside):
        raise InputError(
            f"Time {outside[0]:g} is {'beyond' if outside[0] > 0 else 'outside'} follow-up: the model knows "
            f"nothing after {last_time:g}. Choose a time from 0 to {last_time:g}."
        )
    return asked


def area_under(curves: Callable[[Floats], Floats], steps: Floats, horizon: float) -> Floats:
    """The area from 0 to `horizon` under each row of `curves(times)`, which change only at `steps`."""
    starts = np.append(0.0, steps[steps < horizon])
    return curves(starts) @ np.diff(starts, append=horizon)
