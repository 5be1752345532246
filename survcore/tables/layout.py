"""Finding the table among titles, comments, units, totals and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survcore.errors import InputError
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.cells import MISSING, NUMBER_OR_DATE
from survcore.tables.described_rows import are_labels, row_role
from survcore.tables.names import tidy_name
from survcore.tables.options import ReadOptions
from survcore.tables.values import number_columns

HEAD_ROWS = 200  # the header is looked for among this many
_SUMMARY = re.compile(
    r"((grand |sub)?tota(l|ls|le|al)|sum|summe|suma|gesamt|mean|average|median|sd|min|max|count)\b.{0,20}", re.I
)


@dataclass
class Detected:
    """How a file was read, for the user to check and overrule."""

    format: str
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    words: tuple[str, ...] = ()  # a few with letters beyond ASCII, which show whether the encoding is right
    labels: dict[str, str] = field(default_factory=dict)  # by column, as the file itself describes it
    units: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column, the label of each code
    unknown: dict[str, pd.Index] = field(default_factory=dict)  # by column, the rows that said #VALUE! or "unknown"

    def __str__(self) -> str:
        separators = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
        as_read = f" (which gives {quoted_list(self.words)})" if self.words else ""
        parts = [
            self.format,
            self.sheet and f"sheet {quoted(self.sheet)}",
            self.encoding != "ascii" and self.encoding and self.encoding + as_read,
            self.separator and f"separated by {separators.get(self.separator, self.separator)}",
            self.decimal and f"decimal {'comma' if self.decimal == ',' else 'point'}",
            self.header_row and f"column names in row {self.header_row}",
        ]
        return ", ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Header:
    names: list[str]
    body: int  # how many rows come before the data


def is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].lstrip().startswith(("#", "```")) and row[0].lower() not in MISSING


def find_header(head: list[list[str]], options: ReadOptions, detected: Detected) -> Header:
    """Pick the row of column names among the first rows."""
    head = [[cell.strip() for cell in row] for row in head]
    if not any(any(row) for row in head):
        raise InputError("The file is empty. Export it again, with one row per patient below a row of column names.")
    if options.header_row is None:
        at = _likely_header(head)
    elif (at := options.header_row - 1) >= len(head) or not any(head[at]):
        raise InputError(f"Row {options.header_row} is empty, so it can't hold the column names.")
    detected.header_row = at + 1
    names, body = list(head[at]), at + 1
    if is_comment(names):
        names[0] = names[0].lstrip("# ")
    if labels := next((row for row in head[:at] if is_comment(row) and are_labels(row, names)), None):
        pairs = zip(map(tidy_name, names), map(tidy_name, [labels[0].lstrip("# "), *labels[1:]]), strict=True)
        detected.labels |= {name: label for name, label in pairs if label and label != name}
    below = [row for row in head[body:] if any(row) and not is_comment(row)]
    if below and all(len(row) == len(names) + 1 and row[0] for row in below) and any(row[-1] for row in below):
        names.insert(0, "")  # R's write.table gives row names no heading
    while body < len(head) - 1 and (role := row_role(head, body, names, options)) != "patient":
        described = {tidy_name(name): cell for name, cell in zip(names, head[body], strict=False) if name}
        said = {name: tidy_name(cell) for name, cell in described.items() if cell.lower() not in MISSING}
        if role == "units":
            detected.units |= {name: re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) for name, cell in said.items()}
        else:
            detected.labels = said | detected.labels
        detected.notes.append(f"Row {body + 1} holds {role}, not a patient, and was skipped.")
        body += 1
    return Header(names, body)


def _likely_header(head: list[list[str]]) -> int:
    filled = [at for at, row in enumerate(head) if any(row)]
    rows = [at for at in filled if not is_comment(head[at])] or filled
    breadth = {at: len(set(head[at]) - {""}) + (not head[at][0]) for at in rows}
    needed = 0.75 * max(breadth.values())
    rows = rows[next(place for place, at in enumerate(rows) if breadth[at] >= needed) :]
    while len(rows) > 2 and breadth[rows[1]] > breadth[rows[0]] and not any(_values(head[rows[1]])):
        rows.pop(0)  # group names above the column names
    first = head[rows[0]]
    if not _alike(first, head[rows[:2][-1]]):
        return rows[0]
    above = [at for at in filled if at < rows[0] and len(head[at]) >= len(first) and not any(_values(head[at]))]
    if above and sum(map(bool, head[above[-1]])) >= len(first) / 2:
        return above[-1]
    raise InputError(
        f"Row {rows[0] + 1} looks like a patient, not like column names ({quoted_list(first, 4)}). Add a row of names "
        "above it, or say which row holds them.",
        fields=("header_row",),
    )


def _values(row: list[str]) -> list[bool]:
    return [bool(NUMBER_OR_DATE.fullmatch(cell)) for cell in row]


def _alike(first: list[str], second: list[str]) -> bool:
    """Whether two rows have numbers in the same places. Columns named 0, 1, 2... are names all the same."""
    pairs = [
        (bool(NUMBER_OR_DATE.fullmatch(one)), bool(NUMBER_OR_DATE.fullmatch(other)))
        for one, other in zip(first, second, strict=False)
        if one.lower() not in MISSING and other.lower() not in MISSING
    ]
    numbered = len(first) > 2 and first == [str(place) for place in range(len(first))]
    return (True, True) in pairs and (False, True) not in pairs and not numbered


def patient_rows(body: pa.Table, header: Header, options: ReadOptions, detected: Detected) -> np.ndarray:
    """The positions of the rows that are neither empty, nor the header again, nor notes and labelled totals below."""
    empty = np.arange(len(body))
    again = empty
    for name, column in zip(header.names, body.itercolumns(), strict=False):
        if not empty.size and not again.size:
            break
        cells = pc.utf8_trim_whitespace(column.fill_null(""))
        empty = empty[np.asarray(pc.equal(cells.take(empty), ""))]
        again = again[np.asarray(pc.equal(cells.take(again), name))]
    if body.num_columns == 1:  # an empty line among one column's values is a patient with a gap
        empty = empty[empty + len(empty) - np.arange(len(empty)) == len(body)]
    rows = np.delete(np.arange(len(body)), np.union1d(empty, again))
    if (repeats := np.setdiff1d(again, empty)).size:
        detected.notes.append(f"The column names stand again in row {listing(repeats + header.body + 1)}: skipped.")
    while len(rows) > 1 and not options.keep_last_rows and _is_footer(body, int(rows[-1]), rows[-1] - rows[-2] > 1):
        detected.notes.append(f"Row {rows[-1] + header.body + 1} holds totals or a note, and was skipped.")
        rows = rows[:-1]
    return rows


def _is_footer(body: pa.Table, row: int, after_gap: bool) -> bool:
    filled = [(column, cell) for column in body.columns[:200] if (cell := (column[row].as_py() or "").strip())]
    text = [
        (column, cell) for column, cell in filled if not NUMBER_OR_DATE.fullmatch(cell) and cell.lower() not in MISSING
    ]
    if len(text) != 1:
        return False
    column, label = text[0]
    if pc.sum(pc.equal(pc.utf8_trim_whitespace(column), label)).as_py() > 1:
        return False
    is_note = len(filled) == 1 and body.num_columns > 2 and (after_gap or " " in label or is_comment([label]))
    return is_note or (label == filled[0][1] and bool(_SUMMARY.fullmatch(label)))


def without_sums(frame: pd.DataFrame, detected: Detected) -> pd.DataFrame:
    """Drop a last row that holds nothing but the sums of the rows above."""
    if len(frame) < 6:
        return frame
    filled = frame.iloc[-1:].notna().to_numpy()[0]
    if not filled.any() or not number_columns(frame)[filled].all():
        return frame
    for position in filled.nonzero()[0]:
        values = frame.iloc[:, position].to_numpy()
        if np.count_nonzero(values[:-1] > 0) < 4 or not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4):
            return frame
    detected.notes.append(f"Row {frame.index[-1]} holds the sums of the rows above, and was skipped.")
    return frame.iloc[:-1]


def column_names(raw: list[str], options: ReadOptions, detected: Detected) -> dict[int, str]:
    """A distinct name for each position that is kept."""
    names = [tidy_name(name) or f"Unnamed: {place}" for place, name in enumerate(raw)]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if not repeated:
        return dict(enumerate(names))
    if options.repeated_names is None:
        places = " and ".join([str(place + 1) for place, name in enumerate(names) if name == repeated[0]][:5])
        others = f" {counted(len(repeated) - 1, 'other name')} also stand twice." if len(repeated) > 1 else ""
        question = Question(
            "repeated_names",
            f"Columns {places} have the same name, {quoted(repeated[0])}.{others}",
            one_of(
                "repeated_names",
                {"number": "keep them all, numbering the later ones", "first": "keep only the first of each name"},
            ),
            tuple(repeated),
        )
        raise OpenQuestions(question)
    detected.notes.append(f"More than one column is called {quoted_list(repeated)}.")
    kept: dict[int, str] = {}
    seen: Counter[str] = Counter()
    taken = set(names)
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] == 1:
            kept[place] = name
        elif options.repeated_names == "number":
            while (numbered := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            kept[place] = numbered
    return kept
