"""How often a personal treatment benefit is reported in simulated trials. Run: python -m benchmarks.treatment"""

from argparse import ArgumentParser

import numpy as np

from survcore.explain.treatment import Treatment
from survcore.explain.treatment_evidence import treatment_evidence
from survcore.parallel import run_tasks
from tests.explain.cohorts import run, trial

TRUTHS = {"main effect alone": 0.0, "weak interaction": 0.5, "strong interaction": 1.0}


def found(setting, seed):
    model, patients, interaction = setting
    return treatment_evidence(run(trial(seed, interaction, patients), model), Treatment("arm", "new", "old")).personal


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--patients", type=int, default=500)
    parser.add_argument("--model", default="deepsurv")
    args = parser.parse_args()
    print(f"| {args.trials} trials of {args.patients:,} patients | personal benefit reported |\n| --- | --- |")
    for truth, interaction in TRUTHS.items():
        answers = run_tasks(found, (args.model, args.patients, interaction), range(args.trials))
        print(f"| {truth} | {np.mean([answer for _, answer in answers]):.0%} |", flush=True)


if __name__ == "__main__":
    main()
