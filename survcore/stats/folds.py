"""Dealing patients into folds."""

import numpy as np

from survcore.arrays import Bools, Ints


def assign_folds(event: Bools, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """A fold number for each row. A group stays whole, and groups with an event are spread evenly.

    scikit-learn's StratifiedGroupKFold loops over the groups in Python, which takes minutes for a million.
    """
    _, first, group, size = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    has_event = np.bincount(group, event) > 0
    # Shuffled in order of appearance, so that the numbers that name the groups don't matter.
    shuffled = np.argsort(first)[rng.permutation(len(size))]
    dealt = shuffled[np.lexsort((-size[shuffled], ~has_event[shuffled]))]
    fold = np.empty(len(size), dtype=np.int64)
    fold[dealt] = np.arange(len(size)) % n_folds
    return fold[group]
