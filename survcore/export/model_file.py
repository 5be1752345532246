"""Saving and loading a fitted model. The file holds no patient rows, and loading it runs no code."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from survcore.arrays import Arrays, prefixed, under
from survcore.data.encoding import Encoder
from survcore.data.spec import CohortSpec
from survcore.data.summary import Characteristic
from survcore.errors import InputError
from survcore.export.archive import pack, unpacked
from survcore.files import write_atomically
from survcore.models.fitted import FittedModel
from survcore.models.risk_groups import RiskGroups
from survcore.parts import Part, describe, rebuild

_Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_PARTS = ("predictor", "recalibrations", "cohort_curve", "uncertainty")
# Of a risk; a curve may fall by this much through rounding.
_ROUNDING = 1e-9


class _Facts(BaseModel):
    """The fields of `FittedModel` that are plain values."""

    name: str
    title: str
    full_title: str
    settings: dict[str, Any]
    seed: int
    spec: CohortSpec
    patients: int
    events: int
    horizon: _Time
    entries: tuple[()] | tuple[_Time, _Time, _Time]
    verdict: str
    risk_groups: RiskGroups | None = None
    characteristics: tuple[Characteristic, ...] = ()


def model_description(model: FittedModel) -> tuple[dict[str, Any], Arrays]:
    """All of a model as JSON, and the arrays that this refers to. `docs/model-file.md` defines both."""
    encoder, encoder_arrays = model.encoder.state()
    facts = _Facts(**{name: getattr(model, name) for name in _Facts.model_fields}).model_dump(mode="json")
    parts, arrays = describe({name: getattr(model, name) for name in _PARTS})
    return facts | {"encoder": encoder} | parts, arrays | prefixed("encoder.", encoder_arrays)


def model_bytes(model: FittedModel) -> bytes:
    """The contents of a model file."""
    return pack("model", *model_description(model))


def save_model(model: FittedModel, path: str | Path) -> None:
    """Write a model to one file, whole or not at all.

    Parameters
    ----------
    model : a model from `run` or `load_model`, such as `result.model`
    path : by custom it ends in .survcore

    Examples
    --------
    >>> save_model(result.model, "model.survcore")  # doctest: +SKIP
    """
    if not isinstance(model, FittedModel):
        raise InputError(
            f"save_model takes a model that knows its columns and its outcome, not a {type(model).__name__}. Train "
            "with `result = survcore.run(table, plan)` and save `result.model`; or store an estimator with pickle."
        )
    write_atomically(Path(path), model_bytes(model))


def load_model(source: str | Path | bytes) -> FittedModel:
    """Open a model file of this or any earlier release.

    Parameters
    ----------
    source : the file's path, or its contents

    Returns
    -------
    The model, whose `predict`, `risk` and `survival` take a table's raw columns.

    Raises
    ------
    InputError : if the file is damaged, altered or of a newer format

    Examples
    --------
    >>> load_model("model.survcore").risk(patients, [365, 1826])  # doctest: +SKIP
    """
    with unpacked("model", source) as (stored, arrays):
        if stored["predictor"]["kind"] not in Part.kinds:
            import_module("survcore.models.registry")  # A model with a predictor of its own defines it on import.
        model = FittedModel(
            **dict(_Facts.model_validate(stored)),
            encoder=Encoder.from_state(stored["encoder"], under("encoder.", arrays)),
            **{name: rebuild(stored[name], arrays) for name in _PARTS},
        )
        _try_out(model)
    return model


def _try_out(model: FittedModel) -> None:
    """Parts that don't fit together should fail now, and not at some later prediction."""
    typical = model.encoder.transform(model.encoder.reference())
    for prediction in (model.predict_encoded(typical.repeat(3, axis=0)).since_entry()[:1], model.cohort_curve):
        times = np.append(prediction.steps, prediction.last_time)
        risks = prediction.risks(times)
        in_order = (np.diff(times) >= 0).all() and (np.diff(risks, prepend=0, append=1) > -_ROUNDING).all()
        if risks.shape != (2, 1, len(times)) or not in_order or not np.isfinite(prediction.score()).all():
            raise ValueError("The curves are not in order.")
    if model.uncertainty:
        model.interval_encoded(typical, None, [0.0])
    if max(model.horizon, model.risk_groups.horizon if model.risk_groups else 0) > model.last_time:
        raise ValueError("The horizon is beyond follow-up.")
