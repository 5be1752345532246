"""Every run of this user: reopen, rename or delete."""

import math
from datetime import timedelta, timezone

import streamlit as st

from pages.ui.live import show_status
from pages.ui.session import Workspace, page
from pages.ui.text import literal
from survcore.errors import InputError
from survcore.service.store import Record, Run

RUNS_A_PAGE = 10
COLOURS = {"finished": "green", "running": "blue", "queued": "blue", "failed": "red", "cancelled": "gray"}


@st.dialog("Rename this run")
def rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", run.record().name, max_chars=120).strip()
        if st.form_submit_button("Save", type="primary") and name:
            run.rename(name)
            st.rerun()


@st.dialog("Delete this run?")
def delete(ws: Workspace, run: Run) -> None:
    st.write(
        "Its models, results and patient data go for good, and so does its upload unless another run came from it."
    )
    if st.button("Delete for good", type="primary"):
        ws.delete(run)
        st.rerun()


def reopen(ws: Workspace, run: Run, record: Record) -> None:
    if record.kind == "sweep":
        ws.set("sweep", run.id)
        st.switch_page("pages/research.py")
    ws.set("run", run.id)
    st.switch_page("pages/results.py" if ws.status(run.id).state == "finished" else "pages/train.py")


def describe(ws: Workspace, run: Run, record: Record) -> None:
    status = ws.status(run.id)
    started = record.created.astimezone(timezone(-timedelta(minutes=st.context.timezone_offset or 0)))
    opened = " :violet-badge[open in this tab]" if run.id == ws.run_id else ""
    st.markdown(f"**{literal(record.name)}** :{COLOURS[status.state]}-badge[{status.state}]{opened}")
    st.caption(
        f"{started:%d %b %Y, %H:%M} · {record.patients:,} patients, {record.events:,} events  \n{status.headline}"
    )


def show_run(ws: Workspace, run: Run) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    summary = row.container(gap=None)
    try:
        record = run.record()
    except InputError as error:
        summary.warning(literal(error))
    else:
        with summary:
            describe(ws, run, record)
        if row.button("Open", key=f"open-{run.id}", icon=":material/folder_open:"):
            reopen(ws, run, record)
        if row.button("Rename", key=f"rename-{run.id}", icon=":material/edit:"):
            rename(run)
    if row.button("Delete", key=f"delete-{run.id}", icon=":material/delete:"):
        delete(ws, run)
    if ws.status(run.id).active:
        st.fragment(watch, run_every=1)(ws, run, ws.status(run.id).state)
    else:
        show_status(ws, run.id)


def watch(ws: Workspace, run: Run, state: str) -> None:
    if ws.status(run.id).state != state:
        st.rerun()
    show_status(ws, run.id)


with page("Runs", "Every run is kept until you delete it, even if this tab is closed or the computer restarts.") as ws:
    runs = ws.store.runs()
    if not runs:
        st.info("There are no runs yet.", icon=":material/info:")
        st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
    pages = math.ceil(len(runs) / RUNS_A_PAGE)
    first = RUNS_A_PAGE * (st.pagination(pages) - 1) if pages > 1 else 0
    for run in runs[first : first + RUNS_A_PAGE]:
        with st.container(border=True, key=f"run-{run.id}"):
            show_run(ws, run)
    if names := ws.desk.upload_names():
        st.subheader("Uploaded files", anchor=False)
        st.text("\n".join(sorted(names.values())))
        st.caption(literal(ws.uploads_note))
        hint = "Runs keep their own copy of their patients, and still open."
        st.button("Remove the uploads now", icon=":material/delete_sweep:", help=hint, on_click=ws.remove_uploads)
