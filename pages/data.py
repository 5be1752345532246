"""Step one: a file or an example becomes a confirmed cohort."""

import streamlit as st

from pages.ui.data.cohort import example_table, settle
from pages.ui.data.outcome import outcome_input
from pages.ui.data.overview import show_cohort
from pages.ui.data.predictors import id_input, join_input, predictors_input, undo_button, with_edits
from pages.ui.data.questions import answered
from pages.ui.data.state import Edit
from pages.ui.data.steps import steps_input
from pages.ui.data.upload import table_input
from pages.ui.data.words import with_words, words_input
from pages.ui.frame import page
from pages.ui.inputs import ask
from pages.ui.text import literal, short_digest
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort, build_cohort
from survcore.data.examples import EXAMPLES
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.tables.reading import Table

_INTRODUCTION = (
    "survcore learns from your patients’ outcomes to predict each new patient’s risk over time, and tests how far it "
    "can be trusted.  \nYour table needs a row for each patient: how long they were followed, whether the event "
    "happened, and what was known at the start."
)


def choose_table(ws: Workspace) -> Table | None:
    state = ws.state.data
    if example := state.example.get(None):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(f":material/science: **{EXAMPLES[example].title}**")
            st.button("Use other data", on_click=ws.release, args=[state], type="tertiary")
        st.caption(EXAMPLES[example].description)
        return example_table(ws, example)
    table = table_input(ws, state, "Upload your table of patients: CSV, Excel, SPSS, Stata, SAS or Parquet")
    if not ws.upload(state):
        st.caption(literal(ws.uploads_note))
        st.subheader("Or try an example", anchor=False)
        for place, (key, each) in enumerate(EXAMPLES.items()):
            if place % 2 == 0:
                row = st.columns(2, border=True)
            row[place % 2].button(each.title, on_click=take_example, args=[ws, key], width="stretch")
            row[place % 2].caption(each.description)
        st.page_link(
            "pages/patient.py", label="Were you sent a model file? Open it here", icon=":material/upload_file:"
        )
    return table


def take_example(ws: Workspace, key: str) -> None:
    ws.release(ws.state.data)
    ws.state.data.example.set(key)
    settle(ws, EXAMPLES[key].spec)


def describe(ws: Workspace, table: Table) -> tuple[CohortSpec, Table | None] | None:
    """The outcome, the ID, the second table and the steps, as the user has them; None while one is unfinished."""
    state = ws.state.data
    example = EXAMPLES.get(state.example.get(""))
    with st.expander("Change the outcome or the ID") if example else st.container():
        if not example:
            st.subheader("Outcome", anchor=False)
        if not (spec := outcome_input(ws, state.outcome, table, example.spec if example else None)):
            return None
        with st.container() if example else st.expander("Patient ID, and a second table to join"):
            spec = id_input(state, table, spec.but(reading=table.options))
            label = "A second table with the same patient IDs, such as genes or imaging"
            if second := None if example else table_input(ws, state.second, label):
                spec = join_input(state.second, second, spec)
    if second is None and ws.upload(state.second):
        st.info("The second table can't be read yet. Open “Patient ID, and a second table to join” to see why.")
        return None
    return with_words(state.words, steps_input(state, spec, table, second)), second


def build(ws: Workspace, table: Table, spec: CohortSpec, second: Table | None) -> tuple[Cohort, CohortSpec] | None:
    """The cohort and the spec that gives it, once every question is answered."""
    state = ws.state.data

    def with_answers(asked: CohortSpec) -> tuple[Cohort, CohortSpec]:
        return ws.computed(build_cohort, table, asked, second), asked

    with st.spinner("Checking the columns…"):
        return answered(state, with_edits(state, spec, table, state.edits.get([])), with_answers)


def confirmed(ws: Workspace, cohort: Cohort) -> bool:
    """The tick holds for these predictors only. The examples have none from after time zero."""
    return bool(ws.state.data.example.get(None)) or ask(
        st.checkbox,
        "Every predictor above was known at time zero",
        ws.state.data.confirmed[short_digest(str(cohort.spec.predictors))],
        False,
        help="A value recorded later, such as the response to treatment, makes a model look far better than it is. "
        "No test can find them all: only you know.",
    )


def show_next_step(ws: Workspace, to_do: str) -> None:
    """Always in view, as what is still `to_do` may be out of sight."""
    st.html('<style>[data-testid="stBottomBlockContainer"] { padding-bottom: 1rem }</style>')
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Continue to training", type="primary", disabled=bool(to_do), icon=":material/arrow_forward:"):
            ws.state.train.cohort_of_run.clear()
            st.switch_page("pages/train.py")
        st.caption(to_do)


def show_patients(ws: Workspace, table: Table, cohort: Cohort, spec: CohortSpec, second: Table | None) -> None:
    st.subheader("Patients", anchor=False)
    if notes := cohort.notes[len(table.detected.notes) :]:
        st.caption("  \n".join(map(literal, notes)))
    show_cohort(ws, cohort)
    st.subheader("Predictors", anchor=False)

    def try_edit(edit: Edit) -> None:
        ws.computed(build_cohort, table, with_edits(ws.state.data, spec, table, [edit]), second)

    predictors_input(ws.state.data, cohort, try_edit)
    words_input(ws.state.data.words, cohort.spec, cohort.predictors)
    settled = spec if confirmed(ws, cohort) else None
    settle(ws, settled)
    show_next_step(ws, "" if settled else "First confirm the predictors, at the end of this page.")


with page("Data", _INTRODUCTION) as ws:
    try:
        table = choose_table(ws)
        described = describe(ws, table) if table else None
        if table and described and (built := build(ws, table, *described)):
            show_patients(ws, table, *built, described[1])
        else:
            settle(ws, None)
            if table:
                undo_button(ws.state.data)
                show_next_step(ws, "First answer what the coloured boxes ask. You may need to scroll down.")
    except InputError:
        settle(ws, None)
        undo_button(ws.state.data)
        raise
