"""The steps that build a study's cohort: keeping rows, further endpoints, late entry, visits, column changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.choices import Choice
from pages.ui.data.state import DataState, Step, StepForm
from pages.ui.inputs import ask, ask_number
from pages.ui.text import literal
from survcore.data.outcome.status import MOST_STATUSES
from survcore.data.rows.conditions import SIGNS
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.data.steps import band_names
from survcore.data.typed_text import read_number
from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.questions import Answer
from survcore.tables.reading import Table
from survcore.tables.values import as_categories

_ANY_NUMBER = (-float("inf"), float("inf"))


@dataclass(frozen=True)
class _Form:
    """The inputs that steps are written with."""

    state: StepForm
    tables: list[Table]

    def column(self, label: str, *kinds: str, choice: Choice[str | None] | None = None) -> str | None:
        names = [name for table in self.tables for name, kind in table.kinds.items() if kind in kinds or not kinds]
        return ask(
            st.selectbox, label, choice or self.state.column, None, options=list(dict.fromkeys(names)), index=None
        )

    def cells(self, name: str) -> pd.Series:
        return next(table.frame[name] for table in self.tables if name in table.kinds)

    def levels(self, name: str) -> list[str]:
        """None are offered for a column with too many."""
        cells = self.cells(name)
        return as_categories(cells).cat.categories.tolist() if cells.nunique() <= MOST_STATUSES else []

    def text(self, label: str, placeholder: str = "") -> str:
        return ask(st.text_input, label, self.state.text, "", placeholder=placeholder).strip()

    def number(self, label: str, placeholder: str = "") -> float | None:
        limits = (0, float("inf"))
        return ask_number(label, self.state.number, None, limits=limits, optional=True, placeholder=placeholder)


def _keep_rows(form: _Form) -> Answer | None:
    if not (name := form.column("Column")):
        return None
    sign = ask(st.selectbox, "Is", form.state.option, "=", options=SIGNS, width=100)
    if sign in ("=", "!=") and (levels := form.levels(name)):
        value = ask(st.selectbox, "Value", form.state.value, None, options=levels, index=None)
    else:
        value = form.text("Value", "a number, or a date as 2020-12-31")
    return Answer(f"Keep rows with {name} {sign} {value}", {"where": (f"{name}{sign}{value}",)}) if value else None


def _endpoint(field: str, words: str) -> Callable[[_Form], Answer | None]:
    def write(form: _Form) -> Answer | None:
        time, status = form.column("Its time or date"), form.column("Its status", choice=form.state.status)
        if not (time and status):
            return None
        if status == time or not (levels := form.levels(status)):
            return Answer(f"{words}: {quoted(status)} is filled", {field: ((time, status),)})
        value = ask(st.selectbox, "The value if it happened", form.state.value, None, options=levels, index=None)
        label = f"{words}: {quoted(status)} is {quoted(value)}, timed by {quoted(time)}"
        return Answer(label, {field: ((time, status, value),)}) if value else None

    return write


def _censor_competing(_: _Form) -> Answer:
    st.caption("Such risks are higher than real ones, and are not for telling a patient.")
    return Answer("Give the risks that would hold if no competing event could occur", {"censor_competing": True})


def _entry(form: _Form) -> Answer | None:
    name = form.column("At risk only from", "number", "date")
    unit = ask(
        st.selectbox,
        "The time column counts",
        form.state.option,
        "",
        options=["", *DAYS_PER_UNIT],
        format_func=lambda unit: f"{unit} since entry, which is an age" if unit else "on the same scale",
        help="With the age at entry in years and the time since, age becomes the time scale.",
    )
    on_age_scale = {"since_entry": unit, "time_unit": "years"} if unit else {}
    label = f"At risk only from {quoted(name)}" + ", with age as the time scale" * bool(unit)
    return Answer(label, {"entry": name, **on_age_scale}) if name else None


def _stop(form: _Form) -> Answer | None:
    time = form.number("Censor everyone at", "in the time unit")
    return Answer(f"Censor everyone at {time:g}", {"stop_at": time}) if time else None


def _visits(form: _Form) -> Answer | None:
    name, landmark = (
        form.column("Time of each visit, if rows are visits", "number", "date"),
        form.number("Landmark", "0"),
    )
    if not (name or landmark):
        return None
    label = f"Predict from time {landmark or 0:g}" + (f", with the values last known by {quoted(name)}" if name else "")
    return Answer(label, {"landmark": landmark or 0} | ({"visit_time": name} if name else {}))


def _merge(form: _Form) -> Answer | None:
    if not (name := form.column("Column", "category", "number", "mixed")):
        return None
    levels = ask(st.multiselect, "Levels", form.state.values, [], options=form.levels(name), select_all=False)
    new = form.text("Their new name")
    label = f"In {quoted(name)}, call {quoted_list(levels)} {quoted(new)}"
    return Answer(label, {"merge": {name: dict.fromkeys(levels, new)}}) if levels and new else None


def _band(form: _Form) -> Answer | None:
    name, text = form.column("Column", "number"), form.text("Bands begin at", "such as 50; 70")
    parts = text.replace(", ", " ").replace(";", " ").split()
    if not (name and (cuts := sorted({read_number(part, _ANY_NUMBER) for part in parts}))):
        return None
    return Answer(f"Cut {quoted(name)} into {'; '.join(band_names(cuts))}", {"bands": {name: tuple(cuts)}})


def _missing(form: _Form) -> Answer | None:
    name, code = form.column("Column"), form.text("Its code for missing", "such as 999")
    return (
        Answer(f"In {quoted(name)}, {quoted(code)} is missing", {"missing": {name: (code,)}}) if name and code else None
    )


def _core(form: _Form) -> Answer | None:
    names = [name for table in form.tables for name, kind in table.kinds.items() if kind in ("number", "category")]
    help = "Such as the clinical columns, beside thousands of genes. After a join they are the first table's."
    core = ask(st.multiselect, "Core columns", form.state.values, [], options=names, select_all=False, help=help)
    return Answer(f"Core predictors: {quoted_list(core)}", {"core": tuple(core)}) if core else None


_STEPS: dict[str, Callable[[_Form], Answer | None]] = {
    "Keep only some rows": _keep_rows,
    "Count a further endpoint as the event": _endpoint("or_events", "Or the event"),
    "Add a competing event that has its own columns": _endpoint("competing_events", "Competing event"),
    "Censor the competing event": _censor_competing,
    "Late entry, or age as the time scale": _entry,
    "Censor at a chosen time": _stop,
    "Visits, and a landmark": _visits,
    "Merge or rename levels": _merge,
    "Cut a number into bands": _band,
    "Name one column's code for missing": _missing,
    "Keep core predictors from being drowned": _core,
}


def steps_input(state: DataState, spec: CohortSpec, table: Table, second: Table | None) -> CohortSpec:
    """`spec` with the user's steps, which are listed so that each can be removed."""
    joined = state.second.upload.get("")
    steps = [step for step in state.steps.get([]) if step.second in ("", joined)]
    title = "Add a step: keep rows, combine endpoints, late entry, visits, merge levels, core predictors"
    section = st.expander(title, key=state.steps.key, on_change="rerun")
    if section.open:
        with section:
            _new_step(state, spec, steps, [table, second] if second else [table])
    for place, step in enumerate(steps):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/check: {literal(step.label)}")
            rest = steps[:place] + steps[place + 1 :]
            st.button(
                "Remove", key=f"{state.steps.key}/{place}", on_click=state.steps.set, args=[rest], type="tertiary"
            )
    return _with_steps(spec, steps)


def _new_step(state: DataState, spec: CohortSpec, steps: list[Step], tables: list[Table]) -> None:
    if not (kind := ask(st.selectbox, "Step", state.new_step, None, options=list(_STEPS), index=None, width=400)):
        return
    form = _Form(state.step_form[kind], tables)

    def add(step: Step) -> None:
        state.steps.set([*steps, step])
        state.new_step.clear()
        form.state.clear()

    try:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            answer = _STEPS[kind](form)
        named = {
            form.state.column.get(None),
            form.state.status.get(None),
            *(answer.changes.get("core", ()) if answer else ()),
        }
        own = all(name is None or name in tables[0].kinds for name in named)
        step = answer and Step(answer.label, dict(answer.changes), "" if own else state.second.upload.get(""))
        _with_steps(spec, [*steps, step] if step else [])
    except InputError as error:
        st.markdown(f":red[:small[{literal(error)}]]")
        step = None
    st.button("Add this step", on_click=add, args=[step], disabled=step is None, icon=":material/add:")


def _with_steps(spec: CohortSpec, steps: list[Step]) -> CohortSpec:
    for step in steps:
        spec = Answer(step.label, _as_tuples(step.changes)).applied_to(spec)
    return spec


def _as_tuples(stored: Any) -> Any:
    """Saving turned them into lists, which would replace what earlier steps added."""
    if isinstance(stored, dict):
        return {key: _as_tuples(value) for key, value in stored.items()}
    return tuple(map(_as_tuples, stored)) if isinstance(stored, list | tuple) else stored
