"""How large a table may be. The size limit also holds after decompression."""

from survcore.errors import InputError

MOST_BYTES = 2_000_000_000
MOST_ROWS = 5_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 300_000_000


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MOST_BYTES / 1e9:g} GB. Export fewer columns or patients."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"The table has {count:,} {what}; the limit is {most:,}. Export a smaller part of it.")
