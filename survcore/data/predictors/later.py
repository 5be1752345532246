"""Finding, among a table's columns, those that seem to be known only after time zero."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.data.predictors.copies import standardised
from survcore.data.predictors.later_checks import Checks, Sign, lie_within, names_later
from survcore.data.predictors.odd_values import WIDE
from survcore.messages import quoted
from survcore.stats.outcome import CENSORED, Outcome
from survcore.tables.values import number_blocks, number_columns, with_columns

_MOST_ROWS = 20_000
_CHANCE = 1e-3  # of a false sign, for each hundred columns
_UNEVEN_GAPS = 2.5  # standard errors
_RELATED = 0.4  # the correlation with the time or the status at which a column of wide data is looked at
_FEWEST_PATIENTS = 20
_GIVES_TIME, _GIVES_TIME_ROUGHLY = 0.995, 0.9  # the correlation of a difference of two columns with the follow-up
_BETTER_THAN_ALONE = 0.02
_EARLIER = 0.9  # of the follow-up time
_MOSTLY_EARLIER = 0.5  # of the patients with another endpoint's event


def find_signs(frame: pd.DataFrame, outcome: Outcome) -> dict[str, Sign]:
    """The strongest sign for each column of `frame`, all numbers or categories, that shows any."""
    if len(frame) > _MOST_ROWS:
        rows = balanced_sample(outcome.event)
        frame, outcome = frame.iloc[rows], outcome[rows]
    checks, suspects = checks_against(outcome.since_entry(), frame.shape[1]), _suspects(frame, outcome.since_entry())
    found = {name: sign for name in suspects if (sign := checks.strongest_sign(frame[name]))}
    numbers = frame[[name for name in suspects if frame[name].dtype == np.float64][:WIDE]]
    if outcome.entry is not None:
        found |= _by_entry(numbers, outcome.entry, outcome.time)
    open_numbers = numbers[[name for name in numbers if not (name in found and found[name].certain)]]
    found |= _later_ages(open_numbers, checks)
    earlier = [
        frame[name].to_numpy() < _EARLIER * sign.ratio * checks.time
        for name, sign in found.items()
        if sign.kind == "time"
    ]
    for name in two_valued(frame) if earlier else ():
        if not (name in found and found[name].certain) and any(_marks(frame[name], rows, checks) for rows in earlier):
            found[name] = Sign("it is the status that goes with another endpoint's time", certain=True)
    return {name: found[name] for name in frame.columns[frame.columns.isin(found)]}


def _by_entry(numbers: pd.DataFrame, entry: Floats, exit: Floats) -> dict[str, Sign]:
    """With late entry, the columns that hold the end of follow-up. It and the entry are often close, so both count."""
    found = {}
    for name, column in numbers.items():
        with np.errstate(all="ignore"):
            with_exit, with_entry = (column.corr(pd.Series(each, column.index)) for each in (exit, entry))
        if with_exit > _GIVES_TIME and with_exit > with_entry:
            found[name] = Sign("it repeats the time at which follow-up ended", certain=True)
    return found


def checks_against(outcome: Outcome, columns: int) -> Checks:
    return Checks(outcome.time, outcome.event, outcome.status != CENSORED, _CHANCE / max(1, columns / 100))


def balanced_sample(event: Bools) -> Ints:
    """Enough rows of each status to see any pattern in, however large the table."""
    rng = np.random.default_rng(0)
    return np.sort(np.concatenate([rng.permutation(side.nonzero()[0])[: _MOST_ROWS // 2] for side in (event, ~event)]))


def _suspects(frame: pd.DataFrame, outcome: Outcome) -> list[str]:
    """A quick sieve, so that wide data needs few of the column-by-column checks."""
    if frame.shape[1] <= WIDE:
        return list(frame.columns)
    event, time = outcome.event, outcome.time
    targets = np.column_stack([event, time, pd.Series(time).rank()])
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-300)
    suspect = ~number_columns(frame)
    if suspect.sum() > WIDE:
        codes = {name: column.array.codes for name, column in frame.loc[:, suspect].items()}
        frame = with_columns(frame, {name: np.where(each < 0, np.nan, each) for name, each in codes.items()})
        suspect[:] = False
    positions = (~suspect).nonzero()[0]
    for part, block in number_blocks(frame, positions):
        gaps = np.isnan(block)
        in_events, in_all = gaps[event].sum(axis=0), gaps.sum(axis=0)
        spread = np.sqrt(in_all * (1 - in_all / len(block)) * event.var())
        uneven = np.abs(in_events - in_all * event.mean()) > _UNEVEN_GAPS * spread
        related = np.abs(targets.T @ standardised(block)).max(axis=0) > _RELATED * np.sqrt(len(block))
        within = np.fmax.reduce(block) > np.quantile(time, 0.1)
        within[within] = (block[:, within] > time[:, None]).mean(axis=0) < 0.01
        suspect[positions[part]] = uneven | related | within
    return list(frame.columns[suspect | list(map(names_later, frame.columns))])


def two_valued(frame: pd.DataFrame) -> list[str]:
    """The columns that could be a status."""
    numeric = number_columns(frame)
    names = [name for name, dtype in frame.dtypes[~numeric].items() if len(dtype.categories) == 2]
    for part, block in number_blocks(frame, numeric.nonzero()[0]):
        between = (block > np.fmin.reduce(block)) & (block < np.fmax.reduce(block))
        names += frame.columns[numeric][part][~between.any(axis=0)].tolist()
    return names


def _later_ages(numbers: pd.DataFrame, checks: Checks) -> dict[str, Sign]:
    """The columns x for which some x - y rises with the follow-up time and with little else."""
    if len(numbers) < _FEWEST_PATIENTS or numbers.shape[1] < 2:
        return {}
    values = np.column_stack([numbers.fillna(numbers.mean()), checks.time])
    with np.errstate(all="ignore"):
        spread = np.cov(values, rowvar=False)
        with_time, own = spread[:-1, -1], np.diag(spread)[:-1]
        of_difference = own[:, None] + own - 2 * spread[:-1, :-1]
        correlation = (with_time[:, None] - with_time) / np.sqrt(of_difference * spread[-1, -1])
        alone = np.abs(with_time) / np.sqrt(own * spread[-1, -1])
    telling = (of_difference > 1e-9 * own) & (correlation > np.maximum(alone[:, None], alone) + _BETTER_THAN_ALONE)
    correlation = np.where(telling, correlation, 0)
    return {
        numbers.columns[at]: Sign(
            f"less {quoted(numbers.columns[row.argmax()])} it gives the follow-up time, as an age at the end of "
            "follow-up does",
            certain=row.max() > _GIVES_TIME,
        )
        for at, row in enumerate(correlation)
        if row.max() > _GIVES_TIME_ROUGHLY
    }


def _marks(column: pd.Series, earlier: Bools, checks: Checks) -> bool:
    """Whether one value of a column stands for another endpoint's having come `earlier`, and for little else."""
    filled = column.notna().to_numpy()
    column, earlier = column[filled], earlier[filled]
    sides = ((column == value).to_numpy() for value in column.unique())
    return any(
        lie_within(earlier, side, checks.chance / 100) and earlier[side].mean() > _MOSTLY_EARLIER for side in sides
    )
