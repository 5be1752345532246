"""What a finished search tried, and which of its settings mattered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from survcore.figure import Axis, Bars, Figure
from survcore.models.registry import MODELS
from survcore.progress import Trial
from survcore.runs.compare import setting_text
from survcore.runs.result import Result

_FEWEST_TRIALS = 8


def trials_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """Longest trained first, and then best first. The scores guided the search and are not held-out results."""
    rows = [
        {"trial": trial.number + 1, "validation_c": trial.score, "epochs": trial.epochs, "state": trial.state}
        | {name: value if _is_number(value) else setting_text(value) for name, value in trial.settings.items()}
        for trial in trials
    ]
    return pd.DataFrame(rows).sort_values(["epochs", "validation_c"], ascending=False, ignore_index=True)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def setting_importance(trials: Sequence[Trial]) -> pd.Series:
    """Each searched setting's share in a forest's account of the scores; empty if too few trials tell them apart.

    A trial that diverged counts as the worst, as avoiding that is part of what a setting does.
    """
    scores = pd.Series([trial.score for trial in trials], dtype=float)
    if len(trials) < _FEWEST_TRIALS or scores.nunique() < 2:
        return pd.Series(dtype=float)
    blocks = {}
    for name in trials[0].settings:
        values = [trial.settings[name] for trial in trials]
        numeric = all(map(_is_number, values))
        blocks[name] = pd.Series(values).rank().to_frame() if numeric else pd.get_dummies([*map(setting_text, values)])
    terms = pd.concat(blocks, axis=1)
    forest = ExtraTreesRegressor(64, min_samples_leaf=2, random_state=0)
    forest.fit(terms.to_numpy(dtype=float), scores.fillna(scores.min()))
    shares = pd.Series(forest.feature_importances_, terms.columns.get_level_values(0))
    return shares.groupby(level=0).sum().sort_values(ascending=False)


def setting_importance_figure(model: str, shares: pd.Series) -> Figure:
    labels = {setting.name: setting.label for setting in MODELS[model].settings}
    return Figure(
        "Which settings mattered",
        "Each setting’s share in the differences between the trials’ scores. With few trials it is rough.",
        Axis("Share of the differences", percent=True),
        Axis(categories=[labels[name] for name in shares.index]),
        bars=[Bars("", shares.to_numpy(), np.arange(len(shares), dtype=float))],
    )


def winning_trial(result: Result) -> int:
    """The number, from 1, of the trial whose settings the search chose."""
    return next(each.number + 1 for each in result.trials if each.settings.items() <= result.model.settings.items())


def trial_settings(result: Result, number: int) -> dict[str, Any]:
    """Every setting of a trial, numbered from 1, with decimals cut to the three digits that a slider can show."""
    tried = result.trials[number - 1].settings
    rounded = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in tried.items()}
    return result.model.settings | rounded
