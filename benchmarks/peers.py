"""survcore beside its peers on equal work. Run: python -m benchmarks.peers FOLDER

FOLDER holds the DeepSurv paper's files; docs/benchmarks.md says how to install the peers.
"""

import contextlib
import io
import json
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean, mean, median

import numpy as np
import torch
from lifelines.utils import concordance_index
from sksurv.linear_model.coxph import BreslowEstimator

from benchmarks import plain_autoencoder
from benchmarks.cohorts import paper_split
from survcore import DeepSurv, SurvivalAutoencoder, breslow, concordance
from survcore.data.simulated import motion_cohort
from survcore.stats.outcome import Outcome

COHORTS = ("METABRIC", "GBSG", "SUPPORT")
# torch-survival takes 0 for no seed.
SEEDS = (1, 2, 3)


def timed(work, *arguments):
    began = time.perf_counter()
    value = work(*arguments)
    return time.perf_counter() - began, value


def typical_seconds(work, repeats=5):
    return median(timed(work)[0] for _ in range(repeats))


def c_of(model, x, outcome):
    return concordance(outcome.time, outcome.event, model.predict(x)).estimate


def row(work, peer, ours, theirs, accuracy=""):
    print(f"| {work} | {peer} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}× | {accuracy} |", flush=True)


def torch_survival_fits(train, test):
    """Its C moves by up to 0.05 from seed to seed, so one seed would tell little."""
    from torch_survival.models import DeepSurv as Peer

    # It does no scaling of its own.
    centre, spread = train[0].mean(axis=0), train[0].std(axis=0)
    with contextlib.redirect_stdout(io.StringIO()):
        fits = [
            timed(Peer(random_state=seed).fit, (train[0] - centre) / spread, train[1].to_target()) for seed in SEEDS
        ]
    return summary(fits, (test[0] - centre) / spread, test[1])


def summary(fits, x, outcome):
    """Mean seconds, and each seed's C."""
    return mean(seconds for seconds, _ in fits), [c_of(model, x, outcome) for _, model in fits]


def deepsurv(args):
    splits = {name: paper_split(args.folder, name) for name in COHORTS}
    if args.reuse and args.reuse.exists():
        peer = json.loads(args.reuse.read_text())
    else:
        peer = {name: torch_survival_fits(*split) for name, split in splits.items()}
        if args.reuse:
            args.reuse.write_text(json.dumps(peer))
    for work, settings, seeds in [
        ("default search", {}, SEEDS),
        ("search without pruning", {"pruning": False}, SEEDS[:1]),
        ("quick preset", DeepSurv.preset(), SEEDS),
    ]:
        ours = {}
        for name, ((x, outcome), test) in splits.items():
            fits = [timed(DeepSurv(**settings, random_state=seed).fit, x, outcome.to_target()) for seed in seeds]
            ours[name] = summary(fits, *test)
        for each in (ours, peer):
            seconds, scores = zip(*(each[name] for name in COHORTS), strict=True)
            each["**mean**"] = geometric_mean(seconds), np.mean(scores, axis=0)
        for name, (seconds, c) in ours.items():
            scores = (f"{np.mean(each):.4f} ({min(each):.4f} to {max(each):.4f})" for each in (c, peer[name][1]))
            row(f"{work}, {name}", "torch-survival", seconds, peer[name][0], "C " + " against ".join(scores))


def one_network(args):
    for name in COHORTS:
        for batch_size in (256, None):
            _one_network(name, *paper_split(args.folder, name), batch_size)


def _one_network(name, train, test, batch_size):
    import torchtuples
    from pycox.models import CoxPH

    centre, spread = train[0].mean(axis=0), train[0].std(axis=0)
    x, x_test = (((rows - centre) / spread).astype(np.float32) for rows in (train[0], test[0]))
    target = train[1].time.astype(np.float32), train[1].event.astype(np.float32)
    shape = {"hidden_layer_sizes": [32, 32], "activation": "relu", "dropout": 0.1, "batch_size": batch_size}
    steps = {"optimizer": "adam", "learning_rate": 0.003, "momentum": 0.9, "decay": 0, "n_epochs": 100}
    ours = DeepSurv(**shape, **steps, random_state=0)
    peers = []

    def pycox():
        torch.manual_seed(0)
        network = torchtuples.practical.MLPVanilla(x.shape[1], [32, 32], 1, batch_norm=False, dropout=0.1)
        peers.append(CoxPH(network, torchtuples.optim.Adam(0.003)))
        peers[-1].fit(x, target, batch_size or len(x), 100, verbose=False)

    seconds = typical_seconds(lambda: ours.fit(x, train[1].to_target())), typical_seconds(pycox)
    accuracy = f"C {c_of(ours, x_test, test[1]):.3f} against {c_of(peers[-1], x_test, test[1]):.3f}"
    row(f"one network, {name}, batch {batch_size or 'of all'}", "pycox", *seconds, accuracy)


def autoencoder(args):
    cohort = motion_cohort(302 + 1000)
    rows, followed = cohort.iloc[:, 3:].to_numpy(), Outcome.of(cohort["time"], cohort["event"])
    train, test = slice(302), slice(302, None)

    def measured(model):
        seconds = timed(model.fit, rows[train], followed[train].to_target())[0]
        return seconds, c_of(model, rows[test], followed[test]), model.reconstruction_error(rows[test])

    plain = measured(plain_autoencoder.PlainAutoencoder())
    quick = SurvivalAutoencoder.preset()
    same = plain_autoencoder.SETTINGS | {"early_stopping": False, "calibrate": False, "compress": False}
    for work, settings in [("autoencoder, batch 16, 100 epochs", same), ("autoencoder's quick preset", quick)]:
        ours = measured(SurvivalAutoencoder(**settings, random_state=0))
        accuracy = f"C {ours[1]:.3f} against {plain[1]:.3f}; error {ours[2]:.2f} against {plain[2]:.2f}"
        row(work, "plain PyTorch", ours[0], plain[0], accuracy)


def statistics(args):
    rng = np.random.default_rng(0)
    risk, event = rng.normal(size=100_000), rng.random(100_000) < 0.7
    exact = rng.exponential(1000 * np.exp(-risk))
    row(
        "concordance with its interval, 100,000 patients",
        "lifelines, without",
        typical_seconds(lambda: concordance(exact, event, risk)),
        typical_seconds(lambda: concordance_index(exact, -risk, event)),
    )
    # Whole days and ten years at most, or the peer's curves would not fit in memory.
    days, event, times = np.minimum(np.ceil(exact), 3650), event & (exact < 3650), [365, 1095, 1825]

    def curves():
        return [curve(times) for curve in BreslowEstimator().fit(risk, event, days).get_survival_function(risk)]

    seconds, theirs = timed(curves)
    ours = typical_seconds(lambda: breslow(days, event, risk).survival(risk, times))
    gap = np.abs(breslow(days, event, risk).survival(risk, times) - theirs).max()
    row("survival at three times, 100,000 patients", "scikit-survival", ours, seconds, f"largest difference {gap:.0e}")


PARTS = {part.__name__: part for part in (deepsurv, one_network, autoencoder, statistics)}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--reuse", type=Path, metavar="JSON", help="keep torch-survival's figures here while tuning")
    args = parser.parse_args()
    print("| work | peer | our seconds | its seconds | faster by | test accuracy |\n" + "| --- " * 6 + "|")
    for name in args.only or PARTS:
        PARTS[name](args)


if __name__ == "__main__":
    main()
