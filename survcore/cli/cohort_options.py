"""The options that say how to read a table and what its columns mean, shared by the commands."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from survcore.errors import InputError

if TYPE_CHECKING:
    from survcore.data.spec import CohortSpec
    from survcore.tables.options import ReadOptions

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_REPEATS = ["first", "last", "drop_patients", "drop_columns"]
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
_COLUMNS: dict[str, Any] = {"action": "append", "metavar": "COL"}
_ENDPOINT: dict[str, Any] = {"action": "append", "nargs": "+", "metavar": ("TIME STATUS", "VALUE")}
_ADDED_TO_A_PLAN = ("include", "exclude", "keep_values", "not_competing")


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (detected unless given)").add_argument
    add("--sheet", metavar="NAME", help="the Excel sheet; the largest visible one by default")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--separator", metavar="CHAR", type=lambda text: _SEPARATORS.get(text, text), help="one character, or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--header-row", type=int, metavar="N", help="the row of column names, counting from 1")
    add("--missing", action="append", metavar="[COL=]CODE", help="a code for missing, in one column or all; repeatable")
    add("--repeated-names", choices=["number", "first"], help="what to do with two columns of one name")
    add("--first-row", choices=["patient", "description"], help="what a row of words below the column names is")
    add("--keep-last-rows", **_SWITCH, help="even if they look like totals or notes")

    add = parser.add_argument_group("a second table").add_argument
    add("--join", metavar="FILE", help="such as genes, joined on the patient ID")
    add("--join-id", metavar="COL", help="its ID column")
    add("--join-by-start", **_SWITCH, help="one table's IDs go on after the other's, as sample barcodes do")
    add("--join-repeats", choices=_REPEATS, help="what to do where a patient's rows in it disagree")


def add_cohort_arguments(parser: ArgumentParser) -> None:
    _add_outcome_arguments(parser)
    _add_patient_arguments(parser)
    _add_predictor_arguments(parser)
    _add_word_arguments(parser)
    add_reading_arguments(parser)


def _add_outcome_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("time").add_argument
    add("--time", **_COLUMNS, help="follow-up time; if repeated, the event's own column and then the first one filled")
    add("--time-unit", metavar="UNIT", help="hours, days, weeks, months or years")
    add("--start", metavar="COL", help="the date of time zero; --time then names the end date")
    add("--study-end", metavar="YYYY-MM-DD", help="with --start, the day on which all follow-up stops")
    add("--date-order", choices=["day_first", "month_first"], help="how to read 03/04/2020")
    add("--event-time", metavar="COL", help="times the event wherever it is filled; '' if no column does")
    add("--event-time-conflicts", choices=["event", "censored", "leave_out"], help="if it is filled for the censored")
    add("--unreadable-cells", choices=["blank", "leave_out"], help="for #VALUE! or unknown where a blank has a meaning")
    add("--stop-at", type=float, metavar="T", help="censor everyone at T")
    add("--entry", metavar="COL", help="at risk only from this time, on the scale of --time")
    add("--since-entry", metavar="UNIT", help="age as the time scale: --entry is in years, --time in UNIT since then")
    add("--followed-from-zero", **_SWITCH, help="no column is a late entry")

    add = parser.add_argument_group("status").add_argument
    add("--event", metavar="COL", help="the status, or a date that is filled if the event happened")
    add("--event-value", action="append", metavar="V", help="a status that is the event; repeatable")
    add("--event-if-filled", **_SWITCH, help="the event happened wherever --event is filled")
    add("--competing", action="append", metavar="V", help="a status that rules the event out; repeatable; '' for none")
    add("--status-means", action="append", metavar="V=MEANING", help="event, competing, censored or unknown")
    add("--blank-status", choices=["censored", "unknown"], help="what an empty status means")
    add("--or-event", **_ENDPOINT, help="a further time and status: the event is whichever comes first; repeatable")
    add("--competing-event", **_ENDPOINT, help="a competing event that has columns of its own; repeatable")
    add("--not-competing", **_COLUMNS, help="another endpoint's status that leaves the event possible; repeatable")
    add("--competing-name", metavar="WORDS", help="what to call the competing event, such as transplant")
    add("--censor-competing", **_SWITCH, help="give the risks that would hold if it could not occur")


def _add_patient_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("patients (proposed unless given)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--id", metavar="COL", help="the patient ID; its repeats are merged into one patient")
    add("--no-id", dest="id", action="store_const", const="", help="every row is a different patient")
    add = group.add_argument
    add("--where", action="append", metavar="COL=VALUE", help="keep these rows; also != < <= > >=; repeatable")
    add("--visit-time", metavar="COL", help="rows are visits: use the values last known at the landmark")
    add("--landmark", type=float, metavar="T", help="predict from T, for those still event-free; 0 unless told")
    add("--repeats", choices=_REPEATS, help="what to do where a patient's rows disagree")
    add("--alike-in", **_COLUMNS, help="rows with equal outcomes and equal cells here stay together in every split")
    add("--accept-dropped", **_SWITCH, help="go on though those left out share a status")


def _add_predictor_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("predictors (proposed unless given; repeat an option for each column)").add_argument
    add("--predictor", **_COLUMNS, help="use only these columns")
    add("--exclude", **_COLUMNS, help="leave a column out")
    add("--include", **_COLUMNS, help="use a column that would be left out or asked about")
    add(
        "--core",
        **_COLUMNS,
        help="columns that many others must not drown; after a join, the first table's; '' for none",
    )
    add("--type", action="append", metavar="COL=TYPE", help="number, category, id, date or text")
    add("--merge", action="append", metavar="COL:OLD=NEW", help="rename a level; levels with one new name are merged")
    add("--band", action="append", metavar="COL=A,B", help="cut a number into bands that begin at these values")
    add("--stray-text", action="append", metavar="[COL=]HOW", help="for <5 among numbers: number, missing or leave_out")
    add("--keep-values", **_COLUMNS, help="its odd numbers or dates are meant")
    add("--keep-all-values", **_SWITCH, help="the same for every column")


def _add_word_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("words for reports, figures and the calculator").add_argument
    add("--event-name", metavar="WORDS", help="what to call the event, such as 'recurrence or death'")
    add("--label", action="append", metavar="COL=WORDS", help="what to call a column; repeatable")
    add("--unit", action="append", metavar="COL=UNIT", help="a column's unit; repeatable")


def reading_from(args: Namespace, base: "ReadOptions | None" = None) -> "ReadOptions":
    """The options given, over `base`. Codes for missing are added to its own."""
    from survcore.tables.options import ReadOptions

    base = base or ReadOptions()
    missing = dict.fromkeys([*base.missing, *(code for code in args.missing or () if "=" not in code[1:])])
    return base.but(**_given(args, *ReadOptions.model_fields) | {"missing": tuple(missing)})


def table_steps_from(args: Namespace, base: "CohortSpec") -> dict[str, Any]:
    """The changes to a spec that the reading options make, for a table of new patients too."""
    missing = dict(base.missing)
    for column, code in (each.rsplit("=", 1) for each in args.missing or () if "=" in each[1:]):
        missing[column] = (*missing.get(column, ()), code)
    return _given(args, "join_id", "join_by_start", "join_repeats") | ({"missing": missing} if missing else {})


def spec_from(args: Namespace, base: "CohortSpec | None" = None) -> "CohortSpec":
    """The options given, over `base` (a plan's or a model's spec) if there is one."""
    from survcore.data.spec import CohortSpec

    if base is None:
        if not (args.time and args.event):
            raise InputError("Name the outcome with --time and --event. `survcore inspect FILE` lists the columns.")
        base = CohortSpec(time=args.time[0], event=args.event)
    if args.event_value or args.event not in (None, base.event):
        base = base.with_event(args.event or base.event, args.event_value)
    listed = {"time", "missing", "stray_text", "merge", *_ADDED_TO_A_PLAN}
    changes = _given(args, *CohortSpec.model_fields.keys() - listed)
    changes |= {
        name: [each for each in changes[name] if each] for name in changes.keys() & {"competing", "core", "where"}
    }
    changes |= {name: (*getattr(base, name), *more) for name, more in _given(args, *_ADDED_TO_A_PLAN).items()}
    if args.exclude:  # what is asked for now lifts an earlier exclusion
        again = {*(args.include or ()), *(args.predictor or ())}.difference(args.exclude)
        changes["exclude"] = [name for name in changes["exclude"] if name not in again]
    renamed = {"predictors": args.predictor, "or_events": args.or_event, "competing_events": args.competing_event}
    changes |= {name: value for name, value in renamed.items() if value}
    changes |= _timing(args, base) | _by_column(args, base) | table_steps_from(args, base)
    return base.but(**changes, reading=reading_from(args, base.reading))


def _timing(args: Namespace, base: "CohortSpec") -> dict[str, Any]:
    """Another time column starts afresh: the old one's start, end of study and unit don't hold for it."""
    if not args.time:
        return {}
    changes = {"time": args.time[0], "time_fallbacks": args.time[1:], "start": args.start}
    if args.start is None and args.study_end is None:
        changes["study_end"] = None
    if args.time[0] != base.time and args.time_unit is None:
        changes["time_unit"] = ""
    return changes


def _by_column(args: Namespace, base: "CohortSpec") -> dict[str, Any]:
    """The options that name a column or a status, and then say something of it."""
    strays = [each for each in args.stray_text or () if "=" in each]
    merge = {column: dict(names) for column, names in base.merge.items()} if args.merge else {}
    for level, new in _pairs(args.merge, "--merge", "stage:IIIa=III").items():
        column, colon, old = level.partition(":")
        if not colon:
            raise InputError("Write --merge as in: --merge stage:IIIa=III")
        merge.setdefault(column, {})[old] = new
    given = {
        "types": _pairs(args.type, "--type", "stage=category"),
        "statuses": _pairs(args.status_means, "--status-means", "lost=censored"),
        "stray_cells": _pairs(strays, "--stray-text", "crp=number"),
        "bands": {name: cuts.split(",") for name, cuts in _pairs(args.band, "--band", "age=50,70").items()},
        "merge": merge,
        "labels": _pairs(args.label, "--label", "'tsize=Tumour size'", free_text=True),
        "units": _pairs(args.unit, "--unit", "tsize=mm", free_text=True),
    }
    changes: dict[str, Any] = {name: getattr(base, name) | more for name, more in given.items() if more}
    if len(for_all := set(args.stray_text or ()).difference(strays)) > 1:
        raise InputError("--stray-text was given twice for all columns. Name each one, as in: --stray-text crp=number")
    return changes | ({"stray_text": for_all.pop()} if for_all else {})


def _pairs(texts: list[str] | None, flag: str, example: str, free_text: bool = False) -> dict[str, str]:
    """A name may hold an equals sign, unless what is said of it is `free_text`, which may."""
    pairs: dict[str, str] = {}
    for name, equals, value in (text.partition("=") if free_text else text.rpartition("=") for text in texts or ()):
        if not equals:
            raise InputError(f"Write {flag} as in: {flag} {example}")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{flag} was given twice for {name}. Keep one.")
    return pairs


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}
