"""How well patients are ranked. Pairs are formed within a fold, as two folds' log-risks have different scales."""

import numpy as np

from survcore.arrays import Floats, Ints
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.stats.concordance import Pairs, count_pairs, pair_weights


def harrell_c(held_out: HeldOut) -> Statistic:
    """Over the whole of follow-up, without weights. With a competing event it is Wolbers' C."""
    return _statistic(held_out, count_pairs(held_out.observed, held_out.score, held_out.fold))


def uno_c(censoring: Censoring, horizon: float) -> Statistic:
    """C for the events up to the horizon, with each pair weighted by the inverse chance of seeing it.

    An event at Tᵢ and a patient j still followed then:    1 / (Gᵢ(Tᵢ−) Gⱼ(Tᵢ−))     (Uno et al. 2011)
    The same and a patient whose competing event came first:  1 / (Gᵢ(Tᵢ−) Gⱼ(Tⱼ−))     (Wolbers et al. 2014, section 3)

    The weights count as known in the interval, as in R's survival package.
    """
    held_out, (case, weight) = censoring.held_out, censoring.contrast(horizon)
    outcome, ranking = held_out.observed, held_out.ranking(held_out.risk(horizon))
    pairs = np.zeros((2, len(case)))
    for rows, followed in censoring.followed_until(np.minimum(outcome.time, horizon)):
        partner = np.zeros(len(case))
        partner[rows] = 1
        own = case | (partner > 0)
        partners = None if partner.all() else partner[own]
        pairs[:, own] += pair_weights(
            outcome.time[own], case[own], ranking[own], held_out.fold[own], (weight / followed)[own], partners
        )
    if outcome.has_competing:
        # On a clock that runs backwards, those who left first outlast the event. At its own time they were followed.
        own, backwards = case | outcome.competing, np.where(case, -outcome.time, np.nextafter(-outcome.time, -np.inf))
        pairs[:, own] += pair_weights(
            backwards[own], case[own], ranking[own], held_out.fold[own], weight[own], (weight * ~case)[own]
        )
    return _statistic(held_out, Pairs.of(pairs))


def auc(censoring: Censoring, time: float, risk: Floats | None = None) -> Statistic:
    """How often a patient with the event by `time` has a higher `risk` then than one without it.

        AUC = Σ wᵢ wⱼ [riskᵢ > riskⱼ, or ½ if tied] / Σ wᵢ wⱼ,   over cases i and non-cases j

    A patient with a competing event is a non-case (the second definition of Blanche et al. 2013, Stat Med 32:5381).
    """
    held_out = censoring.held_out
    case, weight = censoring.contrast(time)
    rank = np.unique(held_out.ranking(held_out.risk(time) if risk is None else risk), return_inverse=True)[1]
    level = np.unique(held_out.fold * len(rank) + rank, return_inverse=True)[1] if held_out.fold.any() else rank
    cases_below, cases = _weight_below(held_out.fold, level, weight * case)
    controls_below, controls = _weight_below(held_out.fold, level, weight * ~case)
    concordant = weight * np.where(case, controls_below, cases - cases_below)
    comparable = weight * np.where(case, controls, cases)
    if not comparable.any():
        raise NotEstimable("no fold holds patients both with and without the event at this time")
    value = concordant.sum() / comparable.sum()
    terms = 2 * (concordant - value * comparable) / comparable.sum()
    return Statistic(held_out, float(value), terms + censoring.correction(terms, time))


def _statistic(held_out: HeldOut, pairs: Pairs) -> Statistic:
    if not pairs.comparable:
        raise NotEstimable(pairs.interval().reason)
    return Statistic(held_out, pairs.c, pairs.influence)


def _weight_below(fold: Ints, level: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """For each prediction, the weight in its fold at a lower level (ties count a half), and the fold's whole weight."""
    by_level, by_fold = np.bincount(level, weight), np.bincount(fold, weight)
    below = (by_level.cumsum() - by_level / 2)[level] - (by_fold.cumsum() - by_fold)[fold]
    return below, by_fold[fold].astype(float, copy=False)
