"""The inputs for a plan, generated from what each model declares. Only changes from the preset are kept."""

import math
import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.validation import chosen_validation
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.models.registry import MODELS
from survcore.models.settings import Setting
from survcore.models.tuning import is_tuned
from survcore.runs.plan import Plan

DEFAULT_MODEL: str = Plan.model_fields["model"].default
NO_LAYERS = "none"


def can_tune(model: str) -> bool:
    return any(map(is_tuned, MODELS[model].preset(True).values()))


def _key(model: str, setting: Setting, preset: Any) -> str:
    return f"train.{model}.{setting.name}{'.range' if is_tuned(preset) else ''}"


def _to_input(setting: Setting, value: Any) -> Any:
    """A value or range as its widget holds it."""
    if is_tuned(value):
        if "choices" in value:
            return [_to_input(setting, choice) for choice in value["choices"]]
        return [value["low"], value["high"]]
    if setting.kind == "layers":
        return ", ".join(map(str, value)) or NO_LAYERS
    return float(value) if setting.kind == "float" and value is not None else value


def _from_input(setting: Setting, held: Any, preset: Any = None) -> Any:
    if is_tuned(preset):
        if "choices" not in preset:
            return held[0] if held[0] == held[1] else preset | {"low": held[0], "high": held[1]}
        if not held:
            raise InputError(f"Choose at least one option to search for {setting.label!r}, under Advanced settings.")
        return {"choices": [_from_input(setting, choice) for choice in held]}
    if setting.kind != "layers":
        return held
    widths = re.findall(r"[^\s,;×x\[\]]+", held.lower().replace(NO_LAYERS, ""))
    if not all(width.isdecimal() for width in widths):
        raise InputError(f"{setting.label} takes whole numbers such as 48, 48, or {NO_LAYERS!r}; not {held!r}.")
    return [int(width) for width in widths]


def _log_steps(setting: Setting, ends: list[float]) -> list[float]:
    low, high = setting.low or min(ends) / 100, setting.high
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 3, 5)]
    return sorted({*ends, *(step for step in steps if low <= step <= high)})


def show_setting(ws: Workspace, model: str, setting: Setting, preset: Any) -> None:
    """A slider, box or switch for the setting; where the preset searches it, the range or options to search."""
    searched, default = is_tuned(preset), _to_input(setting, preset)
    number = int if setting.kind == "int" else float
    draw: Any
    options: dict[str, Any]
    if searched and "choices" in preset:
        choices = list(setting.choices) or default
        draw, options = st.multiselect, {"options": choices, "accept_new_options": setting.kind == "layers"}
    elif searched and preset.get("log"):
        draw, options = st.select_slider, {"options": _log_steps(setting, default), "format_func": "{:g}".format}
        options["value"] = tuple(default)
    elif searched or setting.prominent:
        draw, options = st.slider, {"min_value": number(setting.low), "max_value": number(setting.high)}
        options["value"] = tuple(default) if searched else default
    elif setting.kind in ("float", "int"):
        low, high = setting.limits or (setting.low, setting.high)
        draw, options = st.number_input, {"min_value": number(low), "max_value": None}
        options |= {"max_value": number(high)} if math.isfinite(high) else {}
        options |= {"value": None, "placeholder": "automatic"} if setting.optional else {}
        if setting.kind == "float":
            options |= {"format": "%g", "step": 10.0 ** math.floor(math.log10(default or setting.high / 100))}
    elif setting.kind == "choice":
        draw, options = st.selectbox, {"options": setting.choices}
    else:
        draw, options = st.toggle if setting.kind == "bool" else st.text_input, {}
    label = f"{setting.label} to search" if searched else setting.label
    options["help"] = None if setting.prominent else setting.help  # The page spells out a prominent one's.
    ws.widget(draw, label, key=_key(model, setting, preset), default=default, **options)


def use_settings(ws: Workspace, model: str, values: Mapping[str, Any]) -> None:
    """Set the Train page to a quick run of the model with these values; ranges among them are left as they are."""
    ws.set("train.model", model)
    ws.set("train.tune", False)
    for setting in MODELS[model].settings:
        if setting.name in values and not is_tuned(value := values[setting.name]):
            ws.set(_key(model, setting, value), _to_input(setting, value))


def chosen_plan(ws: Workspace, cohort: Cohort) -> Plan:
    """The plan that the Train page stands at, whether or not its inputs are on the screen."""
    model = ws.get("train.model", DEFAULT_MODEL)
    tune = bool(ws.get("train.tune")) and can_tune(model)
    preset, settings = MODELS[model].preset(tune), {}
    for setting in MODELS[model].settings:
        default = _to_input(setting, preset[setting.name])
        if (held := ws.get(_key(model, setting, preset[setting.name]), default)) != default:
            settings[setting.name] = _from_input(setting, held, preset[setting.name])
    validation = chosen_validation(ws, cohort)
    seed = ws.get("train.seed", 0)
    return Plan(cohort=cohort.spec, model=model, tune=tune, settings=settings, validation=validation, seed=seed)
