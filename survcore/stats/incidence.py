"""Each cause's risk from cause-specific hazards that are known at a few times.

risk of c = Σ over steps of (the fall in exp(−Σ H)) · ΔHc / Σ ΔH        (Putter et al. 2007, section 3.2)
"""

import numpy as np

from survcore.arrays import Floats


def incidence_of(hazards: Floats) -> Floats:
    """From cumulative hazards of shape (causes, patients, times), the risks in the same shape."""
    rises = np.diff(hazards, prepend=0).clip(min=0)
    either = rises.sum(axis=0)
    falls = -np.diff(np.exp(-either.cumsum(axis=1)), prepend=1)
    return np.asarray((falls * (rises / np.maximum(either, np.finfo(float).tiny))).cumsum(axis=2))
