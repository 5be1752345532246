"""Choosing the follow-up time and the event."""

from typing import Any

import streamlit as st

from pages.ui.data.state import OutcomeState, StatusState
from pages.ui.inputs import ask
from pages.ui.text import literal
from pages.ui.workspace import Workspace
from survcore.data.outcome.follow_up import is_event_date, lacks_censoring_time
from survcore.data.outcome.proposal import Proposal, propose_outcome
from survcore.data.outcome.status import MOST_STATUSES, Statuses, describe_statuses
from survcore.data.outcome.times import unit_in_name
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec, Meaning
from survcore.messages import quoted_list
from survcore.tables.reading import Table

_FORMS = {False: "A length of time", True: "Two dates"}
_MEANINGS: dict[Meaning, str] = {
    "event": "Event",
    "competing": "Competing",
    "censored": "Still followed",
    "unknown": "Unknown",
}


def outcome_input(
    ws: Workspace, state: OutcomeState, table: Table, base: CohortSpec | None = None
) -> CohortSpec | None:
    """`base` with the outcome that the user describes, or None while something is still to choose.

    The choices start from `base` where this table has its columns, and otherwise from a proposal.
    """
    if base and all(name in table.kinds for name in filter(None, (base.start, *base.time_columns, base.event))):
        proposal = Proposal(base.time_columns, base.event, base.start)
    else:
        proposal = ws.computed(propose_outcome, table)
    left, right = st.columns(2, gap="large")
    with left:
        timing = _time_input(state, table, proposal, base)
    with right:
        event = ask(
            st.selectbox,
            "Status column",
            state.event,
            proposal.event,
            options=list(table.kinds),
            index=None,
            help="Says whether the event, such as death, happened. A date that is filled only if it did will do too.",
        )
        if not event or not timing:
            st.info(f"Choose the {'time' if event else 'status'} column to go on.", icon=":material/touch_app:")
            return None
        spec = (base or CohortSpec(time=timing["time"], event=event)).but(**timing)
        return _status_input(
            ws, state.status[event], table, spec if spec.event == event else spec.with_event(event, None)
        )


def _time_input(
    state: OutcomeState, table: Table, proposal: Proposal, base: CohortSpec | None
) -> dict[str, Any] | None:
    forms: dict[str, Any] = {"options": list(_FORMS), "format_func": _FORMS.get, "horizontal": True}
    dated = ask(st.radio, "Follow-up is given as", state.dated, bool(proposal.start), **forms)
    columns: dict[str, Any] = {"options": list(table.kinds)}
    proposed = proposal.times if dated == bool(proposal.start) else ()
    start = study_end = None
    if dated:
        help = "Time zero: the day of diagnosis, surgery or enrolment."
        start = ask(st.selectbox, "Start date column", state.start, proposal.start, index=None, help=help, **columns)
    help = "From time zero to the event, or to the last contact. With several, the event is timed by its own column."
    label, choice = ("End date columns", state.ends) if dated else ("Time column", state.times)
    times = ask(st.multiselect, label, choice, list(proposed), help=help, select_all=False, **columns)
    if dated:
        help = "Patients without an end date count as followed until this day, and later events are not counted."
        study_end = ask(st.text_input, "End of study, if any", state.study_end, "", placeholder="YYYY-MM-DD", help=help)
    if not times or (dated and not start):
        return None
    known = base.time_unit if base and base.time == times[0] and base.time_unit in DAYS_PER_UNIT else ""
    unit = ask(
        st.selectbox,
        "Count time in" if dated else "Time unit",
        state.date_unit if dated else state.unit[times[0]],
        known or ("days" if dated else unit_in_name(times[0]) or None),
        options=list(DAYS_PER_UNIT),
        index=None,
        placeholder="Not stated",
        help="Labels the plots, and lets results speak of one-year or five-year risk.",
    )
    study_end = (study_end or "").strip() or None
    return {"time": times[0], "time_fallbacks": times[1:], "time_unit": unit, "start": start, "study_end": study_end}


def _statuses(table: Table, column: str) -> Statuses:
    return describe_statuses(table.frame[column])


def _status_input(ws: Workspace, state: StatusState, table: Table, spec: CohortSpec) -> CohortSpec | None:
    column = table.frame[spec.event]
    distinct = column.nunique()
    if is_event_date(spec, table.kinds):
        st.caption(f"The event happened where this column is filled: {column.count():,} of {len(column):,} rows.")
        if not lacks_censoring_time(spec):
            return spec
        how = "Type the end of the study, or add" if spec.start else "Add"
        st.info(f"How long were the others followed? {how} the column of their last follow-up.", icon=":material/help:")
        return None
    if column.hasnans and (spec.event_if_filled or not 2 <= distinct <= MOST_STATUSES):
        label = f"The event happened wherever this column is filled ({column.count():,} of {len(column):,} rows)"
        if ask(st.checkbox, label, state.event_if_filled, spec.event_if_filled):
            return spec.but(event_if_filled=True)
    statuses = ws.computed(_statuses, table, spec.event)
    default = [value for value, meaning in statuses.meanings(spec).items() if meaning == "event"]
    hinted = () if default else statuses.proposed
    values = ask(
        st.pills,
        "Which values mean that the event happened?",
        state.event_values,
        default,
        options=list(statuses.counts),
        selection_mode="multi",
        format_func=lambda value: f"**{literal(value)}** · {statuses.counts[value]:,} rows",
        help="Pick several for a combined endpoint, such as death or transplant.",
    )
    if not values:
        likely = f" By the words, it may be {quoted_list(hinted)}." if hinted else ""
        st.info(literal(f"Click the value that means the event.{likely}"), icon=":material/touch_app:")
        return None
    coded = spec if set(values) == set(default) else spec.with_event(spec.event, tuple(values))
    return _meanings_input(state, spec, statuses, statuses.meanings(coded))


def _meanings_input(
    state: StatusState, spec: CohortSpec, statuses: Statuses, settled: dict[str, Meaning | None]
) -> CohortSpec | None:
    """Ask what the statuses mean that are not the event, unless there is only the one that can't be anything else."""
    events = tuple(value for value, meaning in settled.items() if meaning == "event")
    others = {value: meaning for value, meaning in settled.items() if meaning != "event"}
    spec = spec.with_event(spec.event, events)
    if list(others.values()) in ([], ["censored"]):
        return spec
    st.markdown(
        "**What do the others mean?**",
        help="A competing event, such as a death from another cause, rules the event out. Still followed covers those "
        "alive at their last contact, or lost. Patients whose status is unknown are left out.",
    )
    chosen = {
        value: ask(
            st.radio,
            f"{literal(value)} · {statuses.counts[value]:,} rows",
            state.meanings[value],
            meaning,
            options=list(_MEANINGS),
            format_func=_MEANINGS.get,
            index=None,
            horizontal=True,
        )
        for value, meaning in others.items()
    }
    if unsaid := [value for value, meaning in chosen.items() if meaning is None]:
        st.info(literal(f"Say what {quoted_list(unsaid)} means."), icon=":material/touch_app:")
        return None
    return spec.but(statuses=chosen)
