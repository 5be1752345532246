"""What the workflow returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from survcore.data.cohort import Cohort
from survcore.evaluation.assessment import c_index
from survcore.evaluation.held_out import HeldOut, Optimism
from survcore.evaluation.judged_models import unjudged
from survcore.messages import counted
from survcore.models.fitted import FittedModel
from survcore.progress import Trial
from survcore.runs.plan import Plan


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished run. Its mappings are by model name: the plan's model first, then "cox".

    Attributes
    ----------
    plan : Plan
        With every default written out, so that it repeats the run.
    cohort : Cohort
        The patients that were analysed, and why others were not.
    model : FittedModel
        The plan's model, fitted on everyone: the one to predict with and to save. It holds its `verdict`.
    models : dict
        That model and the Cox model.
    held_out : dict
        Each one's predictions for patients that it never saw; empty without validation. The rivals follow: "network"
        (a blend's network alone), "core", "without", "score", "lasso", "forest", "boosting", and those given to `run`.
    fold_models : dict
        The models of the first five splits, from which held-out patients are explained.
    optimism : dict
        With the bootstrap, the apparent C and its optimism.
    history : dict
        The final fit's losses, epoch by epoch.
    trials : list
        The settings that its search tried, if it had one.
    seconds : float
        How long the run took.
    versions : dict
        Of survcore, Python and the libraries.

    Examples
    --------
    >>> result = run("patients.csv", Plan(cohort={"time": "days", "event": "dead"}))  # doctest: +SKIP
    >>> print(result.summary())  # doctest: +SKIP
    >>> result.model.risk(new_patients, [365])  # doctest: +SKIP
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
        """The plan's model, fitted on everyone."""
        return self.models[self.plan.model]

    def summary(self, horizon: float | None = None) -> str:
        """The verdict and the measures as `survcore fit` prints them, at the plan's `horizon` or another."""
        # Imported by name: reports are built on this module.
        text: str = import_module("survcore.report.findings").findings_of(self, horizon).summary()
        return text

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.cohort), 'patient')}, {counted(self.cohort.outcome.events, 'event')}"
        judged = ", ".join(f"{name} {c_index(each).numbers()[0]:.3f}" for name, each in self.held_out.items())
        title = unjudged(self.models)[self.plan.model].title
        return f"Result({title} on {sizes}; {f'held-out C: {judged}' if judged else 'not validated'})"
