"""Figures that judge the predicted risks. Each raises NotEstimable where the data can't give it."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from survcore.arrays import Floats
from survcore.evaluation.accuracy import brier, net_benefit, null_brier
from survcore.evaluation.calibration import calibration_curve, predicting
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.discrimination import auc
from survcore.evaluation.figures.curves import named_event
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable, Statistic
from survcore.evaluation.review import Review
from survcore.figure import Axis, Bars, Curve, Figure, Reference

_TIMES = 20
# Before this many have happened, an interval means little.
_FEWEST_EVENTS = 5


def calibration_figure(review: Review) -> Figure:
    """Observed against predicted risk at the horizon, over the spread of the risks."""
    risk = predicting(review.main, review.horizon).risk(review.horizon)
    curves = [_calibration(review, review.name)]
    for other in list(review.titles)[1:]:
        with suppress(NotEstimable):
            curves.append(_calibration(review, other))
    top = min(1.0, 1.15 * max(max(curve.x.max(), curve.y.max()) for curve in curves))
    counts, edges = np.histogram(risk, bins=50, range=(0, top))
    heights = 0.12 * top * counts / counts.max()
    spread = Bars("Spread of risks", edges[1:] - top / 100, heights, width=top / 55, colour="grey")
    diagonal = np.array([0, top])
    return Figure(
        f"Calibration at {review.when}",
        "Where the curve follows the dashed line, groups of patients had the risk that was predicted for them; "
        "shading is its 95% interval. "
        "The bars, on a scale of their own, show where the predicted risks lie.",
        Axis(review.caveated(f"Predicted risk of {review.cohort.spec.event_in_words}"), (0, top), percent=True),
        Axis("Observed risk", (0, top), percent=True),
        curves=[*curves, Curve("Perfect", diagonal, diagonal, dashed=True, colour="grey")],
        bars=[spread],
    )


def _calibration(review: Review, name: str) -> Curve:
    held_out = predicting(review.held_out[name], review.horizon)
    curve = calibration_curve(Censoring(held_out), review.horizon)
    ends = np.quantile(held_out.risk(review.horizon), [0.01, 0.99]).clip(0, 1 - 1e-9)
    predicted = np.linspace(ends[0], ends[1], 100)
    observed, low, high = curve.at(predicted)
    band = (low, high) if name == review.name else (None, None)
    return Curve(review.titles[name], predicted, observed, *band)


def decision_figure(review: Review) -> Figure:
    """Net benefit over the risks at which one might act (Vickers and Elkin 2006)."""
    horizon = review.horizon
    censoring = Censoring(predicting(review.main, horizon))
    risks = {title: predicting(review.held_out[name], horizon).risk(horizon) for name, title in review.titles.items()}
    highest = float(np.clip(1.1 * max(np.quantile(risk, 0.99) for risk in risks.values()), 1e-3, 0.95))
    thresholds = np.linspace(0, highest, 96)
    curves = [
        Curve(title, thresholds, net_benefit(censoring, horizon, risk, thresholds)) for title, risk in risks.items()
    ]
    everyone = net_benefit(censoring, horizon, np.ones(len(censoring.held_out.rows)), thresholds)
    curves.append(Curve("Treat all", thresholds, everyone, colour="grey", dashed=True))
    curves.append(Curve("Treat none", thresholds, np.zeros(len(thresholds)), colour="grey"))
    return Figure(
        f"Decision curve at {review.when}",
        "Find the risk at which you would act. The model helps there if its curve is above both grey lines.",
        Axis(review.caveated("Risk at which to act"), (0, highest), percent=True),
        Axis("Net benefit", (-0.1 * everyone[0], 1.08 * everyone[0])),
        curves=curves,
    )


def auc_figure(review: Review) -> Figure:
    """The AUC at times up to the horizon, each ranking by the risk at that time."""
    time_label, per = review.time_axis(review.horizon)
    curves = [
        _over_time(review, name, review.held_out[name].followed_to(review.horizon), auc) for name in review.titles
    ]
    return Figure(
        "AUC over time",
        f"How well the model tells those who have had {named_event(review.cohort.spec)} by each time from those "
        "who have not. The dotted line is chance; shading is the 95% interval.",
        Axis(time_label, (0, 1.02 * review.horizon / per)),
        Axis("AUC", (min(0.4, *(curve.y.min() for curve in curves)), 1)),
        curves=curves,
        references=[Reference("y", 0.5)],
    )


def brier_figure(review: Review) -> Figure:
    """The Brier score at times up to the horizon, beside that of giving everyone the observed risk."""
    time_label, per = review.time_axis(review.horizon)
    judged = {name: predicting(review.held_out[name], review.horizon) for name in review.titles}
    curves = [_over_time(review, name, held_out, brier) for name, held_out in judged.items()]
    null = _over_time(review, review.name, judged[review.name], lambda censoring, time, _: null_brier(censoring, time))
    return Figure(
        "Brier score over time",
        "The error of the predicted risks at each time. A useful model stays under the dashed line; "
        "shading is the 95% interval.",
        Axis(time_label, (0, 1.02 * review.horizon / per)),
        Axis(review.caveated("Brier score")),
        curves=[*curves, Curve("Average risk for everyone", null.x, null.y, dashed=True, colour="grey")],
    )


def _over_time(
    review: Review, name: str, held_out: HeldOut, score: Callable[[Censoring, float, Floats], Statistic]
) -> Curve:
    """One model's measure, with a band if it is the model under review."""
    censoring, judged, found = Censoring(held_out), held_out.outcome[held_out.patients], []
    times = np.linspace(0, review.horizon, _TIMES + 1)[1:]
    times = times[np.searchsorted(np.sort(judged.time[judged.event]), times, side="right") >= _FEWEST_EVENTS]
    for time, risk in zip(times, held_out.risks(times), strict=False):
        with suppress(NotEstimable):
            found.append((time, *score(censoring, time, risk).interval().numbers()))
    if len(found) < 2:
        raise NotEstimable("too few held-out patients had the event before the horizon")
    x, y, *band = np.array(found).T
    return Curve(
        review.titles[name], x / review.time_axis(review.horizon)[1], y, *(band if name == review.name else ())
    )
