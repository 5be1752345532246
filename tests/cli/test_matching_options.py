"""Another hospital's table through the commands and through Python."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import survcore
from survcore.cli.main import main
from tests.data.test_matching import OURS, SPEC

PLAN = survcore.Plan(cohort=SPEC, model="cox", validation=survcore.Validation(scheme="none"))
HERE = OURS[1::2].reset_index(drop=True)
THEIRS = HERE.assign(
    horTh=(HERE["horTh"] == "yes") * 1, tgrade=HERE["tgrade"].str.len(), size=HERE["tsize"], tsize=HERE["tsize"] / 10
).rename(columns={"pnodes": "nodes+"})


@pytest.fixture(scope="module")
def model():
    return survcore.run(OURS[::2], PLAN).model


@pytest.fixture
def command(model, tmp_path, capsys):
    def run(name, table, *options, model=model):
        """The predictions or the measures written; or else the message of a refusal."""
        survcore.save_model(model, file := tmp_path / "model.survcore")
        table.to_csv(tmp_path / "table.csv", index=False)
        out = tmp_path / ("risks.csv" if name == "predict" else "validation")
        if main([name, str(file), str(tmp_path / "table.csv"), "--out", str(out), *options]):
            return capsys.readouterr().err
        return pd.read_csv(out) if name == "predict" else json.loads((out / "metrics.json").read_text())

    return run


def first_answers(message):
    blocks = (block.splitlines() for block in message.split("\n\n"))
    return [word for lines in blocks if len(lines) > 1 for word in shlex.split(lines[1].rpartition("  (")[0])]


def test_the_printed_answers_give_the_predictions_of_a_clean_table(command, model):
    message = command("predict", THEIRS)
    assert "--recode horTh:0=no --recode horTh:1=yes" in message
    assert "--rename nodes+=pnodes" in message
    found = command("predict", THEIRS, *first_answers(message), "--at", "4 years", "--at", "1000")
    np.testing.assert_allclose(found[["risk_by_4 years", "risk_by_1000"]], model.risk(HERE, [1461, 1000]))
    np.testing.assert_allclose(found["risk_by_1000"] + found["survival_at_1000"], 1)
    assert found["row"].tolist() == list(range(2, len(HERE) + 2))


def test_validation_asks_too_and_then_gives_the_measures_of_a_clean_table(command, model):
    found = command("validate", THEIRS, *first_answers(command("validate", THEIRS)))
    with pytest.raises(survcore.OpenQuestions) as raised:
        survcore.validate(model, THEIRS)
    keywords = {}
    for question in raised.value.questions:
        for name, change in question.answers[0].changes.items():
            keywords[name] = keywords.get(name, {}) | change
    clean = str(survcore.validate(model, HERE).verdict)
    assert found["verdict"]["text"] == str(survcore.validate(model, THEIRS, **keywords).verdict) == clean


def test_the_verdict_names_a_column_that_the_table_lacks(command):
    assert "--absent pnodes" in command("validate", HERE.drop(columns="pnodes"))
    assert "lacks “pnodes”" in command("validate", HERE.drop(columns="pnodes"), "--absent", "pnodes")["verdict"]["text"]


def test_the_unit_of_a_model_that_has_none_can_be_stated(command, model):
    bare = survcore.run(OURS[::2], PLAN.but(cohort=SPEC.but(time_unit=""), horizon=model.horizon)).model
    months = HERE.assign(time=HERE["time"] * 12 / 365.25)
    assert "--model-time-unit days --time-unit months" in command("validate", months, model=bare)
    found = command("validate", months, "--model-time-unit", "days", "--time-unit", "months", model=bare)
    assert found["verdict"]["text"] == str(survcore.validate(model, HERE).verdict)
    assert "not stated" in command("predict", HERE, "--at", "4 years", model=bare)
    assert "risk_by_4y" in command("predict", HERE, "--at", "4y", "--model-time-unit", "days", model=bare)
    assert "counts time in days" in command("predict", HERE, "--model-time-unit", "years")


def test_repeated_ids_are_kept_and_told_apart(command):
    table = HERE[:3].assign(**{"Hosp No": [4471234, 4471234, 9912345], "bed": [7, 8, 9]})
    assert command("predict", table)[["Hosp No", "row"]].to_numpy().tolist() == [
        [4471234, 2],
        [4471234, 3],
        [9912345, 4],
    ]
    assert command("predict", table, "--id", "bed").columns.tolist()[::4] == ["bed", "flags"]


def test_one_patient_as_a_dict(model):
    found = survcore.predict(model, HERE.iloc[0].to_dict(), at=365)
    assert found["risk_by_365"].item() == model.risk(HERE.iloc[0], [365]).item() == model.risk(HERE, [365])[0, 0]
    with pytest.raises(survcore.InputError, match="Did you mean “recode”"):
        survcore.predict(model, HERE, recodes={})


def test_predicting_imports_none_of_the_libraries_for_training(command, tmp_path):
    command("predict", HERE[:3])
    script = "import sys; from survcore.cli.main import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    words = [sys.executable, "-c", script, "predict", "model.survcore", "table.csv", "--out", "risks.csv"]
    imported = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    heavy = {"torch", "sklearn", "sksurv", "scipy", "lifelines", "optuna", "matplotlib", "plotly", "streamlit", "loky"}
    assert not {*heavy, "jinja2", "tqdm", "pyreadstat", "openpyxl"} & set(imported)
