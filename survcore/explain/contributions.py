"""Why a patient's risk differs from a reference patient's, shared out among the original columns."""

from math import comb

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints, row_slices
from survcore.explain.hazards import event_scores, is_proportional
from survcore.explain.patient import risk_by
from survcore.explain.values import OnePatient, is_wide, one_row, value_labels
from survcore.explain.wording import caveat_note, percent, risk_label
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.models.abilities import Differentiable
from survcore.models.fitted import FittedModel

_MOST_EXACT_COLUMNS = 11
_SAMPLED_ROWS = 6000
_BLOCK_CELLS = 2**21
_PATH_STEPS = 64
_MOST_BARS = 12


def contributions(
    model: FittedModel, patient: OnePatient, reference: OnePatient | None = None, horizon: float | None = None
) -> pd.Series:
    """Each column's Shapley value: its share in the difference between two patients.

    They are exact where few columns differ, and from sampled orders where more do. With more than 100 columns and a
    model that has a gradient, they are integrated gradients, and always share out the event's constant log-risk.

    Parameters
    ----------
    model : from `run` or `load_model`
    patient, reference : each a frame of one row, a Series or a dict
        The reference is the typical patient by default, and takes the patient's entry
    horizon : with one, the shares sum to the difference in risk by then; without, to that in `model.predict`

    Examples
    --------
    >>> contributions(model, patient, horizon=1826).sum()  # doctest: +SKIP

    References
    ----------
    Štrumbelj and Kononenko 2014, doi:10.1007/s10115-013-0679-x; Sundararajan et al. 2017, arXiv:1703.01365.
    """
    encoder = model.encoder
    start = model.encode(encoder.reference() if reference is None else one_row(reference))[0]
    end = model.encode(one_row(patient))[0]
    differing = np.unique(encoder.source[start != end])
    shares = np.zeros(len(encoder.inputs))
    if _follows_gradient(model):
        shares += _integrated_gradients(model, start, end)
    elif len(differing):
        shapley = _exact if len(differing) <= _MOST_EXACT_COLUMNS else _sampled
        shares[differing] = shapley(_Mixtures(model, start, end, differing, model.entry_of(patient), horizon))
    if (size := np.abs(shares).sum()) and (_follows_gradient(model) or not horizon):
        shares += (_difference(model, start, end, model.entry_of(patient)) - shares.sum()) * np.abs(shares) / size
    return pd.Series(shares, index=encoder.inputs, name="contribution")


def _follows_gradient(model: FittedModel) -> bool:
    return is_wide(model) and model.can(Differentiable)


def _difference(model: FittedModel, start: Floats, end: Floats, entry: Floats | None) -> float:
    """In log-risk. What rounding and a path's finite steps leave over of it goes to the columns by their size."""
    before, after = (
        event_scores(model, x[None])[0][0, 0]
        if _follows_gradient(model)
        else model.predict_encoded(x[None], entry).score()[0]
        for x in (start, end)
    )
    return float(after - before)


def _integrated_gradients(model: FittedModel, start: Floats, end: Floats) -> Floats:
    path = start + np.outer((np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS, end - start).astype(np.float32)
    return np.bincount(model.encoder.source, model.gradient(path).mean(axis=0) * (end - start)).astype(float)


class _Mixtures:
    """Risks or log-risks of patients who take some of the differing columns from `end` and the rest from `start`."""

    def __init__(
        self,
        model: FittedModel,
        start: Floats,
        end: Floats,
        differing: Ints,
        entry: Floats | None,
        horizon: float | None,
    ) -> None:
        self.model, self.start, self.end, self.count = model, start, end, len(differing)
        self.entry, self.horizon = entry, horizon
        # The two agree in every other column, so it doesn't matter which switch those follow.
        self.switch = np.searchsorted(differing, model.encoder.source).clip(max=self.count - 1)

    def __call__(self, taken: Bools) -> Floats:
        entry = None if self.entry is None else self.entry.repeat(len(taken))
        prediction = self.model.predict_encoded(np.where(taken[:, self.switch], self.end, self.start), entry)
        return prediction.since_entry().risk([self.horizon])[:, 0] if self.horizon else prediction.score()


def _exact(mixtures: _Mixtures) -> Floats:
    count, subsets = mixtures.count, np.arange(2**mixtures.count)
    bits = 1 << np.arange(count)
    taken = (subsets[:, None] & bits) > 0
    values = mixtures(taken)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])[taken.sum(axis=1)]
    return np.asarray(weights @ (values[subsets[:, None] | bits] - values[:, None]))


def _sampled(mixtures: _Mixtures) -> Floats:
    """Each order is also run backwards, which is exact for interactions between two columns."""
    count = mixtures.count
    turns = np.random.default_rng(0).random((max(1, _SAMPLED_ROWS // (2 * count)), count)).argsort(axis=1)
    turns = np.concatenate([turns, count - 1 - turns])
    order, taken = np.divmod(np.arange(len(turns) * (count + 1)), count + 1)
    blocks = row_slices(len(order), len(mixtures.start), _BLOCK_CELLS)
    values = np.concatenate([mixtures(turns[order[rows]] < taken[rows, None]) for rows in blocks])
    return np.asarray(np.take_along_axis(np.diff(values.reshape(len(turns), -1)), turns, axis=1).mean(axis=0))


def contributions_figure(
    model: FittedModel, patient: pd.DataFrame, shares: pd.Series, horizon: float | None = None
) -> Figure:
    """The largest of a patient's `contributions` at this horizon against the typical patient, and the rest's sum."""
    ordered = shares.iloc[np.argsort(-shares.abs().to_numpy(), kind="stable")]
    shown, rest = ordered.iloc[:_MOST_BARS], ordered.iloc[_MOST_BARS:]
    labels = value_labels(model, patient, list(shown.index))
    values = shown.to_numpy()
    if len(rest):
        labels, values = [*labels, f"The other {len(rest):,} together"], np.append(values, rest.sum())
    places, (axis, note) = np.arange(len(values), dtype=float), _scale(model, patient, shares.sum(), horizon)
    return Figure(
        "Why this risk",
        "How each value moves this patient away from the typical patient, who has the median or commonest value of "
        f"every predictor{' and the same entry' if model.entries else ''}. These are associations, not causes.",
        axis,
        Axis(categories=labels),
        bars=[
            Bars(name, values[side], places[side], colour=colour)
            for name, side, colour in (("Raises it", values > 0, 1), ("Lowers it", values <= 0, 0))
            if side.any()
        ],
        references=[Reference("x", 0)],
        note=note,
    )


def _scale(model: FittedModel, patient: pd.DataFrame, total: float, horizon: float | None) -> tuple[Axis, str]:
    """The axis and the note that say what has been shared out."""
    if horizon and not _follows_gradient(model):
        risk = risk_by(model, patient, horizon).item()
        return Axis("Change in risk (percentage points)", percent=True), (
            f"The bars sum to {100 * total:+.1f} points. {risk_label(model, horizon)}: from the typical patient’s "
            f"{percent(risk - total)} to this patient’s {percent(risk)}. {caveat_note(model)}".strip()
        )
    summed = f"The bars sum to {total:+.2f}"
    ratio = f"{summed}: a hazard {np.exp(total):.2f} times the typical patient’s"
    if is_proportional(model) and (_follows_gradient(model) or not model.entries):
        return Axis("Contribution to the log hazard ratio"), f"{ratio}."
    if _follows_gradient(model):
        note = f"{ratio}, on average over follow-up and among those still free of any event. That is not the risk."
        return Axis("Contribution to the event’s mean log hazard ratio"), note
    return Axis(
        "Contribution to the score that ranks patients"
    ), f"{summed}. The score is not the risk at any one time."
