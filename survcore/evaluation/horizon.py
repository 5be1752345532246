"""The time by which risks are judged."""

import numpy as np

from survcore.data.spec import DAYS_PER_UNIT
from survcore.stats.outcome import Outcome

UNITS_PER_YEAR = {unit: DAYS_PER_UNIT["years"] / days for unit, days in DAYS_PER_UNIT.items()}
# A default horizon is reached by this share of the patients, and comes after the second share of the events.
FOLLOWED_SHARE, _EARLY_EVENTS = 0.1, 0.25
_ROUND_YEARS = (0.25, 0.5, 1, 2, 3, 5, 10)


def default_horizon(outcome: Outcome, time_unit: str | None) -> float:
    """The latest round time that a tenth of the patients reach, and by which some events have happened."""
    latest = float(np.quantile(outcome.time, 1 - FOLLOWED_SHARE, method="lower"))
    events = outcome.time[outcome.event]
    earliest = float(np.quantile(events, _EARLY_EVENTS)) if len(events) else 0.0
    if latest <= 0:
        return float(outcome.time.max())
    power = 10.0 ** np.floor(np.log10(latest))
    candidates = [float(f"{latest // power * power:.1g}"), *round_times(time_unit)]
    return next((time for time in reversed(candidates) if earliest <= time <= latest), latest)


def round_times(time_unit: str | None) -> list[float]:
    """Three months to ten years in the given unit, rising; none for an unknown unit."""
    if time_unit not in UNITS_PER_YEAR:
        return []
    digits = 2 if time_unit == "years" else 0
    return [float(round(years * UNITS_PER_YEAR[time_unit], digits)) for years in _ROUND_YEARS]


def time_in_words(time: float, time_unit: str | None) -> str:
    """Such as "1,826 days (5 years)"."""
    if time_unit not in UNITS_PER_YEAR:
        return f"{time:,g} {time_unit}" if time_unit else f"time {time:,g}"
    words = _counted(time, time_unit)
    years = time / UNITS_PER_YEAR[time_unit]
    return f"{words} ({_counted(round(years, 1), 'years')})" if time_unit != "years" and years > 0.99 else words


def _counted(count: float, plural: str) -> str:
    return f"{count:,g} {plural.removesuffix('s') if count == 1 else plural}"
