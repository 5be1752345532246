"""A whole model in one file, and not a hazard model: the observed curves on each side of the first column's median."""

from dataclasses import dataclass

import numpy as np

from survcore.models.estimator import SurvivalEstimator
from survcore.models.predictor import Predictor
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.prediction import CurvePrediction


@dataclass(frozen=True, eq=False)
class Halves(Predictor, kind="halves"):
    cut: float
    curves: CurvePrediction

    def predict(self, x, entry=None):
        return self.curves[(x[:, 0] > self.cut).astype(int)]


class Stump(SurvivalEstimator):
    title = "Stump"
    summary = "Two groups, each with its observed curve."

    @classmethod
    def methods(cls, used, asked):
        return "We split the patients at the median of the first predictor."

    def _fit(self, training, rng, progress):
        outcome, cut = training.outcome, float(np.median(training.x[:, 0]))
        halves = [observed_risks(outcome[side]) for side in (training.x[:, 0] <= cut, training.x[:, 0] > cut)]
        times = np.unique(outcome.time[outcome.event])
        risks = np.concatenate([half.risk(times.clip(max=half.last_time)) for half in halves])
        return Halves(cut, CurvePrediction(times, risks[None], risks.mean(axis=1), float(outcome.time.max())))
