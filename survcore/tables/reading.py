"""The one way in for tables: any supported file, or a DataFrame, becomes a `Table`."""

import gzip
import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from survcore.arrays import Floats
from survcore.display import outline
from survcore.errors import InputError
from survcore.messages import quoted
from survcore.tables import limits
from survcore.tables.cells import CellReader, decimal_mark
from survcore.tables.formats import binary_format, refusing_damage
from survcore.tables.frames import assemble, typed_frame
from survcore.tables.kinds import propose_kinds
from survcore.tables.layout import Detected, Header, column_names, patient_rows, without_sums
from survcore.tables.options import ReadOptions
from survcore.tables.text_files import read_text
from survcore.tables.value_labels import with_labels
from survcore.tables.values import frame_digest

_DETECT = ReadOptions()


@dataclass(frozen=True, eq=False)
class Table:
    """Each column of `frame` is float64 or categories of text, and its index is the row number in the file."""

    frame: pd.DataFrame
    detected: Detected
    name: str
    options: ReadOptions
    source: "str | Path | bytes | pd.DataFrame | None" = field(default=None, repr=False)  # to read it another way

    __repr__ = outline

    @cached_property
    def digest(self) -> str:
        """The same for the same content, however it was saved."""
        return frame_digest(self.frame, hashlib.sha256())

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Each column's proposed type; "mixed" is numbers with some text among them."""
        return propose_kinds(self.frame)

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """With some columns under new names, and a note of each. A column whose name is taken steps aside."""
        if not names:
            return self
        notes = [f"Column {quoted(old)} was taken as {quoted(new)}." for old, new in names.items()]
        displaced = (new for new in names.values() if new in self.frame and new not in names)
        names = {name: f"{name} (in the table)" for name in displaced} | dict(names)
        by_column: dict[str, Any] = {
            part: {names.get(name, name): said for name, said in getattr(self.detected, part).items()}
            for part in ("labels", "units", "value_labels", "unknown")
        }
        detected = replace(self.detected, notes=[*self.detected.notes, *notes], **by_column)
        return replace(self, frame=self.frame.rename(columns=names, copy=False), detected=detected, source=None)


Source: TypeAlias = str | Path | bytes | pd.DataFrame | Table


def read_table(source: Source, options: ReadOptions = _DETECT, name: str = "") -> Table:
    """Read CSV, TSV or TXT (also gzipped), Excel, Parquet, SPSS, Stata or SAS.

    Parameters
    ----------
    source : a path, a file's contents, a DataFrame, or a table that was read before
        The format is told from the contents, not from the name.
    options : ReadOptions
        Overrules what would be detected, such as the separator, and adds spellings of "missing".
    name : str
        What results call the table; a file's name by default.

    Returns
    -------
    Table : its `frame` has a row for each data row, and columns of float64 or of categories; `detected` says how it
        was read

    Raises
    ------
    InputError : if the file can't be read, is too large, or can be read in several ways

    Examples
    --------
    >>> read_table(b"age;sex\\n61,5;f\\n70;m\\n").frame["age"].tolist()
    [61.5, 70.0]
    """
    if isinstance(source, Table):
        return _read_again(source, options)
    if isinstance(source, pd.DataFrame):
        frame, detected = _from_frame(source, options, Detected("DataFrame"))
    else:
        frame, detected = _from_file(source, options)
        name = name or ("" if isinstance(source, bytes) else Path(source).name)
    if frame.empty:
        raise InputError("The table has column names but no patients below them. Check the export.")
    frame = frame if options.keep_last_rows else without_sums(frame, detected)
    limits.check_shape(*frame.shape)
    return Table(frame, detected, name, options, source)


def _read_again(table: Table, options: ReadOptions) -> Table:
    """The table as `options` would have read it. What was said when it was first read stays said."""
    said = table.options.model_dump(exclude_defaults=True)
    missing = tuple(dict.fromkeys(table.options.missing + options.missing))
    wanted = options.but(**said | {"missing": missing})
    if wanted == table.options:
        return table
    if table.source is None:
        unmet = tuple(name for name, value in wanted if value != getattr(table.options, name))
        raise InputError(f"The table was read without these options: {', '.join(unmet)}. Read it again.", fields=unmet)
    return read_table(table.source, wanted, table.name)


def _from_file(source: str | Path | bytes, options: ReadOptions) -> tuple[pd.DataFrame, Detected]:
    data = _contents(source)
    kind = binary_format(data)
    if kind == "Excel" and b"arrays.safetensors" in data[-1000:]:  # Both are ZIPs, which list their parts last.
        raise InputError("This is a model file, not a table. Open it on the Patient, Predict or Validate page.")
    # Each library is imported only for its own format, which keeps a short command short.
    if kind is None:
        header, body, detected = read_text(data, options)
    elif kind == "Excel":
        from survcore.tables.spreadsheets import read_sheet

        header, body, detected = read_sheet(data, options)
    elif kind == "Parquet":
        return _from_frame(_read_parquet(data), options, Detected(kind))
    else:
        from survcore.tables.statistical_files import read_statistical

        codes, detected = read_statistical(data, kind, options)
        return with_labels(_from_frame(codes, options, detected)[0], detected.value_labels, options), detected
    del data
    rows = patient_rows(body, header, options, detected)
    detected.decimal = options.decimal or decimal_mark(_sample(body), detected.separator)
    columns = body.columns
    del body  # so that each column's text is freed once it is typed
    return _from_text(columns, rows, header, options, detected), detected


def _contents(source: str | Path | bytes) -> bytes:
    try:
        limits.check_size(len(source) if isinstance(source, bytes) else Path(source).stat().st_size)
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"The file {quoted(source)} can't be opened: {error.strerror}.") from error
    if data.startswith(b"\x1f\x8b"):
        with refusing_damage("gzip"), gzip.open(io.BytesIO(data)) as packed, io.BytesIO() as unpacked:
            while block := packed.read(1 << 24):
                unpacked.write(block)
                limits.check_size(unpacked.tell())
            return unpacked.getvalue()
    return data


def _read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    with refusing_damage("Parquet"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        limits.check_size(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        return file.read().to_pandas(integer_object_nulls=True)


def _sample(body: pa.Table) -> list[str]:
    rows = max(10, 20_000 // body.num_columns)
    return [cell for column in body.columns[:2000] for cell in column[:rows].to_pylist() if cell]


def _from_text(
    columns: list[pa.ChunkedArray], rows: np.ndarray, header: Header, options: ReadOptions, detected: Detected
) -> pd.DataFrame:
    labelled = [
        place for place, name in enumerate(header.names) if name or columns[place].null_count < len(columns[place])
    ]
    names = column_names([header.names[place] for place in labelled], options, detected)
    reader = CellReader(detected.decimal, options.decimal is not None, options.missing)
    leading = not len(rows) or rows[-1] == len(rows) - 1

    def typed() -> Iterator[Floats | pd.Categorical]:
        for place, name in names.items():
            text, columns[labelled[place]] = columns[labelled[place]], None
            yield reader.read(name, text[: len(rows)] if leading else text.take(rows))

    frame = assemble(typed(), list(names.values()), pd.Index(rows + header.body + 1))
    pa.default_memory_pool().release_unused()
    return _noting_unknown(frame, reader, detected)


def _noting_unknown(frame: pd.DataFrame, reader: CellReader, detected: Detected) -> pd.DataFrame:
    detected.unknown = {name: frame.index[positions] for name, positions in reader.unknown.items()}
    return frame


def _from_frame(frame: pd.DataFrame, options: ReadOptions, detected: Detected) -> tuple[pd.DataFrame, Detected]:
    limits.check_shape(*frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = column_names([str(name) for name in frame.columns], options, detected)
    if len(names) < frame.shape[1]:
        frame = frame.iloc[:, list(names)]
    text = frame.iloc[:1000].select_dtypes(["object", "string", "category"]).iloc[:, :200]
    decimal = options.decimal or decimal_mark(map(str, text.to_numpy(object).ravel()), ",")
    reader = CellReader(decimal, options.decimal is not None, options.missing)
    return _noting_unknown(typed_frame(frame, list(names.values()), reader), reader, detected), detected
