"""The model beside every rival on the same splits: one table, one plot, and their numbers."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from survcore.evaluation.assessment import measure
from survcore.evaluation.calibration import predicting
from survcore.evaluation.comparison import COMPARED
from survcore.evaluation.influence import NotEstimable, or_reason
from survcore.evaluation.review import Review
from survcore.figure import Axis, Figure, Points, Reference
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.estimate import Estimate

_THRESHOLDS = (0.01, 0.99)
_ROW_SHARE = 0.6
HELP = (
    "Each point is the model’s gain over a rival on the same held-out patients, with its 95% interval. The model did "
    "better only where the whole interval is to the right of zero. C and AUC judge the ranking; the integrated Brier "
    "score, whose sign is reversed here, judges whole curves; net benefit judges decisions at one threshold."
)


@dataclass(frozen=True, eq=False)
class Contest:
    """A review's model against each of its `opponents`. Nothing is computed until it is asked for."""

    review: Review

    @cached_property
    def threshold(self) -> float:
        """The risk at which net benefit is compared: the observed one, where treating all and none are equally good."""
        observed = observed_risks(self.review.main.outcome[self.review.main.patients])
        risk = observed.risk([min(self.review.horizon, observed.last_time)])[0, 0]
        return float(np.clip(round(risk, 2), *_THRESHOLDS))

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """The review's measures, and the same for each rival."""
        review = self.review
        return review.measures | {name: measure(review.held_out[name], review.horizon) for name in review.rivals}

    @cached_property
    def net_benefits(self) -> dict[str, Estimate]:
        """Each model's, at the `threshold`."""
        return {name: or_reason(partial(self._net_benefit, name)) for name in self.measures}

    @cached_property
    def differences(self) -> dict[str, dict[str, Estimate]]:
        """By opponent and measure, the model's less the opponent's."""
        return {
            name: {
                "harrell_c": pair.ranking,
                "auc": pair.difference("auc"),
                "integrated_brier": pair.curves,
                "net_benefit": pair.difference("net_benefit", self.threshold),
            }
            for name, pair in self.review.pairings.items()
        }

    def table(self) -> pd.DataFrame:
        """As text: a row for each model, and under each opponent one for the paired differences."""
        review, title = self.review, self.review.titles[self.review.name]
        found = {name: each | {"net_benefit": self.net_benefits[name]} for name, each in self.measures.items()}
        rows = [[title, *_cells(found[review.name])]]
        for name, opponent in review.opponents.items():
            rows.append([opponent, *_cells(found[name])])
            rows.append([f"↳ {title} less this", *_cells(self.differences[name], "+")])
        return pd.DataFrame(rows, columns=["Model", *self._labels().values()])

    def notes(self) -> list[str]:
        """What a reader of the table should know."""
        review = self.review
        notes = [
            f"Differences are paired patient by patient; brackets hold 95% intervals. All but C are at {review.when}. "
            "A lower Brier score is better. Net benefit is that of treating those whose risk is at least "
            f"{self.threshold:.0%}, the observed rate."
        ]
        for name, title in review.opponents.items():
            if (judged := len(review.held_out[name].patients)) < len(review.main.patients):
                notes.append(f"{title}: both of its rows are for the {judged:,} held-out patients who have a value.")
            if len(review.held_out[name].folds) > len(review.main.folds):
                notes.append(f"{title}: its risks were fitted to these patients, and judged by cross-validation.")
        if len(review.opponents) > 2:
            notes.append("Among this many comparisons, one interval in twenty may miss zero by chance alone.")
        found = (each for by_name in self.differences.values() for each in by_name.values())
        return notes + [f"Not estimable: {why}." for why in sorted({each.reason for each in found if each.reason})]

    def figure(self) -> Figure:
        """The paired differences, turned so that further right is better for the model."""
        title, points = self.review.titles[self.review.name], []
        offsets = np.linspace(-_ROW_SHARE / 2, _ROW_SHARE / 2, len(COMPARED))
        for (key, label), offset in zip(self._labels().items(), offsets, strict=True):
            gains = COMPARED[key].sign * np.array([found[key].numbers() for found in self.differences.values()]).T
            points.append(Points(label, gains[0], np.arange(gains.shape[1]) + offset, *np.sort(gains[1:], axis=0)))
        if all(np.isnan(each.x).all() for each in points):
            raise NotEstimable("no difference could be estimated")
        return Figure(
            f"{title} against other models",
            HELP,
            Axis(f"← the other is better  |  {title} is better →"),
            Axis(categories=list(self.review.opponents.values())),
            points=points,
            references=[Reference("x", 0)],
        )

    def _labels(self) -> dict[str, str]:
        return {key: each.label for key, each in COMPARED.items()} | {
            "harrell_c": self.review.label("harrell_c"),
            "net_benefit": f"Net benefit at {self.threshold:.0%}",
        }

    def _net_benefit(self, name: str) -> Estimate:
        horizon = self.review.horizon
        reaching = predicting(self.review.held_out[name], horizon)
        return COMPARED["net_benefit"].statistic(reaching, horizon, self.threshold).interval(-np.inf)


def _cells(found: dict[str, Estimate], sign: str = "") -> list[str]:
    return [
        "not estimable" if found[key].reason else f"{found[key]:{sign}.{each.digits}f}"
        for key, each in COMPARED.items()
    ]
