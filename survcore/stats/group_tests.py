"""Whether groups of patients differ in their outcome: the log-rank test and, with a competing event, Gray's.

Each gives every group a score U, its events less those expected, and refers U' V⁻ U to a χ² distribution.
lifelines' log-rank test knows no late entry, and no Python library has Gray's; the tests compare both with R.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from survcore.arrays import Floats
from survcore.stats.outcome import Outcome
from survcore.stats.risk_table import risk_table

# Of the largest variance, a smaller share than this is rounding error.
_LEAST_VARIANCE = 1e-10


def log_rank(outcome: Outcome, groups: NDArray[Any]) -> float | None:
    """The p-value for equal hazards in all groups, as R's `survdiff`; None where there is nothing to compare.

    With d events among the Y at risk at a time, of whom the share pₖ is in group k (Mantel 1966):

        Uₖ = Σ (dₖ − d pₖ)        Vₖₗ = Σ d (Y − d) / (Y − 1) · pₖ (δₖₗ − pₗ)
    """
    if not outcome.events:
        return None
    by_group, _, exposed = _counts(outcome, groups)
    events, total = by_group.sum(axis=0), exposed.sum(axis=0)
    share = exposed / total
    weight = events * (total - events) / np.maximum(total - 1, 1)
    variance = np.diag(share @ weight) - (share * weight) @ share.T
    return _p_value(by_group.sum(axis=1) - share @ events, variance)


def gray_test(outcome: Outcome, groups: NDArray[Any]) -> float | None:
    """The p-value for equal cumulative incidence in all groups, as R's `cuminc`; None where there is none.

    Gray 1988, Annals of Statistics 16:1141, section 2, unweighted. In group k, Sₖ is survival and Fₖ incidence;
    hₖ = Yₖ / Sₖ(t−) would be at risk if no one had an event, and Rₖ = hₖ (1 − Fₖ(t−)) is the subdistribution's risk
    set. F⁰ = Σ d / Σₖ hₖ is the incidence that the groups share if they don't differ.

        Uₖ = Σ (dₖ − d Rₖ / Σₗ Rₗ)

    V sums, over each group r's events and competing events, the variance of their number times their squared effect on
    U. That effect is direct, aₖᵣ = hᵣ (δₖᵣ − hₖ / Σₗ hₗ), and on later risk sets, cₖᵣ = Σ later aₖᵣ dF⁰ / (1 − F⁰).
    """
    if not outcome.events:
        return None
    events, competing, exposed = _counts(outcome, groups)
    pooled = events.sum(axis=0)
    survival = np.cumprod(1 - _ratio(events + competing, exposed), axis=1)
    before = np.pad(survival[:, :-1], ((0, 0), (1, 0)), constant_values=1)
    rise = before * _ratio(events, exposed)
    uncensored = _ratio(exposed, before)
    risk_set, total = uncensored * (1 - rise.cumsum(axis=1) + rise), uncensored.sum(axis=0)
    score = events.sum(axis=1) - _ratio(risk_set, risk_set.sum(axis=0)) @ pooled

    shared_rise = _ratio(pooled, total)
    spared = 1 - shared_rise.cumsum()
    variance = np.zeros((len(events), len(events)))
    for group, own in enumerate(np.eye(len(events))):
        direct = uncensored[group] * (own[:, None] - _ratio(uncensored, total))
        steps = direct * _ratio(shared_rise, spared + shared_rise)
        later = steps.sum(axis=1, keepdims=True) - steps.cumsum(axis=1)
        odds = _ratio(spared, survival[group])
        of_events = _ratio(shared_rise, uncensored[group]) * _for_ties(pooled, total * before[group])
        of_competing = _ratio(competing[group], uncensored[group] ** 2) * _for_ties(competing[group], exposed[group])
        for effect, weight in ((direct + (1 - odds) * later, of_events), (odds * later, of_competing)):
            variance += (effect * weight) @ effect.T
    return _p_value(score, variance)


def _counts(outcome: Outcome, groups: NDArray[Any]) -> Floats:
    """Events, competing events and those at risk, each of shape (groups, times at which either kind happened)."""
    times = np.unique(outcome.time)
    tables = [risk_table(outcome[groups == name], times=times) for name in np.unique(groups)]
    counts = np.array([(table.events, table.competing, table.at_risk) for table in tables]).swapaxes(0, 1)
    return np.asarray(counts[..., counts[:2].any(axis=(0, 1))])


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where no one is left."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom != 0))


def _for_ties(events: Floats, exposed: Floats) -> Floats:
    """The hypergeometric factor on the variance of tied events, (Y − d) / (Y − 1)."""
    return 1 - _ratio(np.maximum(events - 1, 0), exposed - 1)


def _p_value(score: Floats, variance: Floats) -> float | None:
    scales, directions = np.linalg.eigh(variance)
    informative = scales > _LEAST_VARIANCE * max(scales.max(), 1)
    if not informative.any():
        return None
    return float(chdtrc(informative.sum(), np.sum((score @ directions)[informative] ** 2 / scales[informative])))
