"""Which statuses are the event. A coding that could be misread is never guessed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import listing, quoted, quoted_list
from survcore.tables.names import words
from survcore.tables.values import as_categories, level_key

MOST_STATUSES = 100
_YES, _NO = {"1", "yes", "y"}, {"0", "no", "n"}
_DEAD = {"dead", "died", "deceased", "death", "expired", "event"}
_ALIVE = {"alive", "living", "censored", "no event"}
_REVERSED_NAME = re.compile(
    r"cens|cnsr|zensiert|vital|alive|living|surviv|surv\b|free\b|\b(no|not|lost|lebt|vivo|vivant)\b"
)
_STILL_AT_RISK = re.compile(
    r"^(0|c|no?)$|^0 ?:|alive|living|cens|lost|ltfu|withdr|moved|emigrat|end of|completed|ongoing|no event|free$"
    r"|^(ned|awd)$|no evidence"
)


class EventValuesNeeded(InputError):
    """The user must say which statuses are the event."""


@dataclass(frozen=True)
class Statuses:
    """A status column's values with their counts, and the likeliest event among them."""

    counts: dict[str, int]
    proposed: tuple[str, ...]
    certain: bool

    def settled_by(self, spec: CohortSpec) -> tuple[str, ...]:
        """The values that are the event without asking the user; none if they must be asked."""
        try:
            chosen = _event_values(self, spec)
        except EventValuesNeeded:
            return ()
        return tuple(value for value in self.counts if _among(value, chosen))

    def __str__(self) -> str:
        return listing([f"{quoted(value)} ({count:,})" for value, count in self.counts.items()], 12)


def describe_statuses(column: pd.Series) -> Statuses:
    if (distinct := column.nunique()) > MOST_STATUSES:
        raise InputError(
            f"Column {quoted(column.name)} has {distinct:,} different values, too many for a status. Choose another "
            "column, or say that the event happened wherever this one is filled (--event-if-filled)."
        )
    counts = as_categories(column).value_counts(sort=False).to_dict()
    keys = {value: re.sub(r"^([01]) ?:.*", r"\1:", level_key(value)) for value in counts}
    reversed_name = bool(_REVERSED_NAME.search(words(str(column.name))))
    dead = tuple(value for value in counts if keys[value] in _DEAD)
    if set(keys.values()) <= _DEAD | _ALIVE and not {"event", "death"} <= set(keys.values()):
        return Statuses(counts, dead, certain=True)
    if set(keys.values()) <= {"0:", "1:"}:
        events = tuple(value for value in counts if keys[value] == "1:")
        return Statuses(counts, events, not any(_STILL_AT_RISK.search(value[2:].strip().lower()) for value in events))
    if set(keys.values()) <= _YES | _NO:
        return Statuses(counts, tuple(value for value in counts if keys[value] in _YES), certain=not reversed_name)
    worded = tuple(value for value in counts if re.search(r"^d$|dead|died|death|deceased", keys[value]))
    return Statuses(counts, worded or tuple(counts)[-1:], certain=False)


def read_status(column: pd.Series, spec: CohortSpec) -> tuple[Floats, CohortSpec]:
    """1 for the event, 0 for censored and NaN for missing; and the spec with the coding settled."""
    if spec.event_if_filled:
        return column.notna().to_numpy(np.float64), spec.but(event_values=None, censored_values=None, competing=())
    statuses = describe_statuses(column)
    if not statuses.counts:
        raise InputError(f"The status column {quoted(column.name)} is empty. Choose another.")
    chosen = _event_values(statuses, spec)
    if len(statuses.counts) == 1 and column.isna().any() and spec.censored_values is None:
        raise InputError(
            f"Column {quoted(column.name)} holds only {statuses} and empty cells. If empty means no event, say that "
            "the event happened wherever it is filled (--event-if-filled); otherwise fill in the statuses."
        )
    others = tuple(value for value in statuses.counts if not _among(value, chosen))
    categories = as_categories(column).array
    flags = np.array([*(_among(value, chosen) for value in categories.categories), np.nan])[categories.codes]
    competing = competing_statuses(others, statuses) if spec.competing is None else spec.competing
    censored = others if spec.censored_values is None else spec.censored_values
    return flags, spec.but(event_values=chosen, censored_values=censored, competing=competing)


def _among(value: str, values: tuple[str, ...]) -> bool:
    return level_key(value) in {level_key(" ".join(each.split())) for each in values}


def _event_values(statuses: Statuses, spec: CohortSpec) -> tuple[str, ...]:
    held = f"Column {quoted(spec.event)} holds {statuses}"
    if spec.event_values is None and statuses.certain:
        return statuses.proposed
    if not spec.event_values:
        raise EventValuesNeeded(
            f"{held}, and which of them is the event can't be told safely. Say which with --event-value, "
            "repeated for a combined endpoint; in Python, set event_values."
        )
    if spec.censored_values is not None:
        known = spec.event_values + spec.censored_values
        if not all(_among(value, known) for value in statuses.counts):
            raise EventValuesNeeded(
                f"{held}, but the stored coding has {quoted_list(spec.event_values)} for the event and "
                f"{quoted_list(spec.censored_values) or 'nothing'} for the rest. Say which is the event here "
                "(--event-value)."
            )
    elif absent := [value for value in spec.event_values if not _among(value, tuple(statuses.counts))]:
        raise EventValuesNeeded(f"{held}, but not the event value {quoted_list(absent)}. Choose among those.")
    return spec.event_values


def competing_statuses(others: tuple[str, ...], statuses: Statuses) -> tuple[str, ...]:
    """Of several statuses that are not the event, those that don't just say that follow-up ended."""
    if len(others) < 2:
        return ()
    at_risk = [value for value in others if _STILL_AT_RISK.search(level_key(value))]
    return tuple(value for value in others if value not in (at_risk or [max(others, key=statuses.counts.__getitem__)]))
