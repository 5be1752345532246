"""The file of `survcore predict`: a CSV or an Excel workbook, as its name says."""

import csv
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from survcore.errors import InputError
from survcore.export.destination import check_not_input, check_room, writing_to
from survcore.export.tables import csv_for_programs, workbook_bytes
from survcore.files import write_atomically

_WORKBOOK = ".xlsx"
# Names under which a CSV would be opened as something else.
_OTHER_FORMATS = {
    *(".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".parquet", ".feather", ".sav", ".dta", ".sas7bdat", ".xpt", ".rds"),
    *(".json", ".html", ".pdf", ".docx", ".zip", ".gz", ".survcore"),
}
_OUR_COLUMNS = {"risk", "flags"}
_LONGEST_HEADER = 2**16


def check_predictions_file(path: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Raise an `InputError` unless predictions can be written to `path`, which may hold earlier predictions."""
    with writing_to(path):
        check_not_input([path], inputs)
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"Predictions can't be written as {path.suffix}. End the name in .csv or {_WORKBOOK}.")
        if path.exists() and not _replaceable(path):
            raise InputError(f"That would overwrite {path}, which is not a file of predictions. Choose another name.")
        check_room(path.parent)


def write_predictions(table: pd.DataFrame, path: Path) -> None:
    """Write the whole table or nothing, to a place that `check_predictions_file` accepts."""
    check_predictions_file(path)
    content = workbook_bytes(table) if path.suffix.lower() == _WORKBOOK else csv_for_programs(table)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)


def _replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first_line = file.readline(_LONGEST_HEADER)
    if not first_line or _are_predictions(next(csv.reader([first_line]))):
        return True
    return path.suffix.lower() == _WORKBOOK and _are_predictions(_workbook_header(path))


def _are_predictions(header: list[str]) -> bool:
    return set(header) >= _OUR_COLUMNS and any(name.startswith("survival_at_") for name in header)


def _workbook_header(path: Path) -> list[str]:
    """Empty for a workbook of several sheets, as the others are the user's own."""
    from python_calamine import CalamineError

    try:
        first, *others = pd.read_excel(path, sheet_name=None, nrows=0, engine="calamine").values()
    except CalamineError:
        return []
    return [] if others else list(map(str, first))
