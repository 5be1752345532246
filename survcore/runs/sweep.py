"""Two settings tried over a grid, every cell on the same folds."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import product

import numpy as np
from pydantic import BaseModel, Field

from survcore.arrays import Floats
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.schemes import Split, make_splits
from survcore.figure import Axis, Figure, HeatMap
from survcore.messages import counted
from survcore.models.abilities import Reconstructs
from survcore.models.registry import MODELS
from survcore.models.settings import Setting
from survcore.models.training.loop import DivergenceError
from survcore.models.tuning import is_tuned
from survcore.parallel import run_tasks
from survcore.progress import Cell, Event, Progress, Step, silent
from survcore.runs.fitting import fit_models
from survcore.runs.plan import Plan
from survcore.runs.workflow import resolve
from survcore.stats.concordance import count_pairs

MOST_STEPS = 12
_MEASURES = {
    "harrell_c": ("Validation C-index", "C-index", "Higher is better."),
    "reconstruction": ("Reconstruction error", "Mean squared error", "Lower is better; the mean gives about 1."),
}
_LEAST_SPAN = 0.05


class Sweep(BaseModel, frozen=True, extra="forbid"):
    """The setting that changes down the rows of the map and the one that changes across it, with their values."""

    rows: str
    row_values: tuple[int | float, ...] = Field(min_length=1, max_length=MOST_STEPS)
    columns: str
    column_values: tuple[int | float, ...] = Field(min_length=1, max_length=MOST_STEPS)

    def settings_at(self, row: int, column: int) -> dict[str, float]:
        return {self.rows: self.row_values[row], self.columns: self.column_values[column]}


def sweepable(model: str) -> dict[str, Setting]:
    return {each.name: each for each in MODELS[model].settings if each.kind in ("float", "int") and each.tunable}


def usual_range(model: str, setting: Setting) -> tuple[float, float]:
    """What a search would cover or, for a setting that it leaves alone, the slider."""
    searched = MODELS[model].preset(tune=True)[setting.name]
    return (searched["low"], searched["high"]) if is_tuned(searched) else (setting.low, setting.high)


def spaced(setting: Setting, low: float, high: float, steps: int) -> tuple[float, ...]:
    """Round values from `low` to `high`, evenly spaced on the setting's own scale."""
    values = (np.geomspace if setting.log and min(low, high) > 0 else np.linspace)(low, high, steps)
    inner = [float(f"{value:.2g}") if abs(high - low) >= high / 3 else float(f"{value:.4g}") for value in values[1:-1]]
    return tuple(sorted({round(value) if setting.kind == "int" else value for value in (low, *inner, high)}))


def sweep_plan(plan: Plan) -> Plan:
    """What the cells share: quick values in place of ranges, and folds in place of resamples or no validation."""
    fixed = {name: value for name, value in plan.settings.items() if not is_tuned(value)}
    folds = plan.validation.scheme in ("bootstrap", "none")
    return plan.but(tune=False, settings=fixed, validation=dict(plan.validation) | ({"scheme": "cv"} if folds else {}))


def cell_plans(plan: Plan, sweep: Sweep) -> dict[tuple[int, int], Plan]:
    """The checked plan of each cell, by row and column."""
    if sweep.rows == sweep.columns:
        raise InputError("A sweep needs two different settings. Change one of them.")
    places = product(range(len(sweep.row_values)), range(len(sweep.column_values)))
    return {place: plan.but(settings=plan.settings | sweep.settings_at(*place)) for place in places}


def run_sweep(cohort: Cohort, plan: Plan, sweep: Sweep, progress: Progress = silent) -> list[Cell]:
    """Each cell's measures, which `progress` also gets as soon as the cell is finished."""
    plan = resolve(sweep_plan(plan), cohort)
    plans, splits = cell_plans(plan, sweep), make_splits(cohort, plan.validation, plan.seed)
    fits = list(product(plans, range(len(splits))))
    by_cell: dict[tuple[int, int], dict[int, _Scores | None]] = defaultdict(dict)
    cells = []
    progress(Step("Sweeping", 0, len(fits)))
    with closing(run_tasks(_score, (cohort, plans, splits), fits)) as finished:
        for done, (index, scores) in enumerate(finished, 1):
            place, fold = fits[index]
            by_cell[place][fold] = scores
            progress(Step("Sweeping", done, len(fits)))
            if len(by_cell[place]) == len(splits):
                folds = by_cell.pop(place)
                cells.append(Cell(*place, _measures(cohort, splits, [folds[number] for number in sorted(folds)])))
                progress(cells[-1])
    return sorted(cells, key=lambda cell: (cell.row, cell.column))


# One fold's held-out log-risks and, where the model has one, its reconstruction error.
_Scores = tuple[Floats, float | None]


def _score(
    job: tuple[Cohort, dict[tuple[int, int], Plan], list[Split]], fit: tuple[tuple[int, int], int]
) -> _Scores | None:
    (cohort, plans, splits), (place, fold) = job, fit
    try:
        (fitted,) = fit_models(cohort, splits[fold].train, plans[place], [plans[place].model]).values()
    except DivergenceError:
        return None
    model = fitted.model
    encoded = model.encoder.transform(cohort.predictors.iloc[splits[fold].test])
    error = model.predictor.reconstruction_error(encoded) if isinstance(model.predictor, Reconstructs) else None
    return model.predict_encoded(encoded, cohort.outcome[splits[fold].test].entry).score(), error


def _measures(cohort: Cohort, splits: list[Split], folds: list[_Scores | None]) -> dict[str, float]:
    if len(scored := [scores for scores in folds if scores]) < len(splits):
        return {}
    log_risks, errors = zip(*scored, strict=True)
    rows, sizes = np.concatenate([split.test for split in splits]), [len(split.test) for split in splits]
    fold = np.repeat(np.arange(len(splits)), sizes)
    measures = {"harrell_c": count_pairs(cohort.outcome[rows].since_entry(), np.concatenate(log_risks), fold).c}
    if errors[0] is not None:
        measures["reconstruction"] = float(np.average(errors, weights=sizes))
    return {name: value for name, value in measures.items() if np.isfinite(value)}


def sweep_figures(model: str, sweep: Sweep, events: Iterable[Event]) -> list[Figure]:
    """A heat map for each of the model's measures, with the cells finished so far and the highest C outlined."""
    cells = [event for event in events if isinstance(event, Cell)]
    names = list(_MEASURES) if issubclass(MODELS[model], Reconstructs) else ["harrell_c"]
    maps = {name: np.full((len(sweep.row_values), len(sweep.column_values)), np.nan) for name in names}
    for cell in cells:
        for name, value in cell.values.items():
            maps[name][cell.row, cell.column] = value
    best = None
    if np.isfinite(c := maps["harrell_c"]).any():
        best = divmod(int(np.nanargmax(c)), c.shape[1])
    labels = {setting.name: setting.label for setting in MODELS[model].settings}
    x, y = (
        Axis(labels[name], categories=[f"{value:g}" for value in values])
        for name, values in ((sweep.columns, sweep.column_values), (sweep.rows, sweep.row_values))
    )
    note = "The outlined cell was selected for the highest C, so its C is flattering and is not a held-out result."
    if failed := sum("harrell_c" not in cell.values for cell in cells):
        note += f" Training diverged, or no patients could be compared, in {counted(failed, 'cell')}."
    figures = []
    for name, values in maps.items():
        title, scale, help = _MEASURES[name]
        heat_map = HeatMap(values, scale, marked=best, least_span=_LEAST_SPAN)
        figures.append(Figure(title, f"{help} Every cell has the same splits.", x, y, heat_map=heat_map, note=note))
    return figures
