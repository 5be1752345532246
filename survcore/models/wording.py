"""Phrases that the models' methods paragraphs share."""

from collections.abc import Mapping
from typing import Any


def ties_words(settings: Mapping[str, Any]) -> str:
    """Such as "Efron’s method for ties"."""
    return f"{settings['ties'].title()}’s method for ties"


def cox_words(settings: Mapping[str, Any]) -> str:
    """The Cox regression that has these settings, to follow "a"."""
    penalty = settings["penalty"]
    words = "Cox regression with a ridge penalty "
    words += "chosen by cross-validated partial likelihood" if penalty is None else f"of {penalty:g}"
    if settings["splines"]:
        words += " and, where the data allowed, four-knot restricted cubic splines for continuous predictors"
        words += " (on the log scale if skewed)" * settings["skew"]
    if settings["sparse"] and penalty is None:
        words += "; with 20 terms or more, it was mixed with a fit of the few that scored best within each inner fold"
    return words


def curves_words(settings: Mapping[str, Any]) -> str:
    """How log-risks become curves."""
    varying = (
        "Log-risks could change over up to ten periods with equally many events, as a sum of three cosines"
        f"{', as far as inner out-of-fold predictions supported that' * (settings['time_varying'] == 'auto')}. "
    )
    return f"{varying * bool(settings['time_varying'])}Curves come from Breslow’s baseline hazard."
