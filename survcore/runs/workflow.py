"""The one workflow: a table and a plan in, a result out. It neither prints nor draws."""

import platform
import time
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from survcore import __version__
from survcore.arrays import Ints
from survcore.data.cohort import Cohort, build_cohort
from survcore.data.encoding import Encoder
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold, HeldOut, Optimism
from survcore.evaluation.horizon import default_horizon
from survcore.evaluation.schemes import Split, make_splits
from survcore.models.fitted import FittedModel
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.tuning import is_tuned
from survcore.parallel import run_tasks, single_threaded
from survcore.progress import Progress, Step, silent
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.stats.concordance import count_pairs
from survcore.stats.kaplan_meier import kaplan_meier

# Enough for importance and treatment on held-out patients; a hundred resamples' models would fill the disk.
_FOLD_MODELS_KEPT = 5
_LIBRARIES = ("torch", "numpy", "pandas", "scipy", "scikit-learn", "optuna")


def run(table: Any, plan: Plan, progress: Progress = silent, second: Any = None) -> Result:
    """Build the cohort, validate the plan's model beside Cox, and fit both on everyone.

    Parameters
    ----------
    table : a DataFrame, a file's path, or a table from `read_table`
    progress : called with each `Step`, `Epoch` and `Trial`; it may raise to stop the run
    second : a further table, to be joined on the ID
    """
    return run_cohort(build_cohort(table, plan.cohort, second), plan, progress)


def run_cohort(cohort: Cohort, plan: Plan, progress: Progress = silent) -> Result:
    started = time.perf_counter()
    plan = resolve(plan, cohort)
    names = list(dict.fromkeys([plan.model, YARDSTICK]))
    splits = make_splits(cohort, plan.validation, plan.seed)
    judged: dict[int, dict[str, _Judged]] = {}
    # Other cores start on the splits while this one fits the final model, whose progress is the one shown.
    with closing(run_tasks(_judge, (cohort, _plan_for_splits(plan), names), enumerate(splits))) as finished:
        progress(Step("Training", 0, len(splits) + 1))
        models = _fit_models(cohort, np.arange(len(cohort)), plan, names, progress)
        progress(Step("Validating", 1, len(splits) + 1))
        for number, outcome in finished:
            judged[number] = outcome
            progress(Step("Validating", len(judged) + 1, len(splits) + 1))
    by_model = {name: [judged[number][name] for number in sorted(judged)] for name in names}
    resampled = plan.validation.scheme == "bootstrap"
    estimator = models[plan.model].estimator
    return Result(
        plan,
        cohort,
        models,
        held_out={
            name: HeldOut(cohort.outcome, [each.fold for each in parts], cohort.groups, resampled)
            for name, parts in by_model.items()
            if parts
        },
        fold_models={name: [each.model for each in parts if each.model] for name, parts in by_model.items()},
        optimism={name: _optimism(cohort, models[name], parts) for name, parts in by_model.items() if resampled},
        history=estimator.history_,
        trials=estimator.trials_,
        seconds=time.perf_counter() - started,
        versions={"survcore": __version__, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
    )


def resolve(plan: Plan, cohort: Cohort) -> Plan:
    """The plan with every default written out, so that it still repeats the run when defaults change."""
    last_time = float(cohort.outcome.time.max())
    if last_time == 0:
        raise InputError(f"Every time in column {cohort.spec.time!r} is zero. Choose the column with the follow-up.")
    if plan.horizon and plan.horizon > last_time:
        raise InputError(f"The horizon {plan.horizon:g} is beyond follow-up, which ends at {last_time:g}. Lower it.")
    return plan.but(
        cohort=cohort.spec,
        settings=plan.full_settings(),
        validation=plan.validation.resolved(cohort),
        horizon=plan.horizon or default_horizon(cohort.outcome, cohort.spec.time_unit),
    )


def fit_model(cohort: Cohort, rows: Ints, plan: Plan, name: str) -> FittedModel:
    """The plan's model or the yardstick, with everything learnt from `rows` alone."""
    return _fit_models(cohort, rows, plan, [name], None)[name]


def _fit_models(
    cohort: Cohort, rows: Ints, plan: Plan, names: list[str], progress: Progress | None
) -> dict[str, FittedModel]:
    predictors, outcome = cohort.predictors.iloc[rows], cohort.outcome[rows]
    encoder = Encoder.fit(predictors)
    x = encoder.transform(predictors)
    del predictors
    curve = kaplan_meier(outcome)
    horizon = min(plan.horizon or default_horizon(outcome, cohort.spec.time_unit), curve.last_time)
    settings, models = plan.full_settings(), {}
    for name in names:
        chosen = settings if name == plan.model else MODELS[name].preset() | {"ties": settings["ties"]}
        estimator = MODELS[name].from_settings(chosen, plan.seed, plan.device)
        with single_threaded():
            estimator.fit(x, outcome.to_target(), cohort.groups[rows], progress)
        models[name] = FittedModel(
            name,
            encoder,
            estimator,
            cohort.spec,
            plan.seed,
            estimator.baseline_,
            curve,
            len(x),
            outcome.events,
            horizon,
        )
    return models


def _plan_for_splits(plan: Plan) -> Plan:
    """Resamples without a search of their own use the quick preset: the final search has seen their test patients."""
    if plan.validation.scheme != "bootstrap" or plan.validation.repeat_search:
        return plan
    quick = MODELS[plan.model].preset()
    return plan.but(settings={name: quick[name] if is_tuned(value) else value for name, value in plan.settings.items()})


@dataclass(frozen=True, eq=False)
class _Judged:
    fold: Fold
    model: FittedModel | None
    optimism: float | None


def _judge(job: tuple[Cohort, Plan, list[str]], numbered: tuple[int, Split]) -> dict[str, _Judged]:
    (cohort, plan, names), (number, split) = job, numbered
    models = _fit_models(cohort, split.train, plan, names, None)
    encoded = models[plan.model].encoder.transform(cohort.predictors)
    judged = {}
    for name, model in models.items():
        optimism = None
        if plan.validation.scheme == "bootstrap":
            log_risk = model.log_risk(encoded)
            own = count_pairs(cohort.outcome[split.train], log_risk[split.train]).c
            optimism = own - count_pairs(cohort.outcome, log_risk).c
        fold = Fold(split.test, model.log_risk(encoded[split.test]), model.baseline, split.label)
        judged[name] = _Judged(fold, model if number < _FOLD_MODELS_KEPT else None, optimism)
    return judged


def _optimism(cohort: Cohort, model: FittedModel, resamples: list[_Judged]) -> Optimism:
    gaps = np.array([each.optimism for each in resamples], dtype=float)
    return Optimism(count_pairs(cohort.outcome, model.predict(cohort.predictors)).c, float(np.nanmean(gaps)))
