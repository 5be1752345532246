"""Asking what a doubtful column is: a late entry, a competing event, something known only later, or a predictor."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.intake import Intake
from survcore.data.outcome.status import describe_statuses
from survcore.data.population import Population
from survcore.data.predictors.later import checks_against, two_valued
from survcore.data.predictors.later_checks import NAMES_DEATH, Sign, names_later
from survcore.data.rows.identity import COLUMNS_SEARCHED
from survcore.data.spec import CohortSpec, Endpoint
from survcore.messages import counted, quoted
from survcore.questions import Answer
from survcore.stats.outcome import CENSORED, Outcome
from survcore.tables.names import words
from survcore.tables.values import as_labels, is_number

_ENTRY = re.compile(r"\b(t?start|entry|enter|begin|t0|time0|time1|truncation)(time|age)?\b|age(at)?entry")
_EXIT = re.compile(r"\b(t?stop|exit|end|t1|time2)(time|age)?\b|\bage\b")
_ENTRY_ALONE = re.compile(
    r"((left|delayed|time|days|months|years|to|at|of) )*(t?start|entry|enter|truncation)( ?time)?"
)
_SLIPS = 0.02
_MOST_PATIENTS = 0.8
_FEWEST_COMPETING = 3


def ask_about_later_columns(
    usable: pd.DataFrame, signs: dict[str, Sign], population: Population, undecided: Collection[str], intake: Intake
) -> None:
    """Ask once about each doubtful column. Those `undecided` would be predictors if nothing were said."""
    outcome, asked = population.recorded, set[str]()
    if _may_compete(intake.spec) and not intake.inquiry.awaits("event_values"):
        for endpoint, count in _other_endpoints(usable, signs, population):
            if endpoint.status not in intake.spec.not_competing:
                shares_time = endpoint.time == intake.spec.time
                asked |= {endpoint.status}
                _ask_about_endpoint(endpoint, count, shares_time and endpoint.status in undecided, intake)
    for name in _possible_entries(usable, signs, population, intake.spec):
        asked |= {name}
        _ask_about_entry(name, name in undecided, _is_named_entry(usable, name, outcome, intake.spec), intake)
    for name, sign in signs.items():
        if name in undecided and name not in asked and not sign.certain:
            answers = [_later(name), _known(name)]
            if sign.kind == "spared":
                competes = {"competing_events": ((intake.spec.time, name, sign.level),)}
                answers.append(Answer(f"{quoted(sign.level)} is a competing event, which ended follow-up", competes))
            if sign.kind == "level":
                answers.append(
                    Answer(f"keep it, with {quoted(sign.level)} as missing", {"missing": {name: (sign.level,)}})
                )
            intake.ask(
                "later",
                f"Column {quoted(name)} may have been known only after time zero: {sign.reason}.",
                answers,
                [name],
            )


def _later(name: str) -> Answer:
    return Answer("it was known only later: leave it out", {"exclude": (name,)})


def _known(name: str) -> Answer:
    return Answer("it was known at time zero: keep it", {"include": (name,)})


def _may_compete(spec: CohortSpec) -> bool:
    """Not if the user said that nothing competes, or wants the risks that would hold without it."""
    return not spec.censor_competing and spec.asked.get("competing", spec.competing) not in ((), [])


def _other_endpoints(
    usable: pd.DataFrame, signs: dict[str, Sign], population: Population
) -> list[tuple[Endpoint, int]]:
    """Endpoints that came to censored patients no sooner than their follow-up ended, and to how many."""
    outcome, spec = population.recorded, population.spec
    censored, found = outcome.status == CENSORED, []
    lasting = [
        name
        for name, sign in signs.items()
        if sign.kind == "time" and sign.ratio == 1 and _outlasts(usable[name].to_numpy(), outcome.time)
    ]
    places = population.frame.columns
    near = {places[at]: name for name in lasting for at in _beside(places.get_loc(name), len(places))}
    named = [
        name
        for name in dict.fromkeys([*usable.columns[:COLUMNS_SEARCHED], *signs])
        if NAMES_DEATH.search(words(name)) and names_later(name)
    ]
    for name in two_valued(usable[list(dict.fromkeys([*named, *usable.columns.intersection(list(near))]))]):
        if usable[name].notna().mean() < _MOST_PATIENTS:  # a cause of death, not a status
            continue
        statuses = describe_statuses(usable[name])
        happened = np.isin(as_labels(usable[name]), statuses.proposed) if statuses.certain else np.ones_like(censored)
        time = near.get(name) or next(iter(lasting), None)
        # Without a telling name, a status must stand beside a time that runs on after the event.
        if name not in named and (named or not statuses.certain or not (usable[time] > outcome.time).any()):
            continue
        # Without a time of its own, it must show by its content that it is no baseline value.
        if (time or name in signs) and (happened & censored).sum() >= _FEWEST_COMPETING and not _is_copy(name, signs):
            found.append((Endpoint(time or spec.time, name), int((happened & censored).sum()) * statuses.certain))
    for name, time in population.dates.items():
        happened = time.notna().to_numpy()
        partly = happened[censored].mean() < _MOST_PATIENTS if censored.any() else False
        if partly and (happened & censored).sum() >= _FEWEST_COMPETING and _outlasts(time.to_numpy(), outcome.time):
            found.append((Endpoint(name, name), int((happened & censored).sum())))
    return found


def _beside(place: int, columns: int) -> list[int]:
    return [at for at in (place - 1, place + 1) if 0 <= at < columns]


def _is_copy(name: str, signs: dict[str, Sign]) -> bool:
    return name in signs and signs[name].certain and signs[name].kind == "status"


def _outlasts(other: Floats, time: Floats) -> bool:
    """Whether another endpoint's time never comes first."""
    filled = ~np.isnan(other)
    return bool((other[filled] < time[filled] * (1 - _SLIPS)).mean() <= _SLIPS)


def _ask_about_endpoint(endpoint: Endpoint, count: int, may_predict: bool, intake: Intake) -> None:
    name, spec = endpoint.status, intake.spec
    if intake.inquiry.awaits("event_time_conflicts") and endpoint.time == name:
        return
    timed = f", timed by {quoted(endpoint.time)}" if endpoint.time not in (name, spec.time) else ""
    among = f" It came to {counted(count, 'patient')} who never had the event." if count else ""
    answers = [
        Answer("it rules the event out: a competing event", {"competing_events": (endpoint[:2],)}),
        Answer("the event is whichever comes first", {"or_events": (endpoint[:2],)}),
        Answer("neither: ignore it", {"not_competing": (name,), "exclude": (name,)}),
    ]
    if may_predict:
        answers.append(Answer("it was known at time zero: keep it", {"not_competing": (name,), "include": (name,)}))
    intake.ask(
        "competing_event",
        f"Column {quoted(name)} looks like another endpoint{timed}.{among} If it rules the event out, as a death "
        "would, ignoring it makes every risk too high.",
        answers,
        dict.fromkeys([name, endpoint.time]),
    )


def _possible_entries(
    usable: pd.DataFrame, signs: dict[str, Sign], population: Population, spec: CohortSpec
) -> list[str]:
    """The columns that most patients have and that never exceed their follow-up, whatever they are called."""
    if spec.entry or spec.followed_from_zero:
        return []
    outcome, answered = population.recorded, {*spec.include, *spec.exclude}
    if "predictors" not in spec.asked:
        answered |= set(spec.predictors or ())
    within = [name for name, sign in signs.items() if sign.kind == "never_exceeds" and name not in answered]
    found = [name for name in within if usable[name].notna().mean() >= _MOST_PATIENTS]
    checks = checks_against(outcome, population.dates.shape[1])
    for name, time in population.dates.items():
        before_end = (time < outcome.time).mean() >= _MOST_PATIENTS
        if name not in answered and before_end and checks.never_exceeds(time.clip(0).to_numpy()):
            found.append(name)
    named = (name for name in usable.columns[:COLUMNS_SEARCHED] if _is_named_entry(usable, name, outcome, spec))
    return list(dict.fromkeys([*found, *named]))


def _is_named_entry(usable: pd.DataFrame, name: str, outcome: Outcome, spec: CohortSpec) -> bool:
    """A name makes up for content that is too thin to tell, as in a small table."""
    spelt = words(name)
    if spec.start or not _ENTRY.search(spelt) or name not in usable or not is_number(usable[name]):
        return False
    entry = usable[name].to_numpy()
    fits = (entry > 0).any() and (entry > outcome.time).mean() < _SLIPS
    return bool(fits and (_ENTRY_ALONE.fullmatch(spelt) or _EXIT.search(words(spec.time))))


def _ask_about_entry(name: str, may_predict: bool, named: bool, intake: Intake) -> None:
    others = [_later(name), _known(name)] if may_predict else [Answer("it is no entry", {"exclude": (name,)})]
    if named:
        others = [Answer(each.label, {**each.changes, "followed_from_zero": True}) for each in others]
    intake.ask(
        "entry",
        f"Column {quoted(name)} never exceeds the follow-up time. It may be when each patient entered the study: "
        "counting them as at risk before a late entry overstates survival. Or it may time something that happened "
        "during follow-up.",
        [Answer("it is the entry: at risk only from then", {"entry": name}), *others],
        [name],
    )
