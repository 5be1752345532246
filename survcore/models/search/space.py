"""Between `Tuned…` ranges and Optuna's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import optuna

from survcore.models.settings import Setting
from survcore.models.tuning import is_tuned


class SearchSpace:
    """The ranges among a model's checked `settings`."""

    def __init__(self, declared: Sequence[Setting], settings: dict[str, Any]) -> None:
        self.settings = settings
        self._ranges = {each: settings[each.name] for each in declared if is_tuned(settings[each.name])}

    def suggest(self, trial: optuna.Trial) -> dict[str, Any]:
        return {setting.name: _suggest(trial, setting, span) for setting, span in self._ranges.items()}

    def nearest(self, values: Mapping[str, Any]) -> dict[str, Any] | None:
        """The parameters that come closest to `values`; None if one of them is not among its choices."""
        parameters: dict[str, Any] = {}
        for setting, span in self._ranges.items():
            name, value = setting.name, values[setting.name]
            if "choices" in span:
                if value not in span["choices"]:
                    return None
                parameters[name] = span["choices"].index(value)
            elif "n_layers" in span:
                widths = [min(width, span["n_neurons"]) for width in value[: span["n_layers"]]]
                parameters |= {name: len(widths)} | {f"{name}_{layer}": width for layer, width in enumerate(widths)}
            elif value is not None:
                parameters[name] = min(max(value, span["low"]), span["high"])
        return parameters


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
