"""How a model's risks, events and times are put into words, on every page and in the calculator."""

from survcore.data.encoding import Column
from survcore.evaluation.figures.curves import round_ticks
from survcore.evaluation.horizon import time_in_words
from survcore.figure import Axis
from survcore.models.fitted import FittedModel
from survcore.models.risk_groups import RiskGroups

NOT_A_DEVICE = "survcore is a research tool, not a medical device. Do not base a patient’s care on it."
ASSOCIATION = "This is the model’s association between patients, not the effect of a treatment or of any change."
INTERVAL_MEANING = (
    "It allows for the limited number of training patients, but not for what was never recorded, nor for a "
    "different hospital."
)
NO_EVENT_SEEN = "No training patient had the event in this span, so there is no interval, and the risk may be higher."
BEYOND_FOLLOW_UP = "The model knows nothing of the last part of this span, so the true risk is higher than shown."
UNUSUAL_ENTRY = (
    "No training patient entered so early or so late, and before their first entry the model counts no risk."
)


def percent(risk: float) -> str:
    """Never 0% or 100%, as no model is certain."""
    return "under 1%" if risk < 0.005 else "over 99%" if risk >= 0.995 else f"{round(100 * risk)}%"


def value_text(value: object) -> str:
    """A predictor's value, to six digits."""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def range_words(column: Column) -> str:
    """A number's range among the training patients."""
    return " to ".join(f"{end:{'.0f' if abs(end) >= 1000 else '.4g'}}" for end in (column.low, column.high))


def caveat_note(model: FittedModel) -> str:
    """The condition under which the risks hold, as a sentence; "" if there is none."""
    return f"These risks hold {model.spec.caveat}." if model.spec.caveat else ""


def span_words(model: FittedModel, horizon: float, called: str = "") -> str:
    """Such as "by 5 years" or, with late entry, "within 5 years of entry", for a horizon that may be `called` so."""
    time = called or time_in_words(horizon, model.spec.time_unit)
    return f"within {time} of entry" if model.entries else f"by {time}"


def risk_label(model: FittedModel, horizon: float) -> str:
    """Such as "Risk of death by 5 years"."""
    event = f" of {model.spec.event_name}" if model.spec.event_name else ""
    return f"Risk{event} {span_words(model, horizon)}"


def group_words(model: FittedModel, groups: RiskGroups, name: str) -> str:
    """The sentence that puts a patient in the group of this name."""
    return f"Risk group, from the risk {span_words(model, groups.horizon)}: {name}."


def endings(model: FittedModel) -> list[str]:
    """What to call the event, any competing event, and being free of them."""
    if not model.has_competing:
        return [model.spec.event_in_words, "no event"]
    return [model.spec.event_in_words, model.spec.competing_in_words or "a competing event", "neither"]


def endings_to_have(model: FittedModel) -> list[str]:
    """What a patient "would have": the event and a competing one, each with its name if it has one."""
    named = (("the event", model.spec.event_name), ("a competing event", model.spec.competing_in_words))
    return [f"{kind} ({name})" if name else kind for kind, name in named]


def time_axis(model: FittedModel, last: float) -> tuple[Axis, float]:
    """The axis of a curve that runs from entry to `last`, and what its times are divided by."""
    label, per = model.spec.time_axis(last)
    label = label.replace("Time", "Time since entry", 1) if model.entries else label
    return Axis(label, (0, 1.02 * last / per), ticks=round_ticks(last / per).tolist()), per


def source_words(model: FittedModel) -> str:
    """What the model is, and from how many patients it learnt."""
    adjusted = f", then recalibrated on {model.recalibration.patients:,}" if model.recalibration else ""
    return f"{model.full_title}, trained on {model.patients:,} patients with {model.events:,} events{adjusted}."
