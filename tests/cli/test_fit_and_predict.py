import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from survcore import CohortSpec, Plan, run
from survcore.cli.main import main
from survcore.report.outputs import metrics
from tests.reference import patient_table

OUTCOME = ["--time", "time", "--event", "event"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    patient_table().to_csv(folder / "patients.csv", index=False)
    options = ["--set", "n_epochs=8", "--set", "activation=relu", "--seed", "3", "--out", str(folder / "run")]
    assert main(["fit", str(folder / "patients.csv"), *OUTCOME, *options]) == 0
    return folder


@pytest.fixture(scope="module")
def result():
    spec = CohortSpec(time="time", event="event")
    return run(patient_table(), Plan(cohort=spec, settings={"n_epochs": 8, "activation": "relu"}, seed=3))


def test_fit_gives_pythons_numbers_and_its_plan_repeats_them(folder, result):
    written = json.loads((folder / "run/metrics.json").read_text())
    assert (written["patients"], written["events"]) == (150, patient_table().event.sum())
    assert written["models"] == metrics(result)["models"]
    assert (folder / "run/report.html").stat().st_size
    plan = ["--plan", str(folder / "run/plan.json")]
    assert main(["fit", str(folder / "patients.csv"), *plan, "--out", str(folder / "again")]) == 0
    assert (folder / "again/model.survcore").read_bytes() == (folder / "run/model.survcore").read_bytes()


def test_a_fresh_process_predicts_the_same_curves(folder, result):
    command = ["predict", "run/model.survcore", "patients.csv", "--at", "0.50", "--at", "1", "--out", "out.csv"]
    subprocess.run([sys.executable, "-m", "survcore", *command], cwd=folder, check=True)
    table = pd.read_csv(folder / "out.csv", dtype={"patient_id": str})
    assert list(table)[:4] == ["patient_id", "risk", "survival_at_0.50", "survival_at_1"]
    assert table.patient_id.tolist() == patient_table().patient_id.tolist()
    np.testing.assert_allclose(table.iloc[:, 2:4], result.model.survival(patient_table(), [0.5, 1]), atol=1e-6)
    assert table["flags"][0] == "imputed: marker"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit patients.csv --out bad", "--time and --event"),
        ("fit patients.csv --time nope --event event --out bad", "nope"),
        ("fit missing.csv --time time --event event --out bad", "missing.csv"),
        ("fit patients.csv --time time --event event --set dropout=2 --out bad", "dropout must be"),
        ("fit patients.csv --time time --event event --folds 1 --out bad", "folds"),
        ("fit patients.csv --time time --event event --out patients.csv", "patients.csv"),
        ("fit patients.csv --plan patients.csv --out bad", "not a JSON object"),
        ("fit patients.csv", "--out"),
        ("predict run/model.survcore patients.csv --at 999 --out bad", "beyond follow-up"),
        ("predict run/model.survcore patients.csv --at soon --out bad", "is not a time"),
        ("predict run/model.survcore patients.csv --out patients.csv", "overwrite"),
        ("predict patients.csv patients.csv --out bad", "not a survcore model"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(folder, monkeypatch, capsys, command, message):
    monkeypatch.chdir(folder)
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (folder / "bad").exists()


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "survcore", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "predict" in done.stdout
    assert "argparse" in imported
    assert not imported & {"torch", "pandas", "numpy", "streamlit"}
