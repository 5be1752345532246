"""A simulated heart-motion cohort with a known truth, shaped like the one in the 4Dsurvival paper."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats

FRAMES = 19
AXES = "xyz"
_FACTORS = 40
_REGION_CENTRE = np.array([0.6, 0.0, 0.8])
_REGION_SHARE = 0.08
_LOG_HAZARD_RATIO = 1.2  # per standard deviation of the region's weakness


def motion_cohort(patients: int = 302, points: int = 202, seed: int = 0) -> pd.DataFrame:
    """Columns `id`, `time` (years) and `event`, then each point's displacement along 3 axes in 19 frames.

    Every heart contracts along one mean path, varied by 40 smooth patterns of falling size and by noise. One more
    pattern weakens the contraction of a small region, and that weakness alone sets the hazard.
    """
    rng = np.random.default_rng(seed)
    surface = _surface(points)
    phase = np.arange(1, FRAMES + 1) / (FRAMES + 1)
    contraction = -surface[:, None, :] * np.sin(np.pi * phase)[None, :, None]

    waves = np.cos(surface @ rng.normal(0, 1.5, (3, _FACTORS * 3)) + rng.uniform(0, 2 * np.pi, _FACTORS * 3))
    timing = np.sin(np.pi * phase[:, None] * rng.integers(1, 4, _FACTORS))
    patterns = np.einsum("paf,tf->fpta", waves.reshape(points, 3, _FACTORS), timing).reshape(_FACTORS, -1)
    sizes = 0.8 / np.sqrt(np.arange(2, _FACTORS + 2))
    weakness = rng.standard_normal(patients)

    motion = 8 * contraction.ravel() + (rng.standard_normal((patients, _FACTORS)) * sizes) @ patterns
    motion -= 3.5 * np.outer(weakness, (contraction * _in_region(points)[:, None, None]).ravel())
    motion += rng.normal(0, 0.25, motion.shape)

    death = rng.exponential(11 * np.exp(-_LOG_HAZARD_RATIO * weakness))
    last_seen = rng.uniform(1, 10, patients)
    outcome = {
        "id": [f"SIM{number:04d}" for number in range(1, patients + 1)],
        "time": np.minimum(death, last_seen).round(3),
        "event": (death <= last_seen).astype(int),
    }
    return pd.concat([pd.DataFrame(outcome), pd.DataFrame(motion.round(3), columns=motion_columns(points))], axis=1)


def motion_columns(points: int = 202) -> list[str]:
    return [
        f"p{point:03d}_f{frame:02d}_{axis}"
        for point in range(1, points + 1)
        for frame in range(1, FRAMES + 1)
        for axis in AXES
    ]


def risk_region(points: int = 202) -> list[str]:
    """The columns of the planted region: the only ones that carry risk."""
    inside = np.repeat(_in_region(points), FRAMES * len(AXES))
    return [name for name, planted in zip(motion_columns(points), inside, strict=True) if planted]


def _surface(points: int) -> Floats:
    """Evenly spread points on half a sphere, as a stand-in for a ventricle."""
    height = (np.arange(points) + 0.5) / points
    angle, radius = np.arange(points) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def _in_region(points: int) -> Bools:
    nearness = _surface(points) @ _REGION_CENTRE
    return np.asarray(nearness >= np.quantile(nearness, 1 - _REGION_SHARE))
