"""`survcore fit` on large tables, from CSV to model, measures and report. Run: python -m benchmarks.scale"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import psutil

from benchmarks.tables import write_cohort

CASES = ["100000x30:deepsurv", "1000000x30:deepsurv", "1000x50000:autoencoder"]


def memory(process: psutil.Process) -> int:
    """Of the process and its workers, counting shared libraries once where the system tells."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            used = each.memory_full_info()
            total += getattr(used, "pss", used.rss)
    return total


def measure(command: list[str]) -> tuple[float, int]:
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "survcore", *command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, memory(process))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"survcore {' '.join(command)} failed.")
    return time.perf_counter() - began, peak


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="ROWSxCOLUMNS:MODEL")
    print("| table | model | fit, seconds | peak GB | held-out C | Cox's | predict, seconds | peak GB |")
    print("| --- " * 8 + "|")
    for case in parser.parse_args().cases:
        shape, model = case.split(":")
        rows, columns = map(int, shape.split("x"))
        with tempfile.TemporaryDirectory() as folder:
            table = write_cohort(Path(folder, "patients.csv"), rows, columns)
            fit = measure(["fit", str(table), "--time", "time", "--event", "event", "--model", model, "--out", folder])
            predict = measure(["predict", f"{folder}/model.survcore", str(table), "--out", f"{folder}/risks.csv"])
            measures = json.loads(Path(folder, "metrics.json").read_text())["models"]
        c, cox = (measures[name]["harrell_c"]["estimate"] for name in (model, "cox"))
        print(
            f"| {rows:,} × {columns:,} | {model} | {fit[0]:.1f} | {fit[1] / 1e9:.2f} | {c:.3f} | {cox:.3f} "
            f"| {predict[0]:.1f} | {predict[1] / 1e9:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
