"""A few patients whose curves show a model's range."""

import numpy as np

from survcore.data.cohort import Cohort
from survcore.data.entry import patients_of
from survcore.models.fitted import FittedModel

_RANKS = (0.1, 0.5, 0.9)


def typical_patients(model: FittedModel, cohort: Cohort, among: int) -> list[str]:
    """The IDs of one patient each at low, middle and high risk, from the cohort's first `among`."""
    by_risk = np.argsort(model.predict(patients_of(cohort).iloc[:among]))
    return list(dict.fromkeys(cohort.ids[by_risk[int(share * len(by_risk))]] for share in _RANKS))
