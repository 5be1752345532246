"""The last few runs on one cohort, for feeling what a setting does. Each function takes them newest first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from survcore.evaluation.assessment import c_index
from survcore.figure import Figure
from survcore.messages import listing
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.tuning import is_tuned
from survcore.runs.compare import loss_scale, paired_difference, setting_text
from survcore.runs.history import history_figures
from survcore.runs.plan import Plan
from survcore.runs.result import Result

BEST_FLATTERS = "The best of many tries flatters a little, as the same patients chose it: confirm it on new ones."
_SETTINGS_NAMED = 3
# The first two colours are those of the run in front.
_FIRST_COLOUR = 2


def distinguishing_labels(plans: Sequence[Plan]) -> list[str]:
    """For each plan, its values of the choices in which the plans differ, such as "dropout 0.4, seed 1"."""
    choices = [_choices(plan) for plan in plans]
    labels = []
    for plan, own in zip(plans, choices, strict=True):
        # Another model's settings say nothing about this one's, even under the same name.
        alike = [other for each, other in zip(plans, choices, strict=True) if each.model == plan.model]
        words = [f"{name} {value}" for name, value in own.items() if any(other.get(name) != value for other in alike)]
        model = [MODELS[plan.model].title] if len(alike) < len(plans) else []
        labels.append(listing([*model, *words], _SETTINGS_NAMED) or "the same settings")
    return labels


def _choices(plan: Plan) -> dict[str, str]:
    values = plan.full_settings()
    settings = sorted(MODELS[plan.model].settings, key=lambda setting: not setting.prominent)
    choices = {
        setting.label.lower(): "searched" if is_tuned(value := values[setting.name]) else setting_text(value)
        for setting in settings
    }
    others = plan.model_dump(exclude={"cohort", "model", "settings", "tune", "validation"}) | dict(plan.validation)
    return choices | {
        name.replace("_", " "): setting_text(list(value) if isinstance(value, tuple) else value)
        for name, value in others.items()
    }


def with_earlier_curves(figures: Sequence[Figure], plan: Plan, earlier: Mapping[str, Result]) -> list[Figure]:
    """Each figure of `plan`'s training, with the earlier runs' validation curves dashed behind, under their labels.

    A loss on another scale is left out, as it would flatten the others and look better or worse for no reason.
    """
    behind, scale = (
        {figure.title: list(figure.curves) for figure in figures},
        loss_scale(plan.model, plan.full_settings()),
    )
    for colour, (label, result) in enumerate(earlier.items(), _FIRST_COLOUR):
        same_scale = loss_scale(result.plan.model, result.plan.full_settings()) == scale
        for figure in history_figures(result.history):
            if figure.title in behind and (same_scale or figure.title != "Loss"):
                behind[figure.title].append(replace(figure.curves[-1], name=label, colour=colour, dashed=True))
    return [replace(figure, curves=behind[figure.title]) for figure in figures]


def tries_table(results: Sequence[Result], names: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    """A row for each run: its held-out C, that of its network alone and of its Cox model, and its gain on the first."""
    rows = []
    for result, name, label in zip(results, names, labels, strict=True):
        held_out = result.held_out
        row = {"Run": name, "Settings": label}
        row["Held-out C-index"] = f"{c_index(held_out[result.plan.model]):.3f}" if held_out else "not validated"
        for key, heading in (("network", "Network alone"), (YARDSTICK, "Cox")):
            if key in held_out and (found := c_index(held_out[key]).estimate) is not None:
                row[heading] = f"{found:.3f}"
        gain = paired_difference(result, results[0])
        row[f"Less {names[0]}"] = "–" if result is results[0] or gain.estimate is None else f"{gain:+.3f}"
        rows.append(row)
    return pd.DataFrame(rows).fillna("–")
