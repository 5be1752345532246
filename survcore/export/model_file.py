"""Saving and loading a fitted model. The file holds no patient rows, and loading it runs no code."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from survcore.arrays import prefixed, under
from survcore.data.encoding import Encoder
from survcore.data.spec import CohortSpec
from survcore.export.archive import pack, unpacked
from survcore.files import write_atomically
from survcore.models.fitted import FittedModel, Recalibration
from survcore.models.registry import MODELS
from survcore.stats.breslow import Baseline
from survcore.stats.kaplan_meier import KaplanMeier

_Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Description(BaseModel):
    model: str
    settings: dict[str, Any]
    seed: int
    cohort: CohortSpec
    patients: int
    events: int
    last_time: _Time
    horizon: _Time
    recalibration: Recalibration | None
    encoder: dict[str, Any]


def model_bytes(model: FittedModel) -> bytes:
    encoder, encoder_arrays = model.encoder.state()
    description = _Description(
        model=model.name,
        settings=model.settings,
        seed=model.seed,
        cohort=model.spec,
        patients=model.patients,
        events=model.events,
        last_time=model.last_time,
        horizon=model.horizon,
        recalibration=model.recalibration,
        encoder=encoder,
    )
    arrays = (
        prefixed("encoder.", encoder_arrays)
        | prefixed("estimator.", model.estimator.arrays())
        | prefixed("baseline.", vars(model.baseline))
        | prefixed("cohort_curve.", vars(model.cohort_curve))
    )
    return pack("model", description.model_dump(mode="json"), arrays)


def save_model(model: FittedModel, path: str | Path) -> None:
    """Write a workflow's model, such as `result.model`, to one file."""
    write_atomically(Path(path), model_bytes(model))


def load_model(source: str | Path | bytes) -> FittedModel:
    """Open a model file. One that is damaged, altered or of a newer format raises `InputError`."""
    with unpacked("model", source) as (raw, arrays):
        stored = _Description.model_validate(raw)
        encoder = Encoder.from_state(stored.encoder, under("encoder.", arrays))
        baseline = Baseline(**under("baseline.", arrays), last_time=stored.last_time)
        estimator = MODELS[stored.model].restore(
            stored.settings, len(encoder.source), baseline, under("estimator.", arrays)
        )
        model = FittedModel(
            stored.model,
            encoder,
            estimator,
            stored.cohort,
            stored.seed,
            baseline,
            KaplanMeier(**under("cohort_curve.", arrays), last_time=stored.last_time),
            stored.patients,
            stored.events,
            stored.horizon,
            stored.recalibration,
        )
        _try_out(model)
    return model


def _try_out(model: FittedModel) -> None:
    """Parts that don't fit together should fail now, and not at some later prediction."""
    baseline, curve = model.baseline, model.cohort_curve
    steps = np.stack([baseline.times, baseline.log_hazard, curve.times, -curve.survival])
    bands = np.stack([curve.survival, curve.low, curve.high])
    survival = model.survival(model.encoder.reference(), [model.horizon])
    if steps.ndim != 2 or (np.diff(steps) < 0).any() or not all(np.isfinite(x).all() for x in (steps, bands, survival)):
        raise ValueError("The curves are not in order.")
