"""Every measure of a model's held-out predictions, each with its 95% interval or the reason that there is none."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from survcore.errors import InputError
from survcore.evaluation.accuracy import brier, integrated_brier, ipa, observed_expected
from survcore.evaluation.calibration import calibration_curve, calibration_slope, predicting
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.dependent_censoring import needed_groups
from survcore.evaluation.discrimination import auc, harrell_c, uno_c
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.influence import or_reason
from survcore.stats.estimate import Estimate
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import CurvePrediction


@dataclass(frozen=True)
class Measure:
    """A measure's name, how to read it, and how to compute it at a horizon.

    `absolute` measures judge risks, and so need a model that reaches the horizon; the others only rank. Some have
    another name, `if_competing`, when there is a competing event.
    """

    label: str
    help: str
    compute: Callable[[Censoring, float], Estimate]
    absolute: bool = True
    if_competing: str = ""

    def name_for(self, outcome: Outcome) -> str:
        """What it is called on this outcome."""
        return self.if_competing if self.if_competing and outcome.has_competing else self.label


MEASURES = {
    "harrell_c": Measure(
        "Harrell’s C",
        "How often the patient with the earlier event had the higher risk, over all follow-up. 0.5 is chance.",
        lambda censoring, _: harrell_c(censoring.held_out).interval(),
        absolute=False,
        if_competing="Wolbers’ C",
    ),
    "uno_c": Measure(
        "Uno’s C",
        "The same up to the horizon, allowing for patients who left early.",
        lambda censoring, horizon: uno_c(censoring, horizon).interval(),
        absolute=False,
        if_competing="Wolbers’ C, weighted",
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
    """The named measures.

    A fold whose training follow-up ends before the horizon counts only towards the ranking, and a group of whom no one
    was followed to the horizon only towards Harrell's C.
    """
    censoring = cache(Censoring)
    ranked, judged = cache(partial(held_out.followed_to, horizon)), cache(partial(predicting, held_out, horizon))

    def compute(name: str) -> Estimate:
        chosen = judged() if MEASURES[name].absolute else held_out if name == "harrell_c" else ranked()
        return MEASURES[name].compute(censoring(chosen), horizon)

    return {name: or_reason(partial(compute, name)) for name in names}


def c_index(held_out: HeldOut) -> Estimate:
    """Harrell's C alone, which needs no horizon."""
    return or_reason(lambda: harrell_c(held_out).interval())


def assess(
    time: ArrayLike,
    event: ArrayLike,
    predicted_risk: ArrayLike,
    horizon: float,
    competing: ArrayLike | None = None,
    *,
    proportional_hazards: bool = True,
) -> dict[str, Estimate]:
    """Judge any model's risks for patients it never saw.

    Censoring is allowed for by weights. Where it depends on the predicted risk enough to matter, they are estimated
    within bands of risk. A band of whom no one was followed to the horizon is left out of all but `harrell_c`, with a
    warning.

    Parameters
    ----------
    time, event : shape (n,)
        Follow-up, and whether it ended in the event. With late entry, count the time from each patient's entry.
    predicted_risk : shape (n,)
        Each patient's probability of the event by `horizon`. Without a competing event, that is 1 − survival.
    horizon : float
        In the unit of `time`.
    competing : shape (n,), optional
        Whose follow-up ended in a competing event. They are then known not to have had the event: the observed risk is
        Aalen and Johansen's, both C-indices are Wolbers', and the slope and ICI come from pseudo-values.
    proportional_hazards : bool
        False for a model whose curves can cross. Its slope and ICI then also come from pseudo-values, which judge the
        horizon alone, instead of from a Cox regression.

    Returns
    -------
    `harrell_c`, `uno_c`, `auc`, `brier`, `ipa`, `observed_expected`, `calibration_slope` and `ici`, each with
    `.estimate` and the 95% limits `.low` and `.high`. Where a measure can't be estimated these are None, and `.reason`
    says why.

    Examples
    --------
    >>> time, event, risk = [1, 2, 3, 6, 7], [1, 0, 1, 0, 0], [0.9, 0.2, 0.3, 0.4, 0.1]
    >>> found = assess(time, event, risk, horizon=5, competing=[0, 1, 0, 0, 0])
    >>> round(found["auc"].estimate, 3), round(found["brier"].estimate, 3)
    (0.833, 0.142)

    References
    ----------
    McLernon et al. 2023, Annals of Internal Medicine 176:105. With competing events, van Geloven et al. 2022, BMJ
    377:e069249.
    """
    outcome, horizon = Outcome.of(time, event, competing), checked_horizon(horizon)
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
    # Proportional hazards let the one risk speak for earlier times; otherwise it is known only at the horizon.
    times = np.array([0.0] if proportional_hazards else [0.0, horizon])
    curves = np.outer(risk, times == times[-1])[None]
    rows, given = np.arange(len(outcome)), CurvePrediction(times, curves, risk, np.inf)
    held_out = HeldOut(outcome, [Fold(rows, given, "all")], rows)
    held_out = replace(held_out, follow_up=needed_groups(held_out, [], horizon))
    if unfollowed := held_out.unfollowed_patients(horizon):
        warnings.warn(f"Of {unfollowed}, none was followed to the horizon. They are left out.", stacklevel=2)
    return measure(held_out, horizon, (name for name in MEASURES if name != "integrated_brier"))


def checked_horizon(horizon: float) -> float:
    """The horizon as a float, or an error."""
    if not 0 < horizon < np.inf:
        raise InputError(f"The horizon must be a time above zero, not {horizon:g}.")
    return float(horizon)
