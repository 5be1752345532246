"""Observed survival.

    S(t) = Π over times u ≤ t of (1 − events at u / at risk at u)        (Kaplan and Meier 1958)

lifelines has it, but takes a second to import and tens of milliseconds a curve; the tests compare with it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.stats.outcome import Outcome
from survcore.stats.risk_table import risk_table
from survcore.stats.steps import step_values

# The product can land a rounding error above an exact half.
_HALF = 0.5 + 1e-12


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """Survival just after each event time."""

    times: Floats
    survival: Floats

    def at(self, times: ArrayLike) -> Floats:
        """Survival just after any times."""
        return step_values(self.times, self.survival, times, before=1.0)

    @property
    def median(self) -> float | None:
        """The first time at which survival is a half or less; None if that is not reached."""
        reached = np.flatnonzero(self.survival <= _HALF)
        return float(self.times[reached[0]]) if len(reached) else None


def kaplan_meier(outcome: Outcome) -> KaplanMeier:
    """A competing event censors here, so that 1 − S is not a risk: `aalen_johansen` has that, and its band."""
    table = risk_table(outcome)
    steps = table.events > 0
    return KaplanMeier(table.times[steps], np.cumprod(1 - table.events[steps] / table.at_risk[steps]))
