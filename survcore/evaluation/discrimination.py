"""How well patients are ranked. Pairs are formed within a fold, as two folds' log-risks have different scales."""

import numpy as np

from survcore.arrays import Floats
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome


def harrell_c(held_out: HeldOut) -> Statistic:
    """Over the whole of follow-up."""
    return _concordance(held_out, held_out.observed)


def uno_c(censoring: Censoring, horizon: float) -> Statistic:
    """Up to the horizon. The weights count as known in the interval, as in R's survival package."""
    held_out, weight = censoring.held_out, censoring.contrast(horizon)[1]
    return _concordance(held_out, held_out.observed.censored_at(horizon), weight**2)


def auc(censoring: Censoring, time: float) -> Statistic:
    """How often a patient with the event by `time` outranks one still free of it (cumulative/dynamic)."""
    held_out = censoring.held_out
    case, weight = censoring.contrast(time)
    cases_below, cases = _weight_below(held_out, weight * case)
    controls_below, controls = _weight_below(held_out, weight * ~case)
    concordant = weight * np.where(case, controls_below, cases - cases_below)
    comparable = weight * np.where(case, controls, cases)
    if not comparable.any():
        raise NotEstimable("no fold holds patients both with and without the event at this time")
    value = concordant.sum() / comparable.sum()
    terms = 2 * (concordant - value * comparable) / comparable.sum()
    return Statistic(held_out, float(value), terms + censoring.correction(terms, time))


def _concordance(held_out: HeldOut, outcome: Outcome, weights: Floats | None = None) -> Statistic:
    pairs = count_pairs(outcome, held_out.score, held_out.fold, weights)
    if not pairs.comparable:
        raise NotEstimable(pairs.interval().reason)
    return Statistic(held_out, pairs.c, pairs.influence)


def _weight_below(held_out: HeldOut, weight: Floats) -> tuple[Floats, Floats]:
    """For each prediction, the weight in its fold at a lower risk (ties count a half), and the fold's whole weight."""
    by_level, by_fold = np.bincount(held_out.level, weight), np.bincount(held_out.fold, weight)
    below = (by_level.cumsum() - by_level / 2)[held_out.level] - (by_fold.cumsum() - by_fold)[held_out.fold]
    return below, by_fold[held_out.fold].astype(float, copy=False)
