"""What to call patients and times in a table of predictions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from survcore.data.new_patients import NewPatients
from survcore.data.typed_text import read_time
from survcore.tables.values import is_number_text, number_text


def patient_labels(ids: Iterable[object], named: bool) -> pd.Index:
    """A different label for each row, from its ID or, unless `named`, from its row number."""
    labels = pd.Index([str(each) if named else f"Row {each}" for each in ids], dtype=object)
    unclear = labels.duplicated(keep=False) | (labels == "")
    if not unclear.any():
        return labels
    numbered = [f"{label} (no. {place})".strip() for place, label in enumerate(labels, 1)]
    return patient_labels(np.where(unclear, numbered, labels), named=True)


def labels_of(patients: NewPatients) -> pd.Index:
    """`patient_labels` from the first of their IDs."""
    named = patients.ids.shape[1] > 0
    return patient_labels(patients.ids.iloc[:, 0] if named else patients.ids.index, named)


def labelled_times(times: Iterable[str | float], unit: str, last: float) -> dict[str, float]:
    """Each time, such as 365 or "4 years", in the model's `unit` and under its text as typed."""
    texts = (time if isinstance(time, str) else number_text(time) for time in times)
    return {text: float(text) if is_number_text(text) else read_time(text, unit, last) for text in texts}
