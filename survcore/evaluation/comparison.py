"""One model against another on the same splits: differences that are paired patient by patient."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from survcore.evaluation.accuracy import integrated_brier
from survcore.evaluation.calibration import predicting
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.discrimination import auc, harrell_c
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import Statistic, or_reason
from survcore.stats.estimate import Estimate

Standing = Literal["better", "level", "worse"]
UNPAIRED = "the two models were not judged on the same splits"


def net_benefit_at(censoring: Censoring, time: float, threshold: float) -> Statistic:
    """(true positives − false positives · p / (1 − p)) / patients, treating at risks of p or more (Vickers 2008)."""
    case, weight = censoring.contrast(time)
    treated = censoring.held_out.risk(time) >= threshold
    return censoring.mean(weight * treated * np.where(case, 1, -threshold / (1 - threshold)), time)


class Compared(NamedTuple):
    """A measure of one model at a horizon and a threshold. `sign` is −1 where less is better."""

    label: str
    statistic: Callable[[HeldOut, float, float], Statistic]
    sign: int = 1
    digits: int = 3
    judges_risks: bool = False


COMPARED = {
    "harrell_c": Compared("Harrell’s C", lambda held_out, *_: harrell_c(held_out)),
    "auc": Compared("AUC", lambda held_out, horizon, _: auc(Censoring(held_out.followed_to(horizon)), horizon)),
    "integrated_brier": Compared(
        "Integrated Brier score",
        lambda held_out, horizon, _: integrated_brier(Censoring(held_out), horizon),
        sign=-1,
        digits=4,
        judges_risks=True,
    ),
    "net_benefit": Compared(
        "Net benefit", lambda held_out, *at: net_benefit_at(Censoring(held_out), *at), judges_risks=True
    ),
}


def same_splits(first: HeldOut, second: HeldOut) -> bool:
    """Whether each prediction of one has its partner in the other."""
    return np.array_equal(first.rows, second.rows) and np.array_equal(first.fold, second.fold)


def c_difference(first: HeldOut, second: HeldOut) -> Estimate:
    """The first model's C less the second's, paired patient by patient."""
    if not same_splits(first, second):
        return Estimate.unavailable(UNPAIRED)
    return or_reason(lambda: (harrell_c(first) - harrell_c(second)).interval(lowest=-1))


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two models of one validation, on the patients for whom both have a prediction."""

    first: HeldOut
    second: HeldOut
    horizon: float

    @classmethod
    def of(cls, first: HeldOut, second: HeldOut, horizon: float) -> Self:
        """`second` may lack some of the patients, as a score with gaps does, or be cross-validated within one fold."""
        if not same_splits(first, second):
            own = {fold.label: fold for fold in first.folds}
            pairs = [(own.get(each.label, first.folds[0]), each) for each in second.folds]
            folds = [replace(one.among(np.isin(one.rows, two.rows)), label=two.label) for one, two in pairs]
            first = replace(first, folds=folds)
        return cls(first, second, horizon)

    def difference(self, name: str, threshold: float = np.nan) -> Estimate:
        """The first model's measure less the second's. Only net benefit needs a `threshold`."""
        measure = COMPARED[name]

        def paired() -> Estimate:
            pair = self._reaching() if measure.judges_risks else (self.first, self.second)
            first, second = (measure.statistic(each, self.horizon, threshold) for each in pair)
            return (first - second).interval(-np.inf, np.inf)

        return or_reason(paired)

    @cached_property
    def ranking(self) -> Estimate:
        """The difference in Harrell's C."""
        return self.difference("harrell_c")

    @cached_property
    def curves(self) -> Estimate:
        """The difference in the integrated Brier score; below zero, the first model's curves are more accurate."""
        return self.difference("integrated_brier")

    def _reaching(self) -> tuple[HeldOut, HeldOut]:
        """The folds in which both models predict as far as the horizon."""
        first, second = (predicting(each, self.horizon) for each in (self.first, self.second))
        if len(first.folds) == len(second.folds) == len(self.first.folds):
            return first, second
        both = {fold.label for fold in first.folds} & {fold.label for fold in second.folds}
        first, second = (replace(one, folds=[f for f in one.folds if f.label in both]) for one in (first, second))
        return predicting(first, self.horizon), second


def standing(difference: Estimate, sign: int = 1) -> Standing:
    """The first model's, which is level unless the whole interval lies on one side of zero."""
    _, low, high = difference.numbers()
    low, high = (low, high) if sign > 0 else (-high, -low)
    return "better" if low > 0 else "worse" if high < 0 else "level"
