"""Predicted curves for a few patients."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from survcore.figure import Axis, Curve, Figure
from survcore.models.fitted import FittedModel


def patient_curves_figure(
    model: FittedModel, frame: pd.DataFrame, labels: Sequence[str], kind: Literal["survival", "hazard"] = "survival"
) -> Figure:
    """A curve for each row of raw columns, from time 0 to the end of the model's follow-up."""
    times = np.union1d(model.baseline.times, [0.0, model.baseline.last_time])
    condition = f", {model.spec.caveat}" if model.spec.caveat else ""
    if kind == "survival":
        title, values = "Predicted survival", model.survival(frame, times)
        axis = Axis(f"Free of the event{condition}", (0, 1.02), percent=True)
        help = "Each patient’s chance of still being free of the event. The curves stop where follow-up does."
    else:
        title, values = "Predicted cumulative hazard", model.cumulative_hazard(frame, times)
        axis = Axis(f"Cumulative hazard{condition}")
        help = "The danger that has built up by each time. The steeper the curve, the greater the danger then."
    curves = [Curve(label, times, row, step=True) for label, row in zip(labels, values, strict=True)]
    return Figure(title, help, Axis(model.spec.time_label, (0, 1.02 * times[-1])), axis, curves=curves)
