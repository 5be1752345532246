"""A validation seen at one horizon: what the verdict, the figures and the report are made from."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from survcore.data.cohort import Cohort
from survcore.evaluation.assessment import MEASURES, checked_horizon, measure
from survcore.evaluation.comparison import Pairing
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.horizon import time_in_words
from survcore.models.registry import YARDSTICK
from survcore.stats.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Review:
    """`titles` names the model under review first. `held_out` has the same keys, or none without validation.

    `rivals` names further keys of `held_out`, which are only compared with the model.
    """

    cohort: Cohort
    titles: dict[str, str]
    held_out: dict[str, HeldOut]
    horizon: float
    caveat: str = ""
    seen: bool = False  # an "external" table that turns out to be the model's own training patients
    rivals: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checked_horizon(self.horizon)

    @property
    def name(self) -> str:
        return next(iter(self.titles))

    @property
    def main(self) -> HeldOut:
        return self.held_out[self.name]

    @property
    def when(self) -> str:
        return time_in_words(self.horizon, self.cohort.spec.time_unit)

    def caveated(self, words: str) -> str:
        """Words about risk, with the condition under which they hold."""
        return f"{words}, {self.caveat}" if self.caveat else words

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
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

    def table(self) -> pd.DataFrame:
        """The measures as text, a column a model."""
        columns = {
            self.titles[name]: [f"{found[key]:.3f}" for key in MEASURES] for name, found in self.measures.items()
        }
        labels, meanings = zip(*((entry.label, entry.help) for entry in MEASURES.values()), strict=True)
        return pd.DataFrame({"Measure": labels, **columns, "How to read it": meanings})

    def notes(self) -> list[str]:
        """What a reader of the measures should know."""
        judged = self.cohort.outcome[self.main.patients]
        followed, events = (judged.time >= self.horizon).sum(), judged.censored_at(self.horizon).events
        notes = [
            f"Of {len(judged):,} held-out patients, {events:,} had the event by {self.when} and {followed:,} were "
            "still followed then. Brackets hold 95% intervals."
        ]
        short = [fold.label for fold in self.main.folds if fold.prediction.last_time < self.horizon]
        if 0 < len(short) < len(self.main.folds):
            notes.append(
                f"In {len(short)} of {len(self.main.folds)} splits ({', '.join(short[:5])}) the training patients were "
                "not followed that long, so those splits count only towards C and AUC."
            )
        if self.caveat:
            notes.append(f"All risks are those that would apply {self.caveat}.")
        return notes
