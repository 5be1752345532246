"""Each row's time and status, for every endpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.intake import Intake
from survcore.data.outcome.endings import Endings
from survcore.data.outcome.event_time import conflicts, settle_event_time
from survcore.data.outcome.status import MOST_LISTED, ask_about_blanks, describe_statuses, settle_meanings
from survcore.data.outcome.times import Times, day_number, read_times
from survcore.data.spec import CohortSpec, Endpoint, Meaning
from survcore.errors import InputError
from survcore.messages import counted, listing, quoted
from survcore.questions import Answer, one_of
from survcore.stats.outcome import CENSORED, COMPETING, EVENT
from survcore.tables.values import as_categories

_CODES: dict[Meaning, float] = {"censored": CENSORED, "event": EVENT, "competing": COMPETING, "unknown": np.nan}
_FURTHER: dict[str, Meaning] = {"or_events": "event", "competing_events": "competing"}


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The rows' endings for the spec's own endpoint and then for each further one, with times as `times` has them."""

    times: Times
    endpoints: list[Endings]


def is_event_date(spec: CohortSpec, kinds: Mapping[str, str]) -> bool:
    """Whether the status column is a date or a time, which is filled only if the event happened."""
    return spec.event in spec.time_columns or kinds[spec.event] == "date"


def lacks_censoring_time(spec: CohortSpec) -> bool:
    return spec.event == spec.time and not (spec.time_fallbacks or spec.study_end)


def read_follow_up(
    frame: pd.DataFrame, kinds: dict[str, str], unreadable: Mapping[str, pd.Index], intake: Intake
) -> FollowUp:
    """Settle the coding, the unit and the order of dates. `unreadable` has the rows whose gap was such as #VALUE!."""
    spec = intake.spec
    if is_event_date(spec, kinds):
        if lacks_censoring_time(spec):
            raise InputError(
                f"Column {quoted(spec.event)} is both the time and the event, so patients without the event have no "
                "time. Add the column of their last follow-up, or the end of the study.",
                fields=("time_fallbacks", "study_end"),
            )
        intake.decide(event_if_filled=True)
    if intake.spec.event_if_filled:
        own = _where_filled(frame[spec.event], EVENT, unreadable, intake)
        intake.decide(event_values=None, censored_values=None, competing=())
    else:
        own = _by_meaning(frame[spec.event], settle_meanings(frame[spec.event], intake))
    times = read_times(frame, kinds, intake)
    endpoints = [_timed(own, times, frame.index, unreadable, intake)]
    for field, meaning in _FURTHER.items():
        listed: tuple[Endpoint, ...] = getattr(spec, field)
        answered = {each[:2] for each in listed if each.value is not None}
        for each in (each for each in listed if each.value is not None or each[:2] not in answered):
            if each.value is None and (each.status == each.time or kinds[each.status] == "date"):
                found = _where_filled(frame[each.status], _CODES[meaning], unreadable, intake)
            else:
                found = _by_meaning(frame[each.status], _further_meanings(frame[each.status], each, field, intake))
            shared = each.time == spec.time != each.status
            endpoints.append(replace(found, time=endpoints[0].time if shared else times.written[each.time]))
    if spec.study_end is not None:
        endpoints = [_until(each, day_number(spec.study_end)) for each in endpoints]
    return FollowUp(times, endpoints)


def _by_meaning(column: pd.Series, meanings: Mapping[str, Meaning]) -> Endings:
    """Statuses, still without their times."""
    levels = as_categories(column).array
    values = [*levels.categories, ""]
    causes = np.array([f"{quoted(column.name)} is {quoted(value) if value else 'blank'}" for value in values], object)
    status = np.array([_CODES[meanings[value]] for value in values], np.float64)
    return Endings(np.full(len(column), np.nan), status[levels.codes], causes[levels.codes])


def _where_filled(column: pd.Series, code: float, unreadable: Mapping[str, pd.Index], intake: Intake) -> Endings:
    filled = column.notna().to_numpy()
    causes = np.array([f"{quoted(column.name)} is {state}" for state in ("blank", "filled")], object)
    unknown = _unknown(str(column.name), ~filled, column.index, unreadable, "the event did not happen", intake)
    return Endings(np.full(len(column), np.nan), np.where(unknown, np.nan, code * filled), causes[filled.astype(int)])


def _unknown(
    name: str, gaps: Bools, rows: pd.Index, unreadable: Mapping[str, pd.Index], blank_means: str, intake: Intake
) -> Bools:
    """Where a blank means something, a cell that said "unknown" or #VALUE! must not pass for one."""
    doubtful: Bools = gaps & rows.isin(unreadable.get(name, ()))
    if doubtful.any() and intake.spec.unreadable_cells is None:
        intake.ask(
            "unreadable_cells",
            f"Column {quoted(name)} has an error or a word for unknown in {counted(int(doubtful.sum()), 'row')} "
            f"({listing(rows[doubtful])}). A blank there would mean that {blank_means}.",
            one_of("unreadable_cells", {"leave_out": "leave these patients out", "blank": "take them as blank"}),
            [name],
            rows[doubtful],
        )
    return doubtful & (intake.spec.unreadable_cells == "leave_out")


def _further_meanings(column: pd.Series, endpoint: Endpoint, field: str, intake: Intake) -> dict[str, Meaning]:
    statuses = describe_statuses(column)
    values = statuses.proposed if endpoint.value is None else statuses.among([endpoint.value])
    if endpoint.value is not None and not values and len(statuses.counts) > 1:
        raise InputError(
            f"Column {quoted(column.name)} holds {statuses}, but not {quoted(endpoint.value)}.", fields=(field,)
        )
    if endpoint.value is None and not statuses.certain:
        answers = (
            Answer(f"{quoted(value)} means that it happened", {field: ((endpoint.time, endpoint.status, value),)})
            for value in list(statuses.counts)[:MOST_LISTED]
        )
        evidence = (
            f"Column {quoted(column.name)} holds {statuses}, and which of them is its event can't be told safely."
        )
        intake.ask("endpoint_value", evidence, answers, [column.name])
    only_events = len(values) == len(statuses.counts)
    if only_events and column.hasnans and intake.spec.blank_status is None:
        ask_about_blanks(column, statuses, intake)
    blank: Meaning = intake.spec.blank_status or "unknown" if only_events else "unknown"
    return {"": blank} | {value: _FURTHER[field] if value in values else "censored" for value in statuses.counts}


def _timed(
    endings: Endings, times: Times, rows: pd.Index, unreadable: Mapping[str, pd.Index], intake: Intake
) -> Endings:
    """The event's own column times it; everyone else has the first of the time columns that is filled."""
    names = intake.spec.time_columns
    status, end = endings.status, _first_filled([times.written[name] for name in names])
    if not (own := settle_event_time(times, end, status, rows, intake)):
        return replace(endings, time=end)
    conflicting, policy = conflicts(times.written[own], status), intake.spec.event_time_conflicts
    cause = endings.cause.copy()
    if policy in ("event", "leave_out"):
        status = np.where(conflicting, EVENT if policy == "event" else np.nan, status)
        cause[conflicting] = f"{quoted(own)} is filled"
    others = [times.written[name] for name in names if name != own]
    at_event, at_contact = _first_filled([times.written[own], *others]), _first_filled([*others, times.written[own]])
    untimed = (status == EVENT) & np.isnan(times.written[own]) & ~np.isnan(at_event)
    unknown = _unknown(own, untimed, rows, unreadable, "the event is timed at the last contact", intake)
    return Endings(np.select([unknown, status > CENSORED], [np.nan, at_event], at_contact), status, cause)


def _first_filled(columns: list[Floats]) -> Floats:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), columns)


def _until(endings: Endings, last_day: int) -> Endings:
    """Followed no further than the end of the study; and until then, if nothing happened and no date says otherwise."""
    endings = endings.censored(endings.time >= last_day + 1, last_day, "followed beyond the end of the study")
    return replace(
        endings, time=np.where(np.isnan(endings.time) & (endings.status == CENSORED), last_day, endings.time)
    )
