"""A measure with its 95% interval, or the reason that there is none."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

Z95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    estimate: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    @classmethod
    def unavailable(cls, reason: str) -> Self:
        return cls(None, reason=reason)

    @classmethod
    def normal(cls, value: float, se: float) -> Self:
        return cls(float(value), float(value - Z95 * se), float(value + Z95 * se))

    def numbers(self) -> tuple[float, float, float]:
        """The estimate and its limits; NaN where there is none, so that no comparison holds."""
        value, low, high = (float("nan") if part is None else part for part in (self.estimate, self.low, self.high))
        return value, low, high

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        if self.estimate is None:
            return f"not estimable: {self.reason}"
        if self.low is None or self.high is None:
            return f"{self.estimate:{spec}}"
        return f"{self.estimate:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def __str__(self) -> str:
        return format(self)
