"""Time for all nine measures with their intervals, on five folds. Run: python -m benchmarks.measures"""

import time

import numpy as np

from benchmarks.honesty import TRUTHS, cohort
from survcore.evaluation.assessment import measure
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.stats.breslow import fit_baseline
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods


def seconds(patients: int) -> float:
    table = cohort(np.random.default_rng(0), patients, 3, TRUTHS["linear"])
    outcome, log_risk = Outcome.of(table.time, table.event), TRUTHS["linear"](table.to_numpy())
    rows, baseline = np.arange(patients), fit_baseline(outcome, log_risk)
    hazard = CauseHazard(log_risk[:, None], Periods.one(), baseline)
    prediction = HazardPrediction((hazard,), Timeline.of(outcome, [baseline]))
    folds = [Fold(rows[k::5], prediction[k::5], "") for k in range(5)]
    began = time.process_time()
    measure(HeldOut(outcome, folds, rows), horizon=1.0)
    return time.process_time() - began


if __name__ == "__main__":
    print("| Patients | CPU seconds | Nanoseconds per n log₂ n |\n| --- | --- | --- |")
    for patients in (2000, 20_000, 200_000):
        best = min(seconds(patients) for _ in range(3))
        print(f"| {patients:,} | {best:.3f} | {1e9 * best / patients / np.log2(patients):.0f} |")
