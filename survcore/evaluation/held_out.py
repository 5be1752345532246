"""Predictions for patients whom the model never saw: all that the measures and figures need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survcore.arrays import Bools, Floats, Ints, row_slices
from survcore.display import outline
from survcore.evaluation.follow_up_groups import FollowUpGroups
from survcore.stats.outcome import CENSORED, Outcome
from survcore.stats.prediction import Prediction
from survcore.stats.reverse_kaplan_meier import ReverseKaplanMeier

# Risks are asked for at as many times in one call as this allows.
_MOST_RISKS = 2**23
# The last events of a group may decide the fate of this share of it, who were censored earlier.
_MOST_STOOD_IN_FOR = 0.05


@dataclass(frozen=True, eq=False)
class Fold:
    """One model's prediction, since entry, for the cohort's `rows` that it never saw."""

    rows: Ints
    prediction: Prediction
    label: str

    __repr__ = outline

    @cached_property
    def score(self) -> Floats:
        """What the rows are ranked by over the whole of follow-up."""
        return self.prediction.score()

    def risks(self, times: Floats) -> Floats:
        """Shape (times, rows); NaN where the model's training follow-up ended earlier."""
        risks, reached = np.full((len(times), len(self.rows)), np.nan), times <= self.prediction.last_time
        if reached.any():
            risks[reached] = self.prediction.risk(times[reached]).T
        return risks

    def among(self, kept: Bools) -> Self:
        """Only some of its rows."""
        return replace(self, rows=self.rows[kept], prediction=self.prediction[kept])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's validation. The properties run over the predictions, fold after fold, so a patient can recur.

    Attributes
    ----------
    outcome : Outcome
        The whole cohort's, since entry.
    groups : shape (cohort,)
        Rows with the same number are one patient, or copies.
    resampled : bool
        Whether the folds overlap, as a bootstrap's do.
    follow_up : FollowUpGroups, or None
        Over the whole cohort, where censoring depends on the patient.
    sites : shape (cohort,), or None
        Where each fold holds several whole sites. Their patients are then not independent of one another.
    """

    outcome: Outcome
    folds: Sequence[Fold]
    groups: Ints
    resampled: bool = False
    follow_up: FollowUpGroups | None = None
    sites: Ints | None = None

    def __repr__(self) -> str:
        return f"HeldOut({len(self.patients):,} patients, {len(self.folds)} folds)"

    @cached_property
    def rows(self) -> Ints:
        """Each prediction's row of the cohort."""
        return np.concatenate([fold.rows for fold in self.folds])

    @cached_property
    def score(self) -> Floats:
        """Comparable only within a fold, as each fold's model has a scale of its own."""
        return np.concatenate([fold.score for fold in self.folds], dtype=np.float64)

    @cached_property
    def fold(self) -> Ints:
        """Each prediction's fold, from 0."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.rows) for fold in self.folds])

    @cached_property
    def observed(self) -> Outcome:
        """What happened to each prediction's patient."""
        return self.outcome[self.rows]

    @cached_property
    def patients(self) -> Ints:
        """The distinct rows that were held out, rising."""
        return np.flatnonzero(np.bincount(self.rows))

    @cached_property
    def group(self) -> Ints:
        """`groups` for each prediction, renumbered without gaps."""
        return np.unique(self.groups[self.rows], return_inverse=True)[1]

    @property
    def proportional(self) -> bool:
        """Whether each fold's score ranks its patients' risks at every time."""
        return all(fold.prediction.proportional for fold in self.folds)

    def risk(self, time: float) -> Floats:
        """The risk by each fold's own model; NaN where its training follow-up ended earlier."""
        if (known := self._latest_risk.get(time)) is None:
            known = next(self.risks(np.array([time])))
            self._latest_risk.clear()
            self._latest_risk[time] = known
        return known

    def risks(self, times: Floats) -> Iterator[Floats]:
        """`risk` at each time in turn, which is much quicker than asking for each."""
        for some in row_slices(len(times), len(self.rows), _MOST_RISKS):
            yield from np.concatenate([fold.risks(times[some]) for fold in self.folds], axis=1)

    def ranking(self, risk: Floats) -> Floats:
        """What ranks patients at the time of this `risk`: the risk itself, as curves may cross.

        A fold has its score instead where that ranks alike without rounding, or where it can't predict so far.
        """
        by_score = np.array([fold.prediction.proportional for fold in self.folds])[self.fold]
        return np.where(by_score | np.isnan(risk), self.score, risk)

    def by_patient(self, values: Floats) -> Floats:
        """The mean of each of `patients`' values."""
        return np.bincount(self.rows, values)[self.patients] / np.bincount(self.rows)[self.patients]

    def centred(self, values: Floats) -> Floats:
        """Each prediction's value less the mean of its fold."""
        return np.asarray(values - (np.bincount(self.fold, values) / np.bincount(self.fold))[self.fold])

    def by_follow_up(self) -> list[Ints | slice]:
        """The predictions of each follow-up group that has any."""
        if self.follow_up is None:
            return [slice(None)]
        member = self.follow_up.member[self.rows]
        return [np.flatnonzero(member == number) for number in np.unique(member)]

    def unfollowed(self, time: float) -> list[int]:
        """The follow-up groups that ended before `time`, with no one left to stand in for those who were censored."""
        if self.follow_up is None or time > self.observed.time.max(initial=0):
            return []
        member, found = self.follow_up.member[self.rows], []
        for number in np.unique(member):
            own = self.observed[member == number]
            if own.time.max() < time and _ends_unresolved(own):
                found.append(int(number))
        return found

    def unfollowed_patients(self, time: float) -> str:
        """Those groups in words, such as "the 300 patients with “hospital” = B"; "" if there are none."""
        if not (self.follow_up and (lost := self.unfollowed(time))):
            return ""
        count = np.isin(self.follow_up.member[self.patients], lost).sum()
        return f"the {count:,} patients with {self.follow_up.in_words(lost)}"

    def followed_to(self, time: float) -> Self:
        """Without the groups that are `unfollowed`."""
        lost = self.unfollowed(time)
        return self.among(~np.isin(self.follow_up.member, lost)) if self.follow_up and lost else self

    def reaching(self, time: float) -> Self:
        """Only the folds whose models can predict as far as `time`."""
        folds = [fold for fold in self.folds if time <= fold.prediction.last_time]
        return self if len(folds) == len(self.folds) else replace(self, folds=folds)

    def among(self, chosen: Bools) -> Self:
        """Only the predictions for the chosen rows of the cohort."""
        kept = [(fold, chosen[fold.rows]) for fold in self.folds]
        folds = [fold.among(keep) for fold, keep in kept if keep.any()]
        return replace(self, folds=folds)

    @cached_property
    def _latest_risk(self) -> dict[float, Floats]:
        return {}


@dataclass(frozen=True)
class Optimism:
    """Harrell's C on the training patients, and by how much resamples' models did better on their own than on all."""

    apparent: float
    optimism: float

    @property
    def corrected(self) -> float:
        """The apparent C less the optimism (Harrell, Lee and Mark 1996)."""
        return self.apparent - self.optimism


def _ends_unresolved(outcome: Outcome) -> bool:
    """Kaplan-Meier falls to zero if the last patient has the event, however many were censored while still well."""
    last = outcome.time == outcome.time.max()
    weights = ReverseKaplanMeier(outcome).weights(np.inf)[last]
    return bool((outcome.status[last] == CENSORED).any() or (weights - 1).sum() > _MOST_STOOD_IN_FOR * len(outcome))
