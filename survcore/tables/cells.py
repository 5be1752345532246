"""From a column of raw text to numbers or tidy text. The work is done in Arrow, on distinct values where it can be."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survcore.arrays import Bools, Floats, Ints
from survcore.messages import quoted, quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.formulas import unescaped
from survcore.tables.names import names_an_id

# "None" is absent on purpose: it is often a real level.
_MISSING_WORDS = (
    "missing|unknown|unk|discrepancy|blank(s)|blank|null|not available|not applicable|not reported|not recorded"
    "|not known|not evaluated"
)
_MISSING_SIGNS = r"|.|..|-|--|---|'--|–|—|?|na|n/a|n.a.|<na>|nan|nat|\n|#null!|#n/a|#nv"
_FAILED_FORMULAS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#spill!", "#calc!")
_UNKNOWN = (*_FAILED_FORMULAS, "?", "unk", "unknown", "[unknown]", "not known")  # unlike "NA", never "there is none"
WORDS_FOR_MISSING = frozenset(
    form.format(word) for word in _MISSING_WORDS.split("|") for form in ("{}", "[{}]", "({})")
)
MISSING = WORDS_FOR_MISSING | {*_MISSING_SIGNS.split("|"), *_FAILED_FORMULAS}
MINUS = "-"
PLAIN_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
LIMIT_OR_CURRENCY = r"[<>≤≥=~$€£ ]*"
UNIT = r" ?[^\d.,]{0,12}"
NUMBER_OR_DATE = re.compile(r"[+-]?[\d.,]*\d[\d.,/: -]*([eE][+-]?\d+)?")
_CODE = r"^(0\d+|\d{16,})$"  # leading zeros, or more digits than a float holds


def _written_with(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return rf"^{LIMIT_OR_CURRENCY}[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?{UNIT}$"


_POINT, _COMMA = _written_with(".", ","), _written_with(",", ".")


def matches(text: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def decimal_mark(cells: Iterable[str], separator: str | None) -> str | None:
    """The mark that a sample of cells uses, or None if cells like 1.234 could be read either way."""
    text = pa.array([cell.strip() for cell in cells], pa.string())
    point, comma = matches(text, _POINT), matches(text, _COMMA)
    if (point & ~comma).any() or (comma & ~point).any():
        return "," if (comma & ~point).sum() > (point & ~comma).sum() else "."
    undecided = separator == ";" or (separator != "," and (point & matches(text, ",")).any())
    return None if undecided else "."


@dataclass(frozen=True)
class CellReader:
    """Types each column: float64 if every cell is a number or missing, otherwise categories of tidied text."""

    decimal: str | None = "."
    decimal_is_given: bool = False
    also_missing: tuple[str, ...] = ()
    unknown: dict[str, Ints] = field(default_factory=dict)  # by column, the gaps that may hide a value
    # Thousands of genotype columns share a handful of levels.
    _seen: dict[tuple[object, ...], tuple[Floats | pd.Categorical, Ints]] = field(default_factory=dict)

    def read(self, name: str, text: pa.ChunkedArray) -> Floats | pd.Categorical:
        numbers = self._clean_numbers(name, text, self._plainly_missing)
        if numbers is not None:
            return self.without_codes(numbers)
        encoded = pc.dictionary_encode(text.fill_null("")).combine_chunks()
        distinct, codes = encoded.dictionary, np.asarray(encoded.indices)
        if len(distinct) > 10:
            hiding = _may_hide_a_value(distinct)
            numbers = self._clean_numbers(name, distinct, self._missing) if hiding.size else None
            typed = self._read_distinct(name, distinct) if numbers is None else self.without_codes(numbers)
        else:
            if (key := (names_an_id(name), *distinct.to_pylist())) not in self._seen:
                self._seen[key] = self._read_distinct(name, distinct), _may_hide_a_value(distinct)
            typed, hiding = self._seen[key]
        if hiding.size:
            self.unknown[name] = np.isin(codes, hiding).nonzero()[0]
        return typed[codes]

    def _read_distinct(self, name: str, text: pa.Array) -> Floats | pd.Categorical:
        text = self._tidied(text)
        if not names_an_id(name):
            text = self._with_decimal_points(name, text)
        if (numbers := _as_floats(name, text)) is not None:
            return self.without_codes(numbers)
        merged = pc.dictionary_encode(text)
        levels = pd.Index(merged.dictionary.to_numpy(zero_copy_only=False), dtype=object)
        return pd.Categorical.from_codes(np.asarray(merged.indices.fill_null(-1)), levels, validate=False)

    def without_codes(self, numbers: Floats) -> Floats:
        """Blank the numbers, such as 999, that the user says mean missing."""
        codes = [float(code) for code in self.also_missing if re.fullmatch(PLAIN_NUMBER, code)]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    @cached_property
    def _missing(self) -> pa.Array:
        return pa.array(sorted(MISSING | {code.strip().lower() for code in self.also_missing}))

    @cached_property
    def _plainly_missing(self) -> pa.Array:
        return self._missing.filter(pc.invert(pc.is_in(self._missing, pa.array(_UNKNOWN))))

    def _clean_numbers(self, name: str, text: pa.ChunkedArray, missing: pa.Array) -> Floats | None:
        """The quick way, for the usual column of plain numbers."""
        if self.decimal != "." and pc.any(pc.match_substring(text, ".")).as_py():
            return None
        if self.decimal == ",":
            text = pc.replace_substring(text, ",", ".")
        if len(text) > 2000 and self._clean_numbers(name, text[:200], missing) is None:  # a failing cast is slow
            return None
        numbers = _as_floats(name, text)
        if numbers is None and (blanked := _blanked(text, missing)).null_count < len(text):
            return _as_floats(name, blanked)
        return numbers

    def _tidied(self, text: pa.Array) -> pa.Array:
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pc.replace_substring_regex(text, r"[\x{200b}\x{feff}]", "")
            raised = matches(text, r"\p{No}")  # NFKC would turn 10² into 102
            text = pc.if_else(raised, pc.utf8_normalize(text, "NFC"), pc.utf8_normalize(text, "NFKC"))
            text = pc.replace_substring(text, "−", "-")
        text = pc.replace_substring_regex(text, r"[\x00-\x20]{2,}|[\x00-\x1f]", " ")
        text = pc.replace_substring_regex(text, r'^="(.*)"$', r"\1")  # how exports shield 007 from Excel
        text = pc.utf8_trim_whitespace(text)
        if (shielded := matches(text, "(^|;)'")).any():
            plain = pa.array(map(unescaped, text.filter(shielded).to_pylist()), pa.string())
            text = pc.replace_with_mask(text, shielded, plain)
        blanked = _blanked(text, self._missing)
        if len(text) < 30 and MINUS in text.to_pylist() and MINUS not in self.also_missing:
            others = blanked.drop_null().to_pylist()
            if not others or any(set(other) == {"+"} for other in others):  # a negative test result, not a gap
                return pc.if_else(pc.equal(text, MINUS), text, blanked)
        return blanked

    def _with_decimal_points(self, name: str, text: pa.Array) -> pa.Array:
        """Rewrite 1.234,5 and 1,234.5 as 1234.5."""
        marked = matches(text, r"\d[.,'’ ]\d|^[+-]?,\d")
        if not marked.any():
            return text
        point, comma = marked & matches(text, _POINT), marked & matches(text, _COMMA)
        marks = {self.decimal} - {None}
        if not self.decimal_is_given:
            marks |= {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
        if len(marks) != 1 and (either := point & comma & matches(text, "[.,]")).any():
            question = Question(
                "decimal",
                f"Column {quoted(name)} has numbers such as {quoted_list(text.filter(either)[:3].to_pylist())}, where "
                "the mark could be a decimal mark or a thousands separator.",
                one_of("decimal", {".": "1.234 is a little over one", ",": "1,234 is a little over one"}),
                (name,),
            )
            raise OpenQuestions(question)
        if self.decimal == "." and len(text) <= 10:  # "1,2" among a few levels is a list of ticked boxes
            comma = comma & point
        comma = comma & (~point | (marks == {","}))
        for rows, thousands in ((point & ~comma, ","), (comma, ".")):
            if rows.any():
                plain = pc.replace_substring_regex(text, rf"[{thousands} '’](\d{{3}})", r"\1")
                text = pc.if_else(rows, pc.replace_substring(plain, ",", "."), text)
        return text


def _blanked(text: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_lower(text), missing), None, text)


def _may_hide_a_value(text: pa.Array) -> Ints:
    return np.flatnonzero(pc.is_in(pc.ascii_lower(pc.utf8_trim_whitespace(text)), pa.array(_UNKNOWN)))


def _as_floats(name: str, text: pa.Array) -> Floats | None:
    """None unless every cell is a finite number that loses nothing by becoming one."""
    try:
        numbers: Floats = pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.isinf(numbers).any():
        return None
    if (numbers % 1 > 0).any():
        return None if names_an_id(name) else numbers
    return None if matches(text, _CODE).any() else numbers
