"""Simulated cohorts with a known truth: competing risks, crossing curves, and heart motion as in 4Dsurvival."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools, Floats

FRAMES = 19
AXES = "xyz"
_FACTORS = 40
_REGION_CENTRE = np.array([0.6, 0.0, 0.8])
_REGION_SHARE = 0.08
_LOG_HAZARD_RATIO = 1.2  # per standard deviation of the region's weakness

_MONTHLY_HAZARD = 0.06  # of a typical patient on chemotherapy
_TURNING_MONTH = 4.0
_EARLY_HAZARD_RATIO, _LATE_HAZARD_RATIO = 1.8, 0.35


def prostate_cohort(patients: int = 2000, seed: int = 0) -> pd.DataFrame:
    """The tumour sets the hazard of death from the cancer; age and other illness set that of any other death."""
    rng = np.random.default_rng(seed)
    age, psa = rng.normal(70, 8, patients).clip(45, 92).round(), rng.lognormal(np.log(9), 0.8, patients).round(1)
    grade, stage = 1 + rng.binomial(4, 0.35, patients), rng.choice(3, patients, p=[0.4, 0.4, 0.2])
    ill = rng.random(patients) < 0.3
    cancer = rng.exponential(70 * np.exp(-0.55 * (grade - 2) - 0.4 * stage - 0.5 * np.log(psa / 9)))
    other = rng.exponential(35 * np.exp(-0.1 * (age - 70) - 0.7 * ill))
    endings = np.stack([rng.uniform(6, 16, patients), cancer, other])
    return pd.DataFrame(
        {
            "id": _ids(patients),
            "age": age,
            "psa": psa,
            "grade": grade,
            "stage": np.array(["T1", "T2", "T3"])[stage],
            "comorbidity": np.where(ill, "yes", "no"),
            "years": np.ceil(100 * endings.min(axis=0)) / 100,
            "status": np.array(["alive", "cancer death", "other death"])[endings.argmin(axis=0)],
        }
    )


def crossing_trial(patients: int = 1200, seed: int = 0) -> pd.DataFrame:
    """A randomised trial: immunotherapy has 1.8 times the hazard of chemotherapy for 4 months, and then 0.35 times."""
    rng = np.random.default_rng(seed)
    immune, liver = rng.random(patients) < 0.5, rng.random(patients) < 0.25
    age, ecog = rng.normal(64, 9, patients).round(), rng.choice(3, patients, p=[0.35, 0.5, 0.15])
    ldh = rng.lognormal(np.log(240), 0.4, patients).round()
    hazard = _MONTHLY_HAZARD * np.exp(0.02 * (age - 64) + 0.45 * (ecog - 1) + 0.6 * liver + 0.8 * np.log(ldh / 240))
    early, late = (hazard * np.where(immune, ratio, 1) for ratio in (_EARLY_HAZARD_RATIO, _LATE_HAZARD_RATIO))
    # Each patient dies when their cumulative hazard reaches a standard exponential draw.
    draw, by_turn = rng.exponential(size=patients), early * _TURNING_MONTH
    death = np.where(draw < by_turn, draw / early, _TURNING_MONTH + (draw - by_turn) / late)
    last_seen = rng.uniform(18, 42, patients)
    return pd.DataFrame(
        {
            "id": _ids(patients),
            "arm": np.where(immune, "immunotherapy", "chemotherapy"),
            "age": age,
            "ecog": ecog,
            "liver": np.where(liver, "yes", "no"),
            "ldh": ldh,
            "months": np.ceil(100 * np.minimum(death, last_seen)) / 100,
            "died": (death <= last_seen).astype(int),
        }
    )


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
        "id": _ids(patients),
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


def _ids(patients: int) -> list[str]:
    return [f"SIM{number:04d}" for number in range(1, patients + 1)]


def _surface(points: int) -> Floats:
    """Evenly spread points on half a sphere, as a stand-in for a ventricle."""
    height = (np.arange(points) + 0.5) / points
    angle, radius = np.arange(points) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def _in_region(points: int) -> Bools:
    nearness = _surface(points) @ _REGION_CENTRE
    return np.asarray(nearness >= np.quantile(nearness, 1 - _REGION_SHARE))
