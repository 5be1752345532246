"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import time, timedelta
from itertools import product
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.tables.formats import refusing_damage
from survcore.tables.layout import HEAD_ROWS, Detected, Header, find_header
from survcore.tables.limits import check_layout, check_size, within_limits
from survcore.tables.options import ReadOptions
from survcore.tables.values import number_text

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_DURATION = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')


def read_sheet(data: bytes, options: ReadOptions) -> tuple[Header, pa.Table, Detected]:
    """The chosen sheet, or else the visible one with the most cells, as a header and columns of text."""
    with refusing_damage("Excel"):
        _check_workbook(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = tuple(each.name for each in sheets)
        if options.sheet is not None and options.sheet not in names:
            raise InputError(f"There is no sheet {quoted(options.sheet)}. The sheets are {quoted_list(names, 20)}.")
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        is_ods = b"opendocument" in data[:200]  # calamine can't list the merged cells of those
        wanted = visible if options.sheet is None else [options.sheet]
        candidates = (book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in wanted)
        sheet = max(candidates, key=lambda each: each.height * each.width)
        check_layout(sheet.total_height, sheet.total_width)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for (top, left), (bottom, _) in () if is_ods else sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
                row[left] = rows[top][left]
    if is_ods:
        _mend_durations(rows)
    detected = Detected("Excel", sheet=sheet.name, sheets=names)
    if len(wanted) > 1:
        detected.notes.append(f"Of the sheets {quoted_list(wanted)}, the largest was read: {quoted(sheet.name)}.")
    margin = sheet.start[1] if sheet.start else 0
    head = [[_cell_text(cell) for cell in row[margin:]] for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(head, options, detected)
    body = {
        str(place): pa.array([_cell_text(row[margin + place]) or None for row in rows[header.body :]], pa.string())
        for place in range(len(header.names))
    }
    return header, pa.table(body), detected


def _check_workbook(data: bytes) -> None:
    """calamine unpacks a sheet into the rectangle around its filled cells, so that size is checked first."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                declared = _DECLARED_CORNER.search(member.read(4096))
            # The declared corner also counts cells that are only coloured.
            if declared and not within_limits(int(declared[2]), _column_number(declared[1])):
                rows, letters = 0, set()
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    rows = max(rows, int(cell[2]))
                    letters.add(cell[1])
                check_layout(rows, max(map(_column_number, letters), default=0))


def _mend_durations(rows: list[list[Any]]) -> None:
    """calamine gives an ODS file's durations as times of day, and those of 24 hours or more as text."""
    places = {
        place for row in rows for place, cell in enumerate(row) if isinstance(cell, str) and _DURATION.fullmatch(cell)
    }
    for row, place in product(rows, places):
        if isinstance(cell := row[place], time):
            row[place] = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
        elif parts := _DURATION.fullmatch(str(cell)):
            row[place] = timedelta(hours=int(parts[1]), minutes=int(parts[2]), seconds=float(parts[3]))


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if not isinstance(cell, float):
        if isinstance(cell, timedelta):
            return _cell_text(cell / timedelta(days=1))
        return cell.value if isinstance(cell, CellError) else str(cell)
    text = number_text(cell)
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 can't be taken for a thousand
