"""Whether another table holds some of a model's own patients. A model keeps no rows, but it keeps their event times.

Let q be the chance that two of the table's events come at the same time. Whatever their distribution, a new patient's
event then meets one of D given times with a chance of at most √(D q), by the Cauchy-Schwarz inequality. Far more
meetings than that are the same patients. Where times are coarse the bound is 1, and nothing can be told.
"""

import numpy as np
from scipy.special import bdtrc

from survcore.arrays import Floats
from survcore.models.fitted import FittedModel
from survcore.stats.outcome import CENSORED, Outcome

_FALSE_ALARM = 1e-6
# A smaller share of the events moves no figure much.
_HARMLESS_SHARE = 0.05
# The count of tied pairs is raised by this many of its standard errors, as q is only estimated.
_ERRORS = 3


def shares_patients(model: FittedModel, outcome: Outcome) -> bool:
    """Whether this outcome, in the model's unit, is in good part one that the model was fitted or recalibrated to."""
    ended = outcome.time[outcome.status != CENSORED]
    trained = model.predictor.predict(model.encoder.transform(model.encoder.reference())).steps
    recalibrated = (np.concatenate([cause.times for cause in each.baselines]) for each in model.recalibrations)
    return any(_meet_beyond_chance(ended, known) for known in (trained, *recalibrated))


def _meet_beyond_chance(times: Floats, known: Floats) -> bool:
    if len(times) < 2:
        return False
    # Rounded, as a time that went through a spreadsheet may have lost its last digits.
    times, known = times.round(8), np.unique(known.round(8))
    counts = np.unique(times, return_counts=True)[1]
    tied, pairs = (counts * (counts - 1) / 2).sum(), len(times) * (len(times) - 1) / 2
    chance = np.sqrt(len(known) * (tied + _ERRORS * (np.sqrt(tied) + 1)) / pairs)
    met = int(np.isin(times, known).sum())
    return bool(met / len(times) > chance + _HARMLESS_SHARE and bdtrc(met - 1, len(times), chance) < _FALSE_ALARM)
