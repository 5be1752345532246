import numpy as np

from pages.ui import cache
from pages.ui.cache import Cache


def test_the_least_recently_used_go_once_memory_is_full(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 8_000 * 10)
    kept, built = Cache(), []

    def get(key):
        return kept.get(key, lambda: built.append(key) or {"table": (np.zeros(1000),)})

    for key in [*range(10), 0, 10, 0, 2, 1]:
        get(key)
    assert built == [*range(11), 1]
