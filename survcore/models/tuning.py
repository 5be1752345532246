"""Ranges that stand in for a setting's value and ask for a search. Each is a plain dict, and so valid JSON."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict


class TunedFloat(TypedDict):
    """Any number from `low` to `high`, evenly on the `log` scale if asked: `TunedFloat(low=0.0, high=0.5)`."""

    low: float
    high: float
    log: NotRequired[bool]


class TunedInt(TypedDict):
    """Any whole number from `low` to `high`, evenly on the `log` scale if asked: `TunedInt(low=5, high=20)`."""

    low: int
    high: int
    log: NotRequired[bool]


class TunedCategorical(TypedDict):
    """One of `choices`: `TunedCategorical(choices=["relu", "selu"])`."""

    choices: list[Any]


class TunedTopology(TypedDict):
    """From 0 to `n_layers` hidden layers, each of 1 to `n_neurons` units: `TunedTopology(n_layers=4, n_neurons=50)`."""

    n_layers: int
    n_neurons: int


def is_tuned(value: object) -> bool:
    """Whether a setting is a range, and so asks for a search."""
    return isinstance(value, Mapping)
