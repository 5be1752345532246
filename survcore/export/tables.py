"""Tables and file names that are safe to open, whatever text a user's data held."""

import re

import pandas as pd

# What a spreadsheet would run as a formula; a signed number is harmless.
_FORMULA = re.compile(r"^(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)(?=[\t\r]|\s*[=+\-@])")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that starts like a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_as_text))
    text: str = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")
    return text.encode()


def file_name(title: str, extension: str) -> str:
    """A short name of letters, digits and hyphens, valid on every system."""
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].rstrip("-")
    return f"{stem or 'survcore'}.{extension}"


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
