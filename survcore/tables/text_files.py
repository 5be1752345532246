"""Cutting delimited text into cells."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from survcore.errors import InputError
from survcore.messages import listing
from survcore.tables.alphabets import detect_encoding, telling_words, words_as_read
from survcore.tables.layout import HEAD_ROWS, Detected, Header, find_header, is_comment
from survcore.tables.limits import check_layout, check_shape
from survcore.tables.options import ReadOptions

_HEAD_CHARACTERS = 200_000
_BLOCK_BYTES = 32 << 20


def read_text(data: bytes, options: ReadOptions) -> tuple[Header, pa.Table, Detected]:
    """The header, and the rows below it as columns of text."""
    words = telling_words(data)
    encoding = options.encoding or detect_encoding(words or data)
    if encoding is None:
        raise InputError(
            "This file is not a table: it may be a PDF, a picture or a document. Save the data as CSV or Excel."
        )
    try:
        detected = Detected("Text", encoding=codecs.lookup(encoding).name, words=words_as_read(words, encoding))
        lines = _first_lines(_lines(data, encoding), options.header_row or 0)
        detected.separator = separator = options.separator or _separator(lines)
        head = list(_rows(iter(lines), separator))
        header = find_header(head, options, detected)
        regular = len(head) == len(lines) and separator != " " and f'{separator} "'.encode() not in data
        return header, _body(data, encoding, separator, header, detected, regular), detected
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The file can't be read as {encoding} text. Save it as “CSV UTF-8”, or name its encoding.",
            fields=("encoding",),
        ) from error
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError("The file's rows can't be cut into cells. Look for a quotation mark left open.") from error


def _lines(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline="")


def _first_lines(text: Iterator[str], at_least: int) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in islice(text, at_least + HEAD_ROWS):
        check_shape(1, max(map(line.count, ",;\t|")) if len(line) > 100_000 else 1)
        lines.append(line)
        size += 0 if is_comment([line]) else len(line)
        if size > _HEAD_CHARACTERS and len(lines) > at_least + 8:
            break
    return lines


def _rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines to one width. Commas lose a draw, as they may be decimal commas."""
    lines = [line[:100_000] for line in lines if line.strip() and not is_comment([line])]

    def evenness(separator: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in _rows(iter(lines), separator) if len(row) > 1)
        share = max(widths.values(), default=0) if max(map(len, lines), default=0) < 100_000 else widths.total()
        return (share if widths.total() > len(lines) / 2 else 0), separator != ","

    if evenness(best := max("\t;|,", key=evenness))[0]:
        return best
    return " " if evenness(" ")[0] >= max(2, len(lines) - 1) else ","


def _body(data: bytes, encoding: str, separator: str, header: Header, detected: Detected, regular: bool) -> pa.Table:
    """Arrow reads well-formed files at speed; others are first evened out row by row."""
    lines = max(data.count(b"\n"), data.count(b"\r"))
    check_layout(lines, len(header.names))
    if regular:
        try:
            body = _parse(data, encoding, separator, len(header.names), header.body)
            if header.body + len(body) >= lines:  # otherwise a cell spans lines, perhaps by a stray quote
                return body
        except pa.ArrowInvalid:
            pass
    rows = islice(_rows(_lines(data, encoding), separator), header.body, None)
    return _parse(_evened(rows, separator, header, detected), "utf-8", ",", len(header.names), 0)


def _parse(data: bytes, encoding: str, separator: str, width: int, skip: int) -> pa.Table:
    names = [str(place) for place in range(width)]
    if not data:
        return pa.table({name: pa.array([], pa.string()) for name in names})
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=skip,
            encoding="utf8" if encoding == "ascii" else encoding,
            block_size=_BLOCK_BYTES,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )


def _evened(rows: Iterator[list[str]], separator: str, header: Header, detected: Detected) -> bytes:
    """Plain CSV with every row as wide as the header."""
    width, short = len(header.names), []
    output = io.BytesIO()
    text = io.TextIOWrapper(output, encoding="utf-8", newline="")
    writer = csv.writer(text)
    for number, row in enumerate(rows, header.body + 1):
        if is_comment(row) and (len(row) == 1 < width or (row[0].startswith("# ") and len(row) != width)):
            row = []
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Row {number} has {len(row)} cells, but there are {width} column names. Put quotation marks around "
                "any value that holds the separator, or say which separator and header row to use."
            )
        if any(("\n" in cell or "\r" in cell) and cell.count(separator) >= max(2, width - 1) for cell in row):
            raise InputError(
                f"Row {number} opens a quotation mark that swallows the rows below it. Close or remove it."
            )
        if 1 < len(row) < width:
            short.append(number)
        writer.writerow(row[:width] + [""] * (width - len(row)))
    if short:
        detected.notes.append(f"Row {listing(short)} ends early; its last columns were taken as missing.")
    text.flush()
    return output.getvalue()
