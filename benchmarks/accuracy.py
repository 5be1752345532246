"""The quick presets' accuracy, as means of five seeds. Run: python -m benchmarks.accuracy FOLDER

FOLDER holds the DeepSurv paper's files, and dbcd and chop as CSV with the columns time and event.
One part needs the SurvSet package.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks.cohorts import (
    INTRICATE,
    PAPER_FILES,
    example,
    paper_split,
    simulated_split,
    small_cohorts,
    survset_cohorts,
    wide_cohort,
)
from survcore import DeepSurv, PenalizedCox, SurvivalAutoencoder
from survcore.parallel import run_tasks
from survcore.stats.concordance import count_pairs
from survcore.stats.folds import assign_folds
from survcore.stats.regression import fit_cox

SEEDS = range(5)
QUICK = DeepSurv, DeepSurv.preset()
RIDGE = PenalizedCox, {"splines": False}
SPLINES = PenalizedCox, {}


def over_seeds(measure, model, data, seeds=SEEDS):
    return np.array([value for _, value in sorted(run_tasks(measure, (model, data), seeds))])


def on_test_split(job, seed):
    (model, settings), ((x, outcome), (x_test, tested)) = job
    return model(**settings, random_state=seed).fit(x, outcome.to_target()).score(x_test, tested.to_target())


def cross_validated(job, seed):
    """C, the calibration slope and, for an autoencoder, the reconstruction error."""
    (model, settings), (x, outcome) = job
    fold = assign_folds(outcome.event, np.arange(len(x)), 5, np.random.default_rng(seed))
    log_risk, errors = np.empty(len(x)), []
    for test in (fold == number for number in range(5)):
        pipeline = make_pipeline(SimpleImputer(strategy="median"), model(**settings, random_state=seed))
        log_risk[test] = pipeline.fit(x[~test], outcome[~test].to_target()).predict(x[test])
        errors.append(pipeline[1].reconstruction_error(x[test]) if model is SurvivalAutoencoder else np.nan)
    return count_pairs(outcome, log_risk, fold).c, fit_cox(log_risk, outcome, strata=fold).coef[0], np.mean(errors)


def table(*columns):
    print("\n| " + " | ".join(columns) + " |\n" + "| --- " * len(columns) + "|")


def row(name, *values):
    print(f"| {name} | " + " | ".join(f"{value:.3f}" for value in values) + " |", flush=True)


def paper(folder):
    table("test C", "DeepSurv", "its SD over seeds", "Cox with splines")
    for name in PAPER_FILES:
        ours, cox = (over_seeds(on_test_split, model, paper_split(folder, name)) for model in (QUICK, SPLINES))
        row(name, ours.mean(), ours.std(ddof=1), cox.mean())


def small(folder):
    table("5-fold C", "DeepSurv", "ridge Cox", "Cox with splines", "DeepSurv's calibration slope")
    rows = []
    for name, data in small_cohorts().items():
        ours, ridge, cox = (over_seeds(cross_validated, model, data).mean(axis=0) for model in (QUICK, RIDGE, SPLINES))
        rows.append([ours[0], ridge[0], cox[0], ours[1]])
        row(name, *rows[-1])
    row("**mean**", *np.mean(rows, axis=0))


def survset(folder):
    gains = {}
    for name, data in survset_cohorts().items():
        ours, *others = (
            over_seeds(cross_validated, model, data, range(2))[:, 0].mean() for model in (QUICK, RIDGE, SPLINES)
        )
        gains[name] = ours - np.array(others)
    table(f"DeepSurv's 5-fold C over {len(gains)} cohorts, less that of", "mean", "median", "worst", "best")
    for name, gain in zip(["ridge Cox", "Cox with splines"], np.transpose(list(gains.values())), strict=True):
        row(name, gain.mean(), np.median(gain), gain.min(), gain.max())


def wide(folder):
    table("5-fold", "autoencoder's C", "ridge Cox's C", "calibration slope", "reconstruction error")
    motion = example("motion")
    cases = [(name, wide_cohort(folder, name), {}) for name in ("dbcd", "chop")] + [("simulated motion", motion, {})]
    for name, data, settings in cases + [
        (f"the same, alpha {alpha}", motion, {"alpha": alpha}) for alpha in (0.3, 0.7, 0.99)
    ]:
        c, slope, error = over_seeds(
            cross_validated, (SurvivalAutoencoder, SurvivalAutoencoder.preset() | settings), data
        ).mean(axis=0)
        row(name, c, over_seeds(cross_validated, RIDGE, data).mean(axis=0)[0], slope, error)


def tuning(folder):
    table("test C, two seeds", "quick", "tune")
    splits = {name: paper_split(folder, name) for name in PAPER_FILES} | {
        name: simulated_split(name) for name in INTRICATE
    }
    for name, split in splits.items():
        models = QUICK, (DeepSurv, DeepSurv.preset(tune=True))
        row(name, *(over_seeds(on_test_split, model, split, range(2)).mean() for model in models))


PARTS = {part.__name__: part for part in (paper, small, survset, wide, tuning)}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    args = parser.parse_args()
    for part in args.only or PARTS:
        PARTS[part](args.folder)
