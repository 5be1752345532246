"""Each feature through Python, the command line and the page. Run: python -m benchmarks.interfaces

Python and the server have their libraries loaded; a command starts afresh each time.
"""

import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from benchmarks.feel import wait_until_warm
from benchmarks.tables import write_cohort
from survcore import CohortSpec, Plan, load_model
from survcore.data.cohort import build_cohort
from survcore.data.new_patients import external_cohort
from survcore.explain.predictions import predict
from survcore.export.tables import csv_bytes
from survcore.parallel import warm_up
from survcore.report.findings import external_findings
from survcore.report.outputs import write_findings, write_outputs
from survcore.runs.workflow import run_cohort
from survcore.service.worker import rehearse
from tests.browser import driver

CASES = ["500x15:deepsurv", "50000x25:deepsurv", "400x6000:autoencoder"]
FEATURES = ["read", "train and validate", "measures and report", "predict", "validate on another table"]
OUTCOME = ["--time", "time", "--event", "event"]


class Stopwatch:
    def __init__(self):
        self.seconds = defaultdict(str)

    @contextmanager
    def __call__(self, feature):
        began = time.perf_counter()
        yield
        self.seconds[feature] = f"{time.perf_counter() - began:.2f}"


def through_python(table, other, model, folder, timing):
    plan = Plan(cohort=CohortSpec(time="time", event="event"), model=model)
    with timing("read"):
        cohort = build_cohort(table, plan.cohort)
    with timing("train and validate"):
        result = run_cohort(cohort, plan)
    with timing("measures and report"):
        write_outputs(result, folder)
    with timing("predict"):
        saved = load_model(folder / "model.survcore")
        csv_bytes(predict(saved, other, 365))
    with timing("validate on another table"):
        patients = external_cohort(other, saved.spec.for_another_table(), saved.encoder)
        write_findings(external_findings(saved, patients), folder / "external")


def through_commands(table, other, model, folder, timing):
    """`fit` reads and reports too."""
    saved = folder / "model.survcore"
    for feature, command in {
        "read": ["inspect", table, *OUTCOME],
        "train and validate": ["fit", table, *OUTCOME, "--model", model, "--out", folder],
        "predict": ["predict", saved, other, "--out", folder / "risks.csv"],
        "validate on another table": ["validate", saved, other, "--out", folder / "external"],
    }.items():
        with timing(feature):
            subprocess.run([sys.executable, "-m", "survcore", *command], check=True, stdout=subprocess.DEVNULL)


def through_pages(table, other, model, page, timing):
    """With the driver's own pauses, about 0.2 s a step."""
    driver.visit(page)
    with timing("read"):
        driver.upload(page, table)
        page.get_by_text("Every predictor above was known at time zero").wait_for()
    page.get_by_text("Every predictor above was known at time zero").click()
    driver.idle(page)
    driver.go_to(page, "Train")
    driver.pick(page, "Model", {"deepsurv": "DeepSurv", "autoencoder": "Autoencoder"}[model])
    with timing("train and validate"):
        driver.press_train(page)
    with timing("measures and report"):
        driver.go_to(page, "Results")
        driver.download(page, driver.button(page, "Report"))
    driver.go_to(page, "Predict")
    with timing("predict"):
        driver.upload(page, other)
        driver.download(page, driver.button(page, "Download predictions"))
    driver.go_to(page, "Validate")
    with timing("validate on another table"):
        driver.upload(page, other)
        page.get_by_text("The time unit and the event are right").click()
        driver.download(page, driver.button(page, "Report"))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="ROWSxCOLUMNS:MODEL")
    cases = parser.parse_args().cases
    rehearse()
    warm_up(rehearse)
    print("| cohort | seconds to | Python | command | page |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as name, driver.Server(name) as server, driver.chromium() as browser:
        for case in cases:
            shape, model = case.split(":")
            rows, columns = map(int, shape.split("x"))
            folder, timings = Path(name), [Stopwatch() for _ in range(3)]
            tables = [write_cohort(folder / f"{seed}.csv", rows, columns, seed) for seed in (1, 2)]
            wait_until_warm(server)
            through_python(*tables, model, folder, timings[0])
            through_commands(*tables, model, folder, timings[1])
            with driver.watched_page(browser, server) as page:
                through_pages(*tables, model, page, timings[2])
            for feature in FEATURES:
                seconds = " | ".join(timing.seconds[feature] for timing in timings)
                print(f"| {rows:,} × {columns:,} | {feature} | {seconds} |", flush=True)


if __name__ == "__main__":
    main()
