"""The options that match a table's columns and values to a model's, shared by `predict` and `validate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from typing import TYPE_CHECKING

from survcore.errors import InputError

if TYPE_CHECKING:
    from survcore.data.encoding import Encoder
    from survcore.data.matching.choices import Matching


def add_matching_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("matching the table to the model (all but the last are repeatable)")

    def add(flag: str, metavar: str, help: str) -> None:
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=help)

    add("--rename", "THEIRS=OURS", "this table's name for one of the model's columns")
    add("--recode", "COL:THEIRS=OURS", "the model's value for one of the table's, or for a range such as 20-50")
    add("--multiply", "COL=FACTOR", "convert a column to the model's unit, such as size=10 for cm to mm")
    add("--absent", "COL", "a column of the model's that you don't have, to be imputed; '*' for all that are lacking")
    add("--as-it-is", "COL", "a column that is right although it looks unlike the model's; '*' for all")
    group.add_argument("--model-time-unit", default="", metavar="UNIT", help="for a model that does not record its own")


def matching_from(args: Namespace, encoder: "Encoder") -> "Matching":
    """Names and values may themselves hold = and :, so each option is cut where one of the model's begins or ends."""
    from survcore.data.matching.choices import Matching

    rename = dict(_pair(each, "--rename THEIRS=OURS", encoder.inputs) for each in args.rename)
    recode: dict[str, dict[str, str]] = {}
    for each in args.recode:
        named = [name for name in (*encoder.inputs, *rename) if each.startswith(f"{name}:")]
        column = max(named, key=len, default=each.partition(":")[0])
        levels = encoder.levels.get(rename.get(column, column), ())
        theirs, ours = _pair(each[len(column) + 1 :], "--recode COL:THEIRS=OURS", levels)
        recode.setdefault(column, {})[theirs] = ours
    return Matching().but(
        rename=rename,
        recode=recode,
        multiply=dict(_pair(each, "--multiply COL=FACTOR") for each in args.multiply),
        stray_cells=_stray_cells(args.stray_text or [], encoder),
        absent=args.absent,
        as_it_is=args.as_it_is,
    )


def _stray_cells(texts: list[str], encoder: "Encoder") -> dict[str, str]:
    numbers = encoder.inputs.difference(list(encoder.levels))
    for_all = {name: each for each in texts if "=" not in each for name in numbers}
    return for_all | dict(_pair(each, "--stray-text COL=HOW") for each in texts if "=" in each)


def _pair(text: str, form: str, endings: Collection[str] = ()) -> tuple[str, str]:
    right = max((each for each in endings if text.endswith(f"={each}")), key=len, default=text.rpartition("=")[2])
    if len(text) < len(right) + 2:
        raise InputError(f"Write it as {form}.")
    return text[: -len(right) - 1], right
