"""Which patients train a model and which judge it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from survcore.arrays import Bools, Ints
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.messages import listing
from survcore.stats.folds import assign_folds

if TYPE_CHECKING:
    from survcore.data.cohort import Cohort

Scheme = Literal["auto", "cv", "holdout", "column", "bootstrap", "none"]

SCHEME_FIELDS = {
    "cv": ("folds",),
    "holdout": ("test_fraction",),
    "column": ("column", "test_values"),
    "bootstrap": ("resamples", "repeat_search"),
}

LARGE_COHORT = 20_000
# Up to this many values are held out one by one; more are dealt into folds.
MOST_COLUMN_VALUES = 30
_FOLDS_OF_VALUES = 10
# A column with more values than this share of the patients names no groups.
_MOST_VALUES_PER_PATIENT = 0.5
# Below this, a fifth of a large cohort still judges a model too roughly.
_EVENTS_FOR_HOLDOUT = 1000


class Validation(BaseModel):
    """Which patients judge a model. Everything that is learnt is learnt again without them.

    Parameters
    ----------
    scheme : "auto", "cv", "holdout", "column", "bootstrap" or "none"
        "auto" is a split by `column` if one is named, a held-out set for a large cohort, and otherwise "cv".
    folds : int
        Of cross-validation, stratified by event.
    test_fraction : float
        The share of the patients in a held-out set.
    column : str, optional
        Each of its values, such as a hospital, is held out in turn. More than 30 are dealt into 10 folds, each whole.
    test_values : tuple of str
        Values of `column` to hold out together, once.
    resamples : int
        Of the bootstrap, each judged on the patients that it left out.
    repeat_search : bool
        Whether a search of the settings runs again inside each resample.

    Examples
    --------
    >>> Validation(scheme="cv", folds=10).folds
    10
    >>> Validation(column="year", test_values=("2022", "2023")).column
    'year'

    References
    ----------
    Collins et al. 2024, BMJ 384:e074819. For a split by site, Steyerberg and Harrell 2016, J Clin Epidemiol 69:245.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    scheme: Scheme = "auto"
    folds: int = Field(default=5, ge=2, le=100)
    test_fraction: float = Field(default=0.2, gt=0, lt=1)
    column: str | None = None
    test_values: tuple[str, ...] = ()
    resamples: int = Field(default=100, ge=2, le=2000)
    repeat_search: bool = False

    def overruled(self, **asked: Any) -> Self:
        """With these fields changed. A field of another scheme brings that scheme with it, so that none is ignored."""
        implied = {field: scheme for scheme, fields in SCHEME_FIELDS.items() for field in fields if field in asked}
        scheme = asked.get("scheme", "auto")
        if scheme == "auto" and implied:
            scheme = next(iter(implied.values()))
        elif "scheme" not in asked:
            scheme = self.scheme
        if stray := [field for field, own in implied.items() if own != scheme]:
            raise InputError(f"The validation scheme {scheme!r} has no use for this choice.", fields=(stray[0],))
        kept = {field: getattr(self, field) for field in SCHEME_FIELDS.get(scheme, ())}
        if "column" in asked:
            kept.pop("test_values")
        try:
            return type(self).model_validate(kept | asked | {"scheme": scheme})
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0])
            raise InputError(f"The validation’s {field} can't be used: {first['msg']}.", fields=(field,)) from None

    def resolved(self, cohort: Cohort) -> Self:
        """With "auto" replaced: a split by the column if one is named, else by the size of the cohort."""
        if self.scheme not in ("auto", "column") and (self.column or self.test_values):
            raise InputError(f"A split by column can't be combined with the scheme {self.scheme!r}. Choose one.")
        if self.scheme != "auto":
            return self
        large = len(cohort) > LARGE_COHORT and cohort.outcome.events >= _EVENTS_FOR_HOLDOUT
        return self.model_copy(update={"scheme": "column" if self.column else "holdout" if large else "cv"})


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers; those of `train` repeat in a bootstrap resample."""

    train: Ints
    test: Ints
    label: str


def make_splits(cohort: Cohort, validation: Validation, seed: int) -> list[Split]:
    """The splits of a scheme. No group of identical rows is ever on both sides of one."""
    validation, rng = validation.resolved(cohort), np.random.default_rng(seed)
    event, groups = cohort.outcome.event, np.unique(cohort.groups, return_inverse=True)[1]
    if validation.scheme == "none":
        return []
    if validation.scheme == "bootstrap":
        splits = [_resample(event, groups, rng, f"resample {number + 1}") for number in range(validation.resamples)]
    else:
        if validation.scheme == "cv":
            fold = assign_folds(event, groups, validation.folds, rng)
            tests = {f"fold {number + 1}": fold == number for number in range(validation.folds)}
        elif validation.scheme == "holdout":
            tests = {"held-out set": _share(event, groups, validation.test_fraction, rng)}
        else:
            tests = _by_column(cohort, validation, rng)
        splits = [
            Split(np.flatnonzero(~np.isin(groups, groups[test])), np.flatnonzero(test), label)
            for label, test in tests.items()
        ]
    splits = [split for split in splits if len(split.test)]
    if not splits:
        raise InputError(f"{len(cohort)} patients are too few to hold any out. Add patients, or choose no validation.")
    for split in splits:
        if not event[split.train].any():
            raise InputError(
                f"With {split.label} set aside, no event is left to learn from: the cohort has "
                f"{cohort.outcome.events} in all. Choose another validation scheme, or add patients."
            )
    return splits


def held_out_of(cohort: Cohort, validation: Validation, folds: Sequence[Fold]) -> HeldOut:
    """One model's predictions for the splits that this resolved `validation` made."""
    sites = None
    if validation.scheme == "column" and not validation.test_values:
        values = column_values(cohort, validation.column)
        sites = values.codes.astype(np.int64) if len(values.categories) > MOST_COLUMN_VALUES else None
    return HeldOut(cohort.outcome.since_entry(), folds, cohort.groups, validation.scheme == "bootstrap", sites=sites)


def _strata(event: Bools, groups: Ints) -> list[Ints]:
    """The groups with an event, and those without."""
    has_event = np.bincount(groups, event) > 0
    return [np.flatnonzero(has_event), np.flatnonzero(~has_event)]


def _share(event: Bools, groups: Ints, fraction: float, rng: np.random.Generator) -> Bools:
    chosen = [rng.permutation(stratum)[: round(fraction * len(stratum))] for stratum in _strata(event, groups)]
    return np.isin(groups, np.concatenate(chosen))


def _resample(event: Bools, groups: Ints, rng: np.random.Generator, label: str) -> Split:
    drawn = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in _strata(event, groups)])
    copies = np.bincount(drawn, minlength=groups.max() + 1)[groups]
    return Split(np.repeat(np.arange(len(groups)), copies), np.flatnonzero(copies == 0), label)


def column_values(cohort: Cohort, column: str | None) -> pd.Categorical:
    """Each row's value of a column that can split the patients, as text; missing where the column is."""
    if column not in cohort.columns:
        some = ", ".join(map(str, cohort.columns.columns[:12]))
        raise InputError(f"A split by column needs one of the table's columns, not {column!r}. They include: {some}.")
    codes, values = cohort.columns[column].factorize(sort=True)
    if not 2 <= len(values) <= max(MOST_COLUMN_VALUES, _MOST_VALUES_PER_PATIENT * len(cohort)):
        raise InputError(
            f"Column {column!r} can't split the patients, as its number of different values is {len(values):,}. "
            "Choose one such as the hospital or the year."
        )
    names, merged = np.unique(
        [f"{each:.10g}" if isinstance(each, float) else str(each) for each in values], return_inverse=True
    )
    in_order = pd.Categorical.from_codes(np.append(merged, -1)[codes], names)
    return in_order.reorder_categories(names[pd.unique(merged)])


def _by_column(cohort: Cohort, validation: Validation, rng: np.random.Generator) -> dict[str, Bools]:
    column, chosen = validation.column, validation.test_values
    values = column_values(cohort, column)
    if unknown := [value for value in chosen if value not in values.categories]:
        some = listing(values.categories, MOST_COLUMN_VALUES)
        raise InputError(f"Column {column!r} has no value {unknown[0]!r}. Choose from: {some}.")
    if chosen:
        return {f"{column} = {', '.join(chosen)}": values.isin(chosen)}
    if len(values.categories) <= MOST_COLUMN_VALUES:
        return {f"{column} = {value}": values.codes == code for code, value in enumerate(values.categories)}
    fold, filled = np.full(len(cohort), -1), values.codes >= 0
    fold[filled] = assign_folds(cohort.outcome.event[filled], values.codes[filled], _FOLDS_OF_VALUES, rng)
    return {f"{column}, fold {number + 1}": fold == number for number in range(_FOLDS_OF_VALUES)}
