"""Choosing the times at which risks are given: round ones from a menu, or any other typed."""

from typing import Any

import streamlit as st

from pages.ui.choices import Choice
from pages.ui.inputs import ask_converted
from pages.ui.text import literal
from survcore.data.typed_text import read_time
from survcore.errors import InputError
from survcore.evaluation.horizon import round_times, time_in_words


class _TimeMenu:
    """The round times within follow-up, and those in use."""

    def __init__(self, in_use: list[float], last: float, unit: str) -> None:
        self._last, self._unit = last, unit
        offered = sorted({*in_use, *(time for time in round_times(unit) if time <= last)})
        self._times = {self.write(time): time for time in offered}

    def write(self, time: float) -> str:
        return time_in_words(time, self._unit)

    def read(self, text: str) -> float:
        if text in self._times:
            return self._times[text]
        if not 0 < (time := read_time(text, self._unit, self._last)) <= self._last:
            raise InputError(f"Choose a time after 0 and up to {self.write(self._last)}, where follow-up ends.")
        return time

    def looks(self, purpose: str) -> dict[str, Any]:
        how = f"Pick a time, or type one up to {self.write(self._last)}, where follow-up ends."
        typing = {"accept_new_options": True, "filter_mode": "prefix"}
        return {"options": list(self._times), "help": literal(f"{purpose} {how}"), **typing}


def horizon_input(choice: Choice[float], default: float, last: float, unit: str) -> float:
    """The time by which risks are given. Follow-up ends at `last`."""
    if choice.get(default) > max(last, default):
        choice.clear()
    menu = _TimeMenu([default, choice.get(default)], last, unit)
    looks = menu.looks("Risk means the chance of the event by then. It needs no new training.")

    def read(text: str | None) -> float:
        return menu.read(text) if text else default

    return ask_converted(st.selectbox, "Risk by", choice, default, menu.write, read, width=240, **looks)


def times_input(choice: Choice[list[float]], default: float, last: float, unit: str) -> dict[str, float]:
    """Several times, each under the number that names its column."""
    menu = _TimeMenu([default, *choice.get([])], last, unit)
    times = ask_converted(
        st.multiselect,
        "Give risks by",
        choice,
        [default],
        lambda times: [menu.write(time) for time in times],
        lambda texts: list(dict.fromkeys(map(menu.read, texts))),
        select_all=False,
        width=420,
        **menu.looks("Each time gets a column."),
    )
    return {repr(float(time)).removesuffix(".0"): time for time in times}
