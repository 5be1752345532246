"""Ranges of numbers as people name them: "<=20", "20-50", "65+", "[2, 5)", "18 to under 65"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from survcore.arrays import Bools, Floats

_NUMBER = r"(-?(?:\d+\.?\d*|\.\d+))"
_UNIT = r"(?: ?[a-zµμ%/²³]+)?"
_BELOW = re.compile(rf"(<=?|under |below |up to ){_NUMBER}{_UNIT}( or less)?")
_ABOVE = re.compile(rf"(>=?|over |above |from )?{_NUMBER}{_UNIT}?( ?\+| (?:and|or) (?:over|above|more|older))?")
_BETWEEN = re.compile(rf"([(\[]|>=?)?{_NUMBER}(?: ?(?:-|–|,|to|and|\.\.) ?)(<=?|under )?{_NUMBER}([)\]])?{_UNIT}")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    holds_low: bool = True
    holds_high: bool = True

    def holds(self, numbers: Floats) -> Bools:
        above = numbers >= self.low if self.holds_low else numbers > self.low
        return np.asarray(above & (numbers <= self.high if self.holds_high else numbers < self.high))


def parse_range(text: str) -> Range | None:
    """None for text that names no range, such as a single number."""
    text = re.sub(r"([<>]=?) ", r"\1", text.strip().lower().replace("≤", "<=").replace("≥", ">="))
    if parts := _BETWEEN.fullmatch(text):
        low, high = float(parts[2]), float(parts[4])
        open_above = parts[3] in ("<", "under ") or parts[5] == ")"
        return Range(low, high, parts[1] not in ("(", ">"), not open_above) if low < high else None
    if parts := _BELOW.fullmatch(text):
        return Range(-np.inf, float(parts[2]), holds_high=parts[1] in ("<=", "up to "))
    if (parts := _ABOVE.fullmatch(text)) and (parts[1] or parts[3]):
        return Range(float(parts[2]), np.inf, holds_low=parts[1] not in (">", "over ", "above "))
    return None


def as_bands(levels: Iterable[str]) -> list[str]:
    """The levels in the order in which they claim a number on a border; none unless each names a range.

    "<=20" and ">=50" say where 20 and 50 belong and "20-50" does not, so the outer bands come first.
    """
    ranges = {level: parse_range(level) for level in levels}
    bands = {level: each for level, each in ranges.items() if each}
    if len(bands) < len(ranges):
        return []
    return sorted(bands, key=lambda level: (bool(np.isfinite(bands[level].high - bands[level].low)), bands[level].low))
