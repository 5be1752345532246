"""The search: Optuna proposes settings in seeded rounds, and successive halving spends the epochs on the best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import optuna

from survcore.errors import InputError
from survcore.models.settings import Setting
from survcore.models.tuning import is_tuned
from survcore.progress import Progress, Trial

# Fixed, so that the trials don't depend on how many workers run them.
_ROUND = 10
# Each rung's share of the epochs, and the share of all trials that reach it.
_RUNGS = ((0.04, 1.0), (0.12, 0.2), (0.36, 0.08), (1.0, 0.04))
_FEWEST_EPOCHS = 20

Judge = Callable[[list[dict[str, Any]]], Any]


def search(
    declared: Sequence[Setting],
    settings: Mapping[str, Any],
    first_trial: Mapping[str, Any] | None,
    judge: Judge,
    seed: int,
    progress: Progress,
) -> tuple[Trial, list[Trial]]:
    """The best trial, and the last state of each.

    `judge` takes a list of full settings and yields (index, C or None) in any order. `first_trial` is never pruned,
    so that the winner has beaten it on equal terms.
    """
    ranges = [(setting, settings[setting.name]) for setting in declared if is_tuned(settings[setting.name])]
    total = settings["n_trials"]
    rungs = _RUNGS if settings["pruning"] else _RUNGS[-1:]
    trials: dict[int, Trial] = {}

    def run(chosen: list[Trial], share: float) -> None:
        jobs = []
        for trial in chosen:
            full = {**settings, **trial.settings}
            epochs = min(full["n_epochs"], max(_FEWEST_EPOCHS, round(share * full["n_epochs"])))
            if epochs > trial.epochs:
                state: Any = "complete" if epochs == full["n_epochs"] else "screened"
                jobs.append((replace(trial, epochs=epochs, state=state), full | {"n_epochs": epochs}))
        for index, score in judge([job for _, job in jobs]):
            trial = jobs[index][0]
            trials[trial.number] = replace(trial, score=score, state="failed" if score is None else trial.state)
            progress(trials[trial.number])

    study = _quiet_study(seed)
    if first_trial:
        study.enqueue_trial(_as_parameters(ranges, first_trial))
    for start in range(0, total, _ROUND):
        asked = [study.ask() for _ in range(min(_ROUND, total - start))]
        proposals = [{setting.name: _suggest(trial, setting, span) for setting, span in ranges} for trial in asked]
        run(
            [Trial(start + k, total, proposal, 0, None, "screened") for k, proposal in enumerate(proposals)],
            rungs[0][0],
        )
        for trial in asked:
            # A failure is told as the worst score, as the sampler learns nothing from a failed trial.
            study.tell(trial, trials[trial.number].score or 0.0)

    def ranked() -> list[Trial]:
        """Furthest trained first, then best first."""
        scored = [trial for trial in trials.values() if trial.score is not None]
        return sorted(scored, key=lambda trial: (-reached[trial.number], -(trial.score or 0), trial.number))

    reached = dict.fromkeys(trials, 0)
    for rung, (share, promoted) in enumerate(rungs[1:], 1):
        leaders = ranked()
        count = max(2, math.ceil(promoted * total))
        chosen = leaders[:count] + [trial for trial in leaders[count:] if first_trial and not trial.number]
        run(chosen, share)
        reached |= {trial.number: rung for trial in chosen}
    if not ranked():
        raise InputError("Every trial of the search diverged. Search over smaller learning rates.")
    return ranked()[0], [trials[number] for number in sorted(trials)]


def _quiet_study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _suggest(trial: optuna.Trial, setting: Setting, span: Mapping[str, Any]) -> Any:
    name = setting.name
    if "choices" in span:
        # By position, as a choice may be a list of widths, which Optuna doesn't take.
        return span["choices"][trial.suggest_categorical(name, range(len(span["choices"])))]
    if "n_layers" in span:
        depth = trial.suggest_int(name, 0, span["n_layers"])
        return [trial.suggest_int(f"{name}_{layer}", 1, span["n_neurons"]) for layer in range(depth)]
    suggest = trial.suggest_int if setting.kind == "int" else trial.suggest_float
    return suggest(name, span["low"], span["high"], log=span["log"])


def _as_parameters(ranges: Sequence[tuple[Setting, Mapping[str, Any]]], values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `_suggest`, for those of `values` that lie within their range."""
    parameters: dict[str, Any] = {}
    for setting, span in ranges:
        if setting.name not in values:
            continue
        name, value = setting.name, setting.checked(values[setting.name])
        if "choices" in span:
            if value in span["choices"]:
                parameters[name] = span["choices"].index(value)
        elif "n_layers" in span:
            if len(value) <= span["n_layers"] and max(value, default=1) <= span["n_neurons"]:
                parameters |= {name: len(value)} | {f"{name}_{layer}": width for layer, width in enumerate(value)}
        elif value is not None and span["low"] <= value <= span["high"]:
            parameters[name] = value
    return parameters
