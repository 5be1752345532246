"""The table of predictions that the Predict page and `survcore predict` give."""

from collections.abc import Mapping

import pandas as pd

from survcore.models.fitted import FittedModel


def prediction_table(model: FittedModel, frame: pd.DataFrame, times: Mapping[str, float]) -> pd.DataFrame:
    """For each row from `read_new_patients`: its ID, log-risk, survival at each labelled time, and any flags."""
    prediction = model.prediction(frame)
    log_risk, survival = prediction.score(), prediction.survival(list(times.values()))
    columns = {"risk": log_risk} | {
        f"survival_at_{label}": values for label, values in zip(times, survival.T, strict=True)
    }
    table = pd.DataFrame(columns).assign(flags=model.encoder.flags(frame))
    if model.spec.caveat:
        table["survival_holds"] = model.spec.caveat
    if (first := frame.columns[0]) not in model.encoder.inputs:
        table.insert(0, first, frame[first].to_numpy(), allow_duplicates=True)
    return table
