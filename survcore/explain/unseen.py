"""Each fold's model, with the patients that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.held_out import HeldOut
from survcore.models.fitted import FittedModel


class Validated(Protocol):
    """What is needed of a workflow's result."""

    @property
    def cohort(self) -> Cohort: ...

    @property
    def model(self) -> FittedModel: ...

    @property
    def held_out(self) -> Mapping[str, HeldOut]: ...

    @property
    def fold_models(self) -> Mapping[str, Sequence[FittedModel]]: ...


def unseen_patients(result: Validated, name: str | None, most: int) -> tuple[HeldOut, list[FittedModel]]:
    """The folds whose models were kept, and those models. No patient is in two folds, and at most `most` are in all."""
    name = name or result.model.name
    if name not in result.held_out:
        raise InputError("This needs held-out patients, and the model was not validated. Train it with validation.")
    held_out, models = result.held_out[name], result.fold_models[name]
    free = np.zeros(len(held_out.outcome), dtype=bool)
    tested = np.unique(np.concatenate([fold.rows for fold in held_out.folds[: len(models)]]))
    free[np.random.default_rng(0).permutation(tested)[:most]] = True
    folds, kept = [], []
    for fold, model in zip(held_out.folds, models, strict=False):
        if (own := free[fold.rows]).any():
            folds.append(fold.among(own))
            kept.append(model)
            free[fold.rows] = False
    return replace(held_out, folds=folds), kept
