"""A validation on the page: the verdict, the downloads, and a tab for each question that a reviewer asks."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import Offer, download, download_menu, download_table
from pages.ui.inputs import ask
from pages.ui.results.ratios import show_ratios
from pages.ui.results.rivals import show_contest
from pages.ui.results.state import FindingsState
from pages.ui.tables import show_table
from pages.ui.text import literal
from pages.ui.views import show_open_tab
from pages.ui.workspace import Workspace
from survcore.evaluation.assessment import MEASURES
from survcore.evaluation.figures.over_time import proportionality_figure, proportionality_note, proportionality_table
from survcore.evaluation.figures.risk_groups import risk_group_table
from survcore.evaluation.figures.subgroups import SUBGROUP_MEASURES, subgroup_figure, usual_subgroups
from survcore.evaluation.influence import NotEstimable
from survcore.figure import Figure
from survcore.report.cohorts import cohorts_side_by_side
from survcore.report.findings import OPTIMISM_CAVEAT, Findings, figure_or_reason
from survcore.stats.estimate import Estimate

_MOST_OPTIONS = 2000
_MOST_ROWS_AS_TEXT = 15


def report_download(findings: Findings) -> None:
    def report() -> bytes:
        from survcore.report.document import report_html  # matplotlib loads slowly, so that waits for a click

        return report_html(findings)

    download("Report", report, "report.html", "One file that opens offline and prints. It names no patient.")


def more_downloads(findings: Findings, offers: Mapping[str, Offer]) -> None:
    """A menu of the files that few need: these, and the ZIP of everything."""

    def everything() -> bytes:
        from survcore.report.outputs import bundle

        return bundle(findings)

    download_menu("More", {**offers, "Everything (ZIP), with patients’ IDs": Offer(everything, "results.zip")})


class FindingsView:
    """`findings` must come from `ws.computed`, so that their figures are remembered too."""

    def __init__(self, ws: Workspace, state: FindingsState, findings: Findings) -> None:
        self._ws, self._state, self._findings = ws, state, findings

    def verdict(self) -> None:
        review = self._findings.review
        with st.container(border=True, key="verdict"):
            points = "".join(f"\n- {literal(sentence)}" for sentence in self._findings.verdict.sentences)
            st.markdown(f"**{literal(self._findings.title)}**\n{points}")
            with st.container(horizontal=True, gap="medium"):
                for name, found in review.measures.items():
                    _metric(f"C-index, {review.titles[name]}", found["harrell_c"], MEASURES["harrell_c"].help, ".3f")
                if review.gain:
                    help = "Paired by patient. It ranks better than Cox only if the whole interval is above zero."
                    _metric("Difference", review.gain, help, "+.3f")
                if optimism := self._findings.optimism.get(review.name):
                    _metric("Optimism-corrected C", Estimate(optimism.corrected), OPTIMISM_CAVEAT, ".3f")
        for caution in self._findings.cautions:
            st.caption(literal(caution))

    def tabs(self, extra: dict[str, Callable[[], None]], cuts_input: Callable[[], None] = lambda: None) -> None:
        judged = bool(self._findings.review.held_out)
        views: dict[str, Callable[[], None]] = {"Risk groups": partial(self._risk_groups, cuts_input)} if judged else {}
        views |= extra
        if judged:
            views["Measures"] = self._measures
            views["Calibration"] = partial(self._figures, "Calibration", "Decision curve")
            views["Over time"] = self._over_time
            views["Subgroups"] = self._subgroups
        if not self._findings.plan and self._findings.model.characteristics:
            views["Both cohorts"] = self._both_cohorts
        if self._findings.review.opponents:
            views["Other models"] = partial(show_contest, self._findings, partial(self._figures, "Other models"))
        if ratios := self._findings.ratios:
            plot = partial(self._figures, "Hazard ratios")
            views["Hazard ratios"] = partial(show_ratios, self._state.ratios, ratios, plot)
        show_open_tab(views, f"{self._state.key}/tab")

    def _figures(self, *names: str) -> None:
        grid = st.grid(min(2, len(names)), min_column_width=420, gap=("small", "large"))
        for name in names:
            with grid.container():
                self._figure(name, self._ws.computed(_named_figure, self._findings, name))

    def _figure(self, name: str, figure: Figure | str) -> None:
        if isinstance(figure, Figure):
            show_figure(figure, name)
        else:
            st.info(literal(figure), icon=":material/info:")

    def _risk_groups(self, cuts_input: Callable[[], None]) -> None:
        self._figures("Risk groups")
        cuts_input()
        show_table(self._ws.computed(risk_group_table, self._findings.review), as_text=True)

    def _over_time(self) -> None:
        self._figures("AUC over time", "Brier score over time")
        review = self._findings.review
        try:
            found = review.proportionality
        except NotEstimable:
            self._figures("Proportional hazards")
            return
        grid = st.grid(2, min_column_width=420, gap=("small", "large"))
        with grid.container():
            menu = {"options": list(found.tests), "format_func": review.cohort.spec.column_in_words}
            name = ask(st.selectbox, "Effect over time of", self._state.changing, found.strongest.predictor, **menu)
            self._figure("Proportional hazards", self._ws.computed(proportionality_figure, review, name))
        with grid.container():
            show_table(proportionality_table(review), as_text=len(found.tests) <= _MOST_ROWS_AS_TEXT)
            st.caption(proportionality_note(review))

    def _both_cohorts(self) -> None:
        table = self._ws.computed(cohorts_side_by_side, self._findings.model, self._findings.review.cohort)
        show_table(table, as_text=True)

    def _measures(self) -> None:
        table = self._findings.table()
        show_table(table, as_text=True)
        for note in self._findings.notes():
            st.caption(literal(note))
        download_table("Measures (CSV)", table, "measures.csv", "This table, for a spreadsheet.")

    def _subgroups(self) -> None:
        review = self._findings.review
        usual = usual_subgroups(review)
        offered = [
            *usual,
            *review.cohort.others.columns[:_MOST_OPTIONS],
            *review.cohort.predictors.columns[:_MOST_OPTIONS],
        ]
        with st.container(horizontal=True):
            columns = ask(
                st.multiselect,
                "Split the patients by",
                self._state.subgroups,
                usual,
                options=list(dict.fromkeys(offered)),
                format_func=review.cohort.spec.column_in_words,
                max_selections=6,
                select_all=False,
                help="Numbers are cut into thirds.",
            )
            name = ask(
                st.selectbox,
                "Compare",
                self._state.subgroup_measure,
                "harrell_c",
                options=list(SUBGROUP_MEASURES),
                format_func=review.label,
                width=220,
                help="How well each subgroup is ranked, or whether its risks are right on average.",
            )
        if columns:
            make = partial(subgroup_figure, review, columns, name)
            self._figure("Subgroups", self._ws.computed(figure_or_reason, "Subgroups", make))
        if "Splits" in self._findings.figure_makers():
            self._figures("Splits")


def _named_figure(findings: Findings, name: str) -> Figure | str:
    return figure_or_reason(name, findings.figure_makers()[name])


def _metric(label: str, found: Estimate, help: str, style: str) -> None:
    if found.estimate is not None:
        below = "Not held out" if found.low is None else f"95% interval {found.low:{style}} to {found.high:{style}}"
        st.metric(label, f"{found.estimate:{style}}", width="content", delta_description=below, help=help)
