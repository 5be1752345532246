"""The apostrophe that keeps a spreadsheet from running text in a CSV as a formula: put in, and taken out again."""

import re

_UNLESS_NUMBER = r"(?![+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z)"
_FORMULA = rf"{_UNLESS_NUMBER}(?=[\t\r]|\s*[=+\-@])"
# In many countries a spreadsheet starts a cell at a semicolon too, and heeds only quotes that open the line.
_AFTER_SEPARATOR = r"(?<=[;\t\r\n])"
_INNER_FORMULA = rf'{_UNLESS_NUMBER}(?=[" ]*[=+\-@])'

_AT_START = re.compile(f"^{_FORMULA}")
_WITHIN = re.compile(_AFTER_SEPARATOR + _INNER_FORMULA)
_QUOTE_WITHIN = re.compile(rf'{_AFTER_SEPARATOR}(?:"|\Z)')
_APOSTROPHE = re.compile(f"^'{_FORMULA}|{_AFTER_SEPARATOR}'{_INNER_FORMULA}")


def holds_inner_formula(text: str) -> bool:
    """Whether a formula would begin within this text, as in `a;=1+1`, if it were not quoted."""
    return bool(_WITHIN.search(text))


def upsets_quoting(text: str) -> bool:
    """Whether a quote would open within this text, once quoted, and so put those of the next line out of step."""
    return bool(_QUOTE_WITHIN.search(text))


def escaped(text: str, in_quotes: bool = False) -> str:
    """With an apostrophe wherever a formula could begin: `in_quotes` that are heeded, that is only at the start."""
    return _AT_START.sub("'", text if in_quotes else _WITHIN.sub("'", text))


def unescaped(text: str) -> str:
    """The text as it was before `escaped`: `'+ve nodes` is `+ve nodes`."""
    return _APOSTROPHE.sub("", text)
