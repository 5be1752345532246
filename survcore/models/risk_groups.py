"""Risk groups that are defined by absolute risk, and so mean the same for any patient anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.typed_text import read_number
from survcore.errors import InputError

_NAMES = {
    1: ("Low", "High"),
    2: ("Low", "Middle", "High"),
    3: ("Low", "Middle", "High", "Very high"),
    4: ("Very low", "Low", "Middle", "High", "Very high"),
}
MOST_CUTS = max(_NAMES)


@dataclass(frozen=True)
class RiskGroups:
    """Groups by the risk at `horizon` since entry. Each of the rising `cuts` is the lowest risk of a group.

    Examples
    --------
    >>> list(RiskGroups(5, (0.1, 0.3)).of(np.array([0.05, 0.3])))
    ['Low (under 10%)', 'High (30% or more)']
    """

    horizon: float
    cuts: tuple[float, ...]

    def __post_init__(self) -> None:
        if not self.cuts or self.cuts != checked_cuts(self.cuts) or not self.horizon > 0:
            raise InputError("Risk groups need a time above zero, and rising cut points.")

    @classmethod
    def at(cls, horizon: float, cuts: tuple[float, ...]) -> Self | None:
        """None without any cut point."""
        return cls(horizon, cuts) if cuts else None

    @property
    def names(self) -> list[str]:
        """From the lowest risk up, each with its range."""
        edges = list(map(cut_in_words, self.cuts))
        spans = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"{edges[-1]} or more"]
        return [f"{name} ({span})" for name, span in zip(_NAMES[len(self.cuts)], spans, strict=True)]

    def of(self, risk: Floats) -> pd.Categorical:
        """The group of each risk at the horizon; none where that is NaN."""
        codes = np.where(np.isnan(risk), -1, np.searchsorted(self.cuts, risk, side="right"))
        return pd.Categorical.from_codes(codes, self.names)


def checked_cuts(cuts: Sequence[float | str]) -> tuple[float, ...]:
    """Risks such as 0.1 or "10%", as distinct rising fractions."""
    risks = sorted({_fraction(cut) for cut in cuts})
    if len(risks) > MOST_CUTS:
        raise InputError(f"Risk groups can have at most {MOST_CUTS} cut points.", fields=("risk_cuts",))
    return tuple(risks)


def cut_in_words(cut: float) -> str:
    """Such as "7.5%"."""
    return f"{100 * cut:.10g}%"


def _fraction(cut: float | str) -> float:
    text = str(cut).strip()
    risk = round(read_number(text[:-1], (0, 100)) / 100, 12) if text.endswith("%") else read_number(text, (0, 1))
    if not 0 < risk < 1:
        raise InputError(f"A cut point is a risk between 0% and 100%, such as 10% or 0.1; not {text}.")
    return risk
