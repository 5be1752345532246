"""What a cohort suggests about how to train on it."""

from survcore.data.cohort import Cohort
from survcore.models.abilities import Reconstructs
from survcore.models.registry import MODELS


def suited_model(cohort: Cohort) -> str | None:
    """With more columns than patients, the name of the model that compresses them."""
    wide = cohort.predictors.shape[1] > len(cohort)
    return next(name for name, model in MODELS.items() if issubclass(model, Reconstructs)) if wide else None
