"""The sampling variance of one patient's risk, by the delta method (Benichou and Gail 1990).

Follow-up is cut into pieces k. In each, the log of cause c's hazard has two independent errors: the baseline's, with
variance 1 / (events in the piece), and that of the effects of the patient's features f, counted from the mean m of
those at risk (Tsiatis 1981). With w = ∂ risk / ∂ log hazard, and b the cosines of `stats.periods`,

    Var risk = Σ over c of [ Σₖ wₖ² / eventsₖ + Σᵣ gᵣ' Vᵣ gᵣ ],        gᵣ = Σₖ wₖ · bₖᵣ · (f − mₖ)

The interval is symmetric in log(−log(1 − risk)). Where a model is known to miss effects d, its risk is short by
Σ over c of g₀' d, and the limit on that side is moved out by as much.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survcore.arrays import Floats
from survcore.parts import Part
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome

_EQUAL_PIECES = 10
# A smaller chance of being event-free is lost in the rounding of the risks.
LEAST_SURVIVAL = 1e-9
# With its limits this far from the log hazard, an interval already runs from 0 to 1.
LONGEST_REACH = 40.0


def piece_edges(outcome: Outcome, causes: int) -> Floats:
    """Pieces with equally many events of each cause, halved again and again at both ends, where few are at risk."""
    ends = []
    for cause in range(1, causes + 1):
        times = np.sort(outcome.time[outcome.status == cause])
        if count := len(times):
            few = 2 ** np.arange(int(np.log2(1 + count / _EQUAL_PIECES)))
            equal = np.ceil(np.arange(1, _EQUAL_PIECES + 1) * count / _EQUAL_PIECES).astype(int)
            ends.append(times[np.concatenate([few, equal, count - few]) - 1])
    edges = np.unique(np.concatenate(ends))
    start = 0.0 if outcome.entry is None else outcome.entry.min()
    return np.append(min(start, edges[0] - LEAST_SURVIVAL), edges)


def events_by_piece(outcome: Outcome, edges: Floats) -> Floats:
    """Shape (pieces,)."""
    return np.diff(np.searchsorted(np.sort(outcome.time[outcome.event]), edges, "right")).astype(float)


@dataclass(frozen=True, eq=False)
class CauseVariance(Part, kind="cause_variance"):
    """What is not known of one cause's hazard. The last feature is the cause's own log-risk.

    Attributes
    ----------
    events : shape (pieces,)
    basis : shape (pieces, scores); b
    centres : shape (pieces, features); m
    directions, variances : shapes (features, count) and (scores, count)
        Vᵣ = directions · diag(variancesᵣ) · directions'
    rest : shape (scores,); the variance of effects that no feature stands for, the same for every patient
    spread : the standard deviation of the training patients' log-risks
    missed : shape (features,); d, if any
    """

    events: Floats
    basis: Floats
    centres: Floats
    directions: Floats
    variances: Floats
    rest: Floats
    spread: float
    missed: Floats | None = None

    def of_risk(self, weights: Floats, covered: Floats, features: Floats) -> Floats:
        """For w and the share of each piece that counts, both (patients, pieces), and (patients, features)."""
        variance = (weights**2 / np.maximum(self.events * covered, 1)).sum(axis=1)
        for cosine, variances, rest in zip(self.basis.T, self.variances, self.rest, strict=True):
            own = weights * cosine
            total = own.sum(axis=1)
            distance = total[:, None] * features - own @ self.centres
            variance += np.square(distance @ self.directions) @ variances + rest * total**2
        return np.asarray(variance)

    def shortfall(self, weights: Floats, features: Floats) -> Floats:
        """What the `missed` effects would add to each patient's risk."""
        if self.missed is None:
            return np.zeros(len(weights))
        return np.asarray(weights.sum(axis=1) * (features @ self.missed) - weights @ (self.centres @ self.missed))

    def with_direction(self, direction: Floats, variance: float) -> Self:
        """With a further error in the constant log-risk: features · `direction`, times a factor of this variance."""
        further = np.pad([[variance]], ((0, len(self.variances) - 1), (0, 0)))
        directions = np.column_stack([self.directions, direction]).astype(self.directions.dtype)
        return replace(self, directions=directions, variances=np.hstack([self.variances, further]))

    def recalibrated(self, slope: float, outcome: Outcome, old_edges: Floats, edges: Floats) -> Self:
        """With the baseline of another cohort, and log-risks times a `slope` that was fitted there unless it is 1."""
        piece = np.searchsorted(old_edges[1:-1], edges[1:])
        moved = replace(
            self,
            events=events_by_piece(outcome, edges),
            basis=self.basis[piece],
            centres=self.centres[piece],
            variances=self.variances * slope**2,
            rest=self.rest * slope**2,
            missed=None if self.missed is None else self.missed * slope,
        )
        log_risk = np.pad([1 / self.spread], (len(self.directions) - 1, 0))
        return moved if slope == 1 else moved.with_direction(log_risk, 1 / outcome.events)


def risk_limits(
    causes: Sequence[CauseVariance], features: Sequence[Floats], at_edges: Floats, at_end: Floats, covered: Floats
) -> Floats:
    """The 95% limits of the event's risk, shape (2, patients); NaN for a risk of 0, which rests on no event.

    `at_edges` (2, patients, pieces) and `at_end` (2, patients, 1) are both causes' risks at each piece's end and at
    the time asked for.
    """
    risk = np.minimum(at_end[0, :, 0], 1 - LEAST_SURVIVAL)
    # Two causes share out each step only nearly in proportion, so one's risk can dip by a hair.
    rising = np.maximum.accumulate(np.minimum(at_edges, at_end), axis=2)
    weights = _weights(np.pad(rising, ((0, 0), (0, 0), (1, 0))))
    parts = list(zip(causes, weights, features, strict=False))
    spread = Z95 * np.sqrt(sum(cause.of_risk(own, covered, f) for cause, own, f in parts))
    short = np.asarray(sum(cause.shortfall(own, f) for cause, own, f in parts))
    hazard = -np.log1p(-np.where(risk > 0, risk, np.nan))
    reach = np.array([short.clip(max=0) - spread, short.clip(min=0) + spread]) / ((1 - risk) * hazard)
    return np.asarray(-np.expm1(-hazard * np.exp(reach.clip(-LONGEST_REACH, LONGEST_REACH))))


def _weights(risks: Floats) -> Floats:
    """Each cause's w, from both causes' risks at the edges. Within a piece, hazards keep their proportions."""
    survival = np.maximum(1 - risks.sum(axis=0), LEAST_SURVIVAL)
    rises = np.diff(risks)
    fall = rises.sum(axis=0)
    shares = rises / np.maximum(fall, np.finfo(float).tiny)
    hazards = shares * np.log(survival[:, :-1] / survival[:, 1:])
    # A higher hazard brings more events in its piece, and leaves fewer patients for the events of later pieces.
    gained_less_lost = survival[:, 1:] * shares[0] - (risks[0, :, -1:] - risks[0, :, 1:])
    taken_from_other = fall * shares[0] * shares[1]
    return np.array(
        [hazards[0] * gained_less_lost + taken_from_other, hazards[1] * gained_less_lost - taken_from_other]
    )
