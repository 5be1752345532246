"""Whether the risk score means as much late in follow-up as early, as a proportional-hazards model assumes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from survcore.arrays import Floats
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, design_effect
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.stats.outcome import Outcome
from survcore.stats.regression import fit_cox
from survcore.stats.risk_table import risk_table

_PERIODS = 5


@dataclass(frozen=True, eq=False)
class Proportionality:
    """The score's coefficient overall and in periods with equally many events, and the test for a trend in it."""

    slope: float
    times: Floats
    slopes: Floats
    standard_errors: Floats
    p_value: float


def proportionality(held_out: HeldOut) -> Proportionality:
    """Grambsch and Therneau's score test on Schoenfeld residuals, with Kaplan-Meier time and a stratum a fold."""
    outcome, score = held_out.observed, held_out.score
    fit = fit_cox(score, outcome, strata=held_out.fold)
    time = outcome.time[outcome.event]
    if len(np.unique(time)) < 2 * _PERIODS or not np.isfinite(fit.covariance).all():
        raise NotEstimable("too few event times, or too few different risks, to follow the score over time")
    slope = float(fit.coef[0])
    parts = [_schoenfeld(held_out.outcome[fold.rows], fold.score.astype(float), slope) for fold in held_out.folds]
    residual, variance = np.concatenate(parts, axis=1)
    copies = design_effect(held_out.group)

    trend = 1 - kaplan_meier(outcome).at(np.nextafter(time, -np.inf))
    trend -= np.average(trend, weights=variance)
    p_value = float(chdtrc(1, (trend @ residual) ** 2 / (trend**2 @ variance) / copies))

    period = np.searchsorted(np.quantile(time, np.arange(1, _PERIODS) / _PERIODS), time)
    information = np.bincount(period, variance)
    used = np.flatnonzero(information > 0)
    middles = np.array([np.median(time[period == number]) for number in used])
    slopes = slope + np.bincount(period, residual)[used] / information[used]
    return Proportionality(slope, middles, slopes, np.sqrt(copies / information[used]), p_value)


def _schoenfeld(outcome: Outcome, score: Floats, slope: float) -> Floats:
    """For each event, its score less the risk set's weighted mean, and that set's variance."""
    score = score - score.mean()
    weight = np.exp(np.clip(slope * score, -300, 300))
    tables = [risk_table(outcome, weight * score**power) for power in range(3)]
    position = np.searchsorted(tables[0].times, outcome.time[outcome.event])
    total, first, second = (table.at_risk[position] for table in tables)
    mean = first / total
    return np.stack([score[outcome.event] - mean, np.maximum(second / total - mean**2, 0)])
