"""A first guess at the outcome columns, for the user to confirm. No cohort is ever built on it unasked."""

import re
from dataclasses import dataclass

import numpy as np

from survcore.arrays import Floats
from survcore.data.outcome.status import DEATH
from survcore.data.outcome.times import readable_dates
from survcore.tables.names import words
from survcore.tables.reading import Table
from survcore.tables.values import as_numbers

# The likeliest names come first.
_STATUS = (
    r"^os( status| event)?$|vital status|overall survival status",
    r"^(status|event|death|dead|died|deceased|death event|fu?stat|cens(or|ored)?|cnsr|outcome|vital|e|delta)$",
    r"\b(death|dead|died|deceased|event|cens\w*|alive|mortality|tod|verstorben)\b",
    r"\b(patient|survival|follow ?up|final|dfs|pfs|rfs) status\b|\b(outcome|relapse|recurrence)\b",
)
_UNIT = r"(time|days?|weeks?|months?|years?)"
_DURATION = (
    rf"^os( {_UNIT})?$|overall survival",
    rf"^(time|t|futime|duration|lenfol|aval|(n )?(days|weeks|months|years)|time {_UNIT})$"
    rf"|\b(surv(ival)? ?{_UNIT}|{_UNIT} (to event|survived))",
    rf"\b{_UNIT} to death\b",
    r"follow ?up|\bfu\b|last contact|survival",
    r"\b(time|duration|days?|months?|weeks?)\b|time$",
)
_NUMERIC = ("number", "mixed", "text")  # zero-padded durations are held as text
_LAST_SEEN = r"follow ?up|\bfu\b|\blast\b|censor|\bend\b|\bexit\b"
_DEATH = r"\b(death|died|dead|dod|deceased|event)\b"
_START = (r"diagnos|\bdx\b|surgery|operation|random|enrol|entry|start|index|admi|baseline", r"^(?!.*(birth|dob))")
_MOST_STATUSES = 8
_MOST = 0.8
_SPREAD = 0.2  # of the mean: follow-up times vary by more, and a clotting time by less


@dataclass(frozen=True)
class Proposal:
    times: tuple[str, ...] = ()
    event: str | None = None
    start: str | None = None


def propose_outcome(table: Table) -> Proposal:
    spelt = {name: words(name) for name in table.kinds}

    def named(patterns: tuple[str, ...], *kinds: str) -> list[str]:
        """The filled columns of those kinds that match, best first."""
        found = (name for pattern in map(re.compile, patterns) for name in spelt if pattern.search(spelt[name]))
        return [name for name in dict.fromkeys(found) if table.kinds[name] in kinds and table.frame[name].notna().any()]

    statuses = [
        name for name in named(_STATUS, "number", "category") if 2 <= table.frame[name].nunique() <= _MOST_STATUSES
    ]
    durations = [
        name
        for name in named(_DURATION, *_NUMERIC)
        if name not in statuses[:1]
        and not re.search(r"\b(age|birth)\b", spelt[name])
        and _could_be_follow_up(as_numbers(table.frame[name]), table.frame[name].count())
    ]
    statuses = statuses or [
        name for name, kind in table.kinds.items() if kind == "category" and _says_dead(table, name)
    ]
    deaths, last_seen = named((_DEATH,), "date"), named((_LAST_SEEN,), "date")
    ends = tuple(dict.fromkeys(deaths[:1] + last_seen[:1]))
    starts = [name for name in named(_START, "date") if name not in ends]
    if starts and not ends:
        ends = _only_later_date(table, starts[0])
    starts = starts if ends else []
    if starts and (not durations or durations[0] not in named(_DURATION[:-1], *_NUMERIC)):
        return Proposal(ends, next(iter(statuses + deaths), None), starts[0])
    if statuses and durations and durations[0] not in named(_DURATION[:-1], *_NUMERIC):
        place = table.frame.columns.get_loc  # of several times, the status's own stands beside it
        durations.sort(key=lambda name: abs(place(name) - place(statuses[0])))
    times = durations[:1]
    if times and re.search(_DEATH, spelt[times[0]]) and table.frame[times[0]].hasnans:
        times += [name for name in durations[1:] if re.search(_LAST_SEEN, spelt[name])][:1]
    return Proposal(tuple(times), next(iter(statuses), None))


def _could_be_follow_up(values: Floats, filled: int) -> bool:
    times = values[values >= 0]
    if len(np.unique(times)) <= 2 or len(times) <= _MOST * filled:
        return False
    years = ((times > 1900) & (times < 2100)).all()
    return not years and times.std() > _SPREAD * times.mean()


def _says_dead(table: Table, name: str) -> bool:
    """Whether a column of a few values calls many of the patients dead, and not all."""
    counts = table.frame[name].value_counts()
    dead = sum(count for value, count in counts.items() if DEATH.search(value))
    return len(counts) <= _MOST_STATUSES and 0.05 * counts.sum() < dead < counts.sum()


def _only_later_date(table: Table, start: str) -> tuple[str, ...]:
    """The one column, whatever its name, in which most patients have a date after their start; none if several do."""
    dates = [name for name, kind in table.kinds.items() if kind == "date"]
    days = readable_dates(table.frame, [start, *(name for name in dates if name != start)], None)
    later = [name for name in days if start in days and (days[name] > days[start]).mean() > _MOST]
    return tuple(later) if len(later) == 1 else ()
