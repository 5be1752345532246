"""Choosing the predictors. What is certainly of no use, or gives the outcome away, is left out; the rest is asked."""

from dataclasses import dataclass

import pandas as pd

from survcore.data.intake import Intake
from survcore.data.population import Population
from survcore.data.predictors import types
from survcore.data.predictors.copies import find_copies
from survcore.data.predictors.later import find_signs
from survcore.data.predictors.later_questions import ask_about_later_columns
from survcore.data.predictors.odd_values import WIDE, ask_about_odd_numbers
from survcore.data.steps import banded
from survcore.errors import InputError
from survcore.messages import counted, quoted, quoted_list
from survcore.tables.names import as_named
from survcore.tables.values import as_numbers, number_columns, stray_cells, with_columns

_NO_PREDICTORS = ("id", "text", "date")


@dataclass(frozen=True)
class Selection:
    """`usable` has every column of numbers or categories, chosen or not. The intake's spec names the chosen."""

    usable: pd.DataFrame
    kinds: dict[str, str]
    left_out: dict[str, str]
    giveaways: tuple[str, ...]
    copies: dict[str, str]


def select_predictors(population: Population, intake: Intake) -> Selection:
    """Type the columns, check them against the outcome and each other, and fill in the spec's predictors and core."""
    frame = population.frame
    wanted, excluded = _requested(population, intake)
    spec = intake.spec
    kinds = _kinds(population, wanted, intake)
    reasons = dict.fromkeys(
        (name for name in population.varying if name in kinds), "Has several values for one patient."
    )
    reasons |= {name: types.why_unusable(frame[name], kind) for name, kind in kinds.items() if kind in _NO_PREDICTORS}
    usable, strays = types.typed(frame, {name: kind for name, kind in kinds.items() if name not in reasons}, spec)
    empty = types.uninformative(usable)
    informative = usable.drop(columns=list(empty)) if empty else usable
    signs = find_signs(informative, population.recorded)
    # Having said that no column is an entry, the user has said that this one times something later.
    later = {
        name: f"Gives the outcome away: {sign.reason}."
        for name, sign in signs.items()
        if sign.certain or (sign.kind == "never_exceeds" and spec.followed_from_zero)
    }
    late_rows = dict.fromkeys(population.later, "Filled only in a patient's later rows, so perhaps after time zero.")
    reasons = late_rows | reasons | empty | later
    if spec.stray_text == "leave_out":
        reasons |= {
            name: f"Has text among its numbers: {counted(len(cells), 'cell')}." for name, cells in strays.items()
        }
    if spec.predictors is not None:
        reasons = dict.fromkeys(kinds, "Not chosen.") | reasons
    reasons |= dict.fromkeys(excluded, "Left out by you.")
    undecided = [name for name in kinds if name not in reasons and name not in wanted]
    copies = _copies(usable, wanted, undecided, population, intake)
    reasons |= {copy: f"A copy of {quoted(first)}." for copy, first in copies.items()}

    left_out = {name: reasons[name] for name in kinds if name in reasons and name not in wanted}
    chosen = tuple(wanted) if spec.predictors is not None else tuple(name for name in kinds if name not in left_out)
    _ask_about_values(frame, usable, chosen, strays, intake)
    ask_about_later_columns(informative, signs, population, set(undecided).difference(left_out), intake)
    if not chosen:
        why = " ".join(f"{quoted(name)}: {reason}" for name, reason in list(left_out.items())[:5])
        raise InputError(f"There are no predictors: the table needs a usable column besides the outcome. {why}".strip())
    intake.notes += [
        f"{quoted(name)} is a predictor at your request. {why}" for name, why in later.items() if name in wanted
    ]
    if population.added and population.added.isdisjoint(chosen):
        intake.notes.append("No column of the second table is among the predictors.")

    kinds = {name: "number" if kind == "mixed" else kind for name, kind in kinds.items()}
    own = tuple(name for name in chosen if name not in population.added)
    intake.decide(
        predictors=chosen,
        core=(own if len(own) < len(chosen) else ()) if spec.core is None else spec.core,
        types=spec.types | {name: "category" for name in chosen if kinds[name] == "category"},
    )
    blank = [name for name, why in empty.items() if name in left_out and why in (types.EMPTY, types.CONSTANT)]
    usable = banded(usable.drop(columns=blank) if blank else usable, spec)
    kinds |= {name: "category" for name in spec.bands if name in usable}
    return Selection(
        usable, kinds, left_out, tuple(name for name in later if left_out.get(name) == later[name]), copies
    )


def _requested(population: Population, intake: Intake) -> tuple[dict[str, None], set[str]]:
    """The columns that the user wants, in order, and those that they exclude. The spec gets the table's spellings."""
    spec, columns = intake.spec, population.frame.columns
    lists = ("predictors", "include", "exclude", "core", "keep_values", "not_competing")
    spelt = {field: as_named(columns, names) for field in lists if (names := getattr(spec, field))}
    keyed = {
        field: dict(zip(as_named(columns, list(by_name)), by_name.values(), strict=True))
        for field in ("types", "bands")
        if (by_name := getattr(spec, field))
    }
    intake.spec = spec = spec.rewritten(**spelt, **keyed)
    asked = (*(spec.predictors or ()), *spec.include, *(spec.core or ()))
    excluded = set(spec.exclude)
    if clash := [name for name in asked if name in _roles(intake) and name != spec.entry]:
        raise InputError(f"Column {quoted_list(clash)} is the outcome or the ID, so it can't be a predictor too.")
    if clash := [name for name in spec.core or () if name in excluded]:
        raise InputError(f"Column {quoted_list(clash)} can't be both core and left out.", fields=("core", "exclude"))
    wanted = dict.fromkeys(name for name in asked if name not in excluded)
    if changing := [name for name in population.varying if name in wanted]:
        raise InputError(
            f"Column {quoted_list(changing)} has several values for one patient. If the rows are visits, name the "
            "column that times them.",
            fields=("visit_time",),
        )
    return wanted, excluded


def _roles(intake: Intake) -> set[str | None]:
    return {*intake.spec.outcome_columns, intake.spec.id, intake.spec.visit_time}


def _kinds(population: Population, wanted: dict[str, None], intake: Intake) -> dict[str, str]:
    spec, frame, roles = intake.spec, population.frame, _roles(intake).difference(wanted)
    given = spec.types | dict.fromkeys(spec.bands, "number")
    kinds = {name: kind for name, kind in (population.kinds | given).items() if name not in roles}
    kinds |= {name: types.forced_kind(frame[name], kinds[name]) for name in wanted if kinds[name] in _NO_PREDICTORS}
    unsaid = set(kinds).difference(given, spec.exclude, population.varying) if spec.predictors is None else set()
    for name in (name for name, kind in kinds.items() if kind == "text" and name in unsaid):
        if types.is_padded(frame[name]):
            types.ask_about_padded(frame[name], intake)
            kinds[name] = "number"
    return kinds


def _copies(
    usable: pd.DataFrame, wanted: dict[str, None], undecided: list[str], population: Population, intake: Intake
) -> dict[str, str]:
    """Of several copies, one that the user asked for stays, or else the first. A copy of the entry adds nothing."""
    if not undecided and "predictors" in intake.spec.asked:
        return {}
    candidates = usable if not wanted and len(undecided) == usable.shape[1] else usable[[*wanted, *undecided]]
    if (entry := population.recorded.entry) is not None and intake.spec.entry not in wanted:
        candidates = pd.concat([pd.Series(entry, usable.index, name=intake.spec.entry), candidates], axis=1)
    copies = {
        copy: first for copy, first in find_copies(candidates).items() if not {copy, first} & set(intake.spec.bands)
    }
    if doubled := [f"{quoted(copy)} of {quoted(first)}" for copy, first in copies.items() if copy in wanted]:
        intake.notes.append(f"Copies will share one effect, as you chose them all: {', '.join(doubled[:5])}.")
    return {copy: first for copy, first in copies.items() if copy not in wanted}


def _ask_about_values(
    frame: pd.DataFrame, usable: pd.DataFrame, chosen: tuple[str, ...], strays: dict[str, pd.Series], intake: Intake
) -> None:
    """Numbers that were kept as categories only for their leading zeros may hide a code for missing too."""
    types.settle_strays(frame, {name: strays[name] for name in chosen if name in strays}, intake)
    predictors = usable if len(chosen) == usable.shape[1] else usable[list(chosen)]
    text = frame.columns[~number_columns(frame)].intersection(predictors.columns[~number_columns(predictors)])
    padded = [name for name in text[:WIDE] if name not in intake.spec.types and stray_cells(frame[name]).empty]
    predictors = with_columns(predictors, {name: as_numbers(frame[name]) for name in padded})
    numeric = number_columns(predictors)
    ask_about_odd_numbers(predictors if numeric.all() else predictors.loc[:, numeric], set(padded), intake)
