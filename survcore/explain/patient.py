"""What a model says of one patient, in numbers and in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.explain import wording
from survcore.explain.values import OnePatient, described_values, entry_column, is_wide, one_row, with_values
from survcore.explain.wording import endings, endings_to_have, percent, span_words
from survcore.messages import listing
from survcore.models.fitted import NO_INTERVAL, FittedModel
from survcore.stats.prediction import Prediction

_MOST_NAMED = 6
_UNUSUAL = {"imputed": "Not known, so imputed", "new category, imputed": "New to the model, so imputed"}
_UNUSUAL |= {"out of range": "Outside the training range"}


def typical_patient(model: FittedModel, values: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """One row with each column's training median or commonest level, and the median entry if entry is late.

    Parameters
    ----------
    model : from `run` or `load_model`
    values : by column, what to have in place of the typical value; None is a value that is not known

    Examples
    --------
    >>> typical_patient(model, {"age": 61, "estrec": None})  # doctest: +SKIP
    """
    patient, entry = model.encoder.reference(), entry_column(model)
    if entry and entry.name not in patient:
        patient.insert(0, entry.name, entry.typical)
    return with_values(model, patient, values or {})


def risk_by(model: FittedModel, patients: pd.DataFrame, horizon: float) -> Floats:
    """Each patient's chance of the event by `horizon` after their own entry."""
    return model.prediction(patients).since_entry().risk([horizon])[:, 0]


def known_span(model: FittedModel, patient: pd.DataFrame) -> float:
    """For how long after this patient's entry the model knows their risk."""
    entry = model.entry_of(patient)
    if entry is None:
        return model.last_time
    return float(np.clip(model.prediction(patient).last_time - entry[0], 0, model.last_time))


def cautions(model: FittedModel, patient: pd.DataFrame, horizon: float) -> list[str]:
    """Sentences on whatever of one patient's values, entry and horizon the training patients don't cover."""
    if is_wide(model):
        flags = model.encoder.flags(model.replayed(patient))[0]
        found = [f"Values {flags}."] if flags else []
    else:
        values = described_values(model, patient, list(model.encoder.inputs))
        labels = {words: values["label"][values["note"] == note].tolist() for note, words in _UNUSUAL.items()}
        found = [f"{words}: {listing(names, _MOST_NAMED)}." for words, names in labels.items() if names]
    if (entry := model.entry_of(patient)) is not None and not model.entries[0] <= entry[0] <= model.entries[-1]:
        found.append(wording.UNUSUAL_ENTRY)
    return found + [wording.BEYOND_FOLLOW_UP] * (horizon > known_span(model, patient))


@dataclass(frozen=True)
class Outlook:
    """One patient's prediction. Times count from their entry.

    Attributes
    ----------
    risk, competing_risk, cohort_risk : float
        By the `horizon`: this patient's chance of the event, that of a competing event, and the cohort's observed risk.
    interval : tuple or None
        The 95% limits of `risk`.
    median : float or None
        The time by which half of such patients have had an event of any kind; None if that is beyond follow-up.
    restricted_mean : float
        The mean time free of any event, up to the horizon.
    counts : tuple
        Of 100 such patients, how many have the event, any competing event, and neither.
    words, uncertainty, group : str
        As sentences: the risks, the interval with what it means, and the risk group if the model has any.
    """

    horizon: float
    risk: float
    competing_risk: float
    cohort_risk: float
    interval: tuple[float, float] | None
    median: float | None
    restricted_mean: float
    counts: tuple[int, ...]
    words: str
    uncertainty: str
    group: str


def outlook(model: FittedModel, patient: OnePatient, horizon: float | None = None) -> Outlook:
    """The prediction for one patient, in numbers and in words.

    Parameters
    ----------
    model : from `run` or `load_model`
    patient : a frame of one row, a Series or a dict
    horizon : the time after entry by which risks are given, in the model's unit; the model's own by default

    Examples
    --------
    >>> outlook(model, typical_patient(model, {"age": 61}), 1826).interval  # doctest: +SKIP
    """
    horizon, encoded, entry = horizon or model.horizon, model.encode(one_row(patient)), model.entry_of(patient)
    prediction = model.predict_encoded(encoded, entry).since_entry()
    risk, competing = prediction.risks([horizon]).ravel().tolist()
    cohort_risk, median = model.cohort_curve.risk([horizon]).item(), float(prediction.median()[0])
    counts = [round(100 * risk)]
    counts += [min(round(100 * competing), 100 - counts[0])] * model.has_competing
    counts.append(100 - sum(counts))
    interval, uncertainty = _interval(model, encoded, entry, horizon)
    return Outlook(
        horizon,
        risk,
        competing,
        cohort_risk,
        interval,
        None if np.isnan(median) else median,
        float(prediction.restricted_mean(horizon)[0]),
        tuple(counts),
        f"{_in_words(model, counts, horizon)} In the whole cohort the risk is {percent(cohort_risk)}.",
        uncertainty,
        _group(model, prediction),
    )


def headlines(model: FittedModel, found: Outlook) -> list[tuple[str, str, str]]:
    """A label, a value and a line of help for each of an outlook's risks."""
    span, (event, other, *_) = span_words(model, found.horizon), endings(model)
    lines = [(f"Risk of {event}", percent(found.risk), f"The chance of {event} {span}.")]
    if found.interval:
        lines.append(("95% interval", " to ".join(map(percent, found.interval)), "Where the true risk likely lies."))
    if model.has_competing:
        lines.append((f"Risk of {other}", percent(found.competing_risk), f"The chance that it comes first, {span}."))
    return lines


def durations(model: FittedModel, found: Outlook) -> list[tuple[str, str, str]]:
    """The same for its median and restricted mean, in years where time axes are."""
    label, per = model.spec.time_axis(model.last_time)
    unit = model.spec.time_unit if label == model.spec.time_label else "years"

    def duration(time: float) -> str:
        return f"{time / per:{',.0f' if time / per >= 100 else '.3g'}} {unit}".strip()

    either, free = ("either event", "free of both") if model.has_competing else ("the event", "event-free")
    # With a competing event, "survival" would read as being alive.
    kind = "time free of both" if model.has_competing else "survival"
    median = "not reached" if found.median is None else duration(found.median)
    mean = duration(found.restricted_mean)
    return [
        (f"Median {kind}", median, f"The time by which half of such patients have had {either}, if in follow-up."),
        (f"Restricted mean {kind}", mean, f"Mean time {free} {span_words(model, found.horizon)}."),
    ]


def _in_words(model: FittedModel, counts: list[int], horizon: float) -> str:
    shares = [{0: "fewer than 1", 100: "more than 99"}.get(count, f"about {count}") for count in counts]
    event, competing = endings_to_have(model)
    words = f"Of 100 patients like this one, {shares[0]} would have {event} {span_words(model, horizon)}"
    if model.has_competing:
        words += f", {shares[1]} would have {competing} first, and {shares[2]} would have neither"
    return f"{words}, {model.spec.caveat}." if model.spec.caveat else f"{words}."


def _group(model: FittedModel, prediction: Prediction) -> str:
    groups = model.risk_groups
    return wording.group_words(model, groups, groups.of(prediction.risk([groups.horizon])[0])[0]) if groups else ""


def _interval(
    model: FittedModel, encoded: Floats, entry: Floats | None, horizon: float
) -> tuple[tuple[float, float] | None, str]:
    if not model.uncertainty:
        return None, f"{NO_INTERVAL} That does not make the risk certain."
    low, high = model.interval_encoded(encoded, entry, [horizon], since_entry=True).ravel().tolist()
    if np.isnan(low):
        return None, wording.NO_EVENT_SEEN
    return (low, high), f"The risk’s 95% interval is {percent(low)} to {percent(high)}. {wording.INTERVAL_MEANING}"
