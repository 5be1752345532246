"""Step one: a file or an example becomes a confirmed cohort."""

import streamlit as st

from pages.ui.cohort import cohort_of, example_table, settle
from pages.ui.cohort_outcome import outcome_input
from pages.ui.cohort_overview import show_cohort
from pages.ui.cohort_predictors import has_edits, id_input, predictors_input, undo_button, with_edits
from pages.ui.cohort_questions import answered, short_digest
from pages.ui.cohort_upload import table_input
from pages.ui.session import Workspace, page
from pages.ui.text import literal
from survcore.data.cohort import Cohort
from survcore.data.examples import EXAMPLES
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.tables.reading import Table


def choose_table(ws: Workspace) -> Table | None:
    if example := ws.get("data.example"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(f":material/science: **{EXAMPLES[example].title}**")
            st.button("Use other data", on_click=ws.forget, args=["data."], type="tertiary")
        st.caption(EXAMPLES[example].description)
        return example_table(ws, example)
    table = table_input(ws, "data", "Upload your table of patients: CSV, Excel, SPSS, Stata, SAS or Parquet")
    if not ws.upload(ws.get("data.upload")):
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
    ws.forget("data.")
    ws.set("data.example", key)
    settle(ws, EXAMPLES[key].spec)


def describe(ws: Workspace, table: Table) -> tuple[Cohort, CohortSpec] | None:
    """The cohort, and the spec as the user left it."""
    example = EXAMPLES.get(ws.get("data.example"))
    with st.expander("Change the outcome or the ID") if example else st.container():
        if not example:
            st.subheader("Outcome", anchor=False)
        if not (spec := outcome_input(ws, "data.outcome", table, example.spec if example else None)):
            return None
        with st.container() if example else st.expander("Patient ID, and a second table to join"):
            spec = id_input(ws, table, spec)
            label = "A second table with the same patient IDs, such as genes or imaging"
            second = None if example else table_input(ws, "data.second", label)
    if second is None and ws.upload(ws.get("data.second.upload")):
        st.info("The second table can't be read yet. Open “Patient ID, and a second table to join” to see why.")
        return None
    spec = with_edits(ws, spec, table, second)
    spec = spec.but(reading=table.options, **({"join_reading": second.options} if second else {}))
    with st.spinner("Checking the columns…"):
        return answered(ws, "data", spec, lambda each: (cohort_of(ws, table, each, second), each))


def confirmed(ws: Workspace, cohort: Cohort) -> bool:
    """The tick holds for these predictors only. The examples have none from after time zero."""
    return bool(ws.get("data.example")) or bool(
        ws.widget(
            st.checkbox,
            "Every predictor above was known at time zero",
            key=f"data.confirmed.{short_digest(str(cohort.spec.predictors))}",
            default=False,
            help="A value recorded later, such as the response to treatment, makes a model look far better than it is. "
            "No test can find them all: only you know.",
        )
    )


def next_step(to_do: str) -> None:
    """Always in view, as what is still `to_do` may be out of sight."""
    st.html('<style>[data-testid="stBottomBlockContainer"] { padding-bottom: 1rem }</style>')
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Continue to training", type="primary", disabled=bool(to_do), icon=":material/arrow_forward:"):
            st.switch_page("pages/train.py")
        st.caption(to_do)


with page("Data", "Bring a table of patients, say what the outcome is, and check that it was understood.") as ws:
    try:
        if (table := choose_table(ws)) and (described := describe(ws, table)):
            cohort, spec = described
            st.subheader("Patients", anchor=False)
            if notes := cohort.notes[len(table.detected.notes) :]:
                st.caption("  \n".join(map(literal, notes)))
            show_cohort(ws, cohort)
            st.subheader("Predictors", anchor=False)
            predictors_input(ws, cohort)
            settled = spec if confirmed(ws, cohort) else None
            settle(ws, settled)
            next_step("" if settled else "First confirm the predictors, at the end of this page.")
        else:
            settle(ws, None)
            if table:
                next_step("First answer the question in the coloured box. You may need to scroll down.")
    except InputError:
        settle(ws, None)
        if has_edits(ws):
            undo_button(ws)
        raise
