"""The options that say how to read a table and what its columns mean, shared by the commands."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from survcore.errors import InputError

if TYPE_CHECKING:
    from survcore.data.spec import CohortSpec
    from survcore.tables.options import ReadOptions

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (detected unless given)").add_argument
    add("--sheet", metavar="NAME", help="the Excel sheet; the largest by default")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--separator", metavar="CHAR", type=lambda text: _SEPARATORS.get(text, text), help="one character, or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--header-row", type=int, metavar="N", help="the row of column names, counting from 1")
    add("--missing", action="append", metavar="TEXT", help="another spelling of missing, such as 999; repeatable")
    add("--repeated-names", choices=["number", "first"], help="what to do with two columns of one name")
    add("--first-row", choices=["patient", "description"], help="what a row of words below the column names is")
    add("--keep-last-rows", action="store_true", default=None, help="even if they look like totals or notes")
    add("--join", metavar="FILE", help="a second table, such as genes, joined on the patient ID")


def add_cohort_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("outcome").add_argument
    add("--time", action="append", metavar="COL", help="follow-up time; if repeated, the first one filled counts")
    add("--time-unit", metavar="UNIT", help="hours, days, weeks, months or years")
    add("--start", metavar="COL", help="the date of time zero; --time then names the end date")
    add("--study-end", metavar="YYYY-MM-DD", help="with --start, the day on which all follow-up stops")
    add("--date-order", choices=["day_first", "month_first"], help="how to read 03/04/2020")
    add("--event", metavar="COL", help="the status, or a date that is filled if the event happened")
    add("--event-value", action="append", metavar="V", help="a status that is the event; repeatable")
    add("--event-if-filled", action="store_true", default=None, help="the event happened wherever --event is filled")
    add("--competing", action="append", metavar="V", help="a censored status that prevents the event; '' for none")
    add("--competing-name", metavar="WORDS", help="what to call it, such as transplant")
    add("--accept-dropped", action="store_true", default=None, help="go on though those left out share a status")
    add("--followed-from-zero", action="store_true", default=None, help="no column is a delayed entry time")

    add = parser.add_argument_group("patients and predictors (proposed unless given)").add_argument
    add("--id", metavar="COL", help="the patient ID; its repeats are merged into one patient")
    add("--no-id", dest="id", action="store_const", const="", help="every row is a different patient")
    add("--join-id", metavar="COL", help="the ID column of the second table")
    add("--predictor", action="append", metavar="COL", help="use only these columns; repeatable")
    add("--exclude", action="append", metavar="COL", help="leave a column out; repeatable")
    add("--include", action="append", metavar="COL", help="use a column that would be left out; repeatable")
    add("--type", action="append", metavar="COL=TYPE", help="number, category, id, date or text; repeatable")
    add("--stray-text", choices=["number", "missing", "leave_out"], help="what to do with cells like <5 among numbers")
    add_reading_arguments(parser)


def reading_from(args: Namespace, base: "ReadOptions | None" = None) -> "ReadOptions":
    from survcore.tables.options import ReadOptions

    return (base or ReadOptions()).but(**_given(args, *ReadOptions.model_fields))


def spec_from(args: Namespace, base: "CohortSpec | None" = None) -> "CohortSpec":
    """The options given, over `base` (a plan's or a model's spec) if there is one."""
    from survcore.data.spec import CohortSpec

    if base is None:
        if not (args.time and args.event):
            raise InputError("Name the outcome with --time and --event. `survcore inspect FILE` lists the columns.")
        base = CohortSpec(time=args.time[0], event=args.event)
    if args.event_value or args.event not in (None, base.event):
        base = base.with_event(args.event or base.event, args.event_value)
    changes = _given(args, *CohortSpec.model_fields.keys() - {"time"})
    if args.time:
        changes |= {"time": args.time[0], "time_fallbacks": args.time[1:], "start": args.start}
        if args.start is None:
            changes.setdefault("study_end", None)
        if args.time[0] != base.time:
            changes.setdefault("time_unit", "")
    if args.competing:
        changes["competing"] = [value for value in args.competing if value]
    if args.predictor:
        changes["predictors"] = args.predictor
    elif args.include and base.predictors is not None:
        changes["predictors"] = (*base.predictors, *args.include)
    if not all("=" in each for each in args.type or ()):
        raise InputError("Write --type as COLUMN=TYPE, such as --type stage=category.")
    types = base.types | dict(each.rsplit("=", 1) for each in args.type or ())
    return base.but(**changes, types=types, reading=reading_from(args, base.reading))


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}
