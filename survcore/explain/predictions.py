"""The table of predictions that the Predict page, `survcore predict` and `survcore.predict` give."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from survcore.data.matching.choices import Matching, shared_out
from survcore.data.new_patients import NewPatients, Rows, new_patients
from survcore.evaluation.horizon import time_in_words
from survcore.explain.labels import labelled_times
from survcore.models.fitted import FittedModel
from survcore.tables.options import ReadOptions
from survcore.tables.reading import Source

_AFTER_ENTRY = "_after_entry"
_FIELDS_OF_THE_SPEC = ("date_order", "join_id", "join_by_start", "join_repeats")


def predict(
    model: FittedModel,
    patients: Rows,
    at: str | float | Iterable[str | float] = (),
    *,
    second: Source | None = None,
    interval: bool = False,
    **choices: Any,
) -> pd.DataFrame:
    """Each patient's risks, as `survcore predict` writes them.

    Parameters
    ----------
    model : from `run` or `load_model`
    patients : a file, a DataFrame, or one patient as a dict or a Series
    at : times in the model's unit, or such as "4 years"; the model's horizon by default. With late entry they are on
        the model's own time scale, such as an age, and the default is the horizon after each patient's entry.
    second : a table of further columns, joined on the ID
    interval : add each risk's 95% limits
    **choices : fields of `Matching`, such as `rename`, `recode` and `id`, or of `ReadOptions`, such as `sheet`;
        or `missing`, `date_order`, `join_id`, `join_by_start` and `join_repeats`, as in `CohortSpec`

    Returns
    -------
    The columns of `prediction_table`, with one row for each patient.

    Raises
    ------
    OpenQuestions : if a column is absent, or largely new, empty or on another scale; each answer is a keyword here

    Examples
    --------
    >>> predict(model, "theirs.csv", at="5 years", recode={"horTh": {1: "yes", 0: "no"}})  # doctest: +SKIP
    """
    steps = {"date_order": None} | {name: choices.pop(name) for name in _FIELDS_OF_THE_SPEC if name in choices}
    if isinstance(choices.get("missing"), dict):
        steps["missing"] = model.spec.missing | choices.pop("missing")
    said, read = shared_out(choices, Matching, ReadOptions)
    matching = Matching().but(**said)
    model = model.counting_in(matching.model_time_unit)
    found = new_patients(
        patients, model.spec.rewritten(**steps), model.encoder, matching, ReadOptions().but(**read), second
    )
    times = at if isinstance(at, Iterable) and not isinstance(at, str) else [at]
    return prediction_table(model, found, *asked_times(model, times), interval)


def asked_times(model: FittedModel, at: Iterable[str | float]) -> tuple[dict[str, float], bool]:
    """The times for `prediction_table`, and whether they count from each patient's entry, as the horizon does."""
    times = labelled_times(at, model.spec.time_unit, model.last_time + max(model.entries, default=0))
    return (times, False) if times else ({f"{model.horizon:g}": model.horizon}, True)


def prediction_table(
    model: FittedModel,
    patients: NewPatients,
    times: Mapping[str, float],
    after_entry: bool = False,
    interval: bool = False,
) -> pd.DataFrame:
    """One row for each patient, in order.

    The columns are the IDs; `risk`, the log-risk; for each labelled time T, `survival_at_T`, the chance of no event of
    any kind, `risk_by_T`, and `competing_by_T` if there is a competing event; `risk_group`, by the risk at
    the groups' own time, if the model has cut points; and `flags`. `row` is added where the IDs don't tell the rows
    apart. With late entry, times that count from it are labelled `T_after_entry`. With `interval`,
    `risk_low_T` and `risk_high_T` are the 95% limits of `risk_by_T`.
    """
    encoded = model.encoder.transform(patients.predictors)
    prediction = model.predict_encoded(encoded, patients.entry)
    at = np.array(list(times.values()))
    flags = _joined(model.encoder.flags(patients.predictors), patients.flags)
    risks = (prediction.since_entry() if after_entry else prediction).risks(at)
    if (entry := patients.entry) is not None:
        end = at + entry[:, None] * after_entry
        unknown, early = end > prediction.last_time, end < entry[:, None]
        risks = np.where(unknown, np.nan, risks)
        flags = _joined(flags, np.where(unknown.any(axis=1), "beyond the model’s follow-up", ""))
        flags = _joined(flags, np.where(early.any(axis=1), "entered after the time asked for", ""))
        flags = _joined(flags, np.where(entry < model.entries[0], "entered before any training patient", ""))
    chances = {"survival_at": np.maximum(1 - risks.sum(axis=0), 0), "risk_by": risks[0]}
    if interval:
        limits = model.interval_encoded(encoded, patients.entry, at, after_entry)
        chances["risk_low"], chances["risk_high"] = np.where(np.isnan(risks[0]), np.nan, limits)
    chances |= {"competing_by": risks[1]} if model.has_competing else {}
    suffix = _AFTER_ENTRY if after_entry and entry is not None else ""
    columns: dict[str, Any] = {"risk": prediction.score()}
    for name, values in chances.items():
        columns |= {f"{name}_{label}{suffix}": each for label, each in zip(times, values.T, strict=True)}
    if groups := model.risk_groups:
        risk = prediction.since_entry().risk([groups.horizon])[:, 0]
        unknown = False if entry is None else entry + groups.horizon > prediction.last_time
        columns["risk_group"] = groups.of(np.where(unknown, np.nan, risk))
    columns["flags"] = flags
    columns |= {"survival_holds": model.spec.caveat} if model.spec.caveat else {}
    columns |= {} if patients.are_told_apart else {"row": patients.ids.index}
    ids = {
        f"{name} (in the table)" if name in columns else name: each.to_numpy() for name, each in patients.ids.items()
    }
    return pd.DataFrame(ids | columns)


def headings(model: FittedModel, times: Mapping[str, float], interval: bool = False) -> dict[str, str]:
    """What to call the chances in a `prediction_table` whose times count from entry, by the name of their column."""
    event, found = model.spec.event_in_words, {}
    for label, time in times.items():
        when = time_in_words(time, model.spec.time_unit) + " after entry" * bool(model.entries)
        label += _AFTER_ENTRY * bool(model.entries)
        found[f"risk_by_{label}"] = f"Risk of {event} by {when}"
        if interval:
            found |= {f"risk_low_{label}": f"95% from, {when}", f"risk_high_{label}": f"95% to, {when}"}
        if model.has_competing:
            found[f"competing_by_{label}"] = f"Risk of {model.spec.competing_in_words or 'a competing event'} by {when}"
        found[f"survival_at_{label}"] = f"{'Neither' if model.has_competing else 'Survival'} at {when}"
    return found


def _joined(flags: Iterable[str], more: Iterable[str]) -> list[str]:
    return [f"{one}; {other}" if one and other else one + other for one, other in zip(flags, more, strict=True)]
