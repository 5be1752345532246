"""Tables and file names that are safe to open, whatever text a user's data held."""

import csv
import re
from functools import partial
from io import BytesIO

import pandas as pd

from survcore.errors import InputError
from survcore.tables.formulas import escaped, holds_inner_formula, upsets_quoting

_EXCEL_ROWS = 2**20


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A CSV to download, in UTF-8 with the mark by which Excel knows it. No text in it runs as a formula."""
    return _csv_text(frame).encode("utf-8-sig")


def csv_for_programs(frame: pd.DataFrame) -> bytes:
    """As `csv_bytes`, but plain ASCII goes without the mark, which some programs take for part of the first name."""
    text = _csv_text(frame)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _csv_text(frame: pd.DataFrame) -> str:
    text_places = [place for place, dtype in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(dtype)]
    cells = {place: frame.iloc[:, place].astype(object) for place in text_places}
    texts = {text for part in (frame.columns, *cells.values()) for text in part if isinstance(text, str)}
    quoting = csv.QUOTE_NONNUMERIC if any(map(holds_inner_formula, texts)) else csv.QUOTE_MINIMAL
    # The first column holds the IDs, which stay as they are where quotes are guard enough.
    first_in_quotes = not any(map(upsets_quoting, texts))

    def as_text(value: object, place: int) -> object:
        return escaped(value, place == 0 and first_in_quotes) if isinstance(value, str) else value

    safe = frame.set_axis([as_text(name, place) for place, name in enumerate(frame.columns)], axis="columns")
    for place, column in cells.items():
        safe.isetitem(place, column.map(partial(as_text, place=place)))
    return str(safe.to_csv(index=False, lineterminator="\r\n", quoting=quoting))


def workbook_bytes(frame: pd.DataFrame) -> bytes:
    """An Excel workbook of one sheet, without the index. Text stays text, even where it looks like a formula."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(frame) >= _EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds {_EXCEL_ROWS - 1:,} rows, not {len(frame):,}. Write a .csv file.")
    workbook, file = Workbook(write_only=True), BytesIO()
    sheet = workbook.create_sheet()

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"
        return cell

    sheet.append(list(map(as_cell, frame.columns)))
    for row in frame.itertuples(index=False, name=None):
        sheet.append(list(map(as_cell, row)))
    workbook.save(file)
    return file.getvalue()


def file_name(title: str, extension: str) -> str:
    """A short name of letters, digits and hyphens, valid on every system."""
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].rstrip("-")
    return f"{stem or 'survcore'}.{extension}"
