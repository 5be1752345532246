"""Rivals in an external validation: other finished models, an existing score, and learners fitted to the old table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold
from survcore.evaluation.review import Review
from survcore.evaluation.schemes import Validation, make_splits
from survcore.messages import counted, quoted
from survcore.models.fitted import FittedModel
from survcore.models.registry import YARDSTICK
from survcore.report.rivals import rival_titles
from survcore.runs.result import Result
from survcore.runs.rivals import Rival, learner_rivals, rivals_of, score_column, score_rival


@dataclass(frozen=True, eq=False)
class ExternalRivals:
    """What a finished model is set against on another table.

    Attributes
    ----------
    models : other finished models by name; a Cox model under "cox" is the yardstick
    score : a column of the other table
    trained_on : the model's own cohort, to which `refitted` are fitted
    without : the predictors that the rival "without" lacks
    """

    models: Mapping[str, FittedModel] = field(default_factory=dict)
    score: str | None = None
    trained_on: Cohort | None = None
    refitted: Mapping[str, Rival] = field(default_factory=dict)
    without: Sequence[str] = ()

    @classmethod
    def of_run(cls, result: Result, refit: bool = True) -> Self:
        """The run's Cox model and, with `refit`, its rivals but for a score, which each table has to name."""
        rivals = rivals_of(result.plan.but(compare_score=None), {}) if refit else {}
        cox = {} if result.plan.model == YARDSTICK else {YARDSTICK: result.models[YARDSTICK]}
        return cls(cox, None, result.cohort, rivals, result.plan.compare_without)

    def with_models(self, models: Mapping[str, FittedModel], judged: FittedModel) -> Self:
        """With these too, under their titles. The first Cox model among them becomes the yardstick."""
        named = dict(self.models)
        for title, model in models.items():
            is_yardstick = model.name == YARDSTICK != judged.name and YARDSTICK not in named
            named[YARDSTICK if is_yardstick else f"Model {title}"] = model
        return replace(self, models=named)

    def with_learners(self, names: Sequence[str], estimators: Mapping[str, Any], judged: FittedModel) -> Self:
        """With these too, to be fitted to the cohort that `judged` was."""
        if not (names or estimators):
            return self
        own = self.trained_on
        if own is None:
            raise InputError("Other learners need the table that the model was trained on.", fields=("trained_on",))
        if (len(own), own.outcome.events) != (judged.patients, judged.events):
            raise InputError(
                f"The model was trained on {counted(judged.patients, 'patient')} with {counted(judged.events, 'event')}"
                f", but that table gives {len(own):,} with {own.outcome.events:,}. Give the very same table.",
                fields=("trained_on",),
            )
        return replace(self, refitted={**self.refitted, **learner_rivals(names, estimators, judged.seed)})

    def added_to(self, review: Review, judged: FittedModel) -> Review:
        """The external `review` of `judged`, with every rival's predictions for the same patients."""
        cohort, (main,) = review.cohort, review.main.folds
        score = self.score and score_column(cohort, self.score)
        folds: dict[str, Sequence[Fold | None]] = {}
        for name, model in self.models.items():
            _check_alike(name, model, judged)
            prediction = model.predict_encoded(model.encode(cohort.columns), cohort.outcome.entry)
            folds[name] = [replace(main, prediction=prediction.since_entry())]
        if own := self.trained_on:
            for name, rival in self.refitted.items():
                folds[name] = [rival.fold(own, np.arange(len(own)), cohort, main.rows, main.label)]
        if score:
            splits = make_splits(cohort, Validation(scheme="cv"), judged.seed)
            folds["score"] = [score_rival(score).fold(cohort, one.train, cohort, one.test, one.label) for one in splits]
        found = {name: replace(review.main, folds=kept) for name in folds if (kept := list(filter(None, folds[name])))}
        titles = rival_titles(found, cohort.spec, score, self.without)
        return replace(review, held_out=review.held_out | found, rivals=titles)


def _check_alike(name: str, model: FittedModel, judged: FittedModel) -> None:
    units = {model.spec.time_unit, judged.spec.time_unit} - {""}
    if len(units) > 1 or (model.has_competing, bool(model.entries)) != (judged.has_competing, bool(judged.entries)):
        raise InputError(
            f"{quoted(name)} can't be compared with the model: they differ in the unit of time, in having a competing "
            "event, or in late entry. Train both on the same outcome."
        )
