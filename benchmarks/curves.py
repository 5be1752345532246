"""How good whole curves are, beside other learners. Run: python -m benchmarks.curves FOLDER

FOLDER holds the DeepSurv paper's files, and R survival's mgus2, pbc, rotterdam and transplant as CSV. It needs the
SurvSet and hazardous packages. Each figure is a mean over five folds and the deciles of the training event times.
"""

import time
from argparse import ArgumentParser
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sksurv.ensemble import RandomSurvivalForest

from benchmarks.cohorts import competing_cohorts, paper_split, stratified_folds, survset_cohort
from survcore import DeepSurv, PenalizedCox, assess
from survcore.parallel import single_threaded
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.outcome import Outcome

# Two folds of a cohort with more patients than this are enough.
LARGE = 8000
PAPER = ("METABRIC", "GBSG", "SUPPORT")
SURVSET = ("veteran", "cancer", "colon", "pbc", "prostate", "Melanoma", "cost", "uis", "LeukSurv", "TRACE")


def ours(model, **changes):
    def risks(x, outcome, new, times):
        return model(**model.preset() | changes, random_state=0).fit(x, outcome).prediction(new).risk(times)

    return risks


def forest(x, outcome, new, times):
    """On 50 times, which is what makes it quick."""
    grid = np.unique(np.quantile(outcome.time, np.linspace(0.02, 1, 50), method="higher"))
    coarse = Outcome(grid[np.searchsorted(grid, outcome.time)], outcome.status)
    fitted = RandomSurvivalForest(100, min_samples_leaf=15, random_state=0).fit(x, coarse.to_target())
    survival = np.pad(fitted.predict_survival_function(new, return_array=True), ((0, 0), (1, 0)), constant_values=1)
    return 1 - survival[:, np.searchsorted(fitted.unique_times_, times, side="right")]


def survival_boost(x, outcome, new, times):
    from hazardous import SurvivalBoost

    y = pd.DataFrame({"event": outcome.status.astype(int), "duration": outcome.time})
    fitted = SurvivalBoost(show_progressbar=False, random_state=0).fit(x, y)
    return fitted.predict_cumulative_incidence(new, times)[:, 1]


def judged(learner, x, outcome):
    """AUC, IPA against the training patients' average risk, and the CPU seconds of one fit and prediction."""
    found = []
    for (train, trained), (test, tested) in islice(stratified_folds(x, outcome, seed=1), 2 if len(x) > LARGE else 5):
        times = np.quantile(trained.time[trained.event], np.arange(1, 10) / 10)
        started = time.process_time()
        risks = learner(train, trained, test, times)
        seconds = time.process_time() - started
        for horizon, risk in zip(times, risks.T, strict=True):
            average = np.full(len(risk), observed_risks(trained).risk([horizon]).item())
            own, null = (
                assess(tested.time, tested.event, each.clip(0, 1), horizon, competing=tested.competing)
                for each in (risk, average)
            )
            brier = np.array([own["brier"].estimate, null["brier"].estimate], dtype=float)
            found.append((own["auc"].estimate, 1 - brier[0] / brier[1], seconds))
    return np.nanmean(np.array(found, dtype=float), axis=0)


def compare(cohorts, learners):
    print(f"\n| AUC / IPA | {' | '.join(learners)} |\n" + "| --- " * (len(learners) + 1) + "|")
    found = []
    for name, data in cohorts.items():
        found.append([judged(learner, *data) for learner in learners.values()])
        print(f"| {name} | {' | '.join(f'{auc:.3f} / {ipa:.3f}' for auc, ipa, _ in found[-1])} |", flush=True)
    print(f"| **mean** | {' | '.join(f'{auc:.3f} / {ipa:.3f}' for auc, ipa, _ in np.mean(found, axis=0))} |")
    print(f"| CPU seconds | {' | '.join(f'{geometric_mean(each):.2f}' for each in np.array(found)[..., 2].T)} |")


def pooled(folder, name):
    (x, first), (more, second) = paper_split(folder, name)
    return np.vstack([x, more]), Outcome(np.append(first.time, second.time), np.append(first.status, second.status))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["single", "competing"])
    args = parser.parse_args()
    both = {"DeepSurv": ours(DeepSurv), "Cox": ours(PenalizedCox)}
    with single_threaded():
        if args.only != "competing":
            cohorts = {name: pooled(args.folder, name) for name in PAPER}
            cohorts |= {name: survset_cohort(name)[:2] for name in SURVSET}
            compare(cohorts, both | {"DeepSurv, constant": ours(DeepSurv, time_varying=False), "forest": forest})
        if args.only != "single":
            compare(competing_cohorts(args.folder), both | {"SurvivalBoost": survival_boost})


if __name__ == "__main__":
    main()
