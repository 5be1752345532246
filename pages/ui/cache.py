"""One user's recent tables, results and figures, kept in memory between clicks under the call that made each."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import streamlit as st
from pydantic import BaseModel

from survcore.errors import InputError

Value = TypeVar("Value")
MOST_ENTRIES = 256
MOST_BYTES = 2**30
# What one page needs at once is kept however large, or each click would build it again.
FEWEST_ENTRIES = 8
IDLE_SECONDS = 3600


def _rough_bytes(value: object, depth: int = 4) -> int:
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return 8 * int(value.size)
    if isinstance(value, bytes | str):
        return len(value)
    parts = value if isinstance(value, dict | list | tuple) else getattr(value, "__dict__", ())
    return sum(_rough_bytes(part, depth - 1) for part in _first(parts)) if depth else 0


def _first(parts: Any) -> list[Any]:
    return list(parts.values() if isinstance(parts, dict) else parts)[:32]


def _identity(value: object) -> Hashable:
    """What makes two arguments the same: equality for plain values, and otherwise being one object."""
    if isinstance(value, BaseModel):
        return type(value), value.model_dump_json()
    if isinstance(value, list | tuple):
        return type(value), *map(_identity, value)
    if isinstance(value, dict):
        return dict, *map(_identity, value.items())
    if isinstance(value, partial):
        return partial, _identity((value.func, value.args, value.keywords))
    if isinstance(value, MethodType):
        return value.__func__, _identity(value.__self__)
    if isinstance(value, FunctionType):
        if value.__closure__:
            raise TypeError(f"{value.__qualname__} uses values that are not among its arguments.")
        return value.__code__  # A page's script defines its functions anew at each click.
    try:
        hash(value)
    except TypeError:
        return object, id(value)
    return type(value), value


@dataclass
class _Entry:
    arguments: tuple[object, ...]  # Kept alive, so that no other object gets the id of one.
    lock: threading.RLock = field(default_factory=threading.RLock)
    built: bool = False
    value: Any = None
    size: int = 0


class Cache:
    """The least recently used go first."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._last_used = time.monotonic()

    def call(self, function: Callable[..., Value], /, *arguments: object, **keywords: object) -> Value:
        """A click during a slow call waits for that call, and starts no second one. A refusal is kept as well."""
        key = _identity((function, arguments, keywords))
        with self._lock:
            self._last_used = time.monotonic()
            entry = self._entries.setdefault(key, _Entry((function, *arguments, *keywords.values())))
            self._entries.move_to_end(key)
        with entry.lock:
            if not entry.built:
                try:
                    entry.value = function(*arguments, **keywords)
                except InputError as error:
                    entry.value = copy(error)  # Without its traceback, which holds on to whole tables.
                entry.built, entry.size = True, _rough_bytes(entry.value)
                self._trim()
        if isinstance(entry.value, InputError):
            raise copy(entry.value)
        return cast(Value, entry.value)

    def _trim(self) -> None:
        with self._lock:
            while len(self._entries) > FEWEST_ENTRIES and (
                len(self._entries) > MOST_ENTRIES or sum(entry.size for entry in self._entries.values()) > MOST_BYTES
            ):
                self._drop(next(iter(self._entries)))

    def _drop(self, key: Hashable) -> None:
        """With all that was computed from it, which would keep it in memory."""
        if (dropped := self._entries.pop(key, None)) and dropped.size:
            for other, entry in list(self._entries.items()):
                if any(argument is dropped.value for argument in entry.arguments):
                    self._drop(other)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def clear_if_idle(self) -> None:
        if time.monotonic() - self._last_used > IDLE_SECONDS:
            self.clear()


@st.cache_resource(show_spinner=False)
def cache_of(store_folder: Path) -> Cache:
    return Cache()
