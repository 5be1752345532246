"""From a trained network to one cause's model: blended with Cox, calibrated, and given a baseline.

    log-risk(t) = a · network + b · Cox + c · (the part of the network that changes with time) + clear changes

The weights come from out-of-fold scores, where there are any.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from survcore.arrays import Floats
from survcore.models.formula import Chain, Formula, Linear, follow_in_blocks
from survcore.models.mixing import NO_SPREAD, second_share, shrunken_slope
from survcore.models.predictor import CauseModel
from survcore.models.regression.clear_changes import clear_changes
from survcore.models.regression.inner_folds import sample_rows
from survcore.models.regression.ridge import RidgeFit
from survcore.models.training_set import TrainingSet
from survcore.stats.breslow import fit_baseline
from survcore.stats.periods import Periods

# How far the Cox part follows a column past each end of its training range, as a share of that range.
_MARGIN = 0.25
# Log-risks keep this standard deviation even without evidence: the risks are then all alike, but still ranked.
_LEAST_SPREAD = 0.01
# The χ² below which nothing is taken to change with time.
_VARYING_FREEDOM = 3.0
# These many events settle the few weights below to within about 0.005.
_ENOUGH_EVENTS = 50_000


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """A network before it is weighted.

    Attributes
    ----------
    chain : from the predictors to each member's scores
    members : shape (members, patients, scores); those scores for the training patients
    out_of_fold : shape (patients, scores); centred, from the members that did not train on each patient
    trials : how many settings were tried to find this one
    """

    chain: Chain
    periods: Periods
    members: Floats
    out_of_fold: Floats | None
    trials: int


class Blended(NamedTuple):
    """A cause's model, and the Cox model's share in its constant log-risk."""

    model: CauseModel
    cox_share: float


def blended(
    network: TrainedNetwork, cox: RidgeFit | None, training: TrainingSet, settings: Mapping[str, Any]
) -> Blended:
    """With `blend`, the `cox` fit is mixed in. Without it, `cox` is a fit of the core, to which the network adds."""
    outcome, ties, judged = training.outcome, settings["ties"], network.out_of_fold
    centres = network.members.mean(axis=1, keepdims=True)
    # A network that memorises spreads its own patients too far, so a calibrated baseline comes from out-of-fold scores.
    out_of_fold = judged is not None and settings["calibrate"]
    scores = judged if judged is not None and out_of_fold else (network.members - centres).mean(axis=0)
    weights, cox_weight, share = np.ones(network.periods.scores), 0.0, 0.0
    rows = sample_rows(len(outcome), _ENOUGH_EVENTS * len(outcome) // outcome.events, np.random.default_rng(0))
    sample = training[rows] if len(rows) < len(outcome) else training
    if judged is not None:
        own, coxs = judged[rows], cox.out_of_fold[rows] if cox else None
        weights[0], cox_weight, share = _constant_weights(own[:, 0], coxs, network.trials, sample, settings)
        constant = weights[0] * own[:, 0] + (0 if coxs is None else cox_weight * coxs)
        weights[1:] = _varying_weight(own, constant, network.periods, sample, settings)
    scores = scores * weights
    if cox:
        scores[:, 0] += cox_weight * (cox.out_of_fold if out_of_fold else cox.scores(training.x)[:, 0])
    changes = clear_changes(sample, scores[rows], network.periods, ties) if settings["time_varying"] == "auto" else ()
    periods = network.periods if changes or weights[1:].any() else Periods.one()
    terms = [_weighted(network.chain, centres[..., : periods.scores], weights[: periods.scores])]
    if cox:
        terms.append((training.limits(_MARGIN), *cox.chain(cox_weight, periods.scores)))
    if changes:
        terms.append(changes)
        scores += follow_in_blocks(changes, training.x)[0]
    baseline = fit_baseline(outcome, scores[:, : periods.scores], ties, periods)
    # The constant score ranks patients, so it is the log-risk's mean over the pairs that a ranking is judged on.
    periods, mixing = periods.centred_on(periods.pair_means(outcome))
    formula = Formula(tuple(_mixed(term, mixing) for term in terms))
    return Blended(CauseModel(formula, periods, baseline), share)


def _constant_weights(
    network: Floats, cox: Floats | None, trials: int, training: TrainingSet, settings: Mapping[str, Any]
) -> tuple[float, float, float]:
    """From out-of-fold log-risks: the network's weight, the Cox fit's, and the latter's share in a blend."""
    outcome, ties = training.outcome, settings["ties"]
    # A search chose its winner on these patients, and a blend was fitted to them: each costs degrees of freedom.
    freedom = 1 + settings["blend"] + math.log(max(trials, 1))
    if cox is not None and not settings["blend"]:
        return shrunken_slope(network[:, None], outcome, ties, Periods.one(), freedom, cox), 1.0, 0.0
    share = 0.0 if cox is None else second_share(network, cox, outcome, ties)
    mixed, slope = (1 - share) * network + (0 if cox is None else share * cox), 1.0
    if settings["calibrate"] and (spread := float(mixed.std())) >= NO_SPREAD:
        slope = max(shrunken_slope(mixed[:, None], outcome, ties, Periods.one(), freedom), _LEAST_SPREAD / spread)
    return slope * (1 - share), slope * share, share


def _varying_weight(
    scores: Floats, constant: Floats, periods: Periods, training: TrainingSet, settings: Mapping[str, Any]
) -> float:
    if settings["time_varying"] is True or periods.scores == 1:
        return 1.0
    varying = scores * (np.arange(periods.scores) > 0)
    return shrunken_slope(
        varying, training.outcome, settings["ties"], periods, _VARYING_FREEDOM * training.copies, constant
    )


def _weighted(chain: Chain, centres: Floats, weights: Floats) -> Chain:
    """The chain with its first scores made weights · (scores − centres), and the others dropped."""
    *body, last = chain
    assert isinstance(last, Linear)
    weight, bias = (
        last.weight[:, : len(weights)] * weights[:, None],
        (last.bias[..., : len(weights)] - centres) * weights,
    )
    return (*body, replace(last, weight=weight.astype(np.float32), bias=bias.astype(np.float32)))


def _mixed(chain: Chain, mixing: Floats) -> Chain:
    """The chain with its scores multiplied by this matrix."""
    *body, last = chain
    assert isinstance(last, Linear)
    matrix = mixing.astype(last.weight.dtype)
    return (*body, replace(last, weight=matrix @ last.weight, bias=last.bias @ matrix.T))
