"""One user's recent tables, results and figures, kept in memory between clicks."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import streamlit as st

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


@dataclass
class _Entry:
    lock: threading.RLock = field(default_factory=threading.RLock)
    built: bool = False
    value: Any = None
    size: int = 0


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._last_used = time.monotonic()

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """A click during a slow build waits for that build, and starts no second one."""
        with self._lock:
            self._last_used = time.monotonic()
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if not entry.built:
                entry.value = build()
                entry.built, entry.size = True, _rough_bytes(entry.value)
                self._trim()
        return cast(Value, entry.value)

    def _trim(self) -> None:
        with self._lock:
            while len(self._entries) > FEWEST_ENTRIES and (
                len(self._entries) > MOST_ENTRIES or sum(entry.size for entry in self._entries.values()) > MOST_BYTES
            ):
                self._entries.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def clear_if_idle(self) -> None:
        if time.monotonic() - self._last_used > IDLE_SECONDS:
            self.clear()


@st.cache_resource(show_spinner=False)
def cache_of(store_folder: Path) -> Cache:
    return Cache()
