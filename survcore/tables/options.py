"""What a user may say about how a file is to be read."""

from typing import Literal

from pydantic import Field

from survcore.choices import Choices

Kind = Literal["number", "category", "id", "date", "text"]
DateOrder = Literal["day_first", "month_first"]


class ReadOptions(Choices):
    """Overrules what the reader would detect; None means detect it.

    Parameters
    ----------
    sheet : a workbook's sheet; the largest visible one by default
    encoding : such as "utf-8" or "cp1250"
    separator, decimal : one character each
    header_row : the row of column names, counting from 1
    missing : further spellings of "missing" in every column, such as "999"
    repeated_names : "number" the columns that share a name, or keep the "first"
    first_row : whether a row of words below the names is a "patient" or a "description"
    keep_last_rows : keep even those that look like totals or notes

    Examples
    --------
    >>> ReadOptions(separator=";", decimal=",").decimal
    ','
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, pattern=r"^[\t !#-/:-@^_|~]$")
    decimal: Literal[".", ","] | None = None
    header_row: int | None = Field(default=None, ge=1)
    missing: tuple[str, ...] = ()
    repeated_names: Literal["number", "first"] | None = None
    first_row: Literal["patient", "description"] | None = None
    keep_last_rows: bool = False
