"""The tab that sets the model against its rivals."""

from collections.abc import Callable

import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.tables import show_table
from pages.ui.text import literal
from survcore.report.findings import Findings


def show_contest(findings: Findings, show_plot: Callable[[], None]) -> None:
    table = findings.contest.table()
    show_table(table, as_text=True)
    st.caption(literal(" ".join(findings.contest_notes())))
    download_table("Comparison (CSV)", table, "comparison.csv", "This table, for a spreadsheet.")
    show_plot()
    if findings.plan and not findings.plan.compare:
        st.caption("To add a lasso, a forest, boosting or a score, open “Compare with other models” on the Train page.")
