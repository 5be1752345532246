"""Asking the user what a file leaves open, and remembering the answers."""

import hashlib
from collections.abc import Callable, Hashable
from copy import copy
from typing import TypeVar

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.questions import Answer, OpenQuestions, Question
from survcore.tables.options import ReadOptions

Choices = TypeVar("Choices", CohortSpec, ReadOptions)
Built = TypeVar("Built")


def remembered(ws: Workspace, key: Hashable, build: Callable[[], Built]) -> Built:
    """Like `ws.cached`, but a refusal or a question is kept too, so that no click repeats the slow work."""

    def attempt() -> Built | InputError:
        try:
            return build()
        except InputError as error:
            return copy(error)  # without its traceback, which holds the table

    if isinstance(built := ws.cached(key, attempt), InputError):
        raise copy(built)
    return built


def answered(ws: Workspace, key: str, choices: Choices, build: Callable[[Choices], Built]) -> Built | None:
    """`build(choices)` with the user's answers filled in, or None while a question is open.

    Answered questions stay on the page, so that their answers can be changed.
    """
    asked: set[str] = set()
    while True:
        try:
            return build(choices)
        except OpenQuestions as still_open:
            questions, fields = still_open.questions, type(choices).model_fields.keys()
            ours = all(answer.changes.keys() <= fields for question in questions for answer in question.answers)
            if not ours or asked & {question.identity for question in questions}:
                raise InputError(" ".join(question.evidence for question in questions)) from None
            asked |= {question.identity for question in questions}
            for answer in [_ask(ws, key, question) for question in questions]:
                if answer is None:
                    return None
                choices = answer.applied_to(choices)


def _ask(ws: Workspace, key: str, question: Question) -> Answer | None:
    key = f"{key}.answer.{question.kind}.{short_digest(question.identity)}"
    labels = [answer.label[0].upper() + answer.label[1:] for answer in question.answers]
    with st.container(border=True):
        if ws.get(key) is None:
            st.warning(literal(question.evidence), icon=":material/help:")
        else:
            st.caption(literal(question.evidence))
        chosen = ws.widget(
            st.radio,
            "What should be done?" if ws.get(key) is None else "Your answer",
            key=key,
            default=None,
            options=list(range(len(labels))),
            format_func=lambda place: literal(labels[place]),
            horizontal=True,
        )
    return None if chosen is None else question.answers[chosen]


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
