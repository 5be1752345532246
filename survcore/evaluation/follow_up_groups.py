"""Groups of patients who were followed for different lengths of time, within which censoring is estimated.

One censoring curve for everyone is biased by whatever foretells both leaving and the outcome: a sicker hospital that
joined late, say. The patients are therefore split, again and again, where a column tells most about censoring, as long
as the two sides also differ in their outcome (a survival tree: LeBlanc and Crowley 1993, JASA 88:457). Unlike a Cox
model of censoring, this assumes no shape, gives exact influences, and shows who was never followed to the horizon.

Two sides are compared by Peto's form of the log-rank statistic, χ² = (O₁ − E₁)² (1 / E₁ + 1 / E₂).
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from survcore.arrays import Bools, Floats, Ints
from survcore.messages import listing, quoted
from survcore.stats.outcome import CENSORED, COMPETING, EVENT, Outcome
from survcore.tables.values import is_number

# Over all the columns and cuts that are tried, so that independent censoring keeps its one curve.
_CENSORING_P = 0.001
_OUTCOME_P = 0.05
_MOST_SPLITS_DEEP = 3
_SMALLEST_GROUP = 30
# With fewer expected on a side, the statistic is not near its χ² distribution.
_FEWEST_EXPECTED = 5
_BINS = 10


@dataclass(frozen=True, eq=False)
class FollowUpGroups:
    """Patients in groups, which are the leaves of a tree.

    Attributes
    ----------
    member : shape (patients,)
    lineages : tuple
        For each group, words that follow "patients with" for each branch that holds it, from the widest to itself.
    traits : tuple of str
        The names of all that the groups differ by.
    """

    member: Ints
    lineages: tuple[tuple[str, ...], ...]
    traits: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """Each group's own words."""
        return [lineage[-1] for lineage in self.lineages]

    def in_words(self, numbers: Collection[int]) -> str:
        """Some of the groups together, by the widest branches that hold no others."""
        others = {words for number, lineage in enumerate(self.lineages) if number not in numbers for words in lineage}
        widest = (next(words for words in self.lineages[number] if words not in others) for number in numbers)
        return ", or with ".join(dict.fromkeys(widest))


@dataclass(frozen=True, eq=False)
class Trait:
    """Something known of each patient at baseline, as `codes` from 0. `words` names those who have some of them."""

    name: str
    codes: Ints
    ordered: bool
    words: Callable[[Ints], str]

    @classmethod
    def of(cls, name: str, column: pd.Series) -> Self:
        """A category's levels, or tenths of a number; missing values come last."""
        name = quoted(name)
        if not is_number(column):
            levels = [*column.cat.categories, "(missing)"]
            codes = column.cat.codes.to_numpy(dtype=np.int64) % len(levels)
            return cls(name, codes, False, lambda kept: f"{name} = {listing([levels[code] for code in kept], 4)}")
        values = column.to_numpy()
        codes = np.searchsorted(_tenths(values), values)

        def words(kept: Ints) -> str:
            own = values[np.isin(codes, kept)]
            if np.isnan(own).all():
                return f"{name} missing"
            if not np.isnan(own).any() and len(own) == (~np.isnan(values)).sum():
                return f"{name} recorded"
            low, high = np.nanmin(own), np.nanmax(own)
            span = f"= {low:.4g}" if low == high else f"from {low:.4g} to {high:.4g}"
            return f"{name} {span}{' or missing' if np.isnan(own).any() else ''}"

        return cls(name, codes, True, words)

    @classmethod
    def of_risk(cls, score: Floats) -> Self:
        """Tenths of a model's ranking."""
        codes = np.searchsorted(_tenths(score), score)

        def words(kept: Ints) -> str:
            below, above = (codes < kept[0]).mean(), (codes > kept[-1]).mean()
            if below and above:
                return f"a risk from percentile {100 * below:.0f} to {100 * (1 - above):.0f}"
            return f"a risk in the {'highest' if below else 'lowest'} {1 - below - above:.0%}"

        return cls("predicted risk", codes, True, words)


_Branch = dict[Trait, Ints]
"""The patients who have one of these codes of each trait."""


def _tenths(values: Floats) -> Floats:
    """The distinct upper edges, the largest value among them, so that only NaN lies beyond the last."""
    filled = values[~np.isnan(values)]
    return np.unique(np.quantile(filled, np.linspace(0, 1, _BINS + 1)[1:], method="lower")) if len(filled) else filled


def follow_up_groups(outcome: Outcome, traits: Sequence[Trait]) -> FollowUpGroups | None:
    """For an outcome since entry. None if nothing is found that foretells both censoring and the outcome."""
    leaves = list(_leaves(outcome, traits, np.arange(len(outcome)), []))
    if len(leaves) == 1:
        return None
    member = np.empty(len(outcome), dtype=np.int64)
    for number, (rows, _) in enumerate(leaves):
        member[rows] = number
    lineages = tuple(tuple(map(_in_words, lineage)) for _, lineage in leaves)
    used = dict.fromkeys(trait.name for _, lineage in leaves for trait in lineage[-1])
    return FollowUpGroups(member, lineages, tuple(used))


def _in_words(branch: _Branch) -> str:
    return " and ".join(trait.words(kept) for trait, kept in branch.items())


def _leaves(
    outcome: Outcome, traits: Sequence[Trait], rows: Ints, lineage: list[_Branch]
) -> Iterator[tuple[Ints, list[_Branch]]]:
    best = _best_cut(outcome[rows], traits, rows) if len(lineage) < _MOST_SPLITS_DEEP else None
    if best is None:
        yield rows, lineage
        return
    (trait, sides), branch = best, lineage[-1] if lineage else {}
    for side in sides:
        narrower = branch | {trait: np.intersect1d(side, branch.get(trait, side))}
        yield from _leaves(outcome, traits, rows[np.isin(trait.codes[rows], side)], [*lineage, narrower])


def _best_cut(outcome: Outcome, traits: Sequence[Trait], rows: Ints) -> tuple[Trait, list[Ints]] | None:
    """The trait, and its codes on either side, that parts censoring most among cuts that also part the outcome."""
    position = np.unique(outcome.time, return_inverse=True)[1]
    endings = [(outcome.status == status, _expected(outcome, position, status)) for status in (CENSORED, EVENT)]
    if outcome.has_competing:
        endings.append((outcome.competing, _expected(outcome, position, COMPETING)))
    best: tuple[Trait, list[Ints]] | None = None
    largest = 0.0
    for trait in traits:
        codes = trait.codes[rows]
        sizes = np.bincount(codes, minlength=trait.codes.max() + 1)
        order = np.arange(len(sizes))
        if not trait.ordered:
            left, expected = (np.bincount(codes, each, len(sizes)) for each in endings[0])
            order = np.argsort((left + 0.5) / (expected + 0.5), kind="stable")
            order = order[sizes[order] > 0]
        below = sizes[order].cumsum()[:-1]
        statistic = _peto(codes, order, *endings[0])
        # Levels were put in their most telling order, so every contrast between them was in effect tried (Scheffé).
        p_value = chdtrc(1, statistic) * len(below) if trait.ordered else chdtrc(max(len(below), 1), statistic)
        allowed = (p_value * len(traits) < _CENSORING_P) & (np.minimum(below, len(rows) - below) >= _SMALLEST_GROUP)
        if allowed.any():
            allowed &= chdtrc(1, np.max([_peto(codes, order, *each) for each in endings[1:]], axis=0)) < _OUTCOME_P
        if statistic[allowed].max(initial=0) > largest:
            cut = int(np.argmax(statistic * allowed))
            best, largest = (trait, [order[: cut + 1], order[cut + 1 :]]), statistic[cut]
    return best


def _expected(outcome: Outcome, position: Ints, status: int) -> Floats:
    """The Nelson-Aalen hazard of one way of ending, over each patient's follow-up."""
    exposed = np.bincount(position)[::-1].cumsum()[::-1]
    return np.asarray(np.cumsum(np.bincount(position, outcome.status == status) / exposed)[position])


def _peto(codes: Ints, order: Ints, observed: Bools, expected: Floats) -> Floats:
    """The statistic for each cut of the codes in that `order`."""
    seen, due = (np.bincount(codes, each, order.max() + 1)[order].cumsum() for each in (observed, expected))
    sides = np.maximum([due[:-1], due[-1] - due[:-1]], _FEWEST_EXPECTED)
    return np.asarray((seen - due)[:-1] ** 2 * (1 / sides).sum(axis=0))
