"""What a user has marked on a chart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats

Outline = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class Selection:
    """The `ids` of the marked points that were drawn, and the x and y of each box's ends and each lasso's corners."""

    ids: Sequence[str] = ()
    boxes: Sequence[Outline] = ()
    lassos: Sequence[Outline] = ()

    def covers(self, x: Floats, y: Floats, ids: pd.Index) -> Bools:
        """Which of all the points are marked. A crowded chart draws only some, so the outlines decide, too."""
        marked: Bools = ids.isin(self.ids)
        for across, up in self.boxes:
            marked |= (min(across) <= x) & (x <= max(across)) & (min(up) <= y) & (y <= max(up))
        for across, up in self.lassos:
            marked |= _inside(np.column_stack([across, up]), x, y)
        return marked


def _inside(corners: Floats, x: Floats, y: Floats) -> Bools:
    """The even-odd rule: from a point inside, a ray to the right crosses the outline an odd number of times."""
    odd = np.zeros(len(x), dtype=bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd
