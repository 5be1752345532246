"""What each status means: the event, a competing event, still followed, or unknown. A doubtful one is never guessed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from survcore.data.intake import Intake
from survcore.data.spec import CohortSpec, Meaning
from survcore.errors import InputError
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.questions import Answer, one_of
from survcore.tables.names import words
from survcore.tables.values import as_categories, level_key

MOST_STATUSES = 100
MOST_LISTED = 12
_YES, _NO = {"1", "yes", "y"}, {"0", "no", "n"}
_DEAD = {"dead", "died", "deceased", "death", "expired"}
_ALIVE = {"alive", "living", "censored", "no event"}
DEATH = re.compile(rf"\b({'|'.join(sorted(_DEAD))})\b", re.I)
_LIVING = re.compile(r"alive|living")
_REVERSED_NAME = re.compile(
    r"cens|cnsr|zensiert|vital|alive|living|surviv|surv\b|free\b|\b(no|not|lost|lebt|vivo|vivant)\b"
)
_STILL_AT_RISK = re.compile(
    r"^(0|c|no?)$|^0 ?:|alive|living|cens|lost|ltfu|withdr|moved|emigrat|end of|completed|ongoing|no event|free$"
    r"|^(ned|awd)$|no evidence"
)
_ANOTHER_OUTCOME = re.compile(r"transplant|competing|\bother (cause|death)")


@dataclass(frozen=True)
class Statuses:
    """A status column's values with their counts, and those that say themselves that they are the event."""

    counts: dict[str, int]
    proposed: tuple[str, ...]  # none, without evidence
    certain: bool

    def among(self, values: Iterable[str]) -> tuple[str, ...]:
        """Those of the column's values that are among `values`, in any spelling."""
        keys = {level_key(" ".join(each.split())) for each in values}
        return tuple(value for value in self.counts if level_key(value) in keys)

    def meanings(self, spec: CohortSpec) -> dict[str, Meaning | None]:
        """What each value means, by the spec or beyond doubt; None where the user must say."""
        said: dict[str, Meaning] = dict.fromkeys(self.among(spec.censored_values or ()), "censored")
        said |= dict.fromkeys(self.among(spec.competing or ()), "competing")
        by_value = {own: meaning for value, meaning in spec.statuses.items() for own in self.among([value])}
        if spec.event_values is None and self.certain:
            said |= {value: "event" for value in self.proposed if value not in said}
        said |= dict.fromkeys(self.among(spec.event_values or ()), "event")
        said |= by_value
        if "event" not in said.values() and not self.certain:
            return {value: said.get(value) for value in self.counts}
        return {value: said.get(value) or self._plain_meaning(value, said, spec) for value in self.counts}

    def _plain_meaning(self, value: str, said: dict[str, Meaning], spec: CohortSpec) -> Meaning | None:
        events = [level_key(each) for each, meaning in said.items() if meaning == "event"]
        others = [each for each in self.counts if said.get(each) != "event"]
        key = level_key(value)
        if _is_still_followed(key):
            return "censored"
        if key in _DEAD and any(DEATH.search(each) for each in events):
            return None  # "Died" beside "Dead"
        if len(others) == 1 or spec.asked.get("competing", spec.competing) is not None:
            return "censored"
        if not any(said.get(each) == "censored" or _is_still_followed(level_key(each)) for each in others):
            return None
        numbered_causes = {level_key(each) for each in self.counts} == {"0", "1", "2"}  # as R's cuminc reads them
        return "competing" if numbered_causes or _is_another_outcome(key, events) else None

    def __str__(self) -> str:
        return listing([f"{quoted(value)} ({count:,})" for value, count in self.counts.items()], MOST_LISTED)


def _is_still_followed(key: str) -> bool:
    ended = (DEATH.search(key) or _ANOTHER_OUTCOME.search(key)) and not _LIVING.search(key)
    return bool(_STILL_AT_RISK.search(key)) and not ended


def _is_another_outcome(key: str, events: list[str]) -> bool:
    if "unknown" in key or "cens" in key:
        return False
    return bool(_ANOTHER_OUTCOME.search(key) or (DEATH.search(key) and not any(map(DEATH.search, events))))


def describe_statuses(column: pd.Series) -> Statuses:
    """Count a status column's values, and see whether they name the event."""
    if (distinct := column.nunique()) > MOST_STATUSES:
        raise InputError(
            f"Column {quoted(column.name)} has {distinct:,} different values, too many for a status. Choose another "
            "column, or say that the event happened wherever this one is filled.",
            fields=("event_if_filled",),
        )
    if not distinct:
        raise InputError(f"The status column {quoted(column.name)} is empty. Choose another.")
    counts = as_categories(column).value_counts(sort=False).to_dict()
    keys = {value: re.sub(r"^([01]) ?:.*", r"\1:", level_key(value)) for value in counts}
    held = set(keys.values())
    if held <= _DEAD | _ALIVE or held <= {"event"} | _ALIVE:
        return Statuses(counts, tuple(value for value in counts if keys[value] not in _ALIVE), certain=True)
    if held <= {"0:", "1:"}:
        events = tuple(value for value in counts if keys[value] == "1:")
        if not any(_STILL_AT_RISK.search(value[2:].strip().lower()) for value in events):
            return Statuses(counts, events, certain=True)
    if held <= _YES | _NO and not _REVERSED_NAME.search(words(str(column.name))):
        return Statuses(counts, tuple(value for value in counts if keys[value] in _YES), certain=True)
    deaths = tuple(value for value in counts if DEATH.search(value) and not _LIVING.search(value.lower()))
    return Statuses(counts, deaths, certain=False)


def settle_meanings(column: pd.Series, intake: Intake) -> dict[str, Meaning]:
    """The meaning of each value of the spec's status column, with "" for an empty cell. The spec gets the coding."""
    statuses, spec = describe_statuses(column), intake.spec
    found = statuses.meanings(spec)
    new = [value for value, meaning in found.items() if meaning is None or not _is_known(value, statuses, spec)]
    recoded = spec.censored_values is not None and new and not statuses.among(spec.censored_values)
    if recoded or ("event" not in found.values() and (spec.event_values is not None or not statuses.certain)):
        _ask_for_event(statuses, intake)
        stand_in = statuses.proposed or tuple(statuses.counts)[-1:]
        return {"": "unknown", **{value: "event" if value in stand_in else "censored" for value in found}}

    def meant(meaning: Meaning) -> tuple[str, ...]:
        return tuple(value for value in found if found[value] == meaning and value not in new)

    hiding = [value for value in meant("censored") if DEATH.search(value) and _LIVING.search(value.lower())]
    warning = (
        f"Other deaths hide among the censored, in {quoted_list(hiding)}. They can't count as a competing event, so "
        "risks will be too high for patients who are likely to die of something else."
    )
    for value in new:
        _ask_for_meaning(column, value, statuses, meant("event"), f" {warning}" * bool(hiding), intake)
    intake.notes += [warning] * bool(hiding)
    if meant("censored"):  # what a blank meant in a table without a word for the censored does not hold here
        intake.spec = spec = spec.reopened("blank_status")
    elif column.hasnans and spec.blank_status is None:
        ask_about_blanks(column, statuses, intake)
    intake.decide(
        event_values=_with(spec.event_values, meant("event"), statuses),
        competing=_with(spec.competing, meant("competing"), statuses),
        censored_values=_with(spec.censored_values, meant("censored"), statuses),
    )
    return {"": spec.blank_status or "unknown"} | {value: meaning or "censored" for value, meaning in found.items()}


def _is_known(value: str, statuses: Statuses, spec: CohortSpec) -> bool:
    """A stored coding lists every status, so one that it lacks is new; unless it says in words that all is well."""
    if _LIVING.search(key := level_key(value)) and not DEATH.search(key):
        return True
    listed = (*(spec.event_values or ()), *(spec.competing or ()), *(spec.censored_values or ()), *spec.statuses)
    return spec.censored_values is None or value in statuses.among(listed)


def _with(listed: tuple[str, ...] | None, meant: tuple[str, ...], statuses: Statuses) -> tuple[str, ...]:
    """The values that have one meaning now, spelt as they were listed, and those listed that this table lacks."""
    kept = tuple(value for value in listed or () if set(statuses.among([value])) <= set(meant))
    return (*kept, *(value for value in meant if value not in statuses.among(kept)))


def refuse_absent_statuses(column: pd.Series, spec: CohortSpec) -> None:
    """A mistyped status is refused; but a stored coding may list some that this table lacks."""
    statuses = describe_statuses(column)
    for field, noun in (("event_values", "event value"), ("competing", "competing status"), ("statuses", "status")):
        absent = [value for value in getattr(spec, field) or () if not statuses.among([value])]
        if absent and spec.censored_values is None:
            raise InputError(
                f"Column {quoted(spec.event)} holds {statuses}, but not the {noun} {quoted_list(absent)}. Choose among "
                "those.",
                fields=(field,),
            )
    if both := set(statuses.among(spec.event_values or ())) & set(statuses.among(spec.competing or ())):
        raise InputError(f"{quoted_list(both)} can't be both the event and a competing event.", fields=("competing",))


def _ask_for_event(statuses: Statuses, intake: Intake) -> None:
    spec = intake.spec
    doubt = "and which of them is the event can't be told safely"
    if spec.censored_values is not None:
        rest = quoted_list(spec.censored_values) or "nothing"
        doubt = (
            f"but the stored coding has {quoted_list(spec.event_values or ())} for the event and {rest} for the rest"
        )
    afresh = {} if spec.censored_values is None else {"censored_values": None, "competing": None}
    answers = (
        Answer(f"{quoted(value)} is the event", {"event_values": [value], **afresh})
        for value in list(statuses.counts)[:MOST_LISTED]
    )
    evidence = f"Column {quoted(spec.event)} holds {statuses}, {doubt}. Several together make a combined endpoint."
    intake.ask("event_values", evidence, answers, [spec.event])


def _ask_for_meaning(
    column: pd.Series, value: str, statuses: Statuses, events: tuple[str, ...], aside: str, intake: Intake
) -> None:
    intake.ask(
        "status",
        f"In column {quoted(column.name)}, the event is {quoted_list(events)}. What does {quoted(value)} mean "
        f"({counted(statuses.counts[value], 'row')})?{aside}",
        [
            Answer("it is the event too", {"event_values": (*events, value)}),
            Answer("it rules the event out: a competing event", {"competing": (value,)}),
            Answer("still followed, or lost to follow-up", {"statuses": {value: "censored"}}),
            Answer("unknown: leave these patients out", {"statuses": {value: "unknown"}}),
        ],
        [column.name],
        column.index[as_categories(column) == value],
    )


def ask_about_blanks(column: pd.Series, statuses: Statuses, intake: Intake) -> None:
    intake.ask(
        "blank_status",
        f"Column {quoted(column.name)} holds only {statuses} and {counted(int(column.isna().sum()), 'blank cell')}. "
        "Does blank mean alive, or free of the event?",
        one_of("blank_status", {"censored": "yes: still followed", "unknown": "no: leave these patients out"}),
        [column.name],
        column.index[column.isna()],
    )
