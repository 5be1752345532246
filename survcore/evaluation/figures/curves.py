"""What was observed, drawn: Kaplan-Meier curves or, with a competing event, cumulative incidence."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survcore.arrays import Floats
from survcore.data.spec import CohortSpec
from survcore.figure import AtRisk, Axis, Curve, Figure
from survcore.stats.aalen_johansen import incidence
from survcore.stats.group_tests import gray_test, log_rank
from survcore.stats.outcome import COMPETING, EVENT, Outcome
from survcore.stats.risk_table import at_risk

SURVIVAL_AXIS = Axis("Free of the event", (0, 1.02), percent=True)
_MOST_TICKS = 8
# Where fewer are at risk, one event takes a step that every later value inherits.
_FEW_AT_RISK = 10


def observed_figure(
    outcome: Outcome, spec: CohortSpec, groups: ArrayLike | None = None, title: str = "", help: str = ""
) -> Figure:
    """Survival with the log-rank test or, with a competing event, the risk with Gray's test.

    There is a curve for each label in `groups`, in a categorical's own order; patients without a label are left out.
    """
    labels = pd.Categorical(np.full(len(outcome), "All patients") if groups is None else groups)
    labels = labels.remove_unused_categories()
    parts = {str(name): outcome[labels.codes == code] for code, name in enumerate(labels.categories)}
    rising, last = outcome.has_competing, float(outcome.time.max(initial=0)) or 1.0
    time_label, per = spec.time_axis(last)
    first = 0.0 if outcome.entry is None else float(outcome.entry.min(initial=last))
    ticks = round_ticks(last / per, first / per)
    curves = [_observed_curve(name, part, per, rising) for name, part in parts.items()]
    if rising and groups is None:
        swapped = replace(outcome, status=np.array([0, COMPETING, EVENT])[outcome.status.astype(int)])
        name = f"Competing: {spec.competing_in_words}" if spec.competing_in_words else "Competing event"
        curves.append(replace(_observed_curve(name, swapped, per, rising), dashed=True, colour="grey"))
    top = min(1.0, 1.25 * max((float(curve.y.max()) for curve in curves), default=0) + 0.02)
    return Figure(
        title or ("Observed risk" if rising else "Observed survival"),
        help or _how_to_read(spec, outcome),
        Axis(time_label, (first / per, (last + 0.02 * (last - first)) / per), ticks=ticks.tolist()),
        Axis(f"Risk of {spec.event_in_words}", (0, 1.02 * top), percent=True)
        if rising
        else replace(SURVIVAL_AXIS, label=f"Free of {spec.event_in_words}"),
        curves=curves,
        at_risk=AtRisk(ticks, {name: at_risk(part, _counted_at(ticks * per, part)) for name, part in parts.items()}),
        note=" ".join(filter(None, [_test(outcome, labels), _thin_start(list(parts.values()))])),
    )


def named_event(spec: CohortSpec) -> str:
    """Words that follow "had", such as "the event (death)"."""
    return f"the event ({spec.event_name})" if spec.event_name else "the event"


def estimator_name(outcome: Outcome) -> str:
    """What the observed curves of this outcome are called."""
    return "Aalen-Johansen" if outcome.has_competing else "Kaplan-Meier"


def _how_to_read(spec: CohortSpec, outcome: Outcome) -> str:
    state = f"who have had {named_event(spec)}" if outcome.has_competing else f"still free of {spec.event_in_words}"
    late = " Each patient counts only from their entry." if outcome.entry is not None else ""
    return (
        f"The share of patients {state} as time passes ({estimator_name(outcome)}). Shading is the 95% interval.{late}"
    )


def _observed_curve(name: str, outcome: Outcome, per: float, rising: bool) -> Curve:
    """The steps from the first entry to the last follow-up, with times divided by `per`."""
    curve = incidence(outcome)
    times = np.concatenate([[0 if outcome.entry is None else outcome.entry.min()], curve.times, [outcome.time.max()]])
    risk, low, high = (np.pad(np.append(0.0, values), (0, 1), "edge") for values in (curve.risk, *curve.band()))
    return Curve(name, times / per, *((risk, low, high) if rising else (1 - risk, 1 - high, 1 - low)), step=True)


def _counted_at(times: Floats, outcome: Outcome) -> Floats:
    """At the first entry itself no one is at risk yet, so those who enter then are counted."""
    if outcome.entry is None:
        return np.round(times, 9)
    return np.where(times == outcome.entry.min(), np.nextafter(times, np.inf), np.round(times, 9))


def _test(outcome: Outcome, labels: pd.Categorical) -> str:
    if len(labels.categories) < 2:
        return ""
    name, test = ("Gray’s test", gray_test) if outcome.has_competing else ("Log-rank test", log_rank)
    p_value = test(outcome[labels.codes >= 0], labels.codes[labels.codes >= 0])
    return "" if p_value is None else f"{name}: {p_in_words(p_value)}."


def _thin_start(parts: list[Outcome]) -> str:
    for part in parts:
        if part.entry is not None and part.events:
            early = part.time[part.event & (part.time < np.median(part.entry))]
            if (at_risk(part, early) < _FEW_AT_RISK).any():
                return "An early event came when few had entered, which makes a whole curve uncertain."
    return ""


def round_ticks(last: float, first: float = 0.0) -> Floats:
    """Up to eight round times from `first` to `last`."""
    steps = 10.0 ** np.floor(np.log10((last - first) / (_MOST_TICKS - 1))) * np.array([1, 2, 5, 10])
    step = steps[(last - first) / steps < _MOST_TICKS][0]
    ticks: Floats = np.round(np.arange(np.ceil(first / step - 1e-9), int(last / step + 1e-9) + 1) * step, 12) + 0.0
    return ticks


def p_in_words(p_value: float) -> str:
    """Such as "p = 0.009"."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"
