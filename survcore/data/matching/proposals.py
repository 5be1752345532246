"""Answers worth offering when a table's values are not the model's. The user chooses; none is taken unasked."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from survcore.data.encoding import Column
from survcore.data.matching.ranges import as_bands
from survcore.messages import listing, quoted
from survcore.questions import Answer
from survcore.tables.values import is_number_text

MOST_VALUES_MATCHED = 40  # with more, the table is one to mend outside
_USUAL_FACTORS = (10, 100, 1000, 1_000_000, 12, 365.25, 2.20462)  # then years to months and days, and kg to lb
_NEAR_FACTOR = 1.6


def value_matches(column: Column, theirs: Sequence[str], unused: Sequence[str]) -> list[Answer]:
    """Ways of pairing the table's unknown values with those of the model's that it lacks; both are in order."""
    if (bands := as_bands(column.levels)) and all(map(is_number_text, theirs)) and len(theirs) != len(bands):
        return [Answer("put each number in the model’s band", {"recode": {column.name: {b: b for b in bands}}})]
    if len(theirs) > max(len(unused), len(column.levels)) or not (ours := unused or column.levels):
        return []
    pairings = []
    if len(theirs) != len(ours) or not all(map(is_number_text, theirs)):
        closest = [max(reversed(ours), key=lambda level: _likeness(value, level)) for value in theirs]
        pairings += [closest] if len(set(closest)) == len(closest) else []
    if len(theirs) == len(ours):
        pairings += [list(ours), *([list(ours)[::-1]] if len(ours) == 2 else [])]
    recodes = [dict(zip(theirs, each, strict=True)) for each in dict.fromkeys(map(tuple, pairings))]
    return [Answer(_in_words(recode), {"recode": {column.name: recode}}) for recode in recodes]


def factors(column: Column, ratio: float) -> list[Answer]:
    """The changes of unit that would bring a median that is `ratio` times the model's close to it."""
    usual = np.array([*_USUAL_FACTORS, *(1 / factor for factor in _USUAL_FACTORS)])
    distance = np.abs(np.log(usual * ratio))
    near = [float(f"{usual[at]:.13g}") for at in np.argsort(distance)[:2] if distance[at] < np.log(_NEAR_FACTOR)]
    return [Answer(f"multiply it by {factor:,.7g}", {"multiply": {column.name: factor}}) for factor in near]


def _likeness(value: str, level: str) -> float:
    value, level = value.casefold(), level.casefold()
    return level.startswith(value) + value.startswith(level) + SequenceMatcher(None, value, level).ratio()


def _in_words(recode: dict[str, str]) -> str:
    return listing((f"{quoted(theirs)} is {quoted(ours)}" for theirs, ours in recode.items()), 8)
