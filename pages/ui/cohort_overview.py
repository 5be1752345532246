"""A look at the patients before training."""

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data import summary
from survcore.data.cohort import Cohort
from survcore.evaluation.figures.curves import kaplan_meier_figure
from survcore.export.tables import csv_bytes
from survcore.figure import Figure


def show_cohort(ws: Workspace, cohort: Cohort) -> None:
    follow_up = ws.cached(("follow-up", cohort.digest), lambda: summary.median_follow_up(cohort.outcome))
    patients, events, followed = st.columns(3)
    patients.metric("Patients", f"{len(cohort):,}", help="One per ID, after those who can't be used are left out.")
    events.metric("Events", f"{cohort.outcome.events:,}", help="The events, more than the patients, limit a model.")
    followed.metric(
        "Median follow-up",
        "Not reached" if follow_up is None else literal(f"{summary.short_number(follow_up)} {cohort.spec.time_unit}"),
        help="How long the typical patient would have been followed without the event (reverse Kaplan-Meier).",
    )
    size = summary.enough_events(cohort)
    verdict = ":green-badge[Enough events]" if size.enough else ":orange-badge[Few events]"
    st.markdown(f"{verdict} :small[{literal(size)}]")
    flow = f"Patient flow ({len(cohort.dropped):,} left out)" if len(cohort.dropped) else "Patient flow"
    views = {"Survival": _survival, "Baseline table": _baseline, "Missing values": _missing, flow: _flow}
    for tab, view in zip(st.tabs(list(views), key="data/view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(ws, cohort)


def _survival(ws: Workspace, cohort: Cohort) -> None:
    by = ws.widget(
        st.selectbox,
        "Compare survival by",
        key="data.by",
        default=None,
        options=cohort.columns.columns.tolist(),
        index=None,
        placeholder="All patients together",
        help="Numbers are cut into thirds. The log-rank test asks whether the curves differ by more than chance.",
        width=360,
    )

    def figure() -> Figure:
        groups = summary.as_groups(cohort.columns[by]) if by else None
        title = " ".join(filter(None, ["Observed survival", by and f"by {by}", cohort.spec.caveat]))
        return kaplan_meier_figure(cohort.outcome, groups, title, cohort.spec.time_label, twins=cohort.groups)

    wording = (cohort.name, cohort.spec.caveat, cohort.spec.time_label)
    show_figure(ws.cached(("observed", cohort.digest, by, wording), figure), "observed-survival")


def _baseline(ws: Workspace, cohort: Cohort) -> None:
    table = ws.cached(("baseline table", cohort.digest), lambda: summary.baseline_table(cohort))
    which = "The first predictors" if cohort.predictors.shape[1] > summary.MOST_DESCRIBED else "The predictors"
    st.caption(f"{which}, as in a paper's first table. Percentages are of the patients with a value.")
    st.dataframe(table, hide_index=True)
    _download("baseline_table.csv", table)


def _missing(ws: Workspace, cohort: Cohort) -> None:
    table = ws.cached(("missing", cohort.digest), lambda: summary.missingness(cohort))
    if table.empty:
        st.caption("No predictor has a missing value.")
        return
    st.caption("No patient is dropped for a gap. It is filled with the typical value of the training patients.")
    share = st.column_config.ProgressColumn("Share of patients", format="percent", min_value=0, max_value=1)
    st.dataframe(table, hide_index=True, column_config={"Share": share})


def _flow(ws: Workspace, cohort: Cohort) -> None:
    who = f"told apart by “{cohort.spec.id}”" if cohort.spec.id else "one for each row, as there is no ID column"
    st.caption(literal(f"From the rows of the table to the patients that the model learns from, {who}."))
    st.dataframe(cohort.flow, hide_index=True)
    if len(cohort.dropped):
        st.dataframe(cohort.dropped.head(1000), hide_index=True, placeholder="")
        _download("patients_left_out.csv", cohort.dropped)


def _download(name: str, table: pd.DataFrame) -> None:
    st.download_button(
        "CSV",
        lambda: csv_bytes(table),
        name,
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
