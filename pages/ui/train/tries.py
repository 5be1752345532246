"""Sliders that answer: trial runs that follow the sliders, and the last few runs to compare them with."""

from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from pages.ui.data.cohort import ChosenCohort
from pages.ui.tables import show_table
from pages.ui.train.settings import chosen_plan
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.tries import BEST_FLATTERS, distinguishing_labels, tries_table
from survcore.service.store import Run

MOST_EARLIER = 4
# Runs older than this many are not looked at, so that a full store slows no click.
_MOST_SEARCHED = 40


@dataclass(frozen=True)
class Try:
    """A run, and its settings that differ from those of the others shown. It has no result until it ends."""

    run: Run
    label: str
    result: Result | None

    @property
    def name(self) -> str:
        return self.run.record().short_title


def _finished_on(ws: Workspace, digest: str) -> list[tuple[Run, Plan]]:
    found = []
    for run in ws.store.runs()[:_MOST_SEARCHED]:
        with suppress(InputError):
            record = run.record()
            if (record.cohort, record.kind) == (digest, "fit") and ws.status(run).state == "finished":
                found.append((run, ws.computed(run.plan)))
    return found


def recent_tries(ws: Workspace, run: Run) -> list[Try]:
    """This run, then the last few others on its cohort, each with settings of its own."""
    runs, plans = [run], [ws.computed(run.plan)]
    for other, plan in _finished_on(ws, run.record().cohort):
        if len(runs) <= MOST_EARLIER and plan not in plans:
            with suppress(InputError):
                ws.result(other)
                runs, plans = [*runs, other], [*plans, plan]
    return [Try(each, label, ws.result(each)) for each, label in zip(runs, distinguishing_labels(plans), strict=True)]


def show_tries(ws: Workspace, tries: list[Try]) -> None:
    """The held-out results of those that have ended, once there is something to compare."""
    place = st.container(key="tries", gap="xsmall")  # Always there, so that the charts below keep their place.
    if len(tries) > 1:
        ended = [each for each in tries if each.result]
        results = [each.result for each in ended if each.result]
        table = ws.computed(tries_table, results, [each.name for each in ended], [each.label for each in ended])
        with place:
            show_table(table, as_text=True)
            st.caption(f"Dashed lines are the earlier runs’ validation curves. {BEST_FLATTERS}")


def start_run(ws: Workspace, chosen: ChosenCohort, trial: bool = False) -> None:
    """Train as the page stands. The state is read afresh, as the same click may have ended an edit."""
    plan = chosen_plan(ws.state.train, chosen)
    if chosen.run:
        ws.state.train.cohort_of_run.set(chosen.run.id)
    ws.start(chosen.cohort, chosen.uploads, plan, trial=trial)
    ws.state.model.which.clear()


def follow_sliders(ws: Workspace, chosen: ChosenCohort) -> None:
    """If the switch is on, replace the run under way by a trial of the present settings, or by an equal earlier run."""
    if not ws.state.train.follow_sliders.get(False):
        return
    with suppress(InputError):  # The page says what is wrong with the plan.
        plan, run = chosen_plan(ws.state.train, chosen), ws.run
        under_way = run if run and ws.status(run).active and run.record().cohort == chosen.cohort.digest else None
        if under_way and under_way.plan() == plan:
            return
        if same := next((each for each, own in _finished_on(ws, chosen.cohort.digest) if own == plan), None):
            ws.state.run.set(same.id)
        else:
            start_run(ws, chosen, trial=True)
        # Only now: a redraw that overlaps this call would otherwise find the cancelled run open, and stand still on it.
        if under_way:
            ws.cancel(under_way)
        shown = {each.id for each, _ in _finished_on(ws, chosen.cohort.digest)[: MOST_EARLIER + 1]}
        ws.files.prune_trials(chosen.cohort.digest, keep=shown)
