"""What a user may say about how a file is to be read."""

from typing import Literal

from pydantic import Field

from survcore.choices import Choices

Kind = Literal["number", "category", "id", "date", "text"]
DateOrder = Literal["day_first", "month_first"]


class ReadOptions(Choices):
    """Overrules what the reader would detect; None means detect it."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, pattern=r"^[\t !#-/:-@^_|~]$")
    decimal: Literal[".", ","] | None = None
    header_row: int | None = Field(default=None, ge=1)
    missing: tuple[str, ...] = ()  # further spellings of "missing", such as 999
    repeated_names: Literal["number", "first"] | None = None
    first_row: Literal["patient", "description"] | None = None  # what a row of words below the names is
    keep_last_rows: bool = False  # even those that look like totals or notes
