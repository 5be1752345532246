import numpy as np
import pytest

from pages.ui import cache
from pages.ui.cache import Cache
from survcore.errors import InputError

calls = []


def table(*arguments):
    calls.append(arguments[0])
    return {"table": (np.zeros(1000),)}


def refuse(reason):
    calls.append(reason)
    raise InputError(reason)


@pytest.fixture
def kept():
    calls.clear()
    return Cache()


def test_the_least_recently_used_go_once_memory_is_full(kept, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 8_000 * 10)
    for key in [*range(10), 0, 10, 0, 2, 1]:
        kept.call(table, key)
    assert calls == [*range(11), 1]


def test_a_call_is_repeated_only_if_an_argument_differs(kept):
    array = np.zeros(3)
    for arguments in [("a", array, [1.0]), ("a", array, [1.0]), ("a", array, [2.0]), ("a", array + 1, [1.0])]:
        kept.call(table, *arguments)
    assert len(calls) == 3


def test_a_refusal_is_kept_and_a_function_with_hidden_inputs_is_not(kept):
    for _ in range(2):
        with pytest.raises(InputError, match="no"):
            kept.call(refuse, "no")
    assert calls == ["no"]
    with pytest.raises(TypeError, match="not among its arguments"):
        kept.call(lambda: kept)
