"""What long work reports while it runs. A callback may raise to stop the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Step:
    """`done` of `total` parts of a stage are finished."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class Epoch:
    """One pass over the training rows, counted from 1; early stopping may end before `total`.

    `values` holds `loss`, a network's separate terms (`cox`, `reconstruction`) and, where rows are set aside for
    stopping, each of them again as `validation_…`, with `validation_c`. None of them is a held-out result.
    """

    epoch: int
    total: int
    values: dict[str, float]


@dataclass(frozen=True)
class Trial:
    """One setting of a search, counted from 0. A promising trial is reported again after longer training."""

    number: int
    total: int
    settings: dict[str, Any]
    epochs: int
    score: float | None
    state: Literal["screened", "complete", "failed"]


@dataclass(frozen=True)
class Cell:
    """One finished cell of a sweep, with its cross-validated measures; none if training failed there."""

    row: int
    column: int
    values: dict[str, float]


Event = Step | Epoch | Trial | Cell
Progress = Callable[[Event], None]


def silent(event: Event) -> None:
    """Report nothing."""
