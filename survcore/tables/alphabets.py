"""Which encoding a text is in. chardet decides, and a few words as read let the user check it."""

import re
from itertools import islice

import chardet

# Left to choose among all code pages, chardet takes a lone "é" for Hebrew.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"]
_REST_OF_CELL = re.compile(rb'[\x80-\xff][^,;\t\r\n"]*')
_START_OF_WORD = re.compile(rb"[A-Za-z]*\Z")
_MOST_CELLS, _LONGEST_WORD, _MOST_SHOWN = 5000, 30, 3


def telling_words(data: bytes) -> bytes:
    """The distinct words with letters beyond ASCII; none for UTF-16 and other bytes that don't cut into cells.

    Shown a whole table, chardet weighs its digits and English words too, and takes “años” or “m²” for Czech.
    """
    if data.isascii() or b"\0" in data:
        return b""
    words = dict.fromkeys(
        _START_OF_WORD.findall(data[max(0, found.start() - _LONGEST_WORD) : found.start()])[0] + found[0]
        for found in islice(_REST_OF_CELL.finditer(data), _MOST_CELLS)
    )
    # chardet knows a word's end by the space after it, but takes a space after an accent for Russian.
    return b"".join(word + (b" \n" if word[-1:].isalpha() else b"\r\n") for word in words)


def detect_encoding(text: bytes) -> str | None:
    """None for what is not text."""
    return chardet.detect(text, include_encodings=_UNICODE + _CODE_PAGES)["encoding"]


def words_as_read(words: bytes, encoding: str) -> tuple[str, ...]:
    """The first of the `telling_words`. UTF-8 needs no check, as no other text is valid in it."""
    if encoding.lower().startswith("utf"):
        return ()
    return tuple(word.decode(encoding, "replace").strip() for word in words.splitlines()[:_MOST_SHOWN])
