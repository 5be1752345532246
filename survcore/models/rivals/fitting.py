"""Any learner of one event from time zero, made to predict for any outcome.

A competing event gets a fit of its own, and the two cause-specific hazards give the risks. With late entry, the clock
starts at entry and the time of entry is one more predictor: that is the clock on which every model is judged.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from survcore.arrays import Floats, Ints, row_slices
from survcore.models.formula import Chain, follow_in_blocks
from survcore.models.rivals import boosting, learners
from survcore.models.rivals.cause_fits import CauseFit, Learner
from survcore.models.rivals.curves import EventGrid, GridPrediction
from survcore.models.scaling import standard_scale
from survcore.models.training_set import TrainingSet
from survcore.optional import has_scikit_survival
from survcore.stats.incidence import incidence_of
from survcore.stats.outcome import Outcome

# An estimator's own curves have a value for each training time, so only this many values are asked for at once.
_CURVE_CELLS = 2**23
_LEAST_RISK = 1e-30


class BuiltIn(NamedTuple):
    """A learner that a plan can name, and its words for the methods."""

    title: str
    learner: Learner
    words: str
    needs_scikit_survival: bool = True


LEARNERS = {
    "lasso": BuiltIn(
        "Lasso",
        learners.fit_lasso,
        "a Cox lasso (scikit-survival), with its penalty chosen by inner cross-validation",
    ),
    "forest": BuiltIn(
        "Random survival forest",
        learners.fit_forest,
        f"a random survival forest (scikit-survival) of {learners.TREES} trees, each grown on at most "
        f"{learners.MOST_PATIENTS_A_TREE:,} patients with {learners.LEAF_PATIENTS} or more in a leaf, and with "
        f"numbers in {learners.BINS} bins",
    ),
    "boosting": BuiltIn(
        "Gradient boosting",
        boosting.fit_boosting,
        f"Cox gradient boosting with trees of depth {boosting.DEPTH}, their number chosen on inner folds",
        needs_scikit_survival=False,
    ),
}


def available_learners() -> list[str]:
    """Those that this computer can fit."""
    return [name for name, each in LEARNERS.items() if has_scikit_survival() or not each.needs_scikit_survival]


@dataclass(frozen=True, eq=False)
class FittedRival:
    """`steps` tame and standardise the columns."""

    steps: Chain
    causes: tuple[CauseFit, ...]
    grid: EventGrid

    def predict(self, x: Floats, entry: Floats | None) -> GridPrediction:
        """Since entry, for encoded rows."""
        x = follow_in_blocks(self.steps, _with_entry(x, entry), np.float32)
        blocks = [self._block(x[rows]) for rows in row_slices(len(x), len(self.grid.event_times), _CURVE_CELLS)]
        scores, incidence = zip(*blocks, strict=True)
        return GridPrediction(self.grid, np.concatenate(incidence, axis=1), np.concatenate(scores))

    def _block(self, x: Floats) -> tuple[Floats, Floats]:
        scores, hazards = zip(*(cause.predict(x) for cause in self.causes), strict=True)
        incidence = np.pad(incidence_of(np.array(hazards)), ((0, 0), (0, 0), (1, 0))).astype(np.float32)
        # A competing event also moves the risk, so then its mean over the grid ranks.
        ranked = scores[0] if len(scores) == 1 else np.log(incidence[0].mean(axis=1, dtype=np.float64) + _LEAST_RISK)
        return ranked, incidence


def fit_rival(learner: Learner, x: Floats, outcome: Outcome, groups: Ints, seed: int) -> FittedRival:
    """Fit encoded rows of shape (patients, predictors). The learner sees them standardised, with wild values tamed."""
    tamed = TrainingSet.of(_with_entry(x, outcome.entry), outcome.since_entry(), groups, np.zeros(0, dtype=np.int64))
    scale, grid, rng = standard_scale(tamed.x), EventGrid.of(tamed.outcome), np.random.default_rng(seed)
    training = replace(tamed, x=follow_in_blocks([scale], tamed.x, np.float32))
    return FittedRival((tamed.limits(), scale), tuple(learner(each, grid, rng) for each in training.by_cause()), grid)


def _with_entry(x: Floats, entry: Floats | None) -> Floats:
    return x if entry is None else np.column_stack([x, entry.astype(x.dtype)])
