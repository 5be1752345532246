"""Asking how a table's columns and values correspond to a model's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from pages.ui.data.questions import answer_input
from pages.ui.data.upload import table_input
from pages.ui.frame import stop
from pages.ui.inputs import ask, ask_number
from pages.ui.predict.state import FreeAnswerState, MatchedTableState
from pages.ui.text import literal, short_digest
from pages.ui.workspace import Workspace
from survcore.data.matching.choices import Matching
from survcore.data.matching.mismatches import Mismatch
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.models.fitted import FittedModel
from survcore.questions import Answer, OpenQuestions, Question
from survcore.tables.names import find
from survcore.tables.reading import Table

Built = TypeVar("Built")

_OWN_ANSWER = Answer("something else: I’ll say how it matches", {})
_NOT_HERE, _MISSING = "I don’t have this column", "Not known"


def second_table_input(ws: Workspace, state: MatchedTableState, table: Table, model: FittedModel) -> Table | None:
    """Offered where the model was trained on two tables, and this one lacks some of its columns."""
    if not model.spec.join_id or (find(table.frame.columns, model.encoder.inputs) >= 0).all():
        return None
    stored = model.spec.rewritten(reading=model.spec.join_reading)
    second = table_input(ws, state.second, "The model was trained on two tables. Upload the second", stored)
    return stop() if second is None and ws.upload(state.second) else second


def matched(state: MatchedTableState, spec: CohortSpec, build: Callable[[CohortSpec, Matching], Built]) -> Built | None:
    """`build(spec, matching)` with the user's answers filled in, or None while a question is open.

    Answered questions stay on the page, so that their answers can be changed.
    """
    matching, asked = Matching(), set[str]()
    while True:
        try:
            return build(spec, matching)
        except OpenQuestions as still_open:
            questions = still_open.questions
        if asked & (identities := {question.identity for question in questions}):
            raise InputError(" ".join(question.evidence for question in questions))
        asked |= identities
        answers = [_answer(state, question) for question in questions]
        if not all(answers):
            return None
        renamed = [name for answer in filter(None, answers) for name in answer.changes.get("rename", ())]
        if len(set(renamed)) < len(renamed):
            raise InputError("A column is chosen twice. Each of the model’s columns needs its own.")
        for answer in filter(None, answers):
            if answer.changes.keys() <= Matching.model_fields.keys() - {"id"}:
                matching = answer.applied_to(matching)
            else:
                spec = answer.applied_to(spec)


def _answer(state: MatchedTableState, question: Question) -> Answer | None:
    if not isinstance(question, Mismatch):
        return answer_input(state, question)
    own = state.own_answers[short_digest(question.identity)]
    if question.kind in ("absent_column", "absent_role"):
        return _column_input(own, question)
    form = _values_input if question.theirs else _ranges_input if question.ours else None
    form = _factor_input if question.kind == "another_scale" else form
    answer = answer_input(state, replace(question, answers=(*question.answers, _OWN_ANSWER)) if form else question)
    if form is None or answer != _OWN_ANSWER:
        return answer
    with st.container(border=True):
        changes = form(own, question)
    return Answer(_OWN_ANSWER.label, changes) if changes else None


def _column_input(state: FreeAnswerState, question: Mismatch) -> Answer | None:
    (ours,) = question.columns
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        looks: dict[str, Any] = {"index": None, "placeholder": "Your column", "width": 280}
        options = [*question.theirs, *([_NOT_HERE] if question.kind == "absent_column" else [])]
        label = literal(f"Which column is “{ours}”?")
        theirs = ask(st.selectbox, label, state.column, None, options=options, **looks)
        st.caption(literal(question.evidence), width="stretch")
    if theirs is None:
        return None
    return Answer(theirs, {"absent": (ours,)} if theirs == _NOT_HERE else {"rename": {theirs: ours}})


def _values_input(state: FreeAnswerState, question: Mismatch) -> dict[str, Any] | None:
    """A box for each of the table's values: a menu of the model's levels, or else a number to type."""

    def counterpart(value: str) -> str | None:
        label, choice = literal(f"Your “{value}” is"), state.values[value]
        if question.ours:
            return ask(st.selectbox, label, choice, None, options=[*question.ours, _MISSING], index=None)
        number = ask_number(label, state.numbers[value], None, optional=True, placeholder="The model’s number")
        return None if number is None else repr(number)

    with st.grid(4, min_column_width=160):
        values = {value: counterpart(value) for value in question.theirs}
    if None in values.values():
        return None
    return {"recode": {question.columns[0]: {old: "" if new == _MISSING else new for old, new in values.items()}}}


def _ranges_input(state: FreeAnswerState, question: Mismatch) -> dict[str, Any] | None:
    with st.grid(4, min_column_width=160):
        looks = {"placeholder": "Such as <20 or 20-50"}
        ranges = [
            ask(st.text_input, literal(f"Your numbers for “{level}”"), state.values[level], "", **looks)
            for level in question.ours
        ]
    return {"recode": {question.columns[0]: dict(zip(ranges, question.ours, strict=True))}} if all(ranges) else None


def _factor_input(state: FreeAnswerState, question: Mismatch) -> dict[str, Any] | None:
    factor = ask_number("Multiply your numbers by", state.factor, None, optional=True, width=240)
    return {"multiply": {question.columns[0]: factor}} if factor else None
