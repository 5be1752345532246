"""The one workflow: a table and a plan in, a result out. It neither prints nor draws."""

import platform
import time
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from survcore import __version__
from survcore.data.cohort import Cohort, build_cohort
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold, HeldOut, Optimism
from survcore.evaluation.horizon import default_horizon
from survcore.evaluation.schemes import Split, make_splits
from survcore.models.fitted import FittedModel
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.tuning import is_tuned
from survcore.parallel import run_tasks
from survcore.progress import Progress, Step, silent
from survcore.runs.fitting import fit_models
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction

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
        fits = fit_models(cohort, np.arange(len(cohort)), plan, names, progress)
        progress(Step("Validating", 1, len(splits) + 1))
        for number, outcome in finished:
            judged[number] = outcome
            progress(Step("Validating", len(judged) + 1, len(splits) + 1))
    by_model = {name: [judged[number][name] for number in sorted(judged)] for name in judged.get(0, ())}
    resampled = plan.validation.scheme == "bootstrap"
    models = {name: fit.model for name, fit in fits.items()}
    return Result(
        plan,
        cohort,
        models,
        held_out={
            name: HeldOut(cohort.outcome.since_entry(), [each.fold for each in parts], cohort.groups, resampled)
            for name, parts in by_model.items()
        },
        fold_models={name: [each.model for each in by_model.get(name, ()) if each.model] for name in names},
        optimism={name: _optimism(cohort, models[name], by_model[name]) for name in names if resampled},
        history=fits[plan.model].history,
        trials=fits[plan.model].trials,
        seconds=time.perf_counter() - started,
        versions={"survcore": __version__, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
    )


def resolve(plan: Plan, cohort: Cohort) -> Plan:
    """The plan with every default written out, so that it still repeats the run when defaults change."""
    last_time = float(cohort.outcome.since_entry().time.max())
    if last_time == 0:
        raise InputError(f"Every time in column {cohort.spec.time!r} is zero. Choose the column with the follow-up.")
    if plan.horizon and plan.horizon > last_time:
        raise InputError(f"The horizon {plan.horizon:g} is beyond follow-up, which ends at {last_time:g}. Lower it.")
    return plan.but(
        cohort=cohort.spec,
        settings=plan.full_settings(),
        validation=plan.validation.resolved(cohort),
        horizon=plan.horizon or default_horizon(cohort.outcome.since_entry(), cohort.spec.time_unit),
    )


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
    fits = fit_models(cohort, split.train, plan, names)
    models = {name: fit.model for name, fit in fits.items()} | fits[plan.model].parts
    resampled = plan.validation.scheme == "bootstrap"
    rows = np.arange(len(cohort)) if resampled else split.test
    encoded = models[plan.model].encoder.transform(cohort.predictors.iloc[rows])
    judged = {}
    for name, model in models.items():
        prediction, optimism = model.predict_encoded(encoded, cohort.outcome[rows].entry).since_entry(), None
        if resampled:
            optimism = _c(cohort.outcome[split.train], prediction[split.train]) - _c(cohort.outcome, prediction)
        fold = Fold(split.test, prediction[split.test] if resampled else prediction, split.label)
        judged[name] = _Judged(fold, model if number < _FOLD_MODELS_KEPT and name in names else None, optimism)
    return judged


def _c(outcome: Outcome, prediction: Prediction) -> float:
    return count_pairs(outcome.since_entry(), prediction.score()).c


def _optimism(cohort: Cohort, model: FittedModel, resamples: list[_Judged]) -> Optimism:
    gaps = np.array([each.optimism for each in resamples], dtype=float)
    apparent = model.predict_encoded(model.encoder.transform(cohort.predictors), cohort.outcome.entry)
    return Optimism(_c(cohort.outcome, apparent), float(np.nanmean(gaps)))
