"""What a run's model is set against besides Cox: fitted on the same training rows, judged on the same test."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.cohort import Cohort
from survcore.data.encoding import Encoder
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold
from survcore.messages import listing, quoted, quoted_list
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.rivals.cause_fits import Learner
from survcore.models.rivals.fitting import LEARNERS, fit_rival
from survcore.models.rivals.learners import fit_estimator
from survcore.models.rivals.score import fit_score
from survcore.optional import require_scikit_survival
from survcore.parallel import single_threaded
from survcore.runs.fitting import fit_models
from survcore.runs.plan import Plan
from survcore.stats.prediction import Prediction
from survcore.tables.names import as_named, find

Predict = Callable[[pd.DataFrame, Floats | None], Prediction]
"""From patients' columns and entries to their prediction since entry."""

_OWN_NAMES = ("network", "core", "without", "score", "recalibrated")


@dataclass(frozen=True, eq=False)
class Rival:
    """`fit` learns from some rows of a cohort. Patients with a gap in the column `needs` are left out."""

    fit: Callable[[Cohort, Ints], Predict]
    needs: str | None = None

    def fold(self, cohort: Cohort, train: Ints, judged: Cohort, test: Ints, label: str) -> Fold | None:
        """Its prediction for the `test` rows of `judged`; None where there is nobody to predict for or learn from."""
        if self.needs:
            train, test = (
                rows[each.columns[self.needs].notna().to_numpy()[rows]]
                for each, rows in ((cohort, train), (judged, test))
            )
        if not (len(test) and cohort.outcome[train].events):
            return None
        with single_threaded():
            return Fold(test, self.fit(cohort, train)(judged.columns.iloc[test], judged.outcome[test].entry), label)


def rivals_of(plan: Plan, estimators: Mapping[str, Any]) -> dict[str, Rival]:
    """Those of a resolved plan, and the user's own estimators, by the name that results give them."""
    rivals, predictors = {}, plan.cohort.predictors or ()
    if 0 < len(core := plan.cohort.core or ()) < len(predictors):
        rivals["core"] = Rival(partial(_fit_on_columns, plan, core))
    if left_out := set(plan.compare_without):
        rivals["without"] = Rival(partial(_fit_on_columns, plan, [name for name in predictors if name not in left_out]))
    if plan.compare_score:
        rivals["score"] = score_rival(plan.compare_score)
    return rivals | learner_rivals(plan.compare, estimators, plan.seed)


def score_rival(column: str) -> Rival:
    """An existing score or stage."""
    return Rival(partial(_fit_score, column), needs=column)


def learner_rivals(names: Sequence[str], estimators: Mapping[str, Any], seed: int) -> dict[str, Rival]:
    """The built-in learners with these names, and any estimators of scikit-survival's kind."""
    learners: dict[str, Learner] = {}
    for name in names:
        if name not in LEARNERS:
            raise InputError(f"There is no learner {quoted(name)}. Choose from {', '.join(LEARNERS)}.")
        if LEARNERS[name].needs_scikit_survival:
            require_scikit_survival(f"The {name}")
        learners[name] = LEARNERS[name].learner
    for name, estimator in estimators.items():
        if not isinstance(name, str) or not name or name in (*MODELS, *LEARNERS, *_OWN_NAMES):
            raise InputError(f"A rival can't be called {name!r}. Give it a name of its own, such as “my forest”.")
        if isinstance(estimator, type) or not all(
            hasattr(estimator, each) for each in ("get_params", "fit", "predict")
        ):
            raise InputError(f"The rival {quoted(name)} must be an estimator, such as RandomSurvivalForest().")
        learners[name] = partial(fit_estimator, estimator)
    return {name: Rival(partial(_fit_learner, learner, seed)) for name, learner in learners.items()}


def rival_titles(
    names: Iterable[str], spec: CohortSpec, score: str | None = None, without: Iterable[str] = ()
) -> dict[str, str]:
    """What to call each of these rivals. A user's own keeps its name."""
    titles = {name: each.title for name, each in LEARNERS.items()} | {
        YARDSTICK: "Cox",
        "network": "Its network alone",
        "core": "Core predictors alone",
        "without": f"Without {listing((spec.column_in_words(name, False) for name in without), 3)}",
        "score": f"Score: {spec.column_in_words(score or '', False)}",
    }
    return {name: titles.get(name, name) for name in names}


def with_score_set_aside(cohort: Cohort, score: str | None) -> Cohort:
    """The cohort with the column `score` among its other columns, if it was a predictor."""
    if not score or (place := find(cohort.predictors.columns, [score])[0]) < 0:
        return cohort
    name = cohort.predictors.columns[place]
    if cohort.predictors.shape[1] == 1:
        raise InputError(f"{quoted(name)} is the only predictor, so it can't be the score to compare with.")
    fewer = _with_predictors(cohort, cohort.predictors.columns.drop(name))
    others = pd.concat([cohort.others, cohort.predictors[name]], axis=1)
    return replace(fewer, others=others, left_out=cohort.left_out | {name: "The score to compare with."})


def rival_columns(plan: Plan, cohort: Cohort) -> dict[str, Any]:
    """The plan's columns for rivals as the cohort spells them, or an error that says why they won't do."""
    predictors = cohort.predictors.columns
    if strangers := [name for name in plan.compare_without if find(predictors, [name])[0] < 0]:
        raise InputError(f"{quoted_list(strangers)} is not among the predictors.", fields=("compare_without",))
    without = tuple(dict.fromkeys(as_named(predictors, [name])[0] for name in plan.compare_without))
    if len(without) == len(predictors):
        raise InputError("Without these columns no predictor is left. Keep at least one.", fields=("compare_without",))
    return {
        "compare_without": without,
        "compare_score": plan.compare_score and score_column(cohort, plan.compare_score),
    }


def score_column(cohort: Cohort, name: str) -> str:
    """The column as the cohort spells it, if it can serve as a score."""
    if (place := find(cohort.columns.columns, [name])[0]) < 0:
        raise InputError(
            f"The table has no column {quoted(name)} of varying numbers or categories, apart from the outcome. "
            f"It has {quoted_list(cohort.columns.columns, 12)}.",
            fields=("compare_score",),
        )
    return str(cohort.columns.columns[place])


def _with_predictors(cohort: Cohort, names: Sequence[str]) -> Cohort:
    kept = set(names)
    lists = {field: getattr(cohort.spec, field) or () for field in ("predictors", "include", "core")}
    spec = cohort.spec.model_copy(update={key: tuple(n for n in held if n in kept) for key, held in lists.items()})
    return replace(cohort, predictors=cohort.predictors[list(names)], spec=spec)


def _fit_on_columns(plan: Plan, names: Sequence[str], cohort: Cohort, rows: Ints) -> Predict:
    model = fit_models(_with_predictors(cohort, names), rows, plan, [plan.model])[plan.model].model
    return lambda frame, entry: model.predict_encoded(model.encoder.transform(frame), entry).since_entry()


def _fit_learner(learner: Learner, seed: int, cohort: Cohort, rows: Ints) -> Predict:
    predictors = cohort.predictors.iloc[rows]
    encoder, groups = Encoder.fit(predictors), np.unique(cohort.groups[rows], return_inverse=True)[1]
    rival = fit_rival(learner, encoder.transform(predictors), cohort.outcome[rows], groups, seed)
    return lambda frame, entry: rival.predict(encoder.transform(frame), entry)


def _fit_score(column: str, cohort: Cohort, rows: Ints) -> Predict:
    return fit_score(cohort.columns[[column]].iloc[rows], cohort.outcome[rows], cohort.groups[rows]).predict
