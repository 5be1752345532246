"""Runs side by side. Each function takes results by the label to show them under."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from survcore.evaluation.assessment import MEASURES, measure
from survcore.evaluation.comparison import COMPARED, UNPAIRED, Pairing, same_splits
from survcore.evaluation.dependent_censoring import censored_alike
from survcore.evaluation.horizon import time_in_words
from survcore.explain.wording import value_text
from survcore.figure import Figure
from survcore.messages import listing
from survcore.models.registry import MODELS
from survcore.runs.history import history_figures
from survcore.runs.result import Result
from survcore.stats.estimate import Estimate

_ABSENT = "–"
_PAIRED = ("harrell_c", "auc", "integrated_brier")


def differing_settings(results: Mapping[str, Result]) -> pd.DataFrame:
    """A row for each choice in which the runs differ. A searched setting shows the value that won."""
    predictors = [set(result.cohort.predictors.columns) for result in results.values()]
    shared = set.intersection(*predictors)
    table = pd.DataFrame(
        {
            label: _choices(result) | {"Predictors that not all have": listing(sorted(own - shared)) or _ABSENT}
            for (label, result), own in zip(results.items(), predictors, strict=True)
        }
    ).fillna(_ABSENT)
    return table[table.nunique(axis=1) > 1]


def _choices(result: Result) -> dict[str, str]:
    plan, cohort, estimator = result.plan, result.cohort, MODELS[result.model.name]
    choices: dict[str, Any] = {
        "Model": estimator.title,
        "Data": f"{cohort.name or 'A table'} ({cohort.digest[:6]})",
        "Patients": len(cohort),
        "Events": cohort.outcome.events,
        "Searched": bool(result.trials),
        "Seed": plan.seed,
    }
    choices |= {f"Validation: {name.replace('_', ' ')}": value or _ABSENT for name, value in plan.validation}
    choices |= {setting.label: result.model.settings[setting.name] for setting in estimator.settings}
    return {label: setting_text(value) for label, value in choices.items()}


def setting_text(value: Any) -> str:
    """A setting's value in words."""
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "automatic" if value is None else value_text(value)


def measures_table(results: Mapping[str, Result]) -> pd.DataFrame:
    """Each run's held-out measures with their 95% intervals, at its own horizon."""
    columns = {}
    for label, result in results.items():
        name, horizon = result.plan.model, result.model.horizon
        held_out = censored_alike(result.held_out, name, result.cohort, horizon).get(name)
        measures = measure(held_out, horizon) if held_out else {}
        columns[label] = {"Horizon": time_in_words(horizon, result.cohort.spec.time_unit)} | {
            each.name_for(result.cohort.outcome): f"{measures[key]:.3f}" if measures else "not validated"
            for key, each in MEASURES.items()
        }
    return pd.DataFrame(columns).fillna("")


def paired_differences(results: Mapping[str, Result], name: str = "harrell_c") -> dict[tuple[str, str], Estimate]:
    """`paired_difference` for each pair of labels. `name` may also be "auc" or "integrated_brier"."""
    return {pair: paired_difference(results[pair[0]], results[pair[1]], name) for pair in combinations(results, 2)}


def paired_table(results: Mapping[str, Result]) -> pd.DataFrame:
    """A row for each pair of runs: the first's held-out measures less the second's, with 95% intervals."""
    columns = {"Difference": [" less ".join(pair) for pair in combinations(results, 2)]}
    for name in _PAIRED:
        style = f"+.{COMPARED[name].digits}f"
        columns[COMPARED[name].label] = [format(each, style) for each in paired_differences(results, name).values()]
    return pd.DataFrame(columns).fillna("")


def paired_difference(first: Result, second: Result, name: str = "harrell_c") -> Estimate:
    """The first run's held-out measure less the second's at the earlier horizon, or why they can't be paired."""
    if not (first.held_out and second.held_out):
        return Estimate.unavailable("a run was not validated")
    a, b = first.cohort.outcome, second.cohort.outcome
    if not (np.array_equal(a.time, b.time) and np.array_equal(a.status, b.status)):
        return Estimate.unavailable("the runs have different patients or outcomes")
    one, other = first.held_out[first.plan.model], second.held_out[second.plan.model]
    if not same_splits(one, other):
        return Estimate.unavailable(UNPAIRED)
    horizon = min(first.model.horizon, second.model.horizon)
    one, other = censored_alike({"first": one, "second": other}, "first", first.cohort, horizon).values()
    return Pairing(one, other, horizon).difference(name)


def loss_scale(model: str, settings: Mapping[str, Any]) -> str:
    """The same for two runs only if the heights of their losses can be compared."""
    return str([model, *map(settings.get, ("alpha", "batch_size"))])


def training_figures(results: Mapping[str, Result]) -> list[Figure]:
    """A figure for each term of the training, with a colour for each run and its validation curve dashed."""
    merged: dict[str, Figure] = {}
    for colour, (label, result) in enumerate(results.items()):
        for figure in history_figures(result.history):
            curves = [
                replace(curve, name=f"{label}: {curve.name.lower()}", colour=colour, dashed=curve.name == "Validation")
                for curve in figure.curves
            ]
            earlier = merged[figure.title].curves if figure.title in merged else ()
            merged[figure.title] = replace(figure, curves=[*earlier, *curves])
    scales = {loss_scale(result.plan.model, result.model.settings) for result in results.values()}
    if len(scales) > 1 and "Loss" in merged:
        note = "These runs define their loss differently, so compare the curves’ shapes and not their heights."
        merged["Loss"] = replace(merged["Loss"], note=note)
    return list(merged.values())
