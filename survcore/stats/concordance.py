"""The concordance index and its interval in O(n log n); lifelines and scikit-survival give no interval.

    C = Σ wᵢ vⱼ · [riskᵢ > riskⱼ, or ½ if tied] / Σ wᵢ vⱼ,   over events i and patients j who outlast them

That is Harrell's (1982) with weights of 1. A patient with a competing event never has the event, and so outlasts every
event (Wolbers et al. 2009, Epidemiology 20:555).
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survcore.arrays import Bools, Floats, Ints
from survcore.errors import InputError
from survcore.stats.estimate import Z95, Estimate
from survcore.stats.outcome import Outcome
from survcore.stats.partial_likelihood import run_bounds


@dataclass(frozen=True, eq=False)
class Pairs:
    """The concordant share `c` (NaN if no pair is comparable) and each patient's influence on it.

    The squared influences sum to the infinitesimal-jackknife variance, as in R's survival package.
    """

    c: float
    comparable: float
    influence: Floats

    @classmethod
    def of(cls, weights: Floats) -> Self:
        """From `pair_weights`, or a sum of several."""
        concordant, comparable = weights
        total = comparable.sum() / 2
        if not total:
            return cls(np.nan, 0.0, np.zeros(len(comparable)))
        c = concordant.sum() / 2 / total
        return cls(float(c), float(total), (concordant - c * comparable) / total)

    def interval(self) -> Estimate:
        """C with its 95% interval, or the reason that there is none."""
        if not self.comparable:
            return Estimate.unavailable("no two patients can be compared, as no one was followed past another's event")
        margin = Z95 * float(np.sqrt(np.square(self.influence).sum()))
        return Estimate(self.c, max(self.c - margin, 0.0), min(self.c + margin, 1.0))


def concordance(time: ArrayLike, event: ArrayLike, risk: ArrayLike, competing: ArrayLike | None = None) -> Estimate:
    """How often, of two patients, the one with the earlier event has the higher risk: Harrell's C.

    Parameters
    ----------
    time, event : shape (n,)
        Follow-up, and whether it ended in the event.
    risk : shape (n,)
        Any score in which higher means an earlier event. Tied scores count a half.
    competing : shape (n,), optional
        Who had a competing event. They can be compared with every patient who had the event, which gives Wolbers' C.

    Returns
    -------
    An `Estimate`, with `.estimate` and the 95% limits `.low` and `.high`, as from R's `concordance`. If no two
    patients can be compared these are None, and `.reason` says so.

    Examples
    --------
    >>> concordance([1, 2, 3, 4], [1, 1, 0, 1], risk=[4, 1, 2, 0]).estimate
    0.8

    References
    ----------
    Harrell et al. 1982, JAMA 247:2543. Wolbers et al. 2009, Epidemiology 20:555.
    """
    outcome, risks = Outcome.of(time, event, competing), np.asarray(risk, dtype=np.float64).reshape(-1)
    if len(risks) != len(outcome) or np.isnan(risks).any():
        raise InputError(f"Each of the {len(outcome)} patients needs one risk, and none may be missing.")
    return count_pairs(outcome, risks).interval()


def count_pairs(outcome: Outcome, risk: Floats, strata: NDArray[Any] | None = None) -> Pairs:
    """Harrell's C or, with a competing event, Wolbers', over the pairs that lie within a stratum."""
    if outcome.has_competing:
        outcome = replace(outcome, time=np.where(outcome.competing, np.inf, outcome.time))
    return Pairs.of(pair_weights(outcome.time, outcome.event, risk, strata))


def pair_weights(
    time: Floats,
    event: Bools,
    risk: Floats,
    strata: NDArray[Any] | None = None,
    weights: Floats | None = None,
    partner_weights: Floats | None = None,
) -> Floats:
    """For each patient, the weight of their concordant and of their comparable pairs, shape (2, patients).

    Each event is paired with everyone in its stratum who outlived it or was censored at its time. The pair's weight is
    the event's `weights` (w) times the other's `partner_weights` (v).
    """
    size = len(time)
    if not event.any():
        return np.zeros((2, size))
    stratum = np.zeros(size, dtype=np.int64) if strata is None else _ranks(strata)
    # Later strata get lower levels, so that no one finds a lower risk in an earlier stratum.
    level = _ranks(_ranks(risk) - stratum * size) if stratum.any() else _ranks(risk)
    moment = _ranks(-time) * 2 + event
    if stratum.any():
        moment = _ranks(moment + stratum * 2 * size)
    # Tied events stand in falling risk, so that none of them finds a lower risk among the others.
    order = np.argsort(moment * size - level)
    level, moment = level[order], moment[order]
    weight = event[order] * (1.0 if weights is None else weights[order])
    partner = np.ones(size) if partner_weights is None else partner_weights[order]

    by_level = np.argsort(level * size - np.arange(size))
    rank = np.empty(size, dtype=np.int32)
    rank[by_level] = np.arange(size)
    concordant = _dominance(rank, weight, None if partner_weights is None else partner)
    if level.max() < size - 1:
        tied = by_level[::-1]
        concordant[tied] += _comparable(level[tied], moment[tied], weight[tied], partner[tied]) / 2
    found = np.empty((2, size))
    found[:, order] = concordant, _comparable(stratum[order], moment, weight, partner)
    return found


def _ranks(values: Floats | Ints | Bools) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _comparable(block: Ints, moment: Ints, weight: Floats, partner: Floats) -> Floats:
    """For each patient, the weight of their comparable pairs within a block, in which moments rise."""
    block_first, block_last = run_bounds(block)
    tie_first, tie_last = run_bounds(block, moment)
    events, partners = weight.cumsum(), np.append(0.0, partner.cumsum())
    as_event = weight * (partners[tie_first] - partners[block_first])
    return np.asarray(as_event + partner * (events[block_last] - events[tie_last]))


def _dominance(rank: Ints, weight: Floats, partner: Floats | None) -> Floats:
    """For each position, the weight of the pairs that it forms in which the later position has the higher rank.

    The ranks are split by one bit at a time, from the top, keeping their order: each pair is counted at the bit where
    it parts. As they are a permutation padded to a power of two, all blocks have one size and need no bookkeeping.
    """
    size = len(rank)
    bits = max(size - 1, 1).bit_length()
    padding = (1 << bits) - size
    moving = np.concatenate([rank, np.arange(size, size + padding, dtype=rank.dtype)])
    weight = np.concatenate([weight, np.zeros(padding)])
    partner = None if partner is None else np.concatenate([partner, np.zeros(padding)])
    pairs = np.zeros(1 << bits)
    half = 1 << bits - 1
    index, running = np.arange(half), np.zeros(half + 1)
    for bit in reversed(range(bits)):
        is_high = (moving & 1 << bit) != 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        split = np.concatenate([low, high])
        moving, weight, pairs = moving.take(split), weight.take(split), pairs.take(split)
        block_start = index & -(1 << bit)
        np.cumsum(weight[half:], out=running[1:])
        higher_after = running.take(block_start + (1 << bit)) - running.take(low - index)
        if partner is None:
            pairs[half:] += weight[half:] * (high - index - block_start)
            pairs[:half] += higher_after
        else:
            partner = partner.take(split)
            np.cumsum(partner[:half], out=running[1:])
            pairs[half:] += weight[half:] * (running.take(high - index) - running.take(block_start))
            pairs[:half] += partner[:half] * higher_after
    by_rank = np.empty_like(pairs)
    by_rank[moving] = pairs
    return by_rank[rank]
