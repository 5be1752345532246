"""The quick preset on SurvHub's folds, beside its published entries. Run: python -m benchmarks.survhub PUBLISHED.csv

The file has the columns group, dataset, model, seed and c_index: the results in `benchmark/` of
github.com/taltstidl/survhub, as means over each seed's five folds. The cohorts come from the SurvSet package.
"""

from argparse import ArgumentParser

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from benchmarks.cohorts import stratified_folds, survset_cohort
from survcore import DeepSurv
from survcore.parallel import run_tasks

OURS = "survcore"
LARGE_COHORT, CLOSE = 500, 0.01


def mean_c(seeds, name):
    x, outcome, numbers = survset_cohort(name)
    scores = []
    for seed in seeds:
        for (train, trained), (test, tested) in stratified_folds(x, outcome, seed):
            if numbers:
                scaler = StandardScaler().fit(train[:, :numbers])
                train[:, :numbers], test[:, :numbers] = (scaler.transform(each[:, :numbers]) for each in (train, test))
            scores.append(DeepSurv(**DeepSurv.preset(), random_state=seed).fit(train, trained).score(test, tested))
    return np.nanmean(scores), len(x)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("published")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    published = pd.read_csv(args.published).query("seed <= @args.seeds")
    print("| group | cohorts | our mean C | best other | lead | our mean rank | next | over 0.01 behind the best |")
    print("| --- " * 8 + "|")
    for group, entries in published.groupby("group", sort=False):
        table = entries.pivot_table("c_index", "dataset", "model").dropna(axis=1)
        found = [value for _, value in sorted(run_tasks(mean_c, range(1, args.seeds + 1), table.index))]
        ours, patients = np.array(found).T
        gaps, rival = ours - table.max(axis=1), table.mean().idxmax()
        behind = gaps[(patients > LARGE_COHORT) & (gaps < -CLOSE)]
        ranks = table.assign(**{OURS: ours}).rank(axis=1, ascending=False).mean()
        print(
            f"| {group} | {len(table)} | {ours.mean():.4f} | {rival}, {table[rival].mean():.4f} "
            f"| {ours.mean() - table[rival].mean():+.4f} | {ranks[OURS]:.1f} of {len(ranks)} "
            f"| {ranks.drop(OURS).min():.1f} | {', '.join(f'{name} {gap:.3f}' for name, gap in behind.items())} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
