"""The one workflow: a table and a plan in, a result out. It neither prints nor draws."""

import platform
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from survcore import __version__
from survcore.data.cohort import Cohort, build_cohort
from survcore.data.summary import characteristics
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold, Optimism
from survcore.evaluation.horizon import default_horizon
from survcore.evaluation.ratios.terms import checked_references
from survcore.evaluation.schemes import Split, held_out_of, make_splits
from survcore.models.estimator import SurvivalEstimator
from survcore.models.fitted import FittedModel
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.risk_groups import RiskGroups
from survcore.models.tuning import is_tuned
from survcore.models.uncertainty_fit import with_uncertainty
from survcore.parallel import run_tasks
from survcore.progress import Progress, Step, silent
from survcore.runs.fitting import fit_models
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.reviewing import with_verdicts
from survcore.runs.rivals import Rival, rival_columns, rivals_of, with_score_set_aside
from survcore.stats.concordance import count_pairs
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction

# Enough for importance and treatment on held-out patients; a hundred resamples' models would fill the disk.
_FOLD_MODELS_KEPT = 5
_LIBRARIES = ("torch", "numpy", "pandas", "scipy", "scikit-learn", "optuna")


def run(
    table: Any, plan: Plan, progress: Progress = silent, second: Any = None, rivals: Mapping[str, Any] | None = None
) -> Result:
    """Build the cohort, validate the plan's model beside Cox and any rivals, and fit the first two on everyone.

    Parameters
    ----------
    table : a DataFrame, a file's path, or a table from `read_table`
        One row a patient, unless the plan's `cohort` says otherwise.
    plan : Plan
        Every choice. The same plan and table give the same numbers as the command and the pages.
    progress : callable
        Called with each `Step`, `Epoch` and `Trial`. It may raise to stop the run.
    second : as `table`
        Further columns, such as genes, to be joined on the ID.
    rivals : dict
        Unfitted scikit-survival estimators or pipelines, each under a name of your choice. A copy is fitted in each
        split, on encoded and standardised columns, and is judged like those of `Plan.compare`.

    Returns
    -------
    Result : the models with their verdicts, their held-out predictions, and the plan with every default written out

    Raises
    ------
    InputError : if the table or plan can't be used; it is an `OpenQuestions` where the table leaves a choice open

    Examples
    --------
    >>> from sksurv.ensemble import ExtraSurvivalTrees  # doctest: +SKIP
    >>> plan = Plan(cohort={"time": "days", "event": "dead"}, compare=["lasso"], compare_score="stage")
    >>> result = run("patients.csv", plan, rivals={"extra trees": ExtraSurvivalTrees()})  # doctest: +SKIP
    >>> print(result.summary())  # doctest: +SKIP
    """
    return with_verdicts(run_cohort(build_cohort(table, plan.cohort_spec(), second), plan, progress, rivals))


def run_cohort(
    cohort: Cohort, plan: Plan, progress: Progress = silent, estimators: Mapping[str, Any] | None = None
) -> Result:
    """`run`, for a cohort that is already built. Its models get their verdicts later, from `findings_of`."""
    started = time.perf_counter()
    cohort = with_score_set_aside(cohort, plan.compare_score)
    plan = resolve(plan, cohort)
    names = list(dict.fromkeys([plan.model, YARDSTICK]))
    splits, split_plan = make_splits(cohort, plan.validation, plan.seed), _plan_for_splits(plan)
    if not splits and (plan.compare or plan.compare_score or plan.compare_without or estimators):
        raise InputError("Models are compared on held-out patients, so choose a validation.", fields=("validation",))
    rivals = rivals_of(split_plan, estimators or {})
    tasks = [_Task(number, split, rival) for rival in (None, *rivals) for number, split in enumerate(splits)]
    job = _Job(cohort, split_plan, {name: MODELS[name] for name in names}, rivals)
    judged: dict[int, dict[str, _Judged]] = {}
    # Other cores start on the splits while this one fits the final model, whose progress is the one shown.
    with closing(run_tasks(_judge, job, tasks)) as finished:
        progress(Step("Training", 0, len(tasks) + 1))
        fits = fit_models(cohort, np.arange(len(cohort)), plan, names, progress)
        progress(Step("Validating", 1, len(tasks) + 1))
        for place, outcome in finished:
            judged[place] = outcome
            progress(Step("Validating", len(judged) + 1, len(tasks) + 1))
    by_model: dict[str, list[_Judged]] = {}
    for place in sorted(judged):
        for name, each in judged[place].items():
            by_model.setdefault(name, []).append(each)
    resampled = plan.validation.scheme == "bootstrap"
    models = _finished({name: fit.model for name, fit in fits.items()}, cohort, plan)
    return Result(
        plan,
        cohort,
        models,
        held_out={
            name: held_out_of(cohort, plan.validation, [each.fold for each in parts])
            for name, parts in by_model.items()
        },
        fold_models={name: [each.model for each in by_model.get(name, ()) if each.model] for name in names},
        optimism={name: _optimism(cohort, models[name], by_model[name]) for name in names if resampled},
        history=fits[plan.model].history,
        trials=fits[plan.model].trials,
        seconds=time.perf_counter() - started,
        versions={"survcore": __version__, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
    )


def _finished(models: dict[str, FittedModel], cohort: Cohort, plan: Plan) -> dict[str, FittedModel]:
    """With all that those who are handed a final model need, and that a split's model does without."""
    described = characteristics(cohort)
    return {
        name: replace(
            with_uncertainty(model, cohort.predictors, cohort.outcome),
            risk_groups=RiskGroups.at(model.horizon, plan.risk_cuts),
            characteristics=described,
        )
        for name, model in models.items()
    }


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
        reference=checked_references(cohort, plan.reference),
        **rival_columns(plan, cohort),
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


class _Job(NamedTuple):
    cohort: Cohort
    plan: Plan
    kinds: dict[str, type[SurvivalEstimator]]
    rivals: dict[str, Rival]


class _Task(NamedTuple):
    """One split, for one rival or else for the plan's model and the yardstick."""

    number: int
    split: Split
    rival: str | None


def _judge(job: _Job, task: _Task) -> dict[str, _Judged]:
    (cohort, plan, kinds, rivals), (number, split, rival) = job, task
    MODELS.update(kinds)  # A model that the caller's script registered is new to any other process.
    if rival:
        found = rivals[rival].fold(cohort, split.train, cohort, split.test, split.label)
        return {rival: _Judged(found, None, None)} if found else {}
    fits = fit_models(cohort, split.train, plan, list(kinds))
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
        judged[name] = _Judged(fold, model if number < _FOLD_MODELS_KEPT and name in kinds else None, optimism)
    return judged


def _c(outcome: Outcome, prediction: Prediction) -> float:
    return count_pairs(outcome.since_entry(), prediction.score()).c


def _optimism(cohort: Cohort, model: FittedModel, resamples: list[_Judged]) -> Optimism:
    gaps = np.array([each.optimism for each in resamples], dtype=float)
    apparent = model.predict_encoded(model.encoder.transform(cohort.predictors), cohort.outcome.entry)
    return Optimism(_c(cohort.outcome, apparent), float(np.nanmean(gaps)))
