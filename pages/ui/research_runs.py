"""Finished runs: side by side, their search, and as code."""

from contextlib import suppress
from functools import partial
from string import ascii_uppercase

import streamlit as st

from pages.ui.findings import download, show_table
from pages.ui.session import Workspace
from pages.ui.settings import use_settings
from pages.ui.text import literal
from pages.ui.views import side_by_side
from survcore.data.examples import EXAMPLES
from survcore.errors import InputError
from survcore.export.tables import csv_bytes, file_name
from survcore.runs.compare import differing_settings, measures_table, paired_differences, training_figures
from survcore.runs.history import trials_figure
from survcore.runs.recipes import PLAN_FILE, as_command, as_python
from survcore.runs.search_review import setting_importance, setting_importance_figure, trials_table

MOST_COMPARED = 4


def _finished_runs(ws: Workspace) -> dict[str, str]:
    """Names by ID, newest first. The Runs page reports on those that are damaged."""
    names = {}
    runs = ws.store.runs()
    for place, run in enumerate(runs):
        with suppress(InputError):
            if (record := run.record()).kind == "fit" and ws.status(run.id).state == "finished":
                names[run.id] = f"{len(runs) - place}. {record.name}"
    return names


def show_comparison(ws: Workspace) -> None:
    if len(names := _finished_runs(ws)) < 2:
        st.info("Train at least two models to compare them.", icon=":material/info:")
        st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
        return
    chosen = ws.widget(
        st.multiselect,
        "Runs",
        key="research.compared",
        default=list(names)[:2],
        options=list(names),
        format_func=names.get,
        max_selections=MOST_COMPARED,
        select_all=False,
        help="Runs with the same patients, validation and seed share their splits, and are compared in pairs.",
    )
    letters = dict(zip(ascii_uppercase, chosen, strict=False))
    results = {letter: result for letter, run_id in letters.items() if (result := ws.result(run_id))}
    if len(results) < 2:
        st.caption("Pick two or more.")
        return
    st.markdown(
        "  \n".join(f"**{letter}**: {literal(names[run_id].partition(' ')[2])}" for letter, run_id in letters.items())
    )
    differing, measures, paired = ws.cached(
        ("comparison", *chosen),
        lambda: (differing_settings(results), measures_table(results), paired_differences(results)),
    )
    with st.container(border=True, key="paired"):
        for (first, second), difference in paired.items():
            st.markdown(f"C-index of **{first}** less **{second}**: {literal(f'{difference:+.3f}')}")
        st.caption(
            "Paired, with a 95% interval. Picking the best of many runs flatters it: confirm it on new patients."
        )
    grid = st.grid(2 if len(results) == 2 else 1, min_column_width=420, gap=("small", "large"))
    for title, table in (("Held-out measures", measures), ("Settings that differ", differing)):
        with grid.container():
            shown = table.rename_axis(title).reset_index()
            show_table(shown) if len(shown) else st.caption("These runs have the same settings.")
            help = "This table, for a spreadsheet."
            download(f"{title} (CSV)", partial(csv_bytes, shown), file_name(title, "csv"), help)
    side_by_side(training_figures(results), "training")


def show_search(ws: Workspace) -> None:
    result = ws.require_result()
    if not (trials := result.trials):
        st.info("This run made no search. Choose Tune on the Train page to make one.", icon=":material/info:")
        st.page_link("pages/train.py", label="Go to Train", icon=":material/arrow_forward:")
        return
    shares = ws.cached(("setting importance", ws.run_id), lambda: setting_importance(trials))
    importance = [setting_importance_figure(result.plan.model, shares)] if len(shares) else []
    side_by_side([trials_figure(trials), *importance], "search")
    table = trials_table(trials)
    st.dataframe(table, hide_index=True, height=250)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = table.loc[table["state"] != "failed", "trial"].tolist()
        winner = next(each.number + 1 for each in trials if each.settings.items() <= result.model.settings.items())
        help = "It starts at the one that the search chose."
        number = ws.widget(
            st.selectbox, "Trial", key=f"{ws.run_id}.trial", default=winner, options=numbers, help=help, width=140
        )
        help = "Put them on the Train page. As these patients chose them, a new run’s C will flatter a little."
        if st.button("Use these settings", type="primary", icon=":material/arrow_forward:", help=help):
            use_settings(ws, result.plan.model, result.model.settings | trials[number - 1].settings)
            st.switch_page("pages/train.py")
        download("Trials (CSV)", lambda: csv_bytes(table), "trials.csv", "Every trial, with its settings and score.")


def show_recipes(ws: Workspace) -> None:
    result = ws.require_result()
    example = next((key for key, each in EXAMPLES.items() if each.title == result.cohort.name), None)
    joined = ws.upload(ws.get("data.second.upload"))
    own = joined and joined.digest in ws.store.run(str(ws.run_id)).record().uploads
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ask = partial(ws.widget, st.text_input, width=260)
        default, help = f"{example}.csv" if example else result.cohort.name, "Its name or path on your computer."
        file = ask("Your table", key=f"{ws.run_id}.file", default=default, help=help)
        default, help = joined.name if joined and own else "", "Only if the run joined a second table to the first."
        second = ask("Second table", key=f"{ws.run_id}.second", default=default, help=help, placeholder="None")
        download("Plan", lambda: result.plan.to_json().encode(), PLAN_FILE, "Every choice behind this run.")
        if example:
            help = "The example’s patients, as a file."
            download("Example table", lambda: csv_bytes(EXAMPLES[example].load()), f"{example}.csv", help)
    st.markdown("**As a command**")
    st.caption("For bash or zsh, in a folder with the table and the plan. It gives the same numbers as this run.")
    st.code(as_command(result.plan, file, second), "bash", wrap_lines=True)
    st.markdown("**As Python**")
    st.code(as_python(result.plan, file, second), "python")
