"""The last guard against a column known only later: a predictor that nearly gives the outcome by itself."""

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.predictors.copies import standardised
from survcore.data.predictors.later import balanced_sample
from survcore.data.predictors.later_checks import MOST_LEVELS, auc
from survcore.data.predictors.odd_values import WIDE
from survcore.messages import quoted
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from survcore.tables.values import is_number, number_blocks, number_columns

_NEARLY_THE_ORDER = 0.85  # a C-index that whole clinical models seldom reach
_NEARLY_THE_STATUS = 0.95  # an area under the curve; ties keep the C-index of a copied status low
_FEWEST_EVENTS = 20
_MOST_MEASURED = 4  # of the columns that go most with the outcome


def lone_predictor_warning(predictors: pd.DataFrame, outcome: Outcome) -> str:
    """A sentence that names the predictor which alone nearly gives the outcome; "" if none does."""
    rows = balanced_sample(outcome.event)
    predictors, outcome = predictors.iloc[rows], outcome[rows].since_entry()
    if outcome.events < _FEWEST_EVENTS:
        return ""
    excess = _martingale_residuals(outcome)
    scores = {name: _scores(predictors[name], excess) for name in _candidates(predictors, excess)}
    both_statuses = (~outcome.event).sum() >= _FEWEST_EVENTS
    for name in sorted(scores, key=lambda name: -abs(standardised(scores[name][:, None])[:, 0] @ excess))[
        :_MOST_MEASURED
    ]:
        c, area = (
            max(each, 1 - each) for each in (count_pairs(outcome, scores[name]).c, auc(scores[name], outcome.event))
        )
        if c >= _NEARLY_THE_ORDER or (both_statuses and area >= _NEARLY_THE_STATUS):
            figure = f"C-index {c:.2f}" if c >= _NEARLY_THE_ORDER else f"AUC {area:.2f} for who had the event"
            return f"{quoted(name)} alone nearly gives the outcome ({figure}): check that it was known at time zero."
    return ""


def _martingale_residuals(outcome: Outcome) -> Floats:
    """Each patient's event, less the Nelson-Aalen hazard to the end of their follow-up."""
    _, at, leaving = np.unique(outcome.time, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(at, outcome.event) / leaving[::-1].cumsum()[::-1])
    return np.asarray(outcome.event - hazard[at])


def _candidates(predictors: pd.DataFrame, excess: Floats) -> list[str]:
    """Every column or, of wide data, the categories that come first and the numbers that go most with the outcome."""
    if predictors.shape[1] <= WIDE:
        return list(predictors.columns)
    numeric = number_columns(predictors)
    related = [np.abs(excess @ standardised(block)) for _, block in number_blocks(predictors, numeric.nonzero()[0])]
    best = np.argsort(-np.concatenate([np.empty(0), *related]))[:_MOST_MEASURED]
    return [*predictors.columns[numeric][best], *predictors.columns[~numeric][:WIDE]]


def _scores(column: pd.Series, excess: Floats) -> Floats:
    """Ranks, with gaps in the middle; for a category, how its level fared. Many levels would fit anything."""
    if is_number(column):
        return np.asarray(column.rank(pct=True).fillna(0.5))
    codes = column.array.codes + 1
    if len(column.array.categories) > min(MOST_LEVELS, len(column) / _FEWEST_EVENTS):
        return np.zeros(len(column))
    return np.asarray((np.bincount(codes, excess) / np.maximum(1, np.bincount(codes)))[codes])
