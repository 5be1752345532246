"""Errors and questions in the command's own terms: the core names fields, and the command names flags."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from survcore.errors import InputError

# Fields that hold several values are given one at a time.
_FLAGS = {
    "bands": "--band",
    "competing_events": "--competing-event",
    "event_values": "--event-value",
    "labels": "--label",
    "or_events": "--or-event",
    "predictors": "--predictor",
    "risk_cuts": "--risk-cut",
    "statuses": "--status-means",
    "stray_cells": "--stray-text",
    "time_fallbacks": "--time",
    "types": "--type",
    "units": "--unit",
}


def in_command_words(error: Exception) -> str:
    """An error's message, with the flags that would settle it."""
    if not isinstance(error, InputError):
        return str(error)
    from survcore.questions import OpenQuestions

    if isinstance(error, OpenQuestions):
        return error.worded(as_flags)
    return f"{error} See {' and '.join(map(flag_of, error.fields))}." if error.fields else str(error)


def flag_of(field: str) -> str:
    return _FLAGS.get(field) or "--" + field.replace("_", "-")


def as_flags(changes: Mapping[str, Any]) -> str:
    """An answer as it is typed in a POSIX shell."""
    return shlex.join(word for field, change in changes.items() for word in _words(field, change))


def _words(field: str, change: Any) -> Iterator[str]:
    flag = flag_of(field)
    if change is None:  # undoes a stored answer, which the flags beside it do by themselves
        return
    if change is True:
        yield flag
    elif (field, change) == ("id", ""):
        yield "--no-id"
    elif field == "recode":
        for column, values in change.items():
            for theirs, ours in values.items():
                yield from (flag, f"{column}:{theirs}={ours}")
    elif isinstance(change, dict):
        for key, held in change.items():
            for value in held if isinstance(held, tuple) else [held]:
                yield from _words(field, f"{key}={value}")
    elif isinstance(change, tuple | list):
        for each in change:
            if isinstance(each, tuple):
                yield from (flag, *(part for part in each if part is not None))
            else:
                yield from _words(field, each)
    else:
        yield from [f"{flag}={change}"] if str(change).startswith("-") else [flag, str(change)]
