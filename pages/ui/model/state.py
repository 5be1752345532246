"""Which model is questioned, and about what time."""

from pages.ui.choices import Choice, Keyed, Section
from pages.ui.data.state import UploadState


class ModelState(Section):
    which: Choice[str]
    file: UploadState
    time_unit: Keyed[Choice[str | None]]  # by the source of a model that records none
    horizon: Keyed[Choice[float]]  # by the model's source
    patient: Keyed[Choice[str]]  # by run: the one picked from its cohort
