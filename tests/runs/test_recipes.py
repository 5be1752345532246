import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import survcore
from survcore.cli.main import main
from survcore.data.simulated import motion_cohort
from survcore.parallel import using
from survcore.report.outputs import metrics
from survcore.runs.recipes import PLAN_FILE, as_command, as_python
from tests.explain.cohorts import clinic

FILE, SECOND = "-it's $(touch broken) `touch broken`; é.csv", "genes & more's.csv"
COLUMN = "a\"b'''\\c $HOME {x} `d`"


@pytest.fixture
def result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = clinic(120).rename(columns={"x0": COLUMN, "time": "--time's up"}).assign(id=[f"P{n}" for n in range(120)])
    table.drop(columns="x1").to_csv(FILE, index=False)
    table[["id", "x1"]].to_csv(SECOND, index=False)
    spec = survcore.CohortSpec(time="--time's up", event="event", id="id")
    settings = {"dropout": {"low": 0.1, "high": 0.3}, "n_trials": 2, "n_epochs": 10}
    with using(workers=1):
        plan = survcore.Plan(cohort=spec, settings=settings, seed=3, validation={"folds": 2})
        yield survcore.run(FILE, plan, second=SECOND)


def assert_repeated(result):
    patients = result.cohort.predictors
    assert COLUMN in patients
    repeated = survcore.load_model("results/model.survcore")
    np.testing.assert_array_equal(repeated.predict(patients), result.model.predict(patients))
    assert json.loads(Path("results/metrics.json").read_text("utf-8"))["models"] == metrics(result)["models"]


def test_the_script_repeats_the_run(result):
    exec(as_python(result.plan, FILE, SECOND), {})
    assert_repeated(result)


@pytest.mark.skipif(not shutil.which("sh"), reason="no POSIX shell")
def test_the_command_repeats_the_run(result):
    Path(PLAN_FILE).write_text(result.plan.to_json(), "utf-8")
    # A real shell splits the words; the command itself runs here, to save starting Python's libraries again.
    echo = shlex.join([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[2:]))"])
    words = subprocess.run(
        ["sh", "-c", f"{echo} {as_command(result.plan, FILE, SECOND)}"], capture_output=True, check=True
    )
    main([*json.loads(words.stdout), "--workers", "1"])
    assert_repeated(result)
    assert not Path("broken").exists()


def test_a_plan_with_thousands_of_columns_is_read_from_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    motion_cohort(60, 15).to_csv("motion.csv", index=False)
    spec = survcore.CohortSpec(time="time", event="event")
    result = survcore.run("motion.csv", survcore.Plan(cohort=spec, model="cox", validation={"scheme": "none"}))
    Path(PLAN_FILE).write_text(result.plan.to_json(), "utf-8")
    script, names = as_python(result.plan, "motion.csv"), {}
    exec(script, names)
    assert len(script) < 500
    assert names["result"].plan == result.plan
