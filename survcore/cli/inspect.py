"""Show how a file is read, and the role proposed for each column."""

import shlex
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from survcore.cli.cohort_options import add_cohort_arguments, reading_from, spec_from
from survcore.cli.wording import in_command_words
from survcore.errors import InputError

if TYPE_CHECKING:
    from survcore.data.cohort import Cohort
    from survcore.tables.reading import Table

_MOST_LISTED = 100
_LAST_WORDS = "Check that every predictor was known at time zero."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the table of patients")
    add_cohort_arguments(parser)


def execute(args: Namespace) -> None:
    from survcore.data.cohort import build_cohort
    from survcore.tables.reading import read_table

    table = read_table(args.file, reading_from(args))
    print(f"Read as: {table.detected}\n{len(table.frame):,} rows, {table.frame.shape[1]:,} columns\n")
    print(_describe_columns(table), end="\n\n")
    if args.time and args.event:
        print(describe_cohort(build_cohort(table, spec_from(args), args.join)))
        return
    try:
        _fill_in_outcome(args, table)
        print(f"With these options:\n{describe_cohort(build_cohort(table, spec_from(args), args.join))}")
    except InputError as error:  # only a guess has failed, so the command has not
        print(*table.detected.notes, f"Still to settle: {in_command_words(error)}", sep="\n")


def describe_cohort(cohort: "Cohort") -> str:
    """The patient flow, the outcome, the predictors and what was left out, as lines of text."""
    from survcore.data.summary import enough_events, median_follow_up, short_number
    from survcore.messages import listing, quoted, quoted_list

    spec, follow_up = cohort.spec, median_follow_up(cohort.outcome)
    lines = [*cohort.notes, *(f"{count:>9,}  {step}" for step, count in cohort.flow.itertuples(index=False))]
    for reason, who in cohort.dropped.groupby("Reason", sort=False)["ID"]:
        lines.append(f"{reason}: {'patient' if spec.id else 'row'} {quoted_list(who, 10)}")
    lines.append(f"Event: {spec.event_words}" + (f"; risks hold {spec.caveat}" if spec.caveat else ""))
    lines.append(f"Patient ID: {quoted(spec.id) if spec.id else 'none'}")
    if follow_up is not None:
        lines.append(f"Median follow-up: {short_number(follow_up)} {spec.time_unit}".rstrip())
    lines.append(f"Predictors ({cohort.predictors.shape[1]:,}): {listing(cohort.predictors, _MOST_LISTED)}")
    if spec.core:
        lines.append(f"Core: {listing(spec.core, _MOST_LISTED)}")
    by_reason: dict[str, list[str]] = {}
    for name, reason in cohort.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        most = _MOST_LISTED if names[0] in cohort.giveaways else 8
        lines.append(f"Left out: {listing(names, most)}\n    {reason}")
    return "\n".join([*lines, str(enough_events(cohort)), cohort.lone_predictor or _LAST_WORDS])


def _describe_columns(table: "Table") -> str:
    from survcore.messages import cell_list, quoted_list
    from survcore.tables.values import as_labels, stray_cells

    filled = table.frame.count()
    names = filled.index[filled > 0]
    shown = names[:_MOST_LISTED]
    width = min(48, max(map(len, ["Column", *shown])))
    lines = [f"{'Column':{width}}  {'Type':9}{'Missing':>9}  First values"]
    for name in shown:
        column, kind = table.frame[name], table.kinds[name]
        values = quoted_list(as_labels(column.dropna().iloc[:200].drop_duplicates().iloc[:3]))
        if kind == "mixed":
            values = f"numbers, but also {cell_list(stray_cells(column))}"
        lines.append(f"{name:{width}}  {kind:9}{len(column) - filled[name]:>9,}  {values}")
    rest = {"more columns": len(names) - len(shown), "empty columns": len(filled) - len(names)}
    return "\n".join([*lines, *(f"and {count:,} {what}" for what, count in rest.items() if count)])


def _fill_in_outcome(args: Namespace, table: "Table") -> None:
    from survcore.data.outcome.proposal import propose_outcome

    proposal = propose_outcome(table)
    if not args.time:
        args.time, args.start = list(proposal.times), args.start or proposal.start
    args.event = args.event or proposal.event
    options = [("--start", args.start), *(("--time", name) for name in args.time), ("--event", args.event)]
    if given := [part for option in options if option[1] for part in option]:
        print(f"Proposed outcome: {shlex.join(given)}")
    if not (args.time and args.event):
        raise InputError("which columns hold the follow-up time (--time) and the status (--event).")
