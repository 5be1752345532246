"""The files of SPSS, Stata and SAS, with their dates, durations and labels."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from survcore.tables.alphabets import detect_encoding, telling_words, words_as_read
from survcore.tables.formats import refusing_damage
from survcore.tables.layout import Detected
from survcore.tables.limits import check_shape
from survcore.tables.names import tidy_name
from survcore.tables.options import ReadOptions
from survcore.tables.values import number_text

_READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}
_HOUR, _DAY = 3600, 86_400
_FARTHEST_SECONDS = 1e12  # some 30,000 years: anything beyond is no date


@dataclass(frozen=True)
class _Clock:
    """Display formats whose numbers are `seconds` long: dates since `origin`, or else durations to give in `unit`."""

    formats: str
    seconds: float
    origin: str = ""
    unit: str = ""


# pyreadstat converts only some of these formats, leaves the rest as bare numbers, and wraps durations at 24 hours.
_SAS_CLOCKS = (
    _Clock(
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*|EURDFDT)",
        1,
        "1960-01-01",
    ),
    _Clock(
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DOWNAME|JULDAY|JULIAN|MON(NAME|TH|YY)|QTRR?|YEAR"
        r"|(WEEK|WORD)DAT[EX]|WEEK(DAY|U|V|W)|YYMON|YYWEEK[UVW]|(E|B|IS)8601DA|NLDATE[A-Z]*|EURDF[A-Z]+|NENGO|MINGUO)",
        _DAY,
        "1960-01-01",
    ),
    _Clock(r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(E|B|IS)8601TM|NLTIME)", 1, unit="hours"),
)
_CLOCKS = {
    "SPSS": (
        _Clock(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)", 1, "1582-10-14"),
        _Clock(r"M?TIME", 1, unit="hours"),
        _Clock(r"DTIME", 1, unit="days"),
    ),
    "Stata": (
        _Clock(r"%-?t[cC][Hh][HhMmSs:._]*", 0.001, unit="hours"),
        _Clock(r"%-?t[cC].*", 0.001, "1960-01-01"),
        _Clock(r"%-?t?d.*", _DAY, "1960-01-01"),
    ),
    "SAS": _SAS_CLOCKS,
    "SAS transport": _SAS_CLOCKS,
}


def read_statistical(data: bytes, kind: str, options: ReadOptions) -> tuple[pd.DataFrame, Detected]:
    """The file's codes, with dates as text. Its labels for columns and for codes go in the `Detected`."""
    detected = Detected(kind, encoding=options.encoding)
    with refusing_damage(kind):
        undeclared = kind == "SAS transport" and not options.encoding
        frame, meta = _read(data, kind, "ISO-8859-1" if undeclared else options.encoding)
        if undeclared and (words := telling_words(_all_text(frame, meta).encode("latin-1"))):
            detected.encoding = detect_encoding(words) or "cp1252"
            detected.words = words_as_read(words, detected.encoding)
            frame, meta = _read(data, kind, detected.encoding)
    for name, display in meta.original_variable_types.items():
        if meta.readstat_variable_types[name] != "string" and (clock := _clock(kind, display or "")):
            _convert_clock(frame, name, clock, detected)
    labels = {name: tidy_name(label) for name, label in meta.column_names_to_labels.items() if label}
    detected.labels = {name: label for name, label in labels.items() if label != name}
    detected.value_labels = {
        name: {code.strip() if isinstance(code, str) else number_text(code): tidy_name(each[code]) for code in each}
        for name, each in meta.variable_value_labels.items()
    }
    return frame, detected


def _read(data: bytes, kind: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    read = getattr(pyreadstat, _READERS[kind])
    meta = read(io.BytesIO(data), metadataonly=True, encoding=encoding)[1]
    check_shape(meta.number_rows or 0, meta.number_columns)
    frame, meta = read(io.BytesIO(data), encoding=encoding, disable_datetime_conversion=True)
    return frame, meta


def _all_text(frame: pd.DataFrame, meta: Any) -> str:
    cells = (cell for _, column in frame.select_dtypes(object).items() for cell in column.dropna().unique())
    return "\n".join([*filter(None, meta.column_labels), *map(str, cells)])


def _clock(kind: str, display: str) -> _Clock | None:
    """A format's name may be followed by a width and decimals, as in DATE9. or TIME11.2."""
    return next((each for each in _CLOCKS[kind] if re.fullmatch(rf"{each.formats}[\d.]*", display)), None)


def _convert_clock(frame: pd.DataFrame, name: str, clock: _Clock, detected: Detected) -> None:
    seconds = frame[name].to_numpy(np.float64, na_value=np.nan) * clock.seconds
    if clock.unit:
        frame[name] = seconds / {"hours": _HOUR, "days": _DAY}[clock.unit]
        detected.units[name] = clock.unit
        return
    known = np.abs(seconds) < _FARTHEST_SECONDS
    moments = np.datetime64(clock.origin, "s") + np.where(known, seconds, 0).round().astype("timedelta64[s]")
    frame[name] = np.where(known, np.datetime_as_string(moments, unit="auto").astype(object), np.nan)
