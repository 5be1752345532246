"""What the workflow returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from survcore.data.cohort import Cohort
from survcore.evaluation.held_out import HeldOut, Optimism
from survcore.models.fitted import FittedModel
from survcore.progress import Trial
from survcore.runs.plan import Plan


@dataclass(frozen=True, eq=False)
class Result:
    """The mappings are by model name: the plan's model first, then the Cox yardstick.

    `plan` has every default filled in. `models` were fitted on everyone; `held_out` has the predictions of models that
    were not, and `fold_models` those models for the first few folds. `history` and `trials` are the final fit's.
    """

    plan: Plan
    cohort: Cohort
    models: Mapping[str, FittedModel]
    held_out: Mapping[str, HeldOut]
    fold_models: Mapping[str, Sequence[FittedModel]]
    optimism: Mapping[str, Optimism]
    history: dict[str, list[float]]
    trials: list[Trial]
    seconds: float
    versions: dict[str, str]

    @property
    def model(self) -> FittedModel:
        return self.models[self.plan.model]
