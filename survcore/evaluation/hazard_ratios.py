"""The Cox model's hazard ratios, in the original columns' own terms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.data.cohort import Cohort
from survcore.data.encoding import Column
from survcore.evaluation.influence import design_effect
from survcore.figure import Axis, Figure, Points, Reference, brief
from survcore.models.abilities import HazardRatios
from survcore.models.fitted import FittedModel
from survcore.stats.estimate import Z95, Estimate

_MOST_COLUMNS = 200
_MOST_DRAWN = 25
_TICK_STEPS = (1.01, 1.02, 1.05, 1.1, 1.25, 2, 5, 10, 100)
HELP = (
    "Above 1, the event comes sooner. Numbers compare the upper quartile with the lower, and categories compare with "
    "the commonest, all else being equal. They are associations, not causes. The model’s penalty pulls ratios and "
    "their 95% intervals towards 1; train Cox with a penalty of 0 for the classical ones."
)


@dataclass(frozen=True)
class _Contrast:
    column: str
    value: float | str
    reference: float | str

    def __str__(self) -> str:
        return " vs ".join(f"{side:.4g}" if isinstance(side, float) else side for side in (self.value, self.reference))


def hazard_ratios(model: FittedModel, cohort: Cohort) -> pd.DataFrame:
    """Predictor, comparison, hazard ratio and its 95% interval. Wide data gives its strongest columns, without one."""
    cox = model.ability(HazardRatios, "single hazard ratio for a predictor. Use the Cox model fitted beside it")
    contrasts = [one for column in _strongest(model) for one in _contrasts(column, cohort.predictors[column.name])]
    typical = model.encoder.reference()
    pairs = typical.iloc[np.zeros(2 * len(contrasts), dtype=int)].reset_index(drop=True)
    for place, one in enumerate(contrasts):
        pairs.loc[[2 * place, 2 * place + 1], one.column] = [one.value, one.reference]
    encoded = model.encoder.transform(pairs)
    log_ratio, se = cox.contrast(encoded[::2], encoded[1::2])
    margin = Z95 * se * np.sqrt(design_effect(cohort.groups))
    ratio, low, high = np.exp(np.clip([log_ratio, log_ratio - margin, log_ratio + margin], -30, 30))
    names = {"Predictor": [one.column for one in contrasts], "Comparison": list(map(str, contrasts))}
    return pd.DataFrame(names | {"Hazard ratio": ratio, "95% low": low, "95% high": high})


def _strongest(model: FittedModel) -> list[Column]:
    encoder = model.encoder
    slopes = np.abs(model.gradient(encoder.transform(encoder.reference()))[0])
    strength = np.bincount(encoder.source, slopes) * np.nan_to_num(encoder.high - encoder.low, nan=1.0)
    return [encoder.columns[place] for place in np.sort(np.argsort(-strength, kind="stable")[:_MOST_COLUMNS])]


def _contrasts(column: Column, values: pd.Series) -> list[_Contrast]:
    if column.kind == "category":
        return [_Contrast(column.name, level, column.typical) for level in column.levels if level != column.typical]
    for share in (0.25, 0.05, 0.0):  # A mostly constant column has equal quartiles.
        lower, upper = map(float, values.quantile([share, 1 - share], interpolation="nearest"))
        if lower < upper:
            return [_Contrast(column.name, upper, lower)]
    return []


def omissions(cohort: Cohort) -> list[str]:
    count = cohort.predictors.shape[1]
    return [f"Only the {_MOST_COLUMNS} strongest of {count:,} predictors are listed."] if count > _MOST_COLUMNS else []


def as_text(ratios: pd.DataFrame) -> pd.DataFrame:
    numbers = ratios.iloc[:, 2:].to_numpy()
    digits = 2 if np.abs(numbers[:, 0] - 1).max(initial=0) > 0.05 else 4
    text = [f"{Estimate(*row) if np.isfinite(row).all() else Estimate(row[0]):.{digits}f}" for row in numbers]
    return ratios.iloc[:, :2].assign(**{"Hazard ratio (95% interval)": text})


def hazard_ratio_figure(ratios: pd.DataFrame) -> Figure:
    drawn = ratios.loc[np.abs(np.log(ratios["Hazard ratio"])).nlargest(_MOST_DRAWN).index.sort_values()]
    ratio, low, high = drawn.iloc[:, 2:].to_numpy().T
    labels = [f"{brief(name, 20)}: {sides}" for name, sides in zip(drawn.Predictor, drawn.Comparison, strict=True)]
    widest = max(np.nanmax(np.abs(np.log([ratio, low, high]))), 0.01)
    step = next((step for step in _TICK_STEPS if step**3.2 > np.exp(1.1 * widest)), 1e4)
    ticks = [float(f"{step**power:.3g}") for power in range(-2, 3) if abs(power) * np.log(step) <= 1.1 * widest]
    notes = [f"The {_MOST_DRAWN} strongest are drawn."] * (len(ratios) > _MOST_DRAWN)
    notes += ["These data give no intervals: there are too many columns."] * bool(np.isnan(low).all())
    return Figure(
        "Hazard ratios of the Cox model",
        HELP,
        Axis("Hazard ratio", (np.exp(-1.1 * widest), np.exp(1.1 * widest)), log=True, ticks=ticks),
        Axis(categories=labels),
        points=[Points("", ratio, np.arange(len(drawn), dtype=float), low, high)],
        references=[Reference("x", 1)],
        note=" ".join(notes),
    )
