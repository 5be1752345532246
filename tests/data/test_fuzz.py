"""Whatever the bytes, intake gives a result or an InputError."""

import gzip
import io
import random
from collections import Counter

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from survcore.data.encoding import Encoder
from survcore.data.outcome.proposal import propose_outcome
from survcore.data.summary import as_groups, baseline_table, enough_events
from survcore.errors import InputError
from survcore.tables.reading import read_table
from tests.data.tables import cohort, csv, patients

TABLE = patients(24, start=pd.date_range("2019-12-20", periods=24).strftime("%d/%m/%Y"), end="2021-05-06")
SCRAPS = [
    *(
        b"",
        b",",
        b";",
        b"\t",
        b'"',
        b"\n",
        b"\r",
        b"\x00",
        b"\xff",
        b"\xef\xbb\xbf",
        b"#",
        b" ",
        b"-",
        b".",
        b"0",
        b"1",
    ),
    *(
        b"NA",
        b"inf",
        b"nan",
        b"1e999",
        b"1e300",
        b"-1e38",
        b"1e-320",
        b"<5",
        b"1,234",
        b"31/02/2020",
        b"9" * 30,
        b"Total",
    ),
    *(b"time", b"event", b"True", b"dead", "１²٣".encode(), b"0000-00-00"),
]
CHOICES = [{}, {"id": "", "stray_text": "number"}, {"time": "end", "start": "start", "stray_text": "missing"}]


def saved(kind, folder):
    if kind == "csv":
        return csv(TABLE)
    if kind == "utf-16":
        return csv(TABLE, "utf-16", sep=";", decimal=",")
    if kind == "gzip":
        return gzip.compress(csv(TABLE), mtime=0)
    if kind == "parquet":
        return TABLE.to_parquet()
    if kind == "xlsx":
        TABLE.to_excel(file := io.BytesIO(), index=False)
        return file.getvalue()
    getattr(pyreadstat, f"write_{kind}")(TABLE, str(folder / kind))
    return (folder / kind).read_bytes()


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, scrap = rng.randrange(len(content) + 1), rng.choice([*SCRAPS, rng.randbytes(2)])
        content[at : at + rng.choice([0, len(scrap), len(scrap), 40])] = scrap
    return bytes(content[: rng.randrange(len(content) + 1)] if rng.random() < 0.1 else content)


def scrambled(rng):
    """A well-formed file with odd cells, whole odd columns and repeated rows."""
    rows = [line.split(b"\t") for line in csv(TABLE, sep="\t").splitlines()]
    rows = rows[:1] + [list(row) for row in rng.choices(rows[1:], k=rng.choice([1, 2, 6, 40]))]
    for _ in range(rng.randrange(4)):
        column, share, scraps = rng.randrange(len(rows[0])), rng.choice([0.1, 0.5, 1]), rng.sample(SCRAPS, 2)
        for row in rows[1:]:
            row[column] = rng.choice(scraps) if rng.random() < share else row[column]
    return b"\n".join(map(b"\t".join, rows))


def outcome_of(content, rng):
    try:
        table = read_table(content)
        propose_outcome(table)
        built = cohort(table, accept_dropped=True, **rng.choice(CHOICES))
    except InputError:
        return "refused"
    assert np.isfinite(Encoder.fit(built.predictors).transform(built.predictors)).all()
    assert np.isfinite(built.outcome.time).all()
    assert len(baseline_table(built)) > 1
    assert enough_events(built).patients == len(as_groups(built.predictors.iloc[:, 0]))
    return "read"


@pytest.mark.parametrize("kind", ["csv", "utf-16", "gzip", "parquet", "xlsx", "sav", "dta", "xport"])
def test_damaged_files(kind, tmp_path):
    rng, content = random.Random(kind), saved(kind, tmp_path)
    assert outcome_of(content, rng) == "read"
    assert "refused" in [outcome_of(damaged(content, rng), rng) for _ in range(80 if kind == "csv" else 25)]


def test_odd_cells():
    rng = random.Random(0)
    outcomes = Counter(outcome_of(scrambled(rng), rng) for _ in range(100))
    assert min(outcomes["read"], outcomes["refused"]) > 10
