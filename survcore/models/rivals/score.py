"""An existing score or stage, turned into risks by a Cox model of it alone, which keeps a number's own order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints
from survcore.data.encoding import Encoder
from survcore.models.cox import PenalizedCox
from survcore.models.formula import Chain, Logs, follow_in_blocks
from survcore.models.training_set import tame_range
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction
from survcore.stats.regression import fit_cox

# Worth about one event: enough to keep a stage without events finite.
_PENALTY = 1.0


@dataclass(frozen=True, eq=False)
class FittedScore:
    """`steps` put the encoded score on the scale that suits it."""

    encoder: Encoder
    steps: Chain
    cox: PenalizedCox

    def predict(self, frame: pd.DataFrame, entry: Floats | None) -> Prediction:
        """Since entry."""
        return self.cox.prediction(follow_in_blocks(self.steps, self.encoder.transform(frame)), entry).since_entry()


def fit_score(score: pd.DataFrame, outcome: Outcome, groups: Ints) -> FittedScore:
    """For one column without gaps. A number is taken as it is or, if that fits better, on the log scale."""
    encoder = Encoder.fit(score)
    x = encoder.transform(score).astype(np.float64)
    x = x.clip(*tame_range(x))
    scales: list[Chain] = [()]
    if not encoder.levels and x.min() >= 0 and x.max() > 0:
        shift = np.array([0.0 if x.min() else x[x > 0].min()])
        scales.append((Logs(np.array([0]), shift, (x.min() + shift) / 2),))
    steps = max(scales, key=lambda each: fit_cox(follow_in_blocks(each, x), outcome).log_likelihood)
    cox = PenalizedCox(_PENALTY, splines=False, ties="auto", random_state=0)
    return FittedScore(encoder, steps, cox.fit(follow_in_blocks(steps, x), outcome, groups))
