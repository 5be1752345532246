"""How much each patient's risk depends on which patients happened to be in the training cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.entry import patients_of
from survcore.errors import InputError
from survcore.evaluation.schemes import Validation, make_splits
from survcore.explain.wording import risk_label
from survcore.figure import Axis, Curve, Figure, Points
from survcore.models.fitted import FittedModel
from survcore.runs.fitting import fit_models
from survcore.runs.result import Result
from survcore.stats.prediction import Prediction

REFITS = 30
_SHOWN_PATIENTS = 160
_BANDS = 10
_TAILS = (0.025, 0.975)


def shown_patients(result: Result) -> pd.DataFrame:
    """A random few of the cohort, always the same."""
    rows = np.random.default_rng(0).permutation(len(result.cohort))[:_SHOWN_PATIENTS]
    return patients_of(result.cohort).iloc[np.sort(rows)]


def refit(result: Result, name: str, number: int) -> FittedModel:
    """The named model, trained again on the bootstrap resample of this number. A search is not repeated."""
    seed = result.plan.seed + 1 + number
    rows: Ints = make_splits(result.cohort, Validation(scheme="bootstrap", resamples=2), seed)[0].train
    settings = result.model.settings if name == result.plan.model else result.plan.settings
    return fit_models(result.cohort, rows, result.plan.but(settings=settings, seed=seed), [name])[name].model


def refitted_prediction(result: Result, name: str, number: int) -> Prediction:
    """What one `refit` says of the `shown_patients`."""
    return refit(result, name, number).prediction(shown_patients(result)).since_entry()


def instability_figure(
    result: Result, name: str | None = None, horizon: float | None = None, refitted: Sequence[Prediction] = ()
) -> Figure:
    """The prediction instability plot: each patient's risk against their risks from 30 models of resampled cohorts.

    Parameters
    ----------
    result : a run
    name : one of its models; the plan's by default
    horizon : the time after entry by which risks are given; the model's own by default
    refitted : any number of `refitted_prediction`s, if they are at hand; otherwise this takes as long as 30 fits

    Examples
    --------
    >>> instability_figure(result).note  # doctest: +SKIP

    References
    ----------
    Riley and Collins 2023, doi:10.1002/bimj.202200302.
    """
    model = result.models[name or result.plan.model]
    horizon, patients = horizon or model.horizon, shown_patients(result)
    refitted = refitted or [refitted_prediction(result, model.name, number) for number in range(REFITS)]
    reaching = [each.risk([horizon])[:, 0] for each in refitted if horizon <= each.last_time]
    if not reaching:
        raise InputError("No resample has a patient who was followed that long. Choose an earlier time.")
    own, others = model.prediction(patients).since_entry().risk([horizon])[:, 0], np.array(reaching)
    ends, label = np.array([0, min(1.0, 1.05 * max(own.max(), others.max())) or 1]), risk_label(model, horizon)
    middles, low, high = _bands(own, others)
    return Figure(
        "How stable the risks are",
        f"{label}. Each column of points is one patient, predicted again by models trained on resampled cohorts. The "
        "closer to the diagonal, the less the risk owes to chance.",
        Axis("Risk from this model", (0, ends[1]), percent=True),
        Axis("Risk from each resample’s model", (0, ends[1]), percent=True),
        curves=[
            Curve("", ends, ends, colour=0),
            Curve("95% of the points", middles, low, dashed=True, colour=1),
            Curve("", middles, high, dashed=True, colour=1),
        ],
        points=[Points("", np.tile(own, len(others)), others.ravel(), colour="grey")],
        note=f"Over {len(others)} resamples and {len(own)} patients, a risk moves by "
        f"{100 * np.abs(others - own).mean():.1f} percentage points on average (mean absolute prediction error).",
    )


def _bands(own: Floats, others: Floats) -> Floats:
    """Among patients of like risk: that risk, and the two ends of the middle 95% of their resamples' risks."""
    groups = np.array_split(np.argsort(own), min(_BANDS, len(own)))
    shifts = [[0, *np.quantile(others[:, rows] - own[rows], _TAILS)] for rows in groups]
    return np.asarray((np.transpose(shifts) + [own[rows].mean() for rows in groups]).clip(0, 1))
