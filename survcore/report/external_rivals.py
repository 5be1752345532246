"""Rivals in an external validation: other finished models, an existing score, and learners fitted to the old table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.external import external_review
from survcore.evaluation.held_out import Fold
from survcore.evaluation.review import Review
from survcore.evaluation.schemes import Validation, make_splits
from survcore.messages import counted, quoted
from survcore.models.fitted import FittedModel
from survcore.models.registry import YARDSTICK
from survcore.runs.result import Result
from survcore.runs.rivals import learner_rivals, rival_titles, rivals_of, score_column, score_rival


@dataclass(frozen=True, eq=False)
class ExternalRivals:
    """By name, the rivals' predictions for another table's patients, and their titles."""

    folds: dict[str, list[Fold]]
    titles: dict[str, str]

    def added_to(self, review: Review) -> Review:
        """The external review of the model, with these beside it."""
        held_out = {name: replace(review.main, folds=folds) for name, folds in self.folds.items()}
        rivals = dict(self.titles)
        titles = review.titles | ({YARDSTICK: rivals.pop(YARDSTICK)} if YARDSTICK in rivals else {})
        return replace(review, titles=titles, held_out=review.held_out | held_out, rivals=rivals)


def external_rivals(
    judged: FittedModel,
    cohort: Cohort,
    score: str | None = None,
    learners: Sequence[str] = (),
    others: Mapping[str, Any] | None = None,
    trained_on: Result | Cohort | None = None,
    refit_run: bool = True,
) -> ExternalRivals:
    """Predict for `cohort`, which is in the unit of the `judged` model, with everything that it is to be set against.

    Parameters
    ----------
    score : a column of `cohort`. Its risks are cross-validated there, as it brings none of its own.
    learners : the names of built-in learners, to be fitted to the patients that `judged` was `trained_on`
    others : by name, finished models, of which the first Cox model is the yardstick; or estimators, to be fitted too
    trained_on : a run also brings its Cox model and, with `refit_run`, its rivals
    """
    models = {name: each for name, each in (others or {}).items() if isinstance(each, FittedModel)}
    estimators = {name: each for name, each in (others or {}).items() if name not in models}
    refitted, without = learner_rivals(learners, estimators, judged.seed), tuple[str, ...]()
    if isinstance(trained_on, Result):
        plan = trained_on.plan
        if plan.model == judged.name and refit_run:
            refitted, without = rivals_of(plan.but(compare_score=None), {}) | refitted, plan.compare_without
        if judged.name != YARDSTICK:
            models = {YARDSTICK: trained_on.models[YARDSTICK]} | models
        trained_on = trained_on.cohort

    folds: dict[str, Sequence[Fold | None]] = {}
    for name, model in models.items():
        is_yardstick = model.name == YARDSTICK != judged.name and YARDSTICK not in folds
        folds[YARDSTICK if is_yardstick else f"Model {name}"] = _folds_of(name, model, judged, cohort)
    if refitted:
        own = _own_patients(judged, trained_on)
        everyone = np.arange(len(own)), cohort, np.arange(len(cohort)), "external"
        folds |= {name: [rival.fold(own, *everyone)] for name, rival in refitted.items()}
    if score := score and score_column(cohort, score):
        splits = make_splits(cohort, Validation(scheme="cv"), judged.seed)
        folds["score"] = [score_rival(score).fold(cohort, one.train, cohort, one.test, one.label) for one in splits]
    found = {name: kept for name, each in folds.items() if (kept := list(filter(None, each)))}
    return ExternalRivals(found, rival_titles(found, cohort.spec, score, without))


def _folds_of(name: str, model: FittedModel, judged: FittedModel, cohort: Cohort) -> Sequence[Fold]:
    units = {model.spec.time_unit, judged.spec.time_unit} - {""}
    if len(units) > 1 or (model.has_competing, bool(model.entries)) != (judged.has_competing, bool(judged.entries)):
        raise InputError(
            f"The model {quoted(name)} can't be compared: the two differ in the unit of time, in having a competing "
            "event, or in late entry. Train both on the same outcome."
        )
    review = external_review(model, replace(cohort, predictors=cohort.columns, others=cohort.others[[]]))
    if review.flattered and not external_review(judged, cohort).flattered:
        raise InputError(f"The model {quoted(name)} was fitted to these patients, which flatters it. Leave it out.")
    return review.main.folds


def _own_patients(judged: FittedModel, cohort: Cohort | None) -> Cohort:
    if cohort is None:
        raise InputError("Other learners need the table that the model was trained on.", fields=("trained_on",))
    if (len(cohort), cohort.outcome.events) != (judged.patients, judged.events):
        raise InputError(
            f"The model was trained on {counted(judged.patients, 'patient')} with {counted(judged.events, 'event')}, "
            f"but that table gives {len(cohort):,} with {cohort.outcome.events:,}. Give the very same table.",
            fields=("trained_on",),
        )
    return cohort
