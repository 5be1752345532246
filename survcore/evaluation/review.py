"""A validation seen at one horizon: what the verdict, the figures and the report are made from."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from survcore.data.cohort import Cohort
from survcore.evaluation.assessment import MEASURES, checked_horizon, measure
from survcore.evaluation.comparison import Pairing
from survcore.evaluation.dependent_censoring import censored_alike
from survcore.evaluation.figures.curves import named_event
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.proportionality import Proportionality
from survcore.messages import listing
from survcore.models.registry import YARDSTICK
from survcore.models.risk_groups import RiskGroups
from survcore.stats.estimate import Estimate

EXTERNAL = "external"
"""The label of an external validation's one fold."""


@dataclass(frozen=True, eq=False)
class Review:
    """A validation's measures at one horizon. A `Result` holds the predictions, and `Findings` put this into words.

    Attributes
    ----------
    titles : dict
        By model name, the one under review first.
    held_out : dict
        By model name; empty without validation. All are given the first one's model of censoring.
    caveat : str
        The condition under which the risks hold, if a competing event was censored.
    seen, overlaps : bool
        Whether an "external" table turns out to be the model's own, or to share many patients with that.
    rivals : dict
        The titles of further keys of `held_out`, which are only compared with the model.
    constant_effects : bool
        Whether the model assumes proportional hazards.
    risk_groups : RiskGroups or None
        The model's, if it has cut points.
    """

    cohort: Cohort
    titles: dict[str, str]
    held_out: dict[str, HeldOut]
    horizon: float
    caveat: str = ""
    seen: bool = False
    rivals: dict[str, str] = field(default_factory=dict)
    constant_effects: bool = True
    risk_groups: RiskGroups | None = None
    overlaps: bool = False

    def __post_init__(self) -> None:
        checked_horizon(self.horizon)
        object.__setattr__(self, "held_out", censored_alike(self.held_out, self.name, self.cohort, self.horizon))

    def __repr__(self) -> str:
        return f"Review({self.titles[self.name]} at {self.when})"

    @property
    def name(self) -> str:
        """Of the model under review."""
        return next(iter(self.titles))

    @property
    def main(self) -> HeldOut:
        """That model's predictions."""
        return self.held_out[self.name]

    @property
    def external(self) -> bool:
        """Whether a finished model is judged on another table."""
        return self.main.folds[0].label == EXTERNAL

    @property
    def flattered(self) -> bool:
        """Whether the model was fitted to some or all of the patients who judge it."""
        return self.seen or self.overlaps

    @property
    def when(self) -> str:
        """The horizon in words."""
        words = time_in_words(self.horizon, self.cohort.spec.time_unit)
        return words if self.cohort.outcome.entry is None else f"{words} after entry"

    def time_axis(self, last: float) -> tuple[str, float]:
        """The label of an axis of time since entry that runs to `last`, and what times are divided by."""
        label, per = self.cohort.spec.time_axis(last)
        return label if self.cohort.outcome.entry is None else label.replace("Time", "Time since entry", 1), per

    def label(self, key: str) -> str:
        """What one of `MEASURES` is called here."""
        return MEASURES[key].name_for(self.cohort.outcome)

    def caveated(self, words: str) -> str:
        """Words about risk, with the condition under which they hold."""
        return f"{words}, {self.caveat}" if self.caveat else words

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """By model name, and then by the keys of `MEASURES`."""
        return {name: measure(self.held_out[name], self.horizon) for name in self.titles if name in self.held_out}

    @cached_property
    def opponents(self) -> dict[str, str]:
        """The titles of all that the model is compared with."""
        titles = self.titles | self.rivals
        return {name: title for name, title in titles.items() if name != self.name and name in self.held_out}

    @cached_property
    def pairings(self) -> dict[str, Pairing]:
        """The model with each of its opponents."""
        return {name: Pairing.of(self.main, self.held_out[name], self.horizon) for name in self.opponents}

    @property
    def gain(self) -> Estimate | None:
        """The model's C less the Cox model's, where there are two to compare."""
        return self.pairings[YARDSTICK].ranking if YARDSTICK in self.pairings else None

    @cached_property
    def proportionality(self) -> Proportionality:
        """Each predictor's test of proportional hazards, on the whole cohort. It may raise `NotEstimable`."""
        return Proportionality(self.cohort)

    def table(self) -> pd.DataFrame:
        """The measures as text, a column a model."""
        columns = {
            self.titles[name]: [f"{found[key]:.3f}" for key in MEASURES] for name, found in self.measures.items()
        }
        labels, meanings = zip(*((self.label(key), entry.help) for key, entry in MEASURES.items()), strict=True)
        return pd.DataFrame({"Measure": labels, **columns, "How to read it": meanings})

    def notes(self) -> list[str]:
        """What a reader of the measures should know."""
        judged, spec = self.main.outcome[self.main.patients], self.cohort.spec
        followed, by_then = (judged.time >= self.horizon).sum(), judged.censored_at(self.horizon)
        competing = f", {by_then.competing.sum():,} had a competing event" if judged.has_competing else ""
        notes = [
            f"Of {len(judged):,} held-out patients, {by_then.events:,} had {named_event(spec)} by {self.when}"
            f"{competing} and {followed:,} were still followed then. Brackets hold 95% intervals."
        ]
        if judged.has_competing:
            notes.append("A patient with a competing event counts as known never to have the event.")
        if groups := self.main.follow_up:
            notes.append(
                f"Follow-up depends on the patient, so censoring was estimated in {len(groups.names)} groups, by "
                f"{listing(groups.traits)}."
            )
        if unfollowed := self.main.unfollowed_patients(self.horizon):
            notes.append(
                f"Of {unfollowed}, none was followed to {self.when}, so they count only towards "
                f"{self.label('harrell_c')}. Choose an earlier time to judge their risks."
            )
        short = [fold.label for fold in self.main.folds if fold.prediction.last_time < self.horizon]
        if 0 < len(short) < len(self.main.folds):
            notes.append(
                f"In {len(short)} of {len(self.main.folds)} splits ({', '.join(short[:5])}) the training patients were "
                "not followed that long, so those splits count only towards C and AUC."
            )
        if self.caveat:
            notes.append(f"All risks are those that would apply {self.caveat}.")
        return notes
