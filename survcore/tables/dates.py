"""Dates, read with one day-and-month order for all the columns concerned."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.errors import InputError
from survcore.messages import cell_list, quoted
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.cells import MINUS
from survcore.tables.options import DateOrder
from survcore.tables.values import as_numbers, levels_of

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_CLOCK = r"(?:[t ,:]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?)?$"
_FORMS = {  # the order of the year, the month, the day, and the two numbers that could be either
    "ymd": r"^(\d{4})[./-](\d{1,2})[./-](\d{1,2})",
    "aby": r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)",
    "dmy": rf"^(\d{{1,2}})(?:st|nd|rd|th)?[ ./-]*{_MONTH}[ ,./-]*(\d{{4}}|\d\d)",
    "mdy": rf"^{_MONTH}[ ./-]*(\d{{1,2}})(?:st|nd|rd|th)?[ ,./-]+(\d{{4}}|\d\d)",
}
DATE = "(?i)" + "|".join(f"(?:{form}{_CLOCK})" for form in _FORMS.values())
_SERIAL_OF_1970 = 25569  # spreadsheets count days from 30 December 1899


def as_days(columns: Sequence[pd.Series], order: DateOrder | None) -> tuple[list[Floats], DateOrder | None]:
    """Each column in days since 1970 (NaN where empty), and the order that dates like 03/04/2020 were read in."""
    coded = [levels_of(column) for column in columns]
    parts = [_parts(levels) for _, levels in coded]
    order = order or _evident_order(columns, [codes for codes, _ in coded], parts)
    days = []
    for column, (codes, _), each in zip(columns, coded, parts, strict=True):
        values = np.append(_days(each, order), np.nan)[codes]
        values = np.where(np.isnan(values), _from_numbers(as_numbers(column)), values)
        if len(unread := column[(column.notna() & (column != MINUS)).to_numpy() & np.isnan(values)]):
            raise InputError(
                f"Column {quoted(column.name)} should hold dates, but has {cell_list(unread)}. Write whole dates such "
                "as 2020-04-23, or empty those cells."
            )
        days.append(values)
    return days, order


def _parts(levels: list[str]) -> pd.DataFrame:
    """The numbers in each date, with the time of day as a fraction."""
    text = pd.Series(levels, dtype=object).str.lower()
    parts = pd.DataFrame(np.nan, index=text.index, columns=[*"ymdab", "clock"])
    for fields, form in _FORMS.items():
        found = text[parts["y"].isna()].str.extract(form + _CLOCK).dropna(subset=[0])
        for place, field in enumerate(fields):
            named = field == "m" and fields != "ymd"
            numbers = found[place].map(lambda month: _MONTHS.index(month) + 1) if named else found[place]
            parts.loc[found.index, field] = numbers.astype(float)
        hour, minute, second = (found[place].astype(float).fillna(0) for place in (3, 4, 5))
        hour = hour.where(found[6].isna(), hour % 12 + 12 * (found[6] == "pm"))
        parts.loc[found.index, "clock"] = (hour + (minute - found[7].map(_zone_minutes) + second / 60) / 60) / 24
    parts["y"] += np.select([parts["y"] < 69, parts["y"] < 100], [2000, 1900])
    return parts


def _zone_minutes(zone: object) -> int:
    if not isinstance(zone, str) or zone[0] not in "+-":
        return 0
    return int(zone[:3]) * 60 + int(zone[0] + zone[-2:])


def _evident_order(
    columns: Sequence[pd.Series], codes: list[np.ndarray], parts: list[pd.DataFrame]
) -> DateOrder | None:
    def cells(test: str) -> pd.Series:
        masks = (
            np.append(each.eval(test).to_numpy(bool), False)[rows] for each, rows in zip(parts, codes, strict=True)
        )
        found = (column[mask] for column, mask in zip(columns, masks, strict=True))
        return next((each for each in found if len(each)), columns[0].iloc[:0])

    day_first, month_first = cells("a > 12"), cells("b > 12")
    if len(day_first) and len(month_first):
        raise InputError(
            f"Some dates have the day first (column {quoted(day_first.name)}: {cell_list(day_first, 2)}) and some the "
            f"month (column {quoted(month_first.name)}: {cell_list(month_first, 2)}). Write them all one way."
        )
    if len(day_first) or len(month_first):
        return "day_first" if len(day_first) else "month_first"
    if len(either := cells("a < b or a > b")):
        question = Question(
            "date_order",
            f"The dates in column {quoted(either.name)} could have the day or the month first: {cell_list(either, 2)}.",
            one_of("date_order", {"day_first": "03/04/2020 is 3 April", "month_first": "03/04/2020 is 4 March"}),
            (str(either.name),),
        )
        raise OpenQuestions(question)
    return None


def _days(parts: pd.DataFrame, order: DateOrder | None) -> Floats:
    day, month = ("b", "a") if order == "month_first" else ("a", "b")
    fields = (parts["y"], parts["m"].fillna(parts[month]), parts["d"].fillna(parts[day]))
    return np.asarray(_calendar(*(field.to_numpy() for field in fields)) + parts["clock"].to_numpy())


def _calendar(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN for dates that don't exist, and for placeholders such as 9999-12-31."""
    real = (year > 1800) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(real, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    first, following = (each.astype("datetime64[D]").astype(np.int64) for each in (months, months + 1))
    return np.where(real & (day <= following - first), first + day - 1, np.nan)


def _from_numbers(numbers: Floats) -> Floats:
    """20200423, or a spreadsheet's serial number for a day from 1927 to 2099."""
    compact = _calendar(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    return np.where((numbers > 10_000) & (numbers < 73_000), numbers - _SERIAL_OF_1970, compact)
