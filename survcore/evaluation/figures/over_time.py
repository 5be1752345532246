"""How a predictor's observed effect changes over follow-up."""

import numpy as np
import pandas as pd

from survcore.evaluation.figures.curves import p_in_words
from survcore.evaluation.proportionality import MOST_PATIENTS
from survcore.evaluation.review import Review
from survcore.figure import Axis, Curve, Figure, Points, Reference, brief
from survcore.stats.estimate import Z95

_MOST_CONTRASTS = 3
_RATIO_TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
_LEAST_SPAN = np.log(2.2)


def proportionality_figure(review: Review, predictor: str | None = None) -> Figure:
    """For the named predictor, or else the one with the best evidence of a change."""
    found, spec, outcome = review.proportionality, review.cohort.spec, review.cohort.outcome
    test = found.tests[predictor] if predictor else found.strongest
    effects = sorted(found.over_time(test.predictor), key=lambda effect: effect.standard_errors[0])[:_MOST_CONTRASTS]
    time_label, per = spec.time_axis(float(outcome.time.max()))
    start, last = 0.0 if outcome.entry is None else float(outcome.entry.min()) / per, effects[0].times[-1] / per
    ends, farthest = np.array([start, start + 1.1 * (last - start)]), np.log(_RATIO_TICKS[-1])
    curves, points, widest = [], [], _LEAST_SPAN
    for place, effect in enumerate(effects):
        margin = Z95 * effect.standard_errors
        logs = np.clip([effect.log_ratios + side * margin for side in (0, -1, 1)], -farthest, farthest)
        widest, overall = max(widest, np.abs(logs).max()), np.exp(np.clip(effect.overall, -farthest, farthest))
        aside = 0.01 * (last - start) * place
        points.append(Points(brief(effect.contrast, 40), effect.times / per + aside, *np.exp(logs), colour=place))
        curves.append(Curve("", ends, np.full(2, overall), dashed=True, colour=place))
    limits = (float(np.exp(-1.05 * widest)), float(np.exp(1.05 * widest)))
    strongest = "" if predictor or len(found.tests) == 1 else f"; the smallest of {len(found.tests)} tests"
    return Figure(
        f"Effect of {brief(spec.column_in_words(test.predictor), 40)} over time",
        "The observed hazard ratio in each fifth of the events, with 95% intervals, all else being equal. Under "
        "proportional hazards the points stay near the dashed line. "
        + ("This model assumes that they do." if review.constant_effects else "This model does not assume that."),
        Axis(time_label, (ends[0], ends[1])),
        Axis("Hazard ratio", limits, log=True, ticks=[tick for tick in _RATIO_TICKS if limits[0] <= tick <= limits[1]]),
        curves=curves,
        points=points,
        references=[Reference("y", 1)],
        note=f"Grambsch-Therneau test of a constant effect: {p_in_words(test.p_value)}{strongest}.",
    )


def proportionality_table(review: Review) -> pd.DataFrame:
    """Each predictor's test, as text."""
    rows = [
        (review.cohort.spec.column_in_words(name), f"{test.chi_squared:.2f}", test.freedom, p_in_words(test.p_value))
        for name, test in review.proportionality.tests.items()
    ]
    return pd.DataFrame(rows, columns=["Predictor", "χ²", "Degrees of freedom", "Constant effect"]).astype(str)


def proportionality_note(review: Review) -> str:
    """What belongs under that table."""
    found, cohort = review.proportionality, review.cohort
    note = (
        "Grambsch-Therneau tests, from a Cox model with a linear term for each number. A small p-value means that the "
        "effect changes over time; among many predictors, one in twenty is below 0.05 by chance."
    )
    if cohort.predictors[list(found.tests)].isna().any(axis=None):
        note += " Gaps were given the median or the commonest level, where R’s cox.zph would drop those patients."
    if len(found.tests) < cohort.predictors.shape[1]:
        note += f" Only {len(found.tests):,} of the {cohort.predictors.shape[1]:,} predictors could be tested."
    return note + (f" A random {MOST_PATIENTS:,} patients were used." if found.patients < len(cohort) else "")
