"""Choosing the times at which risks are given: round ones from a menu, or any other typed."""

from typing import Any

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.errors import InputError
from survcore.evaluation.horizon import round_times, time_in_words
from survcore.explain.labels import labelled_times


def horizon_input(ws: Workspace, key: str, default: float, last: float, unit: str) -> float:
    help = f"Risk means the chance of the event by then. {_how(last, unit)} It needs no new training."
    menu = _menu(default, last, unit)
    text = ws.widget(st.selectbox, "Risk by", key=key, default=_text(default), width=240, help=literal(help), **menu)
    (horizon,) = labelled_times([str(text or default)]).values()
    if not 0 < horizon <= max(last, default):
        raise InputError(f"Choose a time after 0 and up to {time_in_words(last, unit)}, where follow-up ends.")
    return horizon


def times_input(ws: Workspace, key: str, default: float, last: float, unit: str) -> dict[str, float]:
    looks = {"select_all": False, "width": 380, "help": literal(_how(last, unit)), **_menu(default, last, unit)}
    return labelled_times(ws.widget(st.multiselect, "Give survival at", key=key, default=[_text(default)], **looks))


def _menu(default: float, last: float, unit: str) -> dict[str, Any]:
    offered = sorted({default, *(time for time in round_times(unit) if time <= last)})
    words = {_text(time): time_in_words(time, unit) for time in offered}
    return {"options": list(words), "format_func": lambda text: words.get(text, text), "accept_new_options": True}


def _text(time: float) -> str:
    return repr(float(time)).removesuffix(".0")


def _how(last: float, unit: str) -> str:
    return f"Pick a time, or type a number{unit and ' of ' + unit} up to {last:g}, where follow-up ends."
