"""What a model's hazards are like, where it has any."""

from survcore.arrays import Floats
from survcore.models.fitted import FittedModel
from survcore.stats.periods import Periods
from survcore.stats.recalibration import log_risks_of


def event_scores(model: FittedModel, encoded: Floats) -> tuple[Floats, Periods]:
    """The scores of the event's own hazard, shape (patients, scores), and the periods that they hold for."""
    return log_risks_of(model.predict_encoded(encoded), 1)[0]


def changes_with_time(model: FittedModel) -> bool:
    """Whether the model's hazard ratios for the event differ between periods of follow-up."""
    return event_scores(model, model.encoder.transform(model.encoder.reference()))[1].scores > 1


def is_proportional(model: FittedModel) -> bool:
    """Whether one hazard ratio settles, for every horizon, which of two patients with one entry has the higher risk."""
    return model.constant_effects and not model.has_competing
