"""Why a patient's log-risk differs from a reference patient's, shared out among the original columns."""

from math import comb

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats, Ints
from survcore.explain.patient import is_wide, one_row, value_labels
from survcore.figure import Axis, Bars, Figure, Reference
from survcore.models.abilities import Differentiable
from survcore.models.fitted import FittedModel

_MOST_EXACT_COLUMNS = 11
_SAMPLED_ROWS = 6000
_PATH_STEPS = 64
_MOST_BARS = 12


def contributions(model: FittedModel, patient: pd.DataFrame, reference: pd.DataFrame | None = None) -> pd.Series:
    """By column; they sum to the patient's log-risk less that of `reference`, the typical patient by default.

    These are Shapley values: exact where few columns differ, from sampled orders where more do, and in their
    continuous form, integrated gradients, for wide data.
    """
    encoder = model.encoder
    start = model.encode(encoder.reference() if reference is None else one_row(reference))[0]
    end = model.encode(one_row(patient))[0]
    differing = np.unique(encoder.source[start != end])
    shares = np.zeros(len(encoder.inputs))
    if is_wide(model) and model.can(Differentiable):
        path = start + np.outer((np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS, end - start).astype(np.float32)
        shares += np.bincount(encoder.source, model.gradient(path).mean(axis=0) * (end - start))
    elif len(differing):
        shapley = _exact if len(differing) <= _MOST_EXACT_COLUMNS else _sampled
        shares[differing] = shapley(_Mixtures(model, start, end, differing))
    # What rounding and the path's finite steps leave over goes to the columns by the size of their share.
    if size := np.abs(shares).sum():
        difference = (model.predict_encoded(end[None]).score() - model.predict_encoded(start[None]).score())[0]
        shares += (difference - shares.sum()) * np.abs(shares) / size
    return pd.Series(shares, index=encoder.inputs, name="contribution")


class _Mixtures:
    """Log-risks of patients who take some of the differing columns from `end` and the rest from `start`."""

    def __init__(self, model: FittedModel, start: Floats, end: Floats, differing: Ints) -> None:
        self.model, self.start, self.end, self.count = model, start, end, len(differing)
        # The two agree in every other column, so it doesn't matter which switch those follow.
        self.switch = np.searchsorted(differing, model.encoder.source).clip(max=self.count - 1)

    def __call__(self, taken: Bools) -> Floats:
        return self.model.predict_encoded(np.where(taken[:, self.switch], self.end, self.start)).score()


def _exact(mixtures: _Mixtures) -> Floats:
    count, subsets = mixtures.count, np.arange(2**mixtures.count)
    bits = 1 << np.arange(count)
    taken = (subsets[:, None] & bits) > 0
    log_risk = mixtures(taken)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])[taken.sum(axis=1)]
    return np.asarray(weights @ (log_risk[subsets[:, None] | bits] - log_risk[:, None]))


def _sampled(mixtures: _Mixtures) -> Floats:
    """Each order is also run backwards, which is exact for interactions between two columns."""
    count = mixtures.count
    turns = np.random.default_rng(0).random((_SAMPLED_ROWS // (2 * count), count)).argsort(axis=1)
    turns = np.concatenate([turns, count - 1 - turns])
    taken = turns[:, None, :] < np.arange(count + 1)[:, None]
    steps = np.diff(mixtures(taken.reshape(-1, count)).reshape(len(turns), -1))
    return np.asarray(np.take_along_axis(steps, turns, axis=1).mean(axis=0))


def contributions_figure(model: FittedModel, patient: pd.DataFrame, shares: pd.Series) -> Figure:
    """The largest of a patient's `contributions` against the typical patient, and the sum of the rest."""
    ordered = shares.iloc[np.argsort(-shares.abs().to_numpy(), kind="stable")]
    shown, rest = ordered.iloc[:_MOST_BARS], ordered.iloc[_MOST_BARS:]
    labels = value_labels(model, patient, list(shown.index))
    values = shown.to_numpy()
    if len(rest):
        labels, values = [*labels, f"The other {len(rest):,} together"], np.append(values, rest.sum())
    places = np.arange(len(values), dtype=float)
    return Figure(
        "Why this risk",
        "How each value moves this patient’s risk away from that of the typical patient, who has the median or "
        "commonest value of every column. These are associations, not causes.",
        Axis("Contribution to the log hazard ratio"),
        Axis(categories=labels),
        bars=[
            Bars(name, values[side], places[side], colour=colour)
            for name, side, colour in (("Raises the risk", values > 0, 1), ("Lowers the risk", values <= 0, 0))
            if side.any()
        ],
        references=[Reference("x", 0)],
        note=f"The bars sum to {shares.sum():+.2f}: a hazard {np.exp(shares.sum()):.2f} times the typical patient’s.",
    )
