"""The code into which an autoencoder compresses each patient, and what it rebuilds from that code."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats
from survcore.data.cohort import Cohort
from survcore.data.spec import CohortSpec
from survcore.evaluation.figures.curves import observed_figure
from survcore.explain.patient import risk_by
from survcore.explain.values import OnePatient, one_row
from survcore.explain.wording import caveat_note, span_words
from survcore.figure import PALETTE, Axis, Curve, Figure, Points
from survcore.models.abilities import Reconstructs
from survcore.models.fitted import FittedModel
from survcore.stats.outcome import Outcome
from survcore.tables.values import is_number, levels_of

_MOST_LISTED_COLUMNS = 30
_MOST_GROUPS = 2 * len(PALETTE)
RISK, TIME, EVENT = "Predicted risk", "Survival time", "Event or not"
_FLATTERING = "The map was learnt from these patients’ outcomes, so it parts them better than it would new patients."


def _reconstructing(model: FittedModel) -> Reconstructs:
    return model.ability(Reconstructs, "latent space. Train the autoencoder to see one")


def latent_codes(model: FittedModel, patients: pd.DataFrame) -> pd.DataFrame:
    """A row for each patient: `code_1` onwards, and `map_x` and `map_y`, the codes' first two principal components."""
    codes = _reconstructing(model).transform(model.encode(patients))
    centred = np.pad(codes - codes.mean(axis=0), ((0, 0), (0, max(0, 2 - codes.shape[1]))))
    x, y = (centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]).T
    table = pd.DataFrame(codes, columns=[f"code_{number + 1}" for number in range(codes.shape[1])])
    return table.assign(map_x=x, map_y=y)


def colourings(model: FittedModel, cohort: Cohort | None) -> list[str]:
    """What the map can be coloured by: the risk, any outcome, and each column."""
    return list(dict.fromkeys([RISK, TIME, EVENT, *cohort.columns] if cohort else [RISK, *model.encoder.inputs]))


def colouring(model: FittedModel, patients: pd.DataFrame, cohort: Cohort | None, name: str) -> tuple[pd.Series, str]:
    """For one of the `colourings`, each patient's value and a note on it. The patients are the cohort's, if given."""
    if name == RISK:
        risks = 100 * risk_by(model, patients, model.horizon)
        return pd.Series(risks, name=f"Risk {span_words(model, model.horizon)}, %"), caveat_note(model)
    if cohort and name == TIME:
        time = cohort.outcome.since_entry().time
        label, per = model.spec.time_axis(time.max())
        note = f"{_FLATTERING} For a patient without the event, the time is that of the last contact."
        return pd.Series(time / per, name=label), note
    if cohort and name == EVENT:
        endings = ["No event seen", "Event", "Competing event"][: 2 + cohort.outcome.has_competing]
        return pd.Series(pd.Categorical.from_codes(cohort.outcome.status.astype(int), endings)), _FLATTERING
    return (cohort.columns if cohort else patients)[name].rename(model.spec.column_in_words(name)), ""


def latent_figure(codes: pd.DataFrame, ids: Sequence[str], colour: pd.Series, note: str = "") -> Figure:
    """The map of `latent_codes`, coloured by a named series with a number or a category for each patient."""
    x, y, names = codes["map_x"].to_numpy(), codes["map_y"].to_numpy(), np.asarray(ids, dtype=object)

    def layer(name: str, rows: Bools) -> Points:
        return Points(name, x[rows], y[rows], ids=names[rows].tolist())

    known = colour.notna().to_numpy()
    if is_number(colour):
        points = [replace(layer("", known), values=colour.to_numpy(dtype=float)[known], scale=str(colour.name))]
    else:
        level, levels = levels_of(colour)
        common = np.sort(np.argsort(-np.bincount(level[known]), kind="stable")[:_MOST_GROUPS])
        points = [layer(levels[code], level == code) for code in common]
        known = np.isin(level, common)
    if not known.all():
        points.append(replace(layer("Missing or rare", ~known), colour="grey"))
    spread = codes.filter(like="code_").var(ddof=0).sum()
    shown = f"These two directions show {(x.var() + y.var()) / spread:.0%} of the codes’ variation." if spread else ""
    return Figure(
        "Map of patients",
        "Each point is a patient. Those whom the autoencoder sums up alike lie close together.",
        Axis("First principal component of the code"),
        Axis("Second principal component"),
        points=points,
        note=f"{shown} {note}".strip(),
    )


def selection_figure(outcome: Outcome, selected: Bools, spec: CohortSpec) -> Figure:
    """What was observed in the selected training patients and in the others."""
    groups = pd.Categorical.from_codes((~selected).astype(int), [f"Selected ({selected.sum():,})", "The others"])
    title = f"{'Risk' if outcome.has_competing else 'Survival'} of the selected patients"
    figure = observed_figure(outcome, spec, groups, title)
    note = "The map was learnt from these patients’ outcomes, so a gap here is flattering, and no test is shown."
    return replace(figure, note=note)


def reconstruction_figure(model: FittedModel, patient: OnePatient) -> Figure:
    """A patient's encoded input beside what is rebuilt from their code, each as a share of its column's range."""
    encoder = model.encoder
    given, typical = model.encode(one_row(patient)), encoder.transform(encoder.reference())
    rebuilt, ranges = _reconstructing(model).reconstruct(given), (encoder.high - encoder.low)[encoder.source]
    # A marker of gaps and a category's levels run from 0 to 1.
    is_value = np.diff(encoder.source, prepend=-1) > 0
    both: Floats = (np.concatenate([given, rebuilt]) - typical) / np.where(is_value & (ranges > 0), ranges, 1)
    title, distance = "Input and reconstruction", "distance from typical, as a share of the range"
    missed, whole = np.square(both[0] - both[1]).sum(), np.square(both[0]).sum()
    note = f"The squared error is {missed / whole:.0%} of that from guessing typical values." if whole else ""
    if given.shape[1] <= _MOST_LISTED_COLUMNS:
        places = np.arange(given.shape[1], dtype=float)
        return Figure(
            title,
            "The closer each pair of points, the better the code has kept that column.",
            Axis(distance.capitalize(), percent=True),
            Axis(categories=_encoded_in_words(model)),
            points=[Points(name, values, places) for name, values in zip(("Input", "Rebuilt"), both, strict=True)],
            note=note,
        )
    ends = np.array([both.min(), both.max()])
    return Figure(
        title,
        f"Each point is a column: its {distance}. Those on the line were rebuilt exactly.",
        Axis(f"Input: {distance}", percent=True),
        Axis("Rebuilt", percent=True),
        curves=[Curve("", ends, ends, dashed=True, colour="grey")],
        points=[Points("", both[0], both[1], ids=_encoded_in_words(model))],
        note=note,
    )


def _encoded_in_words(model: FittedModel) -> list[str]:
    """Each encoded column's name starts with that of its original, whose label takes its place."""
    originals = model.encoder.inputs[model.encoder.source]
    pairs = zip(originals, model.encoder.names, strict=True)
    return [model.spec.column_in_words(own, with_unit=False) + name.removeprefix(own) for own, name in pairs]
