"""The column that times the event, such as a date of death. Its content finds it, not its place among the times."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.intake import Intake
from survcore.data.outcome.times import Times
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.questions import Answer
from survcore.stats.outcome import CENSORED, EVENT

_MOST_EVENTS, _FEW_CENSORED = 0.8, 0.25  # the shares of each for which an event's own column is filled
_ALL_BUT_SLIPS = 0.98
_FEWEST_EVENTS = 10  # for a column that the user did not name


def settle_event_time(times: Times, end: Floats, status: Floats, rows: pd.Index, intake: Intake) -> str:
    """The event's own column, or "". One that the user did not name is asked about if it would change any outcome."""
    spec = intake.spec
    if spec.event_time is None:
        named = [name for name in spec.time_columns if spec.time_fallbacks and _is_events_own(times, name, status)]
        own = [spec.event] if spec.event_if_filled and spec.event in times.written else named
        if own:
            intake.decide(event_time=own[0])
        elif not intake.inquiry.awaits("event_values", "status"):
            _ask_about_spare(times, end, status, rows, intake)
    name = intake.spec.event_time or ""
    if name and spec.event_time_conflicts is None and not intake.inquiry.awaits("event_values", "status"):
        _ask_about_conflicts(name, conflicts(times.written[name], status), rows, intake)
    return name


def conflicts(event_time: Floats, status: Floats) -> Bools:
    """The rows whose status says that nothing happened, though the event has a time."""
    return np.asarray((status == CENSORED) & ~np.isnan(event_time))


def _shares(times: Times, name: str, status: Floats) -> tuple[float, float]:
    filled = ~np.isnan(times.written[name])
    of_events, of_censored = (
        filled[status == each].mean() if (status == each).any() else np.nan for each in (EVENT, CENSORED)
    )
    return of_events, of_censored


def _is_events_own(times: Times, name: str, status: Floats) -> bool:
    of_events, of_censored = _shares(times, name, status)
    return (of_events >= _MOST_EVENTS and of_censored <= _FEW_CENSORED) or (of_events > 0 and of_censored == 0)


def _ask_about_spare(times: Times, end: Floats, status: Floats, rows: pd.Index, intake: Intake) -> None:
    spec, event = intake.spec, status == EVENT
    for name, own in times.written.items() if event.sum() >= _FEWEST_EVENTS else ():
        of_events, of_censored = _shares(times, name, status)
        if name in spec.outcome_columns or not (of_events >= _MOST_EVENTS and of_censored <= _FEW_CENSORED):
            continue
        # A relapse also comes mostly to those who die, but before the end of their follow-up.
        timed = event & ~np.isnan(own)
        mirrors = of_events >= _ALL_BUT_SLIPS and of_censored <= 1 - _ALL_BUT_SLIPS
        if not mirrors and (own[timed] < end[timed]).mean() > 1 - _MOST_EVENTS:
            continue
        unrelated = Answer("it dates something else", {"event_time": ""})
        if conflicts(own, status).any():
            _ask_about_conflicts(name, conflicts(own, status), rows, intake, unrelated)
        elif (differs := timed & (np.floor(own) != np.floor(end))).any():
            intake.ask(
                "event_time",
                f"Column {quoted(name)} is filled only for patients with the event, and for {differs.sum():,} of them "
                f"it differs from {quoted_list(spec.time_columns)}. Is it the date of the event?",
                [Answer("yes: time the event by it", {"event_time": name}), unrelated],
                [name],
                rows[differs],
            )
        return


def _ask_about_conflicts(name: str, conflicting: Bools, rows: pd.Index, intake: Intake, *further: Answer) -> None:
    if not conflicting.any():
        return
    labels = {"event": "they had the event then", "censored": "the status is right", "leave_out": "leave them out"}
    naming = {"event_time": name} if further else {}
    intake.ask(
        "event_time_conflicts",
        f"In {counted(int(conflicting.sum()), 'row')} ({listing(rows[conflicting])}), {quoted(intake.spec.event)} says "
        f"that the event did not happen, but {quoted(name)} gives a time for it.",
        [*(Answer(label, naming | {"event_time_conflicts": how}) for how, label in labels.items()), *further],
        [intake.spec.event, name],
        rows[conflicting],
    )
