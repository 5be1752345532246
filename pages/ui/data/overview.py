"""A look at the patients before training."""

from functools import partial

import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.inputs import ask
from pages.ui.tables import show_table
from pages.ui.text import literal
from pages.ui.views import show_open_tab
from pages.ui.workspace import Workspace
from survcore.data import summary
from survcore.data.cohort import Cohort
from survcore.evaluation.figures.curves import observed_figure
from survcore.figure import Figure


def show_cohort(ws: Workspace, cohort: Cohort) -> None:
    follow_up = ws.computed(summary.median_follow_up, cohort.outcome)
    patients, events, *competing, followed = st.columns(3 + cohort.outcome.has_competing)
    for place in competing:
        help = literal(f"These rule the event out: {cohort.spec.competing_in_words}.")
        place.metric("Competing events", f"{cohort.outcome.competing.sum():,}", help=help)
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
    left_out = (cohort.dropped["Row"] > 0).sum()  # the others are only in the second table
    flow = f"Patient flow ({left_out:,} left out)" if left_out else "Patient flow"
    views = {"Survival": _survival, "Baseline table": _baseline, "Missing values": _missing, flow: _flow}
    show_open_tab({title: partial(view, ws, cohort) for title, view in views.items()}, "data/view")


def _survival(ws: Workspace, cohort: Cohort) -> None:
    by = ask(
        st.selectbox,
        "Compare survival by",
        ws.state.data.compare_by,
        None,
        options=cohort.columns.columns.tolist(),
        format_func=cohort.spec.column_in_words,
        index=None,
        placeholder="All patients together",
        help="Numbers are cut into thirds. The test asks whether the curves differ by more than chance.",
        width=360,
    )
    show_figure(ws.computed(_survival_figure, cohort, by), "observed-survival")


def _survival_figure(cohort: Cohort, by: str | None) -> Figure:
    groups = summary.as_groups(cohort.columns[by]) if by else None
    observed = "Observed risk" if cohort.outcome.has_competing else "Observed survival"
    title = " ".join(filter(None, [observed, by and f"by {cohort.spec.column_in_words(by)}", cohort.spec.caveat]))
    return observed_figure(cohort.outcome, cohort.spec, groups, title)


def _baseline(ws: Workspace, cohort: Cohort) -> None:
    table = ws.computed(summary.baseline_table, cohort)
    which = "The first predictors" if cohort.predictors.shape[1] > summary.MOST_DESCRIBED else "The predictors"
    st.caption(f"{which}, as in a paper's first table. Percentages are of the patients with a value.")
    show_table(table, "baseline_table.csv")


def _missing(ws: Workspace, cohort: Cohort) -> None:
    table = ws.computed(summary.missingness, cohort)
    if table.empty:
        st.caption("No predictor has a missing value.")
        return
    st.caption("No patient is dropped for a gap. It is filled with the typical value of the training patients.")
    share = st.column_config.ProgressColumn("Share of patients", format="percent", min_value=0, max_value=1)
    table = table.assign(**{table.columns[0]: table.iloc[:, 0].map(cohort.spec.column_in_words)})
    show_table(table, column_config={"Share": share})


def _flow(ws: Workspace, cohort: Cohort) -> None:
    who = f"told apart by “{cohort.spec.id}”" if cohort.spec.id else "one for each row, as there is no ID column"
    st.caption(literal(f"From the rows of the table to the patients that the model learns from, {who}."))
    show_table(cohort.flow)
    if len(cohort.dropped):
        show_table(cohort.dropped, "patients_left_out.csv")
