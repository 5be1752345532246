"""Kill the server or a worker at random moments, then look for lost or corrupt runs. Run: python -m benchmarks.kills"""

import hashlib
import random
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil

from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES
from survcore.runs.plan import Plan
from survcore.runs.workflow import run_cohort
from survcore.service.store import Store
from tests.browser.driver import Server, fetch
from tests.waiting import alive, wait_until

KINDS = {
    "quick": {},
    "search": {"tune": True, "settings": {"n_trials": 10}},
    "bootstrap": {"validation": {"scheme": "bootstrap", "resamples": 20}},
}
LATEST_KILL_SECONDS = 3


def fingerprints(store):
    """Of every finished run's result."""
    return {
        run: [hashlib.sha256(path.read_bytes()).digest() for path in sorted(run.folder.glob("result/*"))]
        for run in store.runs()
        if (ending := run.ending()) and ending.state == "finished"
    }


def numbers(result):
    held_out = [fold.score for each in result.held_out.values() for fold in each.folds]
    return np.concatenate([result.model.predict(result.cohort.predictors), *held_out])


def kill_once(server, unfinished, rng, tally):
    """Start the server, which resumes the unfinished runs, and kill it or one of its workers while they go on."""
    for run in unfinished:
        run.reopen()
    with server:
        wait_until(lambda: any(run.events() for run in unfinished))
        time.sleep(rng.uniform(0, LATEST_KILL_SECONDS))
        family = server.descendants()
        if rng.random() < 0.5:
            with suppress(psutil.NoSuchProcess):
                rng.choice([each for each in family if "resource_tracker" not in " ".join(each.cmdline())]).kill()
            tally["kills of a worker"] += 1
            wait_until(lambda: all(run.ending() for run in unfinished))
            tally["runs shown as failed, then resumed"] += sum(run.ending().state == "failed" for run in unfinished)
            tally["faults: server down after a worker's death"] += not fetch(server.url)
            family += server.descendants()
        else:
            tally["kills of the server"] += 1
    with suppress(AssertionError):
        wait_until(lambda: not any(map(alive, family)), seconds=10)
    tally["faults: processes that outlived the server"] += sum(map(alive, family))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, tally = random.Random(args.seed), Counter()
    cohort = build_cohort(EXAMPLES["gbsg2"].load(), EXAMPLES["gbsg2"].spec)
    plans = {kind: Plan(cohort=cohort.spec, **choices) for kind, choices in KINDS.items()}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        store, finished = Store(server.home / "users" / "local"), {}

        def unfinished():
            return [run for run in store.runs() if run not in finished]

        for _ in range(args.kills):
            for kind in plans.keys() - {run.record().name for run in unfinished()}:
                store.create(kind, cohort, plans[kind])
            kill_once(server, unfinished(), rng, tally)
            now = fingerprints(store)
            tally["faults: finished runs lost or changed"] += sum(now.get(run) != finished[run] for run in finished)
            finished = now
        for run in unfinished():
            run.reopen()
        with server:
            wait_until(lambda: all(run.ending() for run in store.runs()))
        expected = {kind: numbers(run_cohort(cohort, plan)) for kind, plan in plans.items()}
        tally["runs"] = len(store.runs())
        tally["faults: runs that differ from an undisturbed one"] = sum(
            not np.array_equal(numbers(run.result()), expected[run.record().name]) for run in store.runs()
        )
    print("| | count |\n| --- | --- |")
    for name in sorted(tally, key=lambda name: (name.startswith("faults"), name)):
        print(f"| {name} | {tally[name]} |")
    raise SystemExit(any(count for name, count in tally.items() if name.startswith("faults")))


if __name__ == "__main__":
    main()
