"""The inputs for a plan, generated from what each model declares. Only changes from the preset reach the plan."""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.choices import Choice
from pages.ui.data.cohort import ChosenCohort
from pages.ui.inputs import ask, ask_converted, ask_number, slider_scale
from pages.ui.train.rivals import chosen_rivals, use_rivals
from pages.ui.train.state import TrainState
from pages.ui.train.validation import chosen_validation, use_validation
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.messages import quoted
from survcore.models.registry import MODELS
from survcore.models.settings import Setting
from survcore.models.tuning import is_tuned
from survcore.runs.compare import setting_text
from survcore.runs.plan import Plan
from survcore.service.store import Run

DEFAULT_MODEL: str = Plan.model_fields["model"].default
NO_LAYERS = "none"


def can_tune(model: str) -> bool:
    return any(map(is_tuned, MODELS[model].preset(True).values()))


def _choice(state: TrainState, model: str, setting: Setting, preset: Any) -> Choice[Any]:
    kept = state.settings[model]
    return (kept.ranges if is_tuned(preset) else kept.values)[setting.name]


def _write_layers(widths: list[int]) -> str:
    return ", ".join(map(str, widths)) or NO_LAYERS


def _read_layers(setting: Setting, text: str) -> Any:
    widths = re.findall(r"[^\s,;×x\[\]]+", text.lower().replace(NO_LAYERS, ""))
    if not all(width.isdecimal() for width in widths):
        raise InputError(f"This takes whole numbers such as 48, 48, or {quoted(NO_LAYERS)}; not {quoted(text)}.")
    return setting.checked([int(width) for width in widths])


def _log_steps(setting: Setting, ends: list[float]) -> list[float]:
    low, high = setting.low or min(ends) / 100, setting.high
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 3, 5)]
    return sorted({*ends, *(step for step in steps if low <= step <= high)})


def _scale(setting: Setting, *values: float) -> dict[str, Any]:
    if setting.kind == "int":
        return {"min_value": int(min(setting.low, *values)), "max_value": int(max(setting.high, *values))}
    return slider_scale(setting.low, setting.high, *values)


def _options_input(setting: Setting, choice: Choice[Any], preset: Any, help: str | None) -> None:
    layers = setting.kind == "layers"

    def write(value: Any) -> list[Any]:
        return [_write_layers(each) if layers else each for each in (value["choices"] if is_tuned(value) else [value])]

    def read(chosen: list[Any]) -> Any:
        if not chosen:
            raise InputError("Choose at least one option to search.")
        return {"choices": [_read_layers(setting, each) if layers else each for each in chosen]}

    menu = {"options": list(setting.choices) or write(preset), "accept_new_options": layers}
    ask_converted(st.multiselect, f"{setting.label} to search", choice, preset, write, read, help=help, **menu)


def _range_input(setting: Setting, choice: Choice[Any], preset: Any, help: str | None) -> None:
    def write(value: Any) -> tuple[float, float]:
        return (value["low"], value["high"]) if is_tuned(value) else (value, value)

    def read(ends: tuple[float, float]) -> Any:
        return ends[0] if ends[0] == ends[1] else preset | {"low": ends[0], "high": ends[1]}

    ends = [*write(preset), *write(choice.get(preset))]
    draw: Any = st.select_slider if preset.get("log") else st.slider
    scale = (
        {"options": _log_steps(setting, ends), "format_func": "{:g}".format}
        if preset.get("log")
        else _scale(setting, *ends)
    )
    ask_converted(
        draw,
        f"{setting.label} to search",
        choice,
        preset,
        write,
        read,
        help=help,
        **scale,
    )


def show_setting(state: TrainState, model: str, setting: Setting, preset: Any, **options: Any) -> None:
    """A slider, box or switch for the setting; where the preset searches it, the range or options to search."""
    choice = _choice(state, model, setting, preset)
    help = None if setting.prominent else setting.help  # The page spells out a prominent one's.
    if is_tuned(preset):
        (_options_input if "choices" in preset else _range_input)(setting, choice, preset, help)
    elif setting.kind == "layers":
        ask_converted(
            st.text_input, setting.label, choice, preset, _write_layers, partial(_read_layers, setting), help=help
        )
    elif setting.kind == "choice":
        ask(st.selectbox, setting.label, choice, preset, help=help, options=setting.choices, format_func=setting_text)
    elif setting.kind == "bool":
        ask(st.toggle, setting.label, choice, preset, help=help)
    elif setting.prominent:
        ask(st.slider, setting.label, choice, preset, help=help, **_scale(setting, choice.get(preset)), **options)
    else:
        limits, whole = setting.limits or (setting.low, setting.high), setting.kind == "int"
        empty: dict[str, Any] = {"optional": setting.optional, "placeholder": "automatic" if setting.optional else None}
        ask_number(setting.label, choice, preset, limits=limits, whole=whole, help=help, **empty)


def use_settings(state: TrainState, model: str, values: Mapping[str, Any], tune: bool = False) -> None:
    """Set the Train page to the model with these values, and its preset for the rest."""
    state.model.set(model)
    state.tune.set(tune)
    state.settings[model].clear()
    preset = MODELS[model].preset(tune)
    for setting in MODELS[model].settings:
        usual = preset[setting.name]
        if (value := values.get(setting.name, usual)) != usual and (is_tuned(usual) or not is_tuned(value)):
            _choice(state, model, setting, usual).set(value)


def has_settings(state: TrainState, model: str, values: Mapping[str, Any]) -> bool:
    """Whether the Train page stands at a quick run of the model with these values."""
    kept, preset = state.settings[model].values, MODELS[model].preset(False)
    same = all(kept[name].get(preset[name]) == value for name, value in values.items())
    return same and state.model.get(DEFAULT_MODEL) == model and not state.tune.get(False)


def open_run(ws: Workspace, run: Run) -> None:
    """Make every page show this run, and the Train page its patients and settings."""
    plan, state = run.plan(), ws.state.train
    ws.state.run.set(run.id)
    ws.state.model.which.clear()
    state.cohort_of_run.set(run.id)
    use_settings(state, plan.model, plan.settings, plan.tune)
    use_validation(state.validation[run.id], plan.validation)
    use_rivals(state.rivals, plan, run.id)
    state.seed.set(plan.seed)


def changed_settings(state: TrainState, model: str, tune: bool) -> dict[str, Any]:
    """The values that differ from the preset's, by name."""
    preset, settings = MODELS[model].preset(tune), {}
    for setting in MODELS[model].settings:
        usual = preset[setting.name]
        if (value := _choice(state, model, setting, usual).get(usual)) != usual:
            settings[setting.name] = value
    return settings


def chosen_plan(state: TrainState, chosen: ChosenCohort) -> Plan:
    """The plan that the Train page stands at, whether or not its inputs are on the screen."""
    model = state.model.get(DEFAULT_MODEL)
    tune = state.tune.get(False) and can_tune(model)
    settings = changed_settings(state, model, tune)
    validation, seed = chosen_validation(state.validation[chosen.source], chosen.cohort), state.seed.get(0)
    plan = Plan(cohort=chosen.cohort.spec, model=model, tune=tune, settings=settings, validation=validation, seed=seed)
    return plan.but(**chosen_rivals(state.rivals, chosen))
