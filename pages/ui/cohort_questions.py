"""Asking the user what a file leaves open, and remembering the answers."""

import hashlib
import re
from collections.abc import Callable, Hashable
from copy import copy
from typing import TypeVar

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import Question
from survcore.tables.options import ReadOptions

Choices = TypeVar("Choices", CohortSpec, ReadOptions)
Built = TypeVar("Built")


def remembered(ws: Workspace, key: Hashable, build: Callable[[], Built]) -> Built:
    """Like `ws.cached`, but a refusal or a question is kept too, so that no click repeats the slow work."""

    def attempt() -> Built | InputError:
        try:
            return build()
        except Question as question:
            return Question(_without_options(question.problem), question.field, question.choices)
        except InputError as error:
            return InputError(_without_options(str(error)))

    if isinstance(built := ws.cached(key, attempt), InputError):
        raise copy(built)
    return built


def _without_options(message: str) -> str:
    return re.sub(r" \((a second )?--[\w-]+\)", "", message)


def answered(ws: Workspace, key: str, choices: Choices, build: Callable[[Choices], Built]) -> Built | None:
    """`build(choices)` with the user's answers filled in, or None while a question is open.

    An answer holds for one wording of a question only, and stays on the page so that it can be changed.
    """
    asked = set()
    while True:
        try:
            return build(choices)
        except Question as question:
            if question.field in asked or question.field not in type(choices).model_fields:
                raise
            asked.add(question.field)
            if (answer := _ask(ws, key, question)) is None:
                return None
            choices = choices.but(**{question.field: answer})


def _ask(ws: Workspace, key: str, question: Question) -> object:
    key = f"{key}.answer.{question.field}.{short_digest(question.problem)}"
    with st.container(border=True):
        if ws.get(key) is None:
            st.warning(literal(question.problem), icon=":material/help:")
        else:
            st.caption(literal(question.problem))
        return ws.widget(
            st.radio,
            "What should be done?" if ws.get(key) is None else "Your answer",
            key=key,
            default=None,
            options=list(question.choices),
            format_func=lambda answer: literal(question.choices[answer][0].upper() + question.choices[answer][1:]),
            horizontal=True,
        )


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
