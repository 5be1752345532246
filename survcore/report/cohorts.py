"""A model's training patients beside those that it is validated on."""

from dataclasses import replace

import pandas as pd

from survcore.data.cohort import Cohort
from survcore.data.summary import Characteristic, characteristics
from survcore.models.fitted import FittedModel


def cohorts_side_by_side(model: FittedModel, cohort: Cohort) -> pd.DataFrame | None:
    """Both baseline tables in one, as text; None for a model that holds none. A level that one lacks is blank there."""
    if not model.characteristics:
        return None
    spec = cohort.spec.rewritten(labels=model.spec.labels, units=model.spec.units)
    sides = [model.characteristics, characteristics(replace(cohort, spec=spec))]
    by_column: dict[str, dict[str, list[str]]] = {}
    for place, side in enumerate(sides):
        for row in side:
            by_column.setdefault(row.column, {}).setdefault(row.label, ["", ""])[place] = _cell(row)
    rows = [(label, *cells) for labels in by_column.values() for label, cells in labels.items()]
    return pd.DataFrame(rows, columns=["Characteristic", "Training patients", "These patients"])


def _cell(row: Characteristic) -> str:
    return row.value if row.missing in ("", "0") else f"{row.value}; {row.missing} missing".removeprefix("; ")
