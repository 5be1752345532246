"""Time and memory from a CSV to an encoded matrix, beside a bare `pandas.read_csv`. Run: python -m benchmarks.intake"""

import resource
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd
from loky import ProcessPoolExecutor

from benchmarks.tables import write_cohort
from survcore.data.cohort import build_cohort
from survcore.data.encoding import Encoder
from survcore.data.spec import CohortSpec
from survcore.tables.reading import read_table

SHAPES = ["300x11514", "100000x30", "1000000x30", "1000x50000"]


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def bare_read(path: Path) -> float:
    return timed(lambda: pd.read_csv(path))[1]


def intake(path: Path) -> tuple[float, ...]:
    table, reading = timed(lambda: read_table(path))
    _, typing = timed(lambda: table.kinds)
    cohort, building = timed(lambda: build_cohort(table, CohortSpec(time="time", event="event")))
    encoder, fitting = timed(lambda: Encoder.fit(cohort.predictors))
    _, encoding = timed(lambda: encoder.transform(cohort.predictors))
    patient = cohort.predictors.iloc[:1]
    one_row = min(timed(lambda: encoder.transform(patient))[1] for _ in range(5))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return reading + typing, building, fitting + encoding, one_row, peak


def in_fresh_process(work, *arguments):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="ROWSxCOLUMNS")
    shapes = [tuple(map(int, shape.split("x"))) for shape in parser.parse_args().shapes]
    print("| table | read_csv | read and profile | with the cohort built | encoding | one row | peak memory |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, columns in shapes:
            in_fresh_process(write_cohort, path, rows, columns)
            bare = in_fresh_process(bare_read, path)
            read, built, encoded, one_row, peak = in_fresh_process(intake, path)
            print(
                f"| {rows:,} × {columns:,} | {bare:.2f} s | {read:.2f} s ({read / bare:.1f}×) "
                f"| {read + built:.2f} s ({(read + built) / bare:.1f}×) | {encoded:.2f} s | {one_row * 1e3:.1f} ms "
                f"| {peak / 1e9:.2f} GB |"
            )


if __name__ == "__main__":
    main()
