"""Every run of this user: reopen, rename or delete."""

import math
from datetime import timedelta, timezone

import streamlit as st

from pages.ui.frame import next_step, page
from pages.ui.text import literal
from pages.ui.train.live import show_status
from pages.ui.train.settings import open_run
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.messages import counted, quoted
from survcore.service.store import Record, Run

RUNS_A_PAGE = 10
COLOURS = {"finished": "green", "running": "blue", "queued": "blue", "failed": "red", "cancelled": "gray"}


@st.dialog("Rename this run")
def rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", run.record().name, max_chars=120).strip()
        if st.form_submit_button("Save", type="primary") and name:
            run.amend(name=name)
            st.rerun()


@st.dialog("Delete this run?")
def delete(ws: Workspace, run: Run) -> None:
    st.write("Its models, results and patient data go for good.")
    if uploads := ws.files.going_with(run):
        st.write(
            literal(f"So does {' and '.join(quoted(each.name) for each in uploads)}, as no other run came from it.")
        )
    if st.button("Delete for good", type="primary"):
        ws.delete(run)
        st.rerun()


def reopen(ws: Workspace, run: Run, record: Record) -> None:
    if record.kind == "sweep":
        ws.state.sweep.set(run.id)
        ws.state.train.cohort_of_run.set(run.id)
        st.switch_page("pages/research.py")
    open_run(ws, run)
    st.switch_page("pages/results.py" if ws.status(run).state == "finished" else "pages/train.py")


def describe(ws: Workspace, run: Run, record: Record) -> None:
    status = ws.status(run)
    started = record.created.astimezone(timezone(-timedelta(minutes=st.context.timezone_offset or 0)))
    opened = " :violet-badge[open in this tab]" if run == ws.run else ""
    st.markdown(f"**{literal(record.title)}** :{COLOURS[status.state]}-badge[{status.state}]{opened}")
    st.caption(
        f"{started:%d %b %Y, %H:%M} · {record.patients:,} patients, {record.events:,} events  \n{status.headline}"
    )


def show_run(ws: Workspace, run: Run) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    summary = row.container(gap=None)
    record = None
    try:
        record = run.record()
    except InputError as error:
        summary.warning(literal(error))
    if record:
        with summary:
            describe(ws, run, record)
        if row.button("Open", key=f"open-{run.id}", icon=":material/folder_open:"):
            reopen(ws, run, record)
        if row.button("Rename", key=f"rename-{run.id}", icon=":material/edit:"):
            rename(run)
    if row.button("Delete", key=f"delete-{run.id}", icon=":material/delete:"):
        delete(ws, run)
    if record and (status := ws.status(run)).active:
        st.fragment(watch, run_every=1)(ws, run, status.state)
    elif record:
        show_status(ws, run)


def discard(ws: Workspace, trials: list[Run]) -> None:
    for run in trials:
        ws.delete(run)


def watch(ws: Workspace, run: Run, state: str) -> None:
    if ws.status(run).state != state:
        st.rerun()
    show_status(ws, run)


with page("Runs", "Every run is kept until you delete it, even if this tab is closed or the computer restarts.") as ws:
    trials = ws.files.trials()
    runs = [run for run in ws.store.runs() if run not in trials]
    if not runs:
        next_step("There are no runs yet.", "train", "Train a model")
    pages = math.ceil(len(runs) / RUNS_A_PAGE)
    first = RUNS_A_PAGE * (st.pagination(pages) - 1) if pages > 1 else 0
    for run in runs[first : first + RUNS_A_PAGE]:
        with st.container(border=True, key=f"run-{run.id}"):
            show_run(ws, run)
    if trials:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"The Train page’s sliders have left {counted(len(trials), 'trial run')}, not listed here.")
            st.button("Discard them", icon=":material/delete_sweep:", on_click=discard, args=(ws, trials))
    if uploads := ws.files.uploads.all():
        st.subheader("Uploaded files", anchor=False)
        st.caption(literal(f"{ws.uploads_note} Listed runs keep their own copy of their patients, and still open."))
    for upload in uploads:
        with st.container(horizontal=True, vertical_alignment="center", key=f"upload-{upload.digest}"):
            st.markdown(f":material/description: {literal(upload.name)}", width="stretch")
            key = f"remove-{upload.digest}"
            st.button("Remove", key=key, icon=":material/delete:", on_click=ws.remove_upload, args=[upload])
