"""What to call patients and times in a table of predictions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from survcore.errors import InputError
from survcore.messages import quoted


def patient_labels(ids: Iterable[object], named: bool) -> pd.Index:
    """A different label for each row, from its ID or, unless `named`, from its row number."""
    labels = pd.Index([str(each) if named else f"Row {each}" for each in ids], dtype=object)
    unclear = labels.duplicated(keep=False) | (labels == "")
    if not unclear.any():
        return labels
    numbered = [f"{label} (no. {place})".strip() for place, label in enumerate(labels, 1)]
    return patient_labels(np.where(unclear, numbered, labels), named=True)


def labelled_times(texts: Iterable[str]) -> dict[str, float]:
    """Each time under its text as typed."""
    times = {}
    for text in texts:
        try:
            times[text] = float(text)
        except ValueError:
            problem = f"A time must be a number in the model's unit, such as 365 or 1.5; not {quoted(text)}."
            raise InputError(problem) from None
    return times
