"""How far a model's risk for one patient may be from the truth, for want of more training patients."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survcore.arrays import Floats, row_slices
from survcore.models.formula import Chain, follow
from survcore.parts import Part
from survcore.stats.outcome import Outcome
from survcore.stats.prediction import Prediction
from survcore.stats.recalibration import log_risks_of
from survcore.stats.risk_variance import CauseVariance, piece_edges, risk_limits


@dataclass(frozen=True, eq=False)
class Uncertainty(Part, kind="uncertainty"):
    """`design` leads from the encoded columns to the terms; there are none for wide data. See `stats.risk_variance`."""

    design: Chain
    edges: Floats
    causes: tuple[CauseVariance, ...]

    def limits(
        self,
        x: Floats,
        plain: Prediction,
        adjusted: Prediction,
        entry: Floats | None,
        times: ArrayLike,
        since_entry: bool,
    ) -> Floats:
        """The 95% limits of the event's risk by each time, shape (2, patients, times).

        `plain` is the predictor's own prediction for the encoded rows `x`, and `adjusted` that after recalibration.
        """
        scores = [each[:, :1] for each, _ in log_risks_of(plain, len(self.causes))]
        asked, starts, ends = np.asarray(times, dtype=float).reshape(-1), self.edges[:-1], self.edges[1:]
        limits = np.empty((2, len(x), len(asked)))
        for rows in row_slices(len(x), len(self.edges) + len(self.causes[0].directions)):
            own, entered = adjusted[rows], None if entry is None else entry[rows, None]
            at_edges = own.risks(np.minimum(ends, own.last_time))
            at_times = (own.since_entry() if since_entry else own).risks(asked)
            terms = follow(self.design, x[rows].astype(np.float64)) if self.design else x[rows, :0]
            features = [np.hstack([terms, each[rows]]) for each in scores]
            origin = entered if since_entry and entered is not None else 0
            before = starts if entered is None else entered.clip(starts, ends)
            for place, time in enumerate(asked):
                covered = (np.clip(origin + time, starts, ends) - before) / (ends - starts)
                limits[:, rows, place] = risk_limits(self.causes, features, at_edges, at_times[..., [place]], covered)
        return limits

    def recalibrated(self, slopes: tuple[float, ...], outcome: Outcome) -> Self:
        """After a recalibration with these slopes to the cohort with this outcome."""
        edges, first = piece_edges(outcome, len(slopes)), self.causes[0]
        # A competing event that the model lacked has one hazard for everyone.
        known = (*self.causes, replace(first, variances=0 * first.variances, rest=0 * first.rest, missed=None))
        causes = tuple(
            cause.recalibrated(slope, outcome.cause(status), self.edges, edges)
            for status, (cause, slope) in enumerate(zip(known, slopes, strict=False), 1)
        )
        return replace(self, edges=edges, causes=causes)
