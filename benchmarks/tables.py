"""Simulated patient files of any size."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv


def write_cohort(path: Path, rows: int, columns: int, seed: int = 0) -> Path:
    """An ID, the outcome and measurements that share five hidden factors, two of which set the risk.

    A narrow table also has categories, whole numbers and gaps.
    """
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(5, rows))
    table = {f"x{place}": (factors[place % 5] + rng.normal(5, 1, rows)).round(4) for place in range(columns - 3)}
    if rows > columns:
        for place in range(3):
            table[f"x{place}"] = rng.choice(["low", "middle", "high"], rows)
            table[f"x{place + 3}"] = rng.integers(18, 95, rows)
            table[f"x{place + 6}"] = pa.array(table[f"x{place + 6}"], mask=rng.random(rows) < 0.1)
    death = rng.exponential(2500 * np.exp(-0.8 * factors[0] - 0.4 * factors[0] * factors[1]))
    last_seen = rng.uniform(200, 4000, rows)
    outcome = {"time": np.ceil(np.minimum(death, last_seen)).astype(int), "event": (death <= last_seen).astype(int)}
    ids = {"patient_id": [f"P{row:07d}" for row in range(rows)]}
    pyarrow.csv.write_csv(pa.table(ids | outcome | table), path)
    return path
