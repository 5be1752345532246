"""Fitting a plan's models on some of a cohort's rows. Nothing here sees any other row."""

from dataclasses import dataclass, replace

import numpy as np

from survcore.arrays import Ints
from survcore.data.cohort import Cohort
from survcore.data.encoding import Encoder
from survcore.evaluation.horizon import default_horizon
from survcore.models.fitted import FittedModel, entry_summary
from survcore.models.registry import MODELS
from survcore.parallel import single_threaded
from survcore.progress import Progress, Trial
from survcore.runs.plan import Plan
from survcore.stats.aalen_johansen import observed_risks

# The yardstick takes these from the plan's model, so that it is the same Cox model as that in a blend.
_SHARED_SETTINGS = ("ties", "skew", "sparse")


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, the course of its training, and its `parts` that are judged beside it, such as a blend's network."""

    model: FittedModel
    history: dict[str, list[float]]
    trials: list[Trial]
    parts: dict[str, FittedModel]


def fit_models(
    cohort: Cohort, rows: Ints, plan: Plan, names: list[str], progress: Progress | None = None
) -> dict[str, Fit]:
    """The plan's model or the yardstick under each name, with everything learnt from `rows` alone.

    A blend holds the yardstick as one of its parts, which is then not fitted again.
    """
    predictors, outcome = cohort.predictors.iloc[rows], cohort.outcome[rows]
    encoder = Encoder.fit(predictors)
    x = encoder.transform(predictors)
    del predictors
    core = np.flatnonzero(encoder.inputs.isin(cohort.spec.core or ())[encoder.source])
    observed = observed_risks(outcome.since_entry())
    horizon = min(plan.horizon or default_horizon(outcome.since_entry(), cohort.spec.time_unit), observed.last_time)
    settings, fits = plan.full_settings(), dict[str, Fit]()
    shared = {name: settings[name] for name in _SHARED_SETTINGS if name in settings}
    for name in names:
        if plan.model in fits and (blended_in := fits[plan.model].parts.pop(name, None)):
            kind, used = MODELS[name], {key: blended_in.settings[key] for key in shared}
            model = replace(
                blended_in, name=name, title=kind.title, full_title=kind.title, settings=kind.preset() | used
            )
            fits[name] = Fit(model, {}, [], {})
            continue
        chosen = settings if name == plan.model else MODELS[name].preset() | shared
        estimator = MODELS[name].from_settings(chosen, plan.seed, plan.device)
        with single_threaded():
            estimator.fit(x, outcome, cohort.groups[rows], progress, core)
        model = FittedModel(
            name=name,
            title=estimator.title,
            full_title=estimator.full_title,
            settings=estimator.settings_,
            encoder=encoder,
            predictor=estimator.predictor_,
            spec=cohort.spec,
            seed=plan.seed,
            cohort_curve=observed,
            patients=len(x),
            events=outcome.events,
            horizon=horizon,
            entries=entry_summary(outcome),
        )
        parts = {key: replace(model, predictor=part) for key, part in estimator.parts_.items()}
        fits[name] = Fit(model, estimator.history_, estimator.trials_, parts)
    return fits
