"""Numbers and times as people type them: 7,5 or 1,000 or "4 years"."""

import math
import re

from survcore.data.spec import DAYS_PER_UNIT
from survcore.errors import InputError
from survcore.messages import quoted

Span = tuple[float, float]
ANYWHERE: Span = (-math.inf, math.inf)
# A time below this share of the follow-up is seldom meant, which tells 1,826 days from 1.826.
_EARLIEST_LIKELY_SHARE = 0.01
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<mark>[., '’])\d{3}((?P=mark)\d{3})*)((?!(?P=mark))[.,](?P<part>\d*))?"
)
_TIME = re.compile(r"(?P<number>.*?[\d.,])[\s-]*(?P<unit>[^\W\d]*)\.?\s*(\(.*\))?")
_SHORT_UNITS = {"hr": "hours", "wk": "weeks", "mth": "months", "yr": "years"}
# A converted time of at least this many hours, days or weeks is rounded to whole ones, as in the menus of round times.
_WHOLE_FROM = 13


def read_number(text: str, likely: Span = ANYWHERE) -> float:
    """The number in `text`, with a point or a comma for its decimals and perhaps a mark between thousands.

    "1,250" has two readings. It takes the one within `likely`; if that settles nothing, an InputError offers both.
    """
    typed = " ".join(text.replace("−", "-").split())
    plain = float(typed.replace(",", ".")) if _PLAIN.fullmatch(typed) else None
    grouped = None
    if found := _GROUPED.fullmatch(typed):
        grouped = float(f"{found['whole'].replace(found['mark'], '')}.{found['part'] or 0}")
    if plain is not None and grouped is not None:
        return _choose(typed, plain, grouped, likely)
    number = grouped if plain is None else plain
    if number is None or not math.isfinite(number):
        raise InputError(f"{quoted(text)} is not a number.")
    return number


def _choose(typed: str, decimal: float, thousands: float, likely: Span) -> float:
    fits_decimal, fits_thousands = (likely[0] <= each <= likely[1] for each in (decimal, thousands))
    if "." in typed:
        # The dashboard itself writes decimals with a point, so one is doubted only where it makes no sense.
        if fits_decimal or not fits_thousands:
            return decimal
    elif fits_decimal != fits_thousands:
        return decimal if fits_decimal else thousands
    elif typed.endswith(",000"):
        return thousands
    sure = f"{decimal:.4f}" if decimal % 1 else f"{decimal:g}"
    raise InputError(f"{quoted(typed)} could mean {thousands:g} or {decimal:g}. Type {thousands:g} or {sure}.")


def read_time(text: str, unit: str, last: float) -> float:
    """A time such as "1,000", "18 months" or "4y" in the data's `unit`, where follow-up ends at `last`."""
    if not (found := _TIME.fullmatch(text.strip())):
        raise InputError(
            f"{quoted(text)} is not a time. Type a number{' or, say, “2 years”' * (unit in DAYS_PER_UNIT)}."
        )
    factor = _conversion(found["unit"].lower(), unit)
    time = factor * read_number(found["number"], (_EARLIEST_LIKELY_SHARE * last / factor, last / factor))
    if factor == 1:
        return time
    return float(round(time) if unit in ("hours", "days", "weeks") and time >= _WHOLE_FROM else f"{time:.4g}")


def _conversion(word: str, unit: str) -> float:
    if not word or word.rstrip("s") == unit.lower().rstrip("s"):
        return 1.0
    stem = word.rstrip("s") or word
    typed = _SHORT_UNITS.get(stem) or next((each for each in DAYS_PER_UNIT if each.startswith(stem)), None)
    if typed is None:
        raise InputError(f"{quoted(word)} is not a unit of time. Use {', '.join(DAYS_PER_UNIT)}.")
    if unit not in DAYS_PER_UNIT:
        raise InputError(f"The data’s time unit was not stated, so {typed} can’t be converted. Type a number alone.")
    return DAYS_PER_UNIT[typed] / DAYS_PER_UNIT[unit]
