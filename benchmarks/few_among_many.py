"""A few columns that matter among thousands. Run: python -m benchmarks.few_among_many FOLDER

FOLDER holds dbcd and chop, and R survival's pbc, as CSV. Each figure is a 5-fold C, as a mean of three seeds.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import find, stratified_folds, wide_cohort
from survcore import DeepSurv, PenalizedCox, SurvivalAutoencoder
from survcore.parallel import single_threaded
from survcore.stats.outcome import Outcome

LEARNERS = {
    "Cox, ridge alone": (PenalizedCox, {"sparse": False, "skew": False}),
    "Cox": (PenalizedCox, {}),
    "DeepSurv": (DeepSurv, {}),
    "autoencoder": (SurvivalAutoencoder, {}),
}


def simulated(log_risk, rng):
    death, end = rng.exponential(np.exp(log_risk.mean() - log_risk)), rng.exponential(2, len(log_risk))
    return Outcome.of(np.minimum(death, end), death < end)


def cases(folder):
    rng, genes = np.random.default_rng(0), wide_cohort(folder, "dbcd")[0]
    pbc = pd.read_csv(find(folder, "pbc.csv"))[: len(genes)]
    clinical = pbc[["age", "bili", "albumin", "protime", "edema"]].to_numpy()
    deaths = Outcome.of(pbc["time"], pbc["status"] == 2)
    yield "pbc's five predictors", clinical, deaths, ()
    yield "the same, beside 4,919 unrelated genes", np.hstack([clinical, genes]), deaths, ()
    yield "the same, with the five as core", np.hstack([clinical, genes]), deaths, range(5)
    alleles = rng.binomial(2, rng.uniform(0.1, 0.5, 5000), (500, 5000)).astype(float)
    yield "500 × 5,000 genotypes, 5 causal", alleles, simulated(0.5 * alleles[:, :5].sum(axis=1), rng), ()
    levels = rng.integers(0, 5, (2000, 200))
    outcome = simulated(0.4 * levels[:, :3].sum(axis=1), rng)
    yield "2,000 × 200 categories, 3 causal", np.eye(5)[levels].reshape(2000, -1), outcome, ()
    for name in ("dbcd", "chop"):
        yield name, *wide_cohort(folder, name), ()


def mean_c(model, changes, x, outcome, core):
    if model is SurvivalAutoencoder and len(x) > x.shape[1]:
        return ""
    scores = [
        model(**model.preset() | changes, random_state=seed).fit(*train, core=core).score(*test)
        for seed in (1, 2, 3)
        for train, test in stratified_folds(x, outcome, seed)
    ]
    return f"{np.mean(scores):.3f}"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print(f"| 5-fold C | {' | '.join(LEARNERS)} |\n" + "| --- " * (len(LEARNERS) + 1) + "|")
    with single_threaded():
        for name, *data in cases(parser.parse_args().folder):
            print(f"| {name} | {' | '.join(mean_c(*learner, *data) for learner in LEARNERS.values())} |", flush=True)


if __name__ == "__main__":
    main()
