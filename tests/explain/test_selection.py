import numpy as np
import pandas as pd
from matplotlib.path import Path

from survcore.explain.selection import Selection


def test_outlines_select_points_that_were_not_drawn():
    x, y = np.random.default_rng(0).normal(size=(2, 12_000))
    ids = pd.Index(np.arange(len(x)).astype(str))
    box = Selection(ids=["0"], boxes=[([1, -0.5], [2, 0])]).covers(x, y, ids)
    np.testing.assert_array_equal(box, (ids == "0") | ((x > -0.5) & (x < 1) & (y > 0) & (y < 2)))
    across, up = [-1, 2, 2, 0, 1.5, -1], [-1, -1, 0, 0.2, 1.5, 1]
    inside = Path(np.column_stack([across, up])).contains_points(np.column_stack([x, y]))
    np.testing.assert_array_equal(Selection(lassos=[(across, up)]).covers(x, y, ids), inside)
