"""The effects that the training patients plainly show and a model lacks, such as an interaction that it didn't learn.

Refits share such an error, so no bootstrap shows it. With m a patient's observed less expected events, and f a term or
the product of two columns, the score test of f is (Σ m f)² / Σ expected · f², and Σ m f / Σ expected · f² is one Newton
step towards its effect. Terms are taken one by one, each made orthogonal to those before, while one passes a
limit that allows for their number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from survcore.arrays import Floats
from survcore.models.formula import Chain, Products
from survcore.stats.outcome import Outcome
from survcore.stats.periods import PeriodRiskSets, Periods

# How many terms may pass by chance. A false one only widens an interval a little, and a missed one misleads.
_FALSE_ALARMS = 1.0
# With few candidates, each is still tested at 5%.
_FEWEST_TESTS = 20
_MOST_PAIRED_COLUMNS, _MOST_TAKEN = 30, 10
# Keeps a term that few patients have, or that copies those already taken, from passing by chance or rounding.
_LEAST_INFORMATION = 1.0


@dataclass(frozen=True, eq=False)
class MissedEffects:
    """`steps` append products to the terms. Each cause's `effects` are on those, and last on its own log-risk."""

    steps: Chain
    effects: Floats

    @classmethod
    def find(cls, terms: Floats, columns: int, log_risks: Sequence[tuple[Floats, Periods]], outcome: Outcome) -> Self:
        """The first `columns` terms are straight and standardised. `log_risks` has each cause's scores and periods."""
        order = outcome.latest_first()
        strength = sum(np.abs((each[:, 0] - each[:, 0].mean()) @ terms[:, :columns]) for each, _ in log_risks)
        paired = np.sort(np.argsort(-np.asarray(strength), kind="stable")[:_MOST_PAIRED_COLUMNS])
        first, second = (paired[side] for side in np.triu_indices(len(paired), 1))
        candidates = Products(first, second)(terms[order])
        effects = np.array(
            [
                _clear_effects(candidates, scores[order], periods, outcome[order].cause(cause))
                for cause, (scores, periods) in enumerate(log_risks, 1)
            ]
        )
        taken = effects[:, terms.shape[1] : -1].any(axis=0)
        kept = np.pad(taken, (terms.shape[1], 1), constant_values=True)
        return cls((Products(first[taken], second[taken]),) if taken.any() else (), effects[:, kept])


def _clear_effects(candidates: Floats, scores: Floats, periods: Periods, outcome: Outcome) -> Floats:
    """The effect of each candidate, 0 for most, and then that of the model's own constant log-risk."""
    residual = -PeriodRiskSets.of(outcome, "efron", periods).loss(scores.T[None])[1][0, 0]
    root = np.sqrt(np.maximum(outcome.event - residual, np.finfo(float).eps))
    weighted = np.column_stack([candidates, scores[:, 0], np.ones(len(root))]) * root[:, None]
    working, limit = residual / root, chdtri(1, _FALSE_ALARMS / max(candidates.shape[1], _FEWEST_TESTS))
    given, effects = [-2, -1], np.zeros(weighted.shape[1])
    for _ in range(_MOST_TAKEN):
        inverse = np.linalg.pinv(weighted[:, given])
        left = weighted - weighted[:, given] @ (inverse @ weighted)
        pulls = left * (working - weighted[:, given] @ (inverse @ working))[:, None]
        # The observed variance is the larger where a few patients with extreme values carry the score.
        variance = np.maximum(np.square(left).sum(axis=0), np.square(pulls).sum(axis=0))
        tests = pulls.sum(axis=0) ** 2 / (variance + _LEAST_INFORMATION)
        if tests.max() < limit:
            break
        given.append(int(tests.argmax()))
        effects[given] = np.linalg.lstsq(weighted[:, given], working)[0]
    return effects[:-1]
