"""How one choice of settings is judged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from survcore.arrays import Ints
from survcore.models.regression.inner_folds import sample_rows
from survcore.models.training.devices import chosen_device
from survcore.models.training.ensembles import inner_folds, train_afresh
from survcore.models.training.loop import DivergenceError, TrainingData
from survcore.models.training.network import Network
from survcore.stats.periods import Periods

# With pruning, trials see a random sample of at most this many patients,
_MOST_ROWS = 5000
# and one fold judges them if it has this many events, which tell settings apart as well as a small cohort's five.
_EVENTS_OF_A_LONE_FOLD = 500


@dataclass(frozen=True, eq=False)
class TrialGround:
    """The patients, folds and seed that all trials share, so that they differ in their settings alone."""

    architecture: type[Network]
    data: TrainingData
    folds: list[Ints]
    seed: int
    asked_device: Any

    @classmethod
    def of(
        cls,
        architecture: type[Network],
        data: TrainingData,
        settings: Mapping[str, Any],
        asked_device: Any,
        seed: int,
        rng: np.random.Generator,
    ) -> Self:
        """A trial's score is the C of the constant log-risk, so changes over time that are optional are left out."""
        if settings["time_varying"] == "auto":
            data = replace(data, periods=Periods.one())
        events_needed = settings["n_folds"] * _EVENTS_OF_A_LONE_FOLD
        large = settings["pruning"] and data.outcome.events >= events_needed
        if large:
            patients = max(_MOST_ROWS, events_needed * len(data.outcome) // data.outcome.events)
            rows = sample_rows(len(data.outcome), patients, rng)
            data = replace(data, x=data.x[rows], outcome=data.outcome[rows], groups=data.groups[rows])
        folds = inner_folds(data, settings["n_folds"], 1, rng)[: 1 if large else None]
        return cls(architecture, data, folds, seed, asked_device)

    def score(self, settings: dict[str, Any]) -> float | None:
        """Harrell's C over the folds; None if training diverged."""
        rng = np.random.default_rng(self.seed)
        # Chosen again, as a cluster's worker need not have the caller's GPU.
        data = replace(self.data, device=chosen_device(self.asked_device, self.data.x.size))
        try:
            c = train_afresh(self.architecture, len(self.folds), data, settings, rng, self.folds, None).validation_c
        except DivergenceError:
            return None
        return 0.5 if math.isnan(c) else c
