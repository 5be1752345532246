"""The search: Optuna proposes settings in seeded rounds, and successive halving spends the epochs on the best."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import optuna

from survcore.errors import InputError
from survcore.models.search.space import SearchSpace
from survcore.models.training.optimizer import previewed
from survcore.progress import Progress, Trial

# Fixed, so that the trials don't depend on how many workers run them.
_ROUND = 10
# Each rung's share of the epochs, and the share of all trials that reach it.
_RUNGS = ((0.04, 1.0), (0.14, 0.16), (1.0, 0.04))
# Without early stopping a rung previews the whole training, so the winner's own fit is the only one at full length.
_PREVIEW_RUNGS = ((0.04, 1.0), (0.16, 0.12))
_FEWEST_EPOCHS = 20
# With early stopping, weak trials end by themselves, and a slow starter needs this many patiences to show its worth.
_FEWEST_PATIENCES = 4

Judge = Callable[[list[dict[str, Any]]], Iterator[tuple[int, float | None]]]


def search(
    space: SearchSpace, starts: Sequence[Mapping[str, Any]], judge: Judge, seed: int, progress: Progress
) -> tuple[Trial, list[Trial]]:
    """The best trial, and the last state of each.

    `judge` takes a list of full settings and yields (index, C or None) in any order. The `starts` that the space can
    hold are tried first. With early stopping the first of them is never pruned, as its full training is short.
    """
    settings = space.settings
    total = settings["n_trials"]
    rungs = (_RUNGS if settings["early_stopping"] else _PREVIEW_RUNGS) if settings["pruning"] else _RUNGS[-1:]
    trials: dict[int, Trial] = {}

    def run(chosen: list[Trial], share: float) -> list[Trial]:
        """Those of `chosen` that didn't fail, best first."""
        jobs = []
        for trial in chosen:
            full = settings | trial.settings
            fewest = _FEWEST_PATIENCES * full["patience"] if full["early_stopping"] else 0
            epochs = min(full["n_epochs"], max(_FEWEST_EPOCHS, fewest, round(share * full["n_epochs"])))
            if epochs > trial.epochs:
                last = epochs == full["n_epochs"] or share == rungs[-1][0]
                trial = replace(trial, epochs=epochs, state="complete" if last else "screened")
                jobs.append((trial, previewed(full, epochs)))
        for index, score in judge([job for _, job in jobs]):
            trial = jobs[index][0]
            trials[trial.number] = replace(trial, score=score, state="failed" if score is None else trial.state)
            progress(trials[trial.number])
        return _best_first([trials[trial.number] for trial in chosen])

    study = _quiet_study(seed)
    seeded = [parameters for start in starts if (parameters := space.nearest(start))]
    for parameters in seeded:
        study.enqueue_trial(parameters, skip_if_exists=True)
    for start in range(0, total, _ROUND):
        asked = [study.ask() for _ in range(min(_ROUND, total - start))]
        run([Trial(trial.number, total, space.suggest(trial), 0, None, "screened") for trial in asked], rungs[0][0])
        for trial in asked:
            # A failure is told as the worst score, as the sampler learns nothing from a failed trial.
            study.tell(trial, trials[trial.number].score or 0.0)

    leaders = _best_first(list(trials.values()))
    protected = 0 if seeded and settings["early_stopping"] is True else None
    for share, promoted in rungs[1:]:
        count = max(2, math.ceil(promoted * total))
        chosen = [trial for place, trial in enumerate(leaders) if place < count or trial.number == protected]
        leaders = run(chosen, share) + [trial for trial in leaders if trial not in chosen]
    if not leaders:
        raise InputError("Every trial of the search diverged. Search over smaller learning rates.")
    return leaders[0], [trials[number] for number in sorted(trials)]


def _best_first(trials: list[Trial]) -> list[Trial]:
    scored = [trial for trial in trials if trial.score is not None]
    return sorted(scored, key=lambda trial: (-(trial.score or 0), trial.number))


def _quiet_study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    finally:
        optuna.logging.set_verbosity(verbosity)
