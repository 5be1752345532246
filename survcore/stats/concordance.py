"""The concordance index and its interval in O(n log n)."""

from dataclasses import dataclass
from typing import Any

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

    def interval(self) -> Estimate:
        if not self.comparable:
            return Estimate.unavailable("no two patients can be compared, as no one was followed past another's event")
        margin = Z95 * float(np.sqrt(np.square(self.influence).sum()))
        return Estimate(self.c, max(self.c - margin, 0.0), min(self.c + margin, 1.0))


def concordance(time: ArrayLike, event: ArrayLike, risk: ArrayLike) -> Estimate:
    """Harrell's C with its 95% interval. A higher `risk` means an earlier event; tied risks count a half."""
    outcome, risks = Outcome.of(time, event), np.asarray(risk, dtype=np.float64).reshape(-1)
    if len(risks) != len(outcome) or np.isnan(risks).any():
        raise InputError(f"Each of the {len(outcome)} patients needs one risk, and none may be missing.")
    return count_pairs(outcome, risks).interval()


def count_pairs(
    outcome: Outcome, risk: Floats, strata: NDArray[Any] | None = None, weights: Floats | None = None
) -> Pairs:
    """Compare each event with everyone in its stratum who outlived it or was censored at its time.

    A pair carries the weight of the patient whose event came first.
    """
    size = len(outcome)
    if not outcome.events:
        return Pairs(np.nan, 0.0, np.zeros(size))
    stratum = np.zeros(size, dtype=np.int64) if strata is None else _ranks(strata)
    # Later strata get lower levels, so that no one finds a lower risk in an earlier stratum.
    level = _ranks(risk) if strata is None else _ranks(_ranks(risk) - stratum * size)
    moment = _ranks(-outcome.time) * 2 + outcome.event
    if strata is not None:
        moment = _ranks(moment + stratum * 2 * size)
    # Tied events stand in falling risk, so that none of them finds a lower risk among the others.
    order = np.argsort(moment * size - level)
    level, moment, event = level[order], moment[order], outcome.event[order]
    weight = event * (1.0 if weights is None else weights[order])

    by_level = np.argsort(level * size - np.arange(size))
    rank = np.empty(size, dtype=np.int32)
    rank[by_level] = np.arange(size)
    concordant = _dominance(rank, weight)
    if level.max() < size - 1:
        by_level = by_level[::-1]
        concordant[by_level] += _pair_weights(level[by_level], moment[by_level], weight[by_level]) / 2
    comparable = _pair_weights(stratum[order], moment, weight)

    total = comparable.sum() / 2
    if not total:
        return Pairs(np.nan, 0.0, np.zeros(size))
    c = concordant.sum() / 2 / total
    influence = np.empty(size)
    influence[order] = (concordant - c * comparable) / total
    return Pairs(float(c), float(total), influence)


def _ranks(values: Floats | Ints | Bools) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _pair_weights(block: Ints, moment: Ints, weight: Floats) -> Floats:
    """For each patient, the weight of their comparable pairs within a block, in which moments rise."""
    block_first, block_last = run_bounds(block)
    tie_first, tie_last = run_bounds(block, moment)
    running = weight.cumsum()
    pairs: Floats = weight * (tie_first - block_first) + running[block_last] - running[tie_last]
    return pairs


def _dominance(rank: Ints, weight: Floats) -> Floats:
    """For each position, the weight of the pairs that it forms in which the later position has the higher rank.

    The ranks are split by one bit at a time, from the top, keeping their order: each pair is counted at the bit where
    it parts. As they are a permutation padded to a power of two, all blocks have one size and need no bookkeeping.
    """
    size = len(rank)
    bits = max(size - 1, 1).bit_length()
    padding = (1 << bits) - size
    moving = np.concatenate([rank, np.arange(size, size + padding, dtype=rank.dtype)])
    weight = np.concatenate([weight, np.zeros(padding)])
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
        pairs[half:] += weight[half:] * (high - index - block_start)
        pairs[:half] += running.take(block_start + (1 << bit)) - running.take(low - index)
    by_rank = np.empty_like(pairs)
    by_rank[moving] = pairs
    return by_rank[rank]
