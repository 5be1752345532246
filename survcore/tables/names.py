"""Finding columns by name, and what a name suggests."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import pandas as pd

from survcore.arrays import Ints
from survcore.errors import InputError
from survcore.messages import quoted_list
from survcore.tables.formulas import unescaped

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_PERSON = r"patient|pat|pt|subject|subj|usubj|participant|person|case|record|study|individual|donor|submitter|paciente"
_PATIENT_ID = re.compile(
    rf"(^| )({_PERSON})s? ?(id|no|nr|num|number|code|key|barcode|uuid|identifier)$"
    r"|^(id|id ?(no|nr|num|number)|pid(num)?|eid|seqn|patient|subject|participant|(nhs|hospital) (no|number))$"
    rf"|(^| )mrn$|^id ({_PERSON})$"
)
_ANY_ID = re.compile(r"(^| )(id|uuid|barcode|identifier)$|^id |^(row ?names?|unnamed \d+)$")


def words(name: str) -> str:
    """The name in lower-case words: "OS_Months" and "osMonths" both give "os months"."""
    return _WORD_BREAK.sub(" ", name).strip().lower()


def names_a_patient(name: str) -> bool:
    return bool(_PATIENT_ID.search(words(name)))


def names_an_id(name: str) -> bool:
    return bool(_PATIENT_ID.search(spelt := words(name)) or _ANY_ID.search(spelt))


def tidy_name(name: object) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split())
    return unescaped(tidy) if "'" in tidy else tidy


def find(columns: pd.Index, wanted: Sequence[str]) -> Ints:
    """Each name's position, or -1. Case, and spaces for dots or underscores, may differ where that is unambiguous."""
    if not columns.is_unique:
        raise InputError(f"Two columns are called {quoted_list(columns[columns.duplicated()].unique())}. Rename one.")
    positions: Ints = columns.get_indexer(wanted)
    if absent := (positions < 0).nonzero()[0].tolist():
        taken = set(positions.tolist())
        spare: dict[str, list[int]] = {}
        for position, name in enumerate(columns):
            if position not in taken:
                spare.setdefault(_loosely(name), []).append(position)
        claimed: dict[str, str] = {}
        for index in absent:
            key = _loosely(wanted[index])
            if len(spare.get(key, ())) == 1 and claimed.setdefault(key, wanted[index]) == wanted[index]:
                positions[index] = spare[key][0]
    return positions


def locate(columns: pd.Index, wanted: Sequence[str]) -> Ints:
    """Like `find`, but every name must be there."""
    positions = find(columns, wanted)
    if missing := [wanted[index] for index in (positions < 0).nonzero()[0].tolist()]:
        names = [str(name) for name in columns]
        close = get_close_matches(missing[0], names[:2000], n=3)
        hint = f"Did you mean {quoted_list(close)}?" if close else f"Its columns are {quoted_list(names, 12)}."
        raise InputError(f"The table has no column {quoted_list(missing)}. {hint}")
    return positions


def as_named(columns: pd.Index, wanted: Sequence[str]) -> tuple[str, ...]:
    """The wanted names as this table spells them."""
    return tuple(columns[locate(columns, wanted)])


def _loosely(name: object) -> str:
    return re.sub(r"[ _.]+", " ", tidy_name(name).casefold())
