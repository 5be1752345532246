"""What one browser session is showing. It holds no choice of the user's, so a reload loses nothing with it."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, cast

import streamlit as st


@dataclass
class ShownInput:
    """An input as the browser has it, or will once it is `delivered`. Until then it may send what was `replaced`."""

    content: Any
    shape: Any
    replaced: list[Any] = field(default_factory=list)
    delivered: bool = False
    edited: bool = False
    problem: str = ""


@dataclass(frozen=True)
class Parcel:
    """A file that is being made, or is on its way to the browser."""

    id: str
    name: str
    making: Future[bytes]

    @property
    def contents(self) -> bytes:
        return self.making.result()


@dataclass
class Screen:
    workspace: str = ""
    inputs: dict[str, ShownInput] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)
    subject: str = ""  # the run or model that the page is about, which starts each download's name
    wanted: str | None = None  # the download button that was clicked
    parcels: list[Parcel] = field(default_factory=list)
    drawing: bool = False  # the whole page, and not just a fragment
    redraws: int = 0  # counts the times that a table's editor was told to drop its edits

    def refuses(self, what: str) -> bool:
        """Say so if a box holds text that could not be read: a file or a run would then differ from what is shown."""
        if unreadable := any(shown.problem for shown in self.inputs.values()):
            st.toast(f"{what} First correct the box that is marked in red.", icon=":material/error:")
        return unreadable

    def begin(self) -> None:
        """A page starts to be drawn."""
        self.drawn, self.subject, self.drawing = set(), "", True

    def end(self) -> None:
        """The page was drawn to its end, so the browser has these inputs and no others."""
        for key, shown in self.inputs.items():
            shown.delivered = key in self.drawn
            if not shown.delivered:
                shown.edited, shown.problem = False, ""
        self.wanted, self.drawing = None, False


def screen() -> Screen:
    """This session's."""
    return cast(Screen, st.session_state.setdefault("screen", Screen()))


def sent_by(key: str) -> Any:
    """In a widget's callback, what the browser has just sent for it."""
    return st.session_state[key]
