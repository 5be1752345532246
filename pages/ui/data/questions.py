"""Asking the user what a file leaves open, and remembering the answers."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from pages.ui.data.state import TableState
from pages.ui.inputs import ask
from pages.ui.text import literal, short_digest
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.questions import Answer, OpenQuestions, Question
from survcore.tables.options import ReadOptions

Choices = TypeVar("Choices", CohortSpec, ReadOptions)
Built = TypeVar("Built")


def answered(state: TableState, choices: Choices, build: Callable[[Choices], Built]) -> Built | None:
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
            for answer in [answer_input(state, question) for question in questions]:
                if answer is None:
                    return None
                choices = answer.applied_to(choices)


def answer_input(state: TableState, question: Question) -> Answer | None:
    """One question with its answers to choose from; None until one is."""
    choice = state.answers[f"{question.kind}-{short_digest(question.identity)}"]
    labels = [answer.label[0].upper() + answer.label[1:] for answer in question.answers]
    with st.container(border=True):
        if choice.get(None) is None:
            st.warning(literal(question.evidence), icon=":material/help:")
        else:
            st.caption(literal(question.evidence))
        chosen = ask(
            st.radio,
            "What should be done?" if choice.get(None) is None else "Your answer",
            choice,
            None,
            index=None,
            options=list(range(len(labels))),
            format_func=lambda place: literal(labels[place]),
            horizontal=True,
        )
    return None if chosen is None else question.answers[chosen]
