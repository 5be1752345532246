"""Spreadsheets, Parquet, and the files of SPSS, Stata and SAS."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from survcore.errors import InputError
from survcore.messages import quoted, quoted_list
from survcore.tables.cells import MISSING
from survcore.tables.layout import HEAD_ROWS, Detected, Header, find_header
from survcore.tables.limits import check_shape, check_size
from survcore.tables.options import ReadOptions
from survcore.tables.values import number_text

_SIGNATURES = {
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
_READSTAT = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}


def binary_format(data: bytes) -> str | None:
    """Told by the first bytes, since exports often carry the wrong extension."""
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, data)), None)


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """The libraries raise errors of many classes on a damaged file, and calamine's panics are not even Exceptions."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The file can't be opened as {kind}: it may be damaged, protected by a password, or something else. "
            "Export it again, as CSV if you can."
        ) from error


def read_sheet(data: bytes, options: ReadOptions) -> tuple[Header, pa.Table, Detected]:
    """The chosen sheet, or else the one with the most cells, as a header and columns of text."""
    from python_calamine import CalamineWorkbook

    with refusing_damage("Excel"):
        _check_workbook(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = tuple(book.sheet_names)
        if options.sheet is not None and options.sheet not in names:
            raise InputError(f"There is no sheet {quoted(options.sheet)}. The sheets are {quoted_list(names, 20)}.")
        merged = b"opendocument" not in data[:200]  # calamine can't list an ODS file's merged cells
        wanted = names if options.sheet is None else [options.sheet]
        candidates = (book.get_sheet_by_name(name, load_merged_cells=merged) for name in wanted)
        sheet = max(candidates, key=lambda each: each.height * each.width)
        check_shape(sheet.total_height, sheet.total_width)
        rows = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
                row[left] = rows[top][left]
    detected = Detected("Excel", sheet=sheet.name, sheets=names)
    if len(names) > 1 and options.sheet is None:
        detected.notes.append(f"Of the sheets {quoted_list(names)}, the largest was read: {quoted(sheet.name)}.")
    margin = sheet.start[1] if sheet.start else 0
    head = [[_cell_text(cell) for cell in row[margin:]] for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(head, options, detected)
    body = {
        str(place): pa.array([_cell_text(row[margin + place]) or None for row in rows[header.body :]], pa.string())
        for place in range(len(header.names))
    }
    return header, pa.table(body), detected


def _check_workbook(data: bytes) -> None:
    """calamine unpacks every sheet into a full rectangle, so its size is checked first."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                    check_shape(int(corner[2]), columns)


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = number_text(cell)
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 can't be taken for a thousand


def read_typed(data: bytes, kind: str) -> pd.DataFrame:
    with refusing_damage(kind):
        return _read_parquet(data) if kind == "Parquet" else _read_labelled(data, kind)


def _read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    check_size(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
    return file.read().to_pandas(integer_object_nulls=True)


def _read_labelled(data: bytes, kind: str) -> pd.DataFrame:
    """Codes become their labels. A partly labelled scale keeps its numbers, less those like "unknown"."""
    import pyreadstat

    read = getattr(pyreadstat, _READSTAT[kind])
    meta = read(io.BytesIO(data), metadataonly=True)[1]
    check_shape(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(io.BytesIO(data))
    for name, labels in meta.variable_value_labels.items():
        gaps = [code for code, label in labels.items() if label.strip().lower() in MISSING]
        codes = frame[name].mask(frame[name].isin(gaps))
        frame[name] = codes.map(labels) if codes.dropna().isin(list(labels)).all() else codes
    return frame
