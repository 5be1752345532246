"""Ranges that stand in for a setting's value and ask for a search. Each is a plain dict, and so valid JSON."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict


class TunedFloat(TypedDict):
    low: float
    high: float
    log: NotRequired[bool]


class TunedInt(TypedDict):
    low: int
    high: int
    log: NotRequired[bool]


class TunedCategorical(TypedDict):
    choices: list[Any]


class TunedTopology(TypedDict):
    """From 0 to `n_layers` hidden layers, each of 1 to `n_neurons` units."""

    n_layers: int
    n_neurons: int


def is_tuned(value: object) -> bool:
    return isinstance(value, Mapping)
