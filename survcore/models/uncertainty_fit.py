"""Estimating any model's `Uncertainty` from its training patients.

Refitting on resamples would take 30 times as long. Instead the model's error is taken to be that of a Cox model of the
same columns, whose effects are expected to be about as large as the model's own: V = (information + prior⁻¹)⁻¹.
What the patients show that the model lacks comes on top: see `missed_effects`.
`benchmarks/intervals.py` holds the constants below to the bootstrap's widths and to the true risks.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.models.abilities import Differentiable
from survcore.models.fitted import FittedModel
from survcore.models.formula import Chain, follow_in_blocks
from survcore.models.missed_effects import MissedEffects
from survcore.models.regression.design import CoxDesign
from survcore.models.regression.inner_folds import sample_rows
from survcore.models.training_set import tamed
from survcore.models.uncertainty import Uncertainty
from survcore.parallel import single_threaded
from survcore.stats.outcome import EVENT, Outcome
from survcore.stats.partial_likelihood import RiskSets
from survcore.stats.periods import Periods
from survcore.stats.recalibration import log_risks_of
from survcore.stats.risk_variance import CauseVariance, events_by_piece, piece_edges

# With more terms, their matrix would outweigh the model, and patients lie about equally far from the mean anyway.
_MOST_TERMS = 150
_MOST_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2_000_000, 600, 12_000
_GRADIENT_ROWS = 32
# Effects too small for the model to have found, in squared standard errors: of a straight term, and of a curved one.
_UNSEEN_STRAIGHT, _UNSEEN_CURVED = 1.0, 0.6
# Beyond this many columns most are idle, and the unseen effects together grow only by this power of their number.
_FEW_COLUMNS, _UNSEEN_GROWTH = 10, 0.2
# The part of a log-risk that no term stands for, such as an interaction, may be wrong by a factor of this variance.
# Where no inner fold has checked it, all of it may be noise.
_HIDDEN_VARIANCE, _UNCHECKED_VARIANCE = 0.5, 1.0
# Of the variance that a wide model's prior leaves, the share that refits show: much of it is a bias that they all have.
_WIDE_SHARE = 0.72
_PROJECTION_PENALTY = 0.01
# No patient counts for more than exp of this in a risk set, however a network has spread its own training patients.
_WIDEST_LOG_RISK = 3.0
_LEAST_SPREAD = 0.01
# One risk set's mean, or the difference of two, could be one patient's row, so only means over this many are kept.
_FEWEST_POOLED_EVENTS, _MOST_POOLS = 20, 10


def with_uncertainty(model: FittedModel, predictors: pd.DataFrame, outcome: Outcome) -> FittedModel:
    """The model, which was fitted to these patients, made able to give an interval for each risk."""
    rows, predictor = _sample(outcome, len(model.encoder.source)), model.predictor
    x, sample, count = _as_trained(model, predictors, rows), outcome[rows], 1 + outcome.has_competing
    edges, design, causes = piece_edges(outcome, count), _design(x), []
    hidden = _HIDDEN_VARIANCE if model.settings.get("calibrate") else _UNCHECKED_VARIANCE
    with single_threaded():
        missed = _missed(model, design, predictors, outcome, len(rows)) if design else None
        design += missed.steps if missed else ()
        for cause, (scores, periods) in enumerate(log_risks_of(predictor.predict(x, sample.entry), count), 1):
            # Centred over the periods, the scores have independent errors.
            centred, mixing = periods.centred_on(periods.basis.mean(axis=0))
            own = _Cause(scores @ mixing.T, centred, sample.cause(cause), outcome.cause(cause), edges)
            if missed:
                causes.append(own.variance(follow_in_blocks(design, x), x.shape[1], missed.effects[cause - 1], hidden))
            else:
                has_slopes = cause == EVENT and model.can(Differentiable)
                causes.append(own.wide_variance(x, model.gradient(x[:_GRADIENT_ROWS]) if has_slopes else None))
    return replace(model, uncertainty=Uncertainty(design, edges, tuple(causes)))


def _sample(outcome: Outcome, columns: int) -> Ints:
    """The rows that stand in for a large cohort, in a random order; as far as possible, equally many of each ending."""
    most = min(max(_MOST_CELLS // columns, _FEWEST_ROWS), _MOST_ROWS)
    order = np.random.default_rng(0).permutation(len(outcome))
    turn = np.empty(len(order))
    for status in np.unique(outcome.status):
        own = outcome.status[order] == status
        turn[own] = np.arange(own.sum())
    return order[np.sort(np.argsort(turn, kind="stable")[:most])]


def _as_trained(model: FittedModel, predictors: pd.DataFrame, rows: Ints) -> Floats:
    """Encoded, and without the wild values that the model never saw."""
    return tamed(model.encoder.transform(predictors.iloc[rows]))


def _missed(model: FittedModel, design: Chain, predictors: pd.DataFrame, outcome: Outcome, most: int) -> MissedEffects:
    """Judged on a plain random sample: one with more than its share of events would contradict a right model."""
    rows = sample_rows(len(outcome), most, np.random.default_rng(0))
    x, sample = _as_trained(model, predictors, rows), outcome[rows]
    log_risks = log_risks_of(model.predictor.predict(x, sample.entry), 1 + outcome.has_competing)
    return MissedEffects.find(follow_in_blocks(design, x), x.shape[1], log_risks, sample)


def _design(x: Floats) -> Chain:
    if x.shape[1] > _MOST_TERMS:
        return ()
    design = CoxDesign.fit(x, True, True, np.empty(0, dtype=np.int64))
    return (design if len(design.source) <= _MOST_TERMS else replace(design, splines=None)).steps


@dataclass(frozen=True, eq=False)
class _Cause:
    """One cause's scores and outcome in the sample, and its outcome in the whole cohort."""

    scores: Floats
    periods: Periods
    sample: Outcome
    whole: Outcome
    edges: Floats

    def variance(self, terms: Floats, columns: int, missed: Floats, hidden: float) -> CauseVariance:
        """The first `columns` terms are straight. The model's own effects are the scores' projection on the terms."""
        centred, scores = terms - terms.mean(axis=0), self.scores - self.scores.mean(axis=0)
        gram = centred.T @ centred / len(terms) + _PROJECTION_PENALTY * np.eye(terms.shape[1])
        effects = np.linalg.solve(gram, centred.T @ scores / len(terms))
        unseen = np.where(np.arange(len(effects)) < columns, _UNSEEN_STRAIGHT, _UNSEEN_CURVED) * self._unseen(columns)
        found = effects**2 * self._mean_squares
        prior = found.sum(axis=1) + unseen
        shares = (found.sum(axis=0) + unseen.sum()) / prior.sum() / self._mean_squares
        variance = self._with_features(terms, prior, shares, rest=np.zeros(len(shares)))
        variance = variance.with_direction(np.append(-effects[:, 0], 1), hidden)
        return replace(variance, missed=missed)

    def wide_variance(self, x: Floats, slopes: Floats | None) -> CauseVariance:
        """Every patient has the mean variance. Without `slopes`, the model's effects are taken to be equally large."""
        spread, sizes = x.std(axis=0, dtype=np.float64), self.scores.var(axis=0)
        found = sizes[0] / len(spread) if slopes is None else np.square(slopes * spread).mean(axis=0)
        prior = found + _UNSEEN_STRAIGHT * self._unseen(len(spread))
        scaled = (x - x.mean(axis=0)) * (np.sqrt(prior / len(x)) / np.where(spread > 0, spread, 1)).astype(x.dtype)
        values = np.linalg.eigvalsh(scaled @ scaled.T if len(x) < len(spread) else scaled.T @ scaled).clip(min=0)
        shares = np.append(1.0, sizes[1:] / max(sizes[0], sizes[1:].sum(), _LEAST_SPREAD**2))
        expected = np.outer(shares, values)
        rest = _WIDE_SHARE * (expected / (1 + expected * self._mean_squares[:, None] * self.whole.events)).sum(axis=1)
        return self._with_features(x[:, :0], np.empty(0), shares, rest)

    @property
    def _mean_squares(self) -> Floats:
        return np.asarray(np.square(self.periods.basis).mean(axis=0))

    def _unseen(self, columns: int) -> float:
        return float(min(1, (_FEW_COLUMNS / columns) ** (1 - _UNSEEN_GROWTH)) / self.whole.events)

    def _with_features(self, terms: Floats, prior: Floats, shares: Floats, rest: Floats) -> CauseVariance:
        """`prior` is the variance of each term's effect, of which each score has its `shares`."""
        order, own = self.sample.latest_first(), self.scores[:, 0]
        sample, spread = self.sample[order], max(float(own.std()), _LEAST_SPREAD)
        features, unit = np.column_stack([terms, own])[order], np.append(np.sqrt(prior), 1.0)
        log_risk = (own - own.mean()).clip(-_WIDEST_LOG_RISK, _WIDEST_LOG_RISK)[order]
        entry = None if sample.entry is None else sample.entry[None]
        sets = RiskSets(sample.time[None], sample.event[None], entry=entry)
        information = sets.information(log_risk, features - features.mean(axis=0)) * self.whole.events / sample.events
        values, vectors = np.linalg.eigh(information * np.outer(unit, unit))
        return CauseVariance(
            events=events_by_piece(self.whole, self.edges),
            basis=self.periods.basis[self.periods.at(self.edges[1:])],
            centres=self._centres(features, sets.means(log_risk, features), sample.time[sample.event]),
            directions=(unit[:, None] * vectors).astype(np.float32),
            variances=1 / (np.outer(self._mean_squares, values.clip(min=0)) + 1 / np.maximum(shares, 1e-12)[:, None]),
            rest=rest,
            spread=spread,
        )

    def _centres(self, features: Floats, means: Floats, times: Floats) -> Floats:
        """For each piece, a pool of the risk sets' `means`, which are those at the falling event `times`."""
        count = min(len(times) // _FEWEST_POOLED_EVENTS, _MOST_POOLS)
        pools = [pool.mean(axis=0) for pool in (np.array_split(means, count) if count else [features])]
        later_events = np.searchsorted(-times, -(self.edges[:-1] + self.edges[1:]) / 2).clip(max=len(times) - 1)
        return np.asarray(np.take(pools, later_events * count // len(times), axis=0), dtype=np.float32)
