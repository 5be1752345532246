"""How large a table may be. The size limit also holds after decompression."""

from survcore.errors import InputError

MOST_BYTES = 2_000_000_000
MOST_ROWS = 5_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 300_000_000
_LINES_WITHOUT_PATIENTS = 500


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MOST_BYTES / 1e9:g} GB. Export fewer columns or patients."
        )


def within_limits(rows: int, columns: int) -> bool:
    return all(count <= most for count, most, _ in _sizes(rows, columns))


def check_shape(rows: int, columns: int) -> None:
    """For the rows that hold patients."""
    for count, most, what in _sizes(rows, columns):
        if count > most:
            raise InputError(f"The table has {count:,} {what}; the limit is {most:,}. Export a smaller part of it.")


def check_layout(lines: int, columns: int) -> None:
    """For a file not yet read, some of whose lines are headings and notes."""
    if not within_limits(max(1, lines - _LINES_WITHOUT_PATIENTS), columns):
        check_shape(lines, columns)


def _sizes(rows: int, columns: int) -> list[tuple[int, int, str]]:
    return [(rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns"), (rows * columns, MOST_CELLS, "cells")]
