"""Numbers that are probably not quantities: codes for missing, slips of the hand, and codes for groups."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.intake import Intake
from survcore.messages import cell_list, listing, quoted, quoted_list
from survcore.questions import Answer
from survcore.tables.values import number_blocks, number_text

WIDE = 200  # columns; among more, some look odd by chance, so the evidence must be stronger
MOST_ASKED_APART = 10  # columns; with more, one question covers them all

_ROWS_SIEVED = 2000
_FEWEST_VALUES = 20
_NINES = [f"{'9' * count}{end}" for count in range(1, 9) for end in ("", "6", "7", "8", ".9", ".99")]
_CODES = np.array([*_NINES, *(digit * count for digit in "78" for count in range(2, 7))], np.float64)
_MISSING_CODES = np.concatenate([_CODES, -_CODES, [-1]])
_MOST_AT_ONE_END = 4
_FEWEST_REPEATS = 3  # of a code that lies only a little apart
_A_LITTLE_APART = 0.25  # of the other values' range

_MOST_SLIPS, _SHARE_OF_SLIPS = 3, 0.01
_WILD, _WILD_IF_SIGNED, _WILD_IF_WIDE = 10, 30, 1000  # times as far from the median as any other value
_WILD_ON_LOG_SCALE = 6  # standard deviations, so that the long tail of a laboratory value is not wild
_FEWEST_DISTINCT = 8

_FEWEST_CODES, _MOST_CODES = 4, 60
_PATIENTS_PER_CODE = 4  # typically
_SPARSE = 0.25  # codes take up less than this share of the whole numbers in their range
_ROUND = 0.6  # with this share of multiples of five, they are doses or scores


def ask_about_odd_numbers(frame: pd.DataFrame, categories: set[str], intake: Intake) -> None:
    """Ask about codes for missing and wild cells among numbers; and about codes for groups, unless `categories`."""
    spec, wide = intake.spec, frame.shape[1] > WIDE
    trusted = set(frame.columns if spec.keep_all_values else spec.keep_values)
    odd = {}
    for name in (name for name in _sieved(frame) if name not in trusted):
        values = frame[name].dropna().to_numpy()
        found = odd_values(values, wide)
        typed = name in categories or name in spec.types or name in spec.bands
        if not typed and _are_codes(values[~np.isin(values, found)]):
            _ask_about_codes(frame[name], intake)
        elif found:
            odd[name] = frame[name][frame[name].isin(found)]
    for names in [list(odd)] if len(odd) > MOST_ASKED_APART else [[name] for name in odd]:
        _ask_about_cells({name: odd[name] for name in names}, frame[names[0]], intake)


def ask_about_odd_times(rows: pd.Index, times: Mapping[str, Floats], intake: Intake) -> None:
    """The same for columns of durations. Negative ones are left out in any case."""
    for name, time in times.items():
        column = pd.Series(np.where(time < 0, np.nan, time), rows, name=name)
        if intake.spec.keep_all_values or name in intake.spec.keep_values or not list(_sieved(column.to_frame())):
            continue
        if found := [value for value in odd_values(column.dropna().to_numpy(), False) if value > column.median()]:
            _ask_about_cells({name: column[column.isin(found)]}, column, intake)


def odd_values(values: Floats, wide: bool) -> list[float]:
    """The distinct values that look like codes for missing, or like slips."""
    if len(values) < _FEWEST_VALUES:
        return []
    codes = _missing_codes(*np.unique(values, return_counts=True), wide)
    return codes + _wild(values[~np.isin(values, codes)], wide)


def _sieved(frame: pd.DataFrame) -> Iterator[str]:
    """The few columns that could have anything odd, found without sorting every column whole."""
    step = -(-len(frame) // _ROWS_SIEVED)
    for part, block in number_blocks(frame, np.arange(frame.shape[1])):
        ordered = np.sort(np.ascontiguousarray(block[::step].T), axis=1)
        filled, each = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
        trimmed = np.minimum(np.maximum(_MOST_SLIPS, (2 * _SHARE_OF_SLIPS * filled).astype(int)), filled // 2)
        low, high = ordered[each, trimmed], ordered[each, np.maximum(filled - 1 - trimmed, 0)]
        least, most = np.fmin.reduce(block), np.fmax.reduce(block)
        with np.errstate(over="ignore"):
            far = np.maximum(most - high, low - least) > _WILD / 4 * (high - low)
            distinct = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
            sparse = (distinct >= _FEWEST_CODES) & (distinct <= _MOST_CODES) & (distinct < _SPARSE * (most - least + 1))
        coded = np.isin(least, _MISSING_CODES) | np.isin(most, _MISSING_CODES)
        yield from frame.columns[part][far | sparse | coded]


def _missing_codes(distinct: Floats, counts: np.ndarray, wide: bool) -> list[float]:
    """Values such as 999 or -9 at either end, set apart from all the rest."""
    coded = np.append(np.isin(distinct[:_MOST_AT_ONE_END], _MISSING_CODES), False).argmin()
    above = np.append(np.isin(distinct[::-1][:_MOST_AT_ONE_END], _MISSING_CODES), False).argmin()
    for top, bottom in ((top, bottom) for top in range(above, -1, -1) for bottom in range(coded, -1, -1)):
        rest = slice(bottom, len(distinct) - top)
        if len(distinct[rest]) < 2:
            continue
        low, high = distinct[rest][[0, -1]]
        ends = [(distinct[bottom - 1], low, counts[:bottom].sum(), counts[rest][0])] * (bottom > 0)
        ends += [(distinct[-top], high, counts[len(counts) - top :].sum(), counts[rest][-1])] * (top > 0)
        if all(_is_apart(abs(code - near), high - low, count, beside, wide) for code, near, count, beside in ends):
            return [*distinct[:bottom].tolist(), *distinct[len(distinct) - top :].tolist()]
    return []


def _is_apart(gap: float, span: float, count: int, beside: int, wide: bool) -> bool:
    heaped = count >= _FEWEST_REPEATS and count > beside
    if wide:
        return gap > span and heaped
    return gap > span or (heaped and gap > max(1, _A_LITTLE_APART * span))


def _wild(values: Floats, wide: bool) -> list[float]:
    """The few values beyond a leap in the distance from the median."""
    middle = np.median(values)
    farthest = values[np.argsort(-np.abs(values - middle))]
    distance = np.abs(farthest - middle)
    most = max(_MOST_SLIPS, int(_SHARE_OF_SLIPS * len(values)))
    few_distinct = len(np.unique(farthest[most:])) < _FEWEST_DISTINCT
    factor = _WILD_IF_WIDE if wide or few_distinct else _WILD_IF_SIGNED if (farthest[most:] < 0).any() else _WILD
    leaps = ((distance[:most] / factor > distance[1 : most + 1]) & (distance[1 : most + 1] > 0)[:most]).nonzero()[0]
    if not leaps.size or len(values) <= 2 * most:
        return []
    wild, rest = farthest[: leaps[-1] + 1], farthest[leaps[-1] + 1 :]
    if rest.min() >= 0 and wild.min() > 0:
        logs = np.log(rest[rest > 0])
        wild = wild[np.abs(np.log(wild) - logs.mean()) > _WILD_ON_LOG_SCALE * logs.std()]
    return [value for value in np.unique(wild).tolist() if value]


def _are_codes(values: Floats) -> bool:
    """Whether a few whole numbers, each shared by many patients, lie scattered as no measurement's would."""
    distinct, counts = np.unique(values, return_counts=True)
    if not _FEWEST_CODES <= len(distinct) <= _MOST_CODES or (distinct % 1).any() or np.abs(distinct).max() > 1e15:
        return False
    steps = np.diff(distinct)
    scattered = len(distinct) < _SPARSE * (np.ptp(distinct) + 1) and np.median(steps) > 2 and np.ptp(steps) > 0
    whole = distinct[distinct != 0].astype(np.int64)
    ladder = np.gcd.reduce(whole) > 2 or not (whole[1:] % whole[:-1]).any() or (whole % 5 == 0).mean() >= _ROUND
    return bool(scattered and not ladder and np.median(counts) >= _PATIENTS_PER_CODE)


def _ask_about_codes(column: pd.Series, intake: Intake) -> None:
    distinct, name = np.unique(column.dropna()), column.name
    intake.ask(
        "codes",
        f"Column {quoted(name)} holds only {len(distinct)} scattered numbers ({listing(map(number_text, distinct), 6)}"
        "), as codes for groups would. As a quantity, a higher code would mean more of something.",
        [
            Answer("they are categories", {"types": {name: "category"}}),
            Answer("they are quantities", {"types": {name: "number"}}),
            Answer("leave the column out", {"exclude": (name,)}),
        ],
        [name],
    )


def _ask_about_cells(odd: dict[str, pd.Series], first: pd.Series, intake: Intake) -> None:
    cells = odd[str(first.name)]
    rest = first.drop(cells.index)
    more = f" So do {quoted_list(list(odd)[1:])}." if len(odd) > 1 else ""
    codes = {name: tuple(map(number_text, np.unique(each))) for name, each in odd.items()}
    intake.ask(
        "odd_values",
        f"Column {quoted(first.name)} runs from {rest.min():g} to {rest.max():g}, but also holds "
        f"{cell_list(cells.map(number_text))}. That looks like a code for missing, or a slip.{more}",
        [
            Answer(f"treat {listing(codes[str(first.name)])} as missing", {"missing": codes}),
            Answer("use the numbers as written", {"keep_values": tuple(odd)}),
        ],
        odd,
        cells.index,
    )
