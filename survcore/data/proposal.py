"""A first guess at the outcome columns, for the user to confirm. No cohort is ever built on it unasked."""

import re
from dataclasses import dataclass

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
    rf"^os {_UNIT}$|overall survival",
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

    statuses = [name for name in named(_STATUS, "number", "category") if 2 <= table.frame[name].nunique() <= 8]
    durations = [
        name
        for name in named(_DURATION, *_NUMERIC)
        if name not in statuses[:1]
        and not re.search(r"\b(age|birth)\b", spelt[name])
        and table.frame[name].nunique() > 2
        and ((values := as_numbers(table.frame[name])) >= 0).sum() > 0.8 * table.frame[name].count()
        and not ((values > 1900) & (values < 2100)).all()
    ]
    deaths, last_seen = named((_DEATH,), "date"), named((_LAST_SEEN,), "date")
    ends = tuple(dict.fromkeys(deaths[:1] + last_seen[:1]))
    starts = [name for name in named(_START, "date") if name not in ends] if ends else []
    if starts and (not durations or durations[0] not in named(_DURATION[:-1], *_NUMERIC)):
        return Proposal(ends, next(iter(statuses + deaths), None), starts[0])
    times = durations[:1]
    if times and re.search(_DEATH, spelt[times[0]]) and table.frame[times[0]].hasnans:
        times += [name for name in durations[1:] if re.search(_LAST_SEEN, spelt[name])][:1]
    return Proposal(tuple(times), next(iter(statuses), None))
