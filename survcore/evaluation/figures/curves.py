"""Kaplan-Meier figures."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri

from survcore.arrays import Floats, Ints
from survcore.evaluation.influence import design_effect
from survcore.figure import AtRisk, Axis, Curve, Figure
from survcore.stats.kaplan_meier import at_risk, kaplan_meier, log_rank
from survcore.stats.outcome import Outcome

SURVIVAL_AXIS = Axis("Free of the event", (0, 1.02), percent=True)
_HELP = "The share of patients still free of the event as time passes (Kaplan-Meier). Shading is the 95% interval."


def kaplan_meier_figure(
    outcome: Outcome,
    groups: ArrayLike | None = None,
    title: str = "Observed survival",
    time_label: str = "Time",
    help: str = _HELP,
    twins: Ints | None = None,
    overlap: float = 1.0,
) -> Figure:
    """A curve for each label in `groups`, in a categorical's own order; patients without a label are left out.

    Rows with the same number in `twins` are copies of one another, and narrow neither the bands nor the test.
    `overlap` multiplies the variances further, for groups made by models that share training patients.
    """
    labels = pd.Categorical(np.full(len(outcome), "All patients") if groups is None else groups)
    labels = labels.remove_unused_categories()
    parts = {str(name): outcome[labels.codes == code] for code, name in enumerate(labels.categories)}
    copies = overlap * (1.0 if twins is None else design_effect(twins))
    last = float(outcome.time.max(initial=0)) or 1.0
    ticks = round_ticks(last)
    p_value = log_rank(outcome[labels.codes >= 0], labels.codes[labels.codes >= 0])
    if p_value is not None and copies > 1:
        p_value = float(chdtrc(len(parts) - 1, chdtri(len(parts) - 1, p_value) / copies))
    return Figure(
        title,
        help,
        Axis(time_label, (0, last * 1.02), ticks=ticks.tolist()),
        SURVIVAL_AXIS,
        curves=[observed_curve(name, part, copies) for name, part in parts.items()],
        at_risk=AtRisk(ticks, {name: at_risk(part, ticks) for name, part in parts.items()}),
        note="" if p_value is None else f"Log-rank test: {p_in_words(p_value)}.",
    )


def observed_curve(name: str, outcome: Outcome, copies: float = 1.0) -> Curve:
    """The Kaplan-Meier steps from time 0 to the last follow-up, the band's variance multiplied by `copies`."""
    curve = kaplan_meier(outcome)
    times = np.concatenate([[0], curve.times, [curve.last_time]])
    survival, low, high = (
        np.pad(np.append(1.0, values), (0, 1), "edge") for values in (curve.survival, curve.low, curve.high)
    )
    inside = (survival > 0) & (survival < 1) & (low > 0)
    spread = (np.log(low[inside]) / np.log(survival[inside])) ** np.sqrt(copies)
    low[inside], high[inside] = survival[inside] ** spread, survival[inside] ** (1 / spread)
    return Curve(name, times, survival, low, high, step=True)


def round_ticks(last: float) -> Floats:
    """Up to eight round times from 0 to `last`."""
    steps = 10.0 ** np.floor(np.log10(last / 7)) * np.array([1, 2, 5, 10])
    step = steps[last / steps < 8][0]
    ticks: Floats = np.round(np.arange(int(last / step + 1e-9) + 1) * step, 12)
    return ticks


def p_in_words(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"
