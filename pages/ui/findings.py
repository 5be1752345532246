"""A validation on the page: the verdict, the downloads, and a tab for each question that a reviewer asks."""

import re
from collections.abc import Callable, Hashable
from functools import partial

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.session import Workspace
from pages.ui.text import literal
from pages.ui.views import show_open_tab
from survcore.evaluation.assessment import MEASURES
from survcore.evaluation.figures.groups import SUBGROUP_MEASURES, subgroup_figure, usual_subgroups
from survcore.evaluation.hazard_ratios import as_text, omissions
from survcore.export.tables import csv_bytes
from survcore.figure import Figure
from survcore.report.findings import OPTIMISM_CAVEAT, Findings, figure_or_reason
from survcore.stats.estimate import Estimate

_MOST_OPTIONS = 2000


def download(label: str, contents: Callable[[], bytes], name: str, help: str) -> None:
    st.download_button(label, contents, name, help=help, on_click="ignore", icon=":material/download:")


def show_report_downloads(findings: Findings) -> None:
    # These import matplotlib, which is slow, so that waits for a click.
    def report() -> bytes:
        from survcore.report.document import report_html

        return report_html(findings)

    def everything() -> bytes:
        from survcore.report.outputs import bundle

        return bundle(findings)

    download("Report", report, "report.html", "One file that opens offline and prints. It names no patient.")
    help = "The report, every figure, the model, the plan, and each patient’s held-out prediction with their ID."
    download("Everything (ZIP)", everything, "survcore-results.zip", help)


def show_table(frame: pd.DataFrame) -> None:
    # An interval stays on one line.
    frame = frame.map(lambda cell: re.sub(r"(?<=\d) to (?=-?\d)", "\xa0to\xa0", cell))
    st.table(frame.map(literal).rename(columns=literal), border="horizontal", hide_index=True)


class FindingsView:
    """`source` names what the findings were made from, for caching; `key` prefixes the choices made here."""

    def __init__(self, ws: Workspace, key: str, source: Hashable, findings: Findings) -> None:
        self._ws, self._key, self._source, self._findings = ws, key, source, findings

    def verdict(self) -> None:
        review = self._findings.review
        with st.container(border=True, key="verdict"):
            points = "".join(f"\n- {literal(sentence)}" for sentence in self._findings.verdict.sentences)
            st.markdown(f"**{literal(self._findings.title)}**\n{points}")
            with st.container(horizontal=True, gap="medium"):
                for name, found in review.measures.items():
                    _metric(f"C-index, {review.titles[name]}", found["harrell_c"], MEASURES["harrell_c"].help, ".3f")
                if review.gain:
                    help = "Paired by patient. The model beats Cox only if the whole interval is above zero."
                    _metric("Difference", review.gain, help, "+.3f")
                if optimism := self._findings.optimism.get(review.name):
                    _metric("Optimism-corrected C", Estimate(optimism.corrected), OPTIMISM_CAVEAT, ".3f")
        for caution in self._findings.cautions:
            st.caption(literal(caution))

    def tabs(self, extra: dict[str, Callable[[], None]]) -> None:
        judged = bool(self._findings.review.held_out)
        views: dict[str, Callable[[], None]] = {"Risk groups": partial(self._figures, "Risk groups")} if judged else {}
        views |= extra
        if judged:
            views["Measures"] = self._measures
            views["Calibration"] = partial(self._figures, "Calibration", "Decision curve")
            views["Over time"] = partial(
                self._figures, "AUC over time", "Brier score over time", "Proportional hazards"
            )
            views["Subgroups"] = self._subgroups
        if self._findings.cox:
            views["Hazard ratios"] = self._hazard_ratios
        show_open_tab(views, f"{self._key}/tab")

    def _figures(self, *names: str) -> None:
        makers = self._findings.figure_makers()
        grid = st.grid(min(2, len(names)), min_column_width=420, gap=("small", "large"))
        for name in names:
            with grid.container():
                self._figure(name, makers[name])

    def _figure(self, name: str, make: Callable[[], Figure], *choices: Hashable) -> None:
        figure = self._ws.cached((self._source, name, *choices), lambda: figure_or_reason(name, make))
        if isinstance(figure, Figure):
            show_figure(figure, name)
        else:
            st.info(literal(figure), icon=":material/info:")

    def _measures(self) -> None:
        table = self._findings.table()
        show_table(table)
        for note in self._findings.notes():
            st.caption(literal(note))
        download("Measures (CSV)", lambda: csv_bytes(table), "measures.csv", "This table, for a spreadsheet.")

    def _subgroups(self) -> None:
        review = self._findings.review
        usual = usual_subgroups(review)
        offered = [
            *usual,
            *review.cohort.others.columns[:_MOST_OPTIONS],
            *review.cohort.predictors.columns[:_MOST_OPTIONS],
        ]
        with st.container(horizontal=True):
            columns = self._ws.widget(
                st.multiselect,
                "Split the patients by",
                key=f"{self._key}.subgroups",
                default=usual,
                options=list(dict.fromkeys(offered)),
                max_selections=6,
                select_all=False,
                help="Numbers are cut into thirds.",
            )
            name = self._ws.widget(
                st.selectbox,
                "Compare",
                key=f"{self._key}.subgroup_measure",
                default="harrell_c",
                options=list(SUBGROUP_MEASURES),
                format_func=lambda each: MEASURES[each].label,
                width=220,
                help="How well each subgroup is ranked, or whether its risks are right on average.",
            )
        if columns:
            self._figure("Subgroups", partial(subgroup_figure, review, columns, name), tuple(columns), name)
        if "Splits" in self._findings.figure_makers():
            self._figures("Splits")

    def _hazard_ratios(self) -> None:
        ratios = self._findings.hazard_ratios
        grid = st.grid(2, min_column_width=420, gap=("small", "large"))
        with grid.container():
            self._figure("Hazard ratios", self._findings.figure_makers()["Hazard ratios"])
        with grid.container():
            st.dataframe(as_text(ratios), hide_index=True)
            for note in omissions(self._findings.review.cohort):
                st.caption(note)
            download("Hazard ratios (CSV)", lambda: csv_bytes(ratios), "hazard-ratios.csv", "This table, unrounded.")


def _metric(label: str, found: Estimate, help: str, style: str) -> None:
    if found.estimate is not None:
        below = "Not held out" if found.low is None else f"95% interval {found.low:{style}} to {found.high:{style}}"
        st.metric(label, f"{found.estimate:{style}}", width="content", delta_description=below, help=help)
