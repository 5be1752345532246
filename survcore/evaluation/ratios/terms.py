"""How each predictor enters the classical Cox regression, and which two of its values a hazard ratio compares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.models.training_set import tame_range
from survcore.tables.names import find
from survcore.tables.values import level_key

# A mostly constant column has equal quartiles, and is then compared further out.
_COMPARED_SHARES = (0.25, 0.05, 0.0)


@dataclass(frozen=True)
class Contrast:
    """Two values of a column, as in "4 vs 0" or "III vs I"."""

    column: str
    value: float | str
    reference: float | str

    def __str__(self) -> str:
        if isinstance(self.value, str) or isinstance(self.reference, str):
            return f"{self.value} vs {self.reference}"
        digits = 4 if f"{self.value:.4g}" != f"{self.reference:.4g}" else 10
        return f"{self.value:.{digits}g} vs {self.reference:.{digits}g}"


@dataclass(frozen=True, eq=False)
class Term:
    """One predictor, with a gap wherever its value is missing or wild.

    `shift` puts a number on the scale of log(value + shift). A category has one design column for each of its `levels`.
    """

    name: str
    values: pd.Series
    shift: float | None
    levels: tuple[str, ...]
    wild: int

    @classmethod
    def of(cls, values: pd.Series, shift: float | None = None) -> Self:
        """A value is wild or not on the scale on which it is used."""
        name = str(values.name)
        if values.dtype == "category":
            values = values.cat.remove_unused_categories().cat.rename_categories(str)
            return cls(name, values, None, tuple(values.cat.categories), 0)
        scaled = _on_scale(values.to_numpy(), shift)
        known = scaled[np.isfinite(scaled), None]
        (low,), (high,) = tame_range(known) if len(known) else ([np.nan], [np.nan])
        tame = (low <= scaled) & (scaled <= high)
        return cls(name, values.where(tame), shift, (), int(values.count() - tame.sum()))

    def design(self, values: pd.Series) -> Floats:
        """Shape (values, design columns)."""
        if self.levels:
            return np.asarray(pd.Categorical(values, self.levels).codes[:, None] == np.arange(len(self.levels)), float)
        return _on_scale(values.to_numpy(dtype=float), self.shift)[:, None]

    def change(self, contrast: Contrast) -> Floats:
        """In each design column, from the contrast's reference to its value."""
        value, reference = self.design(pd.Series([contrast.value, contrast.reference]))
        return np.asarray(value - reference)

    def contrasts(self, reference: str | None = None) -> list[Contrast]:
        """Each level against the reference, by default the commonest; or the upper quartile against the lower."""
        if self.levels:
            reference = reference or self.levels[self.values.value_counts(sort=False).argmax()]
            return [Contrast(self.name, level, reference) for level in self.levels if level != reference]
        for share in _COMPARED_SHARES:
            lower, upper = map(float, self.values.quantile([share, 1 - share], interpolation="nearest"))
            if lower < upper:
                return [Contrast(self.name, upper, lower)]
        return []

    @property
    def parameters(self) -> int:
        """How many coefficients it takes."""
        return len(self.levels) - 1 if self.levels else 1


def _on_scale(values: Floats, shift: float | None) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return values if shift is None else np.log(values + shift)


def category_levels(cohort: Cohort) -> dict[str, list[str]]:
    """The levels of each predictor that is a category, commonest first."""
    counts = (cohort.predictors[name].value_counts(sort=False) for name in cohort.predictors.select_dtypes("category"))
    ordered = (each[each > 0].sort_values(ascending=False, kind="stable").index for each in counts)
    return {levels.name: list(map(str, levels)) for levels in ordered}


def checked_references(cohort: Cohort, reference: Mapping[str, str]) -> dict[str, str]:
    """The chosen reference levels as the cohort spells them, or an error that lists what there is."""
    levels, checked = category_levels(cohort) if reference else {}, {}
    names = pd.Index(list(levels), dtype=object)
    for column, level in reference.items():
        if (place := find(names, [column])[0]) < 0:
            there = f"Those are {quoted_list(names, 12)}." if len(names) else "There is none."
            problem = f"{quoted(column)} has no reference level, as it is not a predictor with categories. {there}"
            raise InputError(problem, fields=("reference",))
        own = levels[names[place]]
        if not (same := [each for each in own if level_key(each) == level_key(level)]):
            problem = f"{quoted(column)} has no level {quoted(level)}. Choose from {quoted_list(own, 12)}."
            raise InputError(problem, fields=("reference",))
        checked[names[place]] = level if level in same else same[0]
    return checked
