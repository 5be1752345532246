import pickle

import pytest

import survcore
from survcore.cli.main import main
from survcore.errors import InputError
from survcore.report.calculator import calculator_html
from survcore.report.findings import findings_of
from tests.explain.cohorts import clinic_run, crossing_run, motion_run, tabulated
from tests.reference import patient_table


def test_a_calculator_replaces_only_a_calculator(tmp_path, capsys):
    survcore.save_model(crossing_run().model, tmp_path / "model.survcore")
    (tmp_path / "report.html").write_text("mine")

    def export(name, *more):
        return main(["export", str(tmp_path / "model.survcore"), "--calculator", str(tmp_path / name), *more])

    assert [export("new/c.html"), export("new/c.html", "--title", "A <trial>")] == [0, 0]
    assert "<h1>A &lt;trial&gt;</h1>" in (tmp_path / "new/c.html").read_text(encoding="utf-8")
    assert [export("report.html"), export("model.survcore")] == [2, 2]
    assert "not a calculator" in capsys.readouterr().err
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_model_that_has_no_calculator_is_told_why():
    with pytest.raises(InputError, match="up to 100 predictors, and this model has 1,425"):
        calculator_html(motion_run().model)
    with pytest.raises(InputError, match="A calculator runs DeepSurv"):
        calculator_html(tabulated(crossing_run()).model)


def test_each_model_is_handed_over_with_its_own_verdict_and_the_chosen_horizon(tmp_path):
    findings = findings_of(clinic_run(), 0.5)
    for name, model in {"deepsurv": findings.model, "cox": findings.cox}.items():
        survcore.save_model(model, tmp_path / "model.survcore")
        loaded = survcore.load_model(tmp_path / "model.survcore")
        assert loaded.horizon == 0.5
        assert f"C-index {findings.review.measures[name]['harrell_c'].estimate:.2f}" in loaded.verdict
        assert ("This is the Cox model itself" in loaded.verdict) == (name == "cox")


def test_a_runs_models_are_saved_with_the_verdict_which_the_run_did_not_wait_for(tmp_path, monkeypatch):
    table = patient_table()
    with monkeypatch.context() as patched:
        patched.delattr("survcore.runs.reviewing.Review")
        result = survcore.run(table, survcore.Plan(cohort={"time": "time", "event": "event"}, settings={"n_epochs": 2}))
        repr(result)
    survcore.save_model(result.model, tmp_path / "model.survcore")
    loaded, findings = survcore.load_model(tmp_path / "model.survcore"), findings_of(result)
    assert loaded.verdict == str(findings.verdict)
    assert b"C-index" in calculator_html(loaded)
    assert "This is the Cox model itself" in pickle.loads(pickle.dumps(result)).models["cox"].verdict
    assert b"Cohort\x94" not in pickle.dumps(result.model)

    recalibrated, _ = survcore.validate(loaded, table[::2], recalibrate="baseline").recalibrated
    assert recalibrated.verdict.startswith("Recalibrated to another table")
