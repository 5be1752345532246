"""Finished runs: side by side, their search, and as code."""

import streamlit as st

from pages.ui.downloads import download, download_name, download_table, name_downloads_after
from pages.ui.frame import next_step, require_result
from pages.ui.inputs import ask
from pages.ui.tables import show_table
from pages.ui.text import literal
from pages.ui.train.settings import use_settings
from pages.ui.views import side_by_side
from pages.ui.workspace import Workspace
from survcore.data.examples import EXAMPLES
from survcore.export.tables import csv_bytes, file_name
from survcore.runs.compare import differing_settings, measures_table, paired_table, training_figures
from survcore.runs.history import trials_figure
from survcore.runs.recipes import PLAN_FILE, as_command, as_python
from survcore.runs.search_review import (
    setting_importance,
    setting_importance_figure,
    trial_settings,
    trials_table,
    winning_trial,
)
from survcore.runs.tries import BEST_FLATTERS

MOST_COMPARED = 4


def _finished_runs(ws: Workspace) -> dict[str, str]:
    """Titles by ID, newest first. The Runs page reports on those that are damaged."""
    fits = {run: record for run, record in ws.store.records().items() if record.kind == "fit" and not record.trial}
    return {run.id: record.title for run, record in fits.items() if ws.status(run).state == "finished"}


def show_comparison(ws: Workspace) -> None:
    if len(names := _finished_runs(ws)) < 2:
        next_step("Train at least two models to compare them.", "train", "Train a model")
        return
    chosen = ask(
        st.multiselect,
        "Runs",
        ws.state.research.compared,
        list(names)[:2],
        options=list(names),
        format_func=names.get,
        max_selections=MOST_COMPARED,
        select_all=False,
        help="Runs with the same patients, validation and seed share their splits, and are compared in pairs.",
    )
    runs = {ws.store.run(run_id).record().short_title: ws.store.run(run_id) for run_id in chosen}
    results = {label: result for label, run in runs.items() if (result := ws.result(run))}
    if len(results) < 2:
        st.caption("Pick two or more.")
        return
    name_downloads_after(" and ".join(results))
    st.markdown("  \n".join(literal(names[run_id]) for run_id in chosen))
    differing, measures = ws.computed(differing_settings, results), ws.computed(measures_table, results)
    paired = ws.computed(paired_table, results)
    with st.container(border=True, key="paired"):
        show_table(paired, as_text=True)
        st.caption(f"Paired, with 95% intervals. A lower Brier score is better. {BEST_FLATTERS}")
    grid = st.grid(2 if len(results) == 2 else 1, min_column_width=420, gap=("small", "large"))
    for title, table in (("Held-out measures", measures), ("Settings that differ", differing)):
        with grid.container():
            shown = table.rename_axis(title).reset_index()
            show_table(shown, as_text=True) if len(shown) else st.caption("These runs have the same settings.")
            help = "This table, for a spreadsheet."
            download_table(f"{title} (CSV)", shown, file_name(title, "csv"), help)
    side_by_side(training_figures(results), "training")


def show_search(ws: Workspace) -> None:
    run, result = require_result(ws)
    state = ws.state.research.runs[run.id]
    st.markdown(f"**{literal(run.record().title)}**")
    trials = result.trials
    shares = ws.computed(setting_importance, trials)
    importance = [setting_importance_figure(result.plan.model, shares)] if len(shares) else []
    side_by_side([trials_figure(trials), *importance], "search")
    table = trials_table(trials)
    show_table(table, height=250)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = table.loc[table["state"] != "failed", "trial"].tolist()
        help = "It starts at the one that the search chose."
        number = ask(st.selectbox, "Trial", state.trial, winning_trial(result), options=numbers, help=help, width=140)
        help = "Put them on the Train page. As these patients chose them, a new run’s C will flatter a little."
        if st.button("Use these settings", type="primary", icon=":material/arrow_forward:", help=help):
            use_settings(ws.state.train, result.plan.model, trial_settings(result, number))
            st.switch_page("pages/train.py")
        download_table("Trials (CSV)", table, "trials.csv", "Every trial, with its settings and score.")


def show_recipes(ws: Workspace) -> None:
    run, result = require_result(ws)
    state = ws.state.research.runs[run.id]
    st.markdown(f"**{literal(run.record().title)}**")
    example = next((key for key, each in EXAMPLES.items() if each.title == result.cohort.name), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default, help = (
            download_name(f"{example}.csv") if example else result.cohort.name,
            "Its name or path on your computer.",
        )
        file = ask(st.text_input, "Your table", state.table, default, help=help, width=260)
        second = ""
        if joins := run.record().uploads[1:]:
            default = upload.name if (upload := ws.files.uploads.use(joins[0])) else "second-table.csv"
            second = ask(st.text_input, "Second table", state.second_table, default, help=help, width=260)
        download("Plan", lambda: result.plan.to_json().encode(), PLAN_FILE, "Every choice behind this run.")
        if example:
            help = "The example’s patients, as a file."
            download("Example table", lambda: csv_bytes(EXAMPLES[example].load()), f"{example}.csv", help)
    files = (file, second, download_name(PLAN_FILE))
    command, script = as_command(result.plan, *files), as_python(result.plan, *files)
    st.markdown("**As a command**")
    st.caption("For bash or zsh, in a folder with the table and the plan. It gives the same numbers as this run.")
    st.code(command, "bash", wrap_lines=True)
    st.markdown("**As Python**")
    st.code(script, "python")
    download("Script", script.encode, "repeat.py", "This program, as a file.")
