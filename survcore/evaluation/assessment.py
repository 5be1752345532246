"""Every measure of a model's held-out predictions, each with its 95% interval or the reason that there is none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from survcore.errors import InputError
from survcore.evaluation.accuracy import brier, integrated_brier, ipa, observed_expected
from survcore.evaluation.calibration import calibration_curve, calibration_slope, predicting
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.discrimination import auc, harrell_c, uno_c
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.influence import or_reason
from survcore.stats.estimate import Estimate
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction


@dataclass(frozen=True)
class Measure:
    """`absolute` measures judge risks, and so need a model that reaches the horizon; the others only rank."""

    label: str
    help: str
    compute: Callable[[Censoring, float], Estimate]
    absolute: bool = True


MEASURES = {
    "harrell_c": Measure(
        "Harrell’s C",
        "How often the patient with the earlier event had the higher risk, over all follow-up. 0.5 is chance.",
        lambda censoring, _: harrell_c(censoring.held_out).interval(),
        absolute=False,
    ),
    "uno_c": Measure(
        "Uno’s C",
        "The same up to the horizon, allowing for patients who left early.",
        lambda censoring, horizon: uno_c(censoring, horizon).interval(),
        absolute=False,
    ),
    "auc": Measure(
        "Time-dependent AUC",
        "How often a patient with the event by the horizon had a higher risk than one without. 0.5 is chance.",
        lambda censoring, horizon: auc(censoring, horizon).interval(),
        absolute=False,
    ),
    "brier": Measure(
        "Brier score",
        "The mean squared error of the risks. Lower is better.",
        lambda censoring, horizon: brier(censoring, horizon).interval(),
    ),
    "integrated_brier": Measure(
        "Integrated Brier score",
        "The Brier score averaged from time zero to the horizon.",
        lambda censoring, horizon: integrated_brier(censoring, horizon).interval(),
    ),
    "ipa": Measure(
        "IPA",
        "The share of that error removed, against giving everyone the average risk. 0 is no gain.",
        lambda censoring, horizon: ipa(censoring, horizon).interval(lowest=-np.inf),
    ),
    "observed_expected": Measure(
        "Observed / expected",
        "1 is right on average. Above 1, the predicted risks are too low.",
        observed_expected,
    ),
    "calibration_slope": Measure(
        "Calibration slope",
        "1 is ideal. Below 1, the risks are too extreme; above 1, too alike.",
        calibration_slope,
    ),
    "ici": Measure(
        "ICI",
        "The mean gap between predicted and observed risk: 0.03 is three percentage points.",
        lambda censoring, horizon: calibration_curve(censoring, horizon).ici(),
    ),
}


def measure(held_out: HeldOut, horizon: float, names: Iterable[str] = MEASURES) -> dict[str, Estimate]:
    """The named measures. A fold whose training follow-up ends before the horizon counts only towards the ranking."""
    censoring = cache(Censoring)

    def compute(chosen: Measure) -> Estimate:
        return chosen.compute(censoring(predicting(held_out, horizon) if chosen.absolute else held_out), horizon)

    return {name: or_reason(partial(compute, MEASURES[name])) for name in names}


def c_index(held_out: HeldOut) -> Estimate:
    """Harrell's C alone, which needs no horizon."""
    return or_reason(lambda: harrell_c(held_out).interval())


def assess(time: ArrayLike, event: ArrayLike, predicted_risk: ArrayLike, horizon: float) -> dict[str, Estimate]:
    """Judge any model's predictions for patients it never saw.

    Parameters
    ----------
    time, event : shape (n,)
        Follow-up, and whether it ended in the event.
    predicted_risk : shape (n,)
        Each patient's probability of the event by `horizon`, which is 1 − survival.
    horizon : float
        In the unit of `time`.

    Returns
    -------
    `harrell_c`, `uno_c`, `auc`, `brier`, `ipa`, `observed_expected`, `calibration_slope` and `ici`, each with
    `.estimate`, `.low` and `.high`. Where a measure can't be estimated these are None, and `.reason` says why.
    """
    outcome = Outcome.of(time, event)
    try:
        risk = np.asarray(predicted_risk, dtype=np.float64).reshape(-1)
    except (TypeError, ValueError) as error:
        raise InputError("Predicted risks must be numbers from 0 to 1.") from error
    if len(risk) != len(outcome) or not len(risk):
        raise InputError(f"There are {len(outcome)} times and {len(risk)} predicted risks. Give one for each patient.")
    if not ((risk >= 0) & (risk <= 1)).all():
        raise InputError(
            "Predicted risks must be probabilities from 0 to 1, with none missing. "
            "Give 1 − survival at the horizon, not a log-risk."
        )
    rows, given = np.arange(len(outcome)), CurvePrediction(np.zeros(1), risk[None, :, None], risk, np.inf)
    held_out = HeldOut(outcome, [Fold(rows, given, "all")], rows)
    return measure(held_out, checked_horizon(horizon), (name for name in MEASURES if name != "integrated_brier"))


def checked_horizon(horizon: float) -> float:
    if not 0 < horizon < np.inf:
        raise InputError(f"The horizon must be a time above zero, not {horizon:g}.")
    return float(horizon)
