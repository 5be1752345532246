"""A result on disk: one archive, and a model file for each model."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from survcore.data.cohort import Cohort
from survcore.evaluation.held_out import Fold, Optimism
from survcore.evaluation.schemes import held_out_of
from survcore.export.archive import pack, unpacked
from survcore.export.model_file import load_model, save_model
from survcore.files import write_atomically
from survcore.models.fitted import FittedModel
from survcore.parts import describe, rebuild
from survcore.progress import Trial
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.rivals import with_score_set_aside

RESULT_FILE = "result.zip"


def save_result(result: Result, folder: Path) -> None:
    """All but the cohort. `RESULT_FILE` is written last, so the result is whole if that exists."""
    for name, model in result.models.items():
        save_model(model, _model_path(folder, name))
        for number, fold_model in enumerate(result.fold_models[name]):
            save_model(fold_model, _model_path(folder, name, number))
    folds, arrays = describe(
        {
            name: [{"rows": fold.rows, "prediction": fold.prediction, "label": fold.label} for fold in held_out.folds]
            for name, held_out in result.held_out.items()
        }
    )
    description = {
        "plan": result.plan.model_dump(mode="json"),
        "fold_models": {name: len(models) for name, models in result.fold_models.items()},
        "folds": folds,
        "optimism": {name: asdict(optimism) for name, optimism in result.optimism.items()},
        "history": result.history,
        "trials": [asdict(trial) for trial in result.trials],
        "seconds": result.seconds,
        "versions": result.versions,
    }
    write_atomically(folder / RESULT_FILE, pack("result", description, arrays))


def load_result(folder: Path, cohort: Cohort) -> Result:
    with unpacked("result", folder / RESULT_FILE) as (stored, arrays):
        plan = Plan(**stored["plan"])
        cohort = with_score_set_aside(cohort, plan.compare_score)
        held_out = {
            name: held_out_of(cohort, plan.validation, [Fold(**fold) for fold in rebuild(folds, arrays)])
            for name, folds in stored["folds"].items()
        }
        return Result(
            plan,
            cohort,
            {name: load_model(_model_path(folder, name)) for name in stored["fold_models"]},
            held_out,
            {
                name: _ModelsOnDisk([_model_path(folder, name, number) for number in range(count)])
                for name, count in stored["fold_models"].items()
            },
            {name: Optimism(**optimism) for name, optimism in stored["optimism"].items()},
            stored["history"],
            [Trial(**trial) for trial in stored["trials"]],
            stored["seconds"],
            stored["versions"],
        )


def _model_path(folder: Path, name: str, fold: int | None = None) -> Path:
    return folder / (f"{name}.survcore" if fold is None else f"{name}-fold-{fold}.survcore")


class _ModelsOnDisk(Sequence[FittedModel]):
    """Loaded on first use, as most views never need them."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths, self._load = paths, cache(load_model)

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._paths[index]
        return [self._load(path) for path in chosen] if isinstance(chosen, list) else self._load(chosen)
