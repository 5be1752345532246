import errno
import json
import os
import shutil
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import load_workbook

from survcore import InputError, Plan, Validation, files, load_model, run
from survcore.cli.main import main
from survcore.export.destination import TRAINING, VALIDATION, write_folder
from survcore.export.predictions_file import write_predictions
from survcore.report.findings import findings_of
from survcore.report.outputs import bundle
from tests.evaluation.validations import SPEC, simulated_table

TABLE = simulated_table(120)
FIT = "fit patients.csv --time time --event dead --event-value 1 --model cox --validation none --workers 1 --out"
PREDICTIONS = pd.DataFrame({"id": ["007", "=1+1"], "risk": [0.5, None], "survival_at_1": [0.25, 1], "flags": ""})


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def results(digest, *names, scheme="cv"):
    """As much of a set of results as tells whose it is; the same since the first release."""
    metrics = json.dumps({"validation": scheme, "digest": digest, "verdict": {"text": ""}})
    return {"metrics.json": metrics.encode()} | {name: f"{name} {digest}".encode() for name in ("report.html", *names)}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    TABLE.to_csv(folder / "patients.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main([*FIT.split(), "run"]) == 0
    return folder


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path, dirs_exist_ok=True))
    return tmp_path


def test_a_refit_leaves_nothing_of_the_last_run_and_all_of_the_users_own(here):
    first = contents(here / "run")
    (here / "run/cox.survcore").write_bytes(b"beside the last cohort's network")
    (here / "run/notes.txt").write_bytes(b"mine")
    assert main([*FIT.split(), "run", "--seed", "1"]) == 0
    assert contents(here / "run").keys() == first.keys() | {"notes.txt"}
    assert Plan.from_json((here / "run/plan.json").read_bytes()).seed == 1


@pytest.mark.parametrize(
    ("command", "own", "message"),
    [
        ("validate run/model.survcore patients.csv --out run", "", "results of a training run"),
        (f"{FIT} elsewhere", "", "results of an external validation"),
        ("validate elsewhere/recalibrated.survcore patients.csv --out elsewhere", "", "overwrite the input"),
        (f"{FIT} .", "metrics.json", "overwrite metrics.json"),
        (f"{FIT} .", "cox.survcore", "overwrite cox.survcore"),
        (f"{FIT} run", "run/report.html", "overwrite report.html"),
        (f"{FIT} patients.csv/run", "", "patients.csv is not a folder"),
        ("predict run/model.survcore patients.csv --out run/hazard-ratios.csv", "", "not a file of predictions"),
        ("predict run/model.survcore patients.csv --out mine.xlsx", "mine.xlsx", "not a file of predictions"),
        ("predict run/model.survcore patients.csv --out run", "", "not a file of predictions"),
        ("predict run/model.survcore patients.csv --out p.parquet", "", "can't be written as .parquet"),
    ],
)
def test_other_results_and_own_files_are_refused_before_the_work(here, capsys, command, own, message):
    write_folder(here / "elsewhere", VALIDATION, results("a1", "recalibrated.survcore", scheme="external"))
    if own:
        (here / own).write_text("[1, 2]")
    before = contents(here)
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
    assert contents(here) == before


@pytest.mark.parametrize(("code", "words"), [(errno.EROFS, "read-only"), (errno.ENOSPC, "disk is full")])
def test_a_place_that_takes_no_files_is_refused_before_training(here, monkeypatch, capsys, code, words):
    def refuse(handle):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    assert main([*FIT.split(), "new/run"]) == 2
    printed = capsys.readouterr()
    assert words in printed.err
    assert not printed.out
    assert not (here / "new").exists()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
@pytest.mark.parametrize("old", [results("a1", "model.survcore", "cox.survcore"), {}])
def test_a_failure_at_any_step_changes_nothing_and_no_moment_shows_a_mixture(tmp_path, monkeypatch, old, error):
    folder, new, rename = tmp_path / "run", results("b2", "model.survcore"), Path.replace
    if old:
        write_folder(folder, TRAINING, old)
    before, failing, step = contents(tmp_path), 0, 0

    def replace(source, target):
        nonlocal step
        shown = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
        assert shown.items() <= old.items() or shown.items() <= new.items()
        assert not shown or "metrics.json" in shown
        if (step := step + 1) == failing:
            raise error
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    while True:
        failing, step = failing + 1, 0
        try:
            write_folder(folder, TRAINING, new)
            break
        except (InputError, KeyboardInterrupt):
            assert contents(tmp_path) == before
    assert failing > 2 * len(new) + len(old)
    assert contents(folder) == new


def test_a_file_that_another_process_holds_is_waited_for(tmp_path, monkeypatch):
    refusals, rename = [PermissionError()] * 2, Path.replace

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        return rename(source, target)

    monkeypatch.setattr(files, "_PAUSES_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "replace", replace)
    files.write_atomically(tmp_path / "file", b"new")
    assert contents(tmp_path) == {"file": b"new"}


@pytest.mark.parametrize(("name", "read"), [("p.csv", pd.read_csv), ("p.xlsx", pd.read_excel)])
def test_predictions_have_the_format_of_their_name_and_replace_earlier_ones(tmp_path, name, read):
    write_predictions(PREDICTIONS[:1], tmp_path / name)
    write_predictions(PREDICTIONS, tmp_path / name)
    assert read(tmp_path / name).survival_at_1.tolist() == [0.25, 1]


def test_text_stays_text_in_a_workbook(tmp_path):
    write_predictions(PREDICTIONS, tmp_path / "p.xlsx")
    cells = load_workbook(tmp_path / "p.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [("id", "s"), ("007", "s"), ("=1+1", "s")]


def test_a_zip_holds_one_horizon():
    result = run(TABLE, Plan(cohort=SPEC, model="cox", horizon=1, validation=Validation(scheme="none")))
    with ZipFile(BytesIO(bundle(findings_of(result, 0.5)))) as archive:
        assert Plan.from_json(archive.read("plan.json")).horizon == 0.5
        assert load_model(archive.read("model.survcore")).horizon == 0.5
