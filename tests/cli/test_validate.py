import json

import numpy as np
import pandas as pd
import pytest

import survcore
from survcore import Plan, Validation, assess, load_model, run, save_model
from survcore.cli.main import main
from survcore.evaluation.overlap import shares_patients
from survcore.stats.outcome import Outcome
from tests.evaluation.validations import SPEC, simulated_table

TRAINING, ELSEWHERE = simulated_table(400), simulated_table(1000, seed=1)


@pytest.fixture(scope="module")
def model():
    return run(TRAINING, Plan(cohort=SPEC, model="cox", horizon=1, validation=Validation(scheme="none"))).model


@pytest.fixture
def validate(model, tmp_path, capsys):
    def command(table, *options):
        """The measures written, or the message of a refusal."""
        save_model(model, tmp_path / "model.survcore")
        table.to_csv(tmp_path / "table.csv", index=False)
        files = [str(tmp_path / name) for name in ("model.survcore", "table.csv")]
        if main(["validate", *files, "--out", str(tmp_path), *options]) == 2:
            return capsys.readouterr().err
        return json.loads((tmp_path / "metrics.json").read_text())

    return command


def test_another_unit_and_coding_give_the_measures_of_assess(model, validate, capsys):
    table = ELSEWHERE.assign(months=ELSEWHERE.time * 12, state=2 - ELSEWHERE.dead).drop(columns=["time", "dead"])
    found = validate(table, "--time", "months", "--time-unit", "months", "--event", "state", "--event-value", "1")
    expected = assess(ELSEWHERE.time, ELSEWHERE.dead, 1 - model.survival(ELSEWHERE, [1]), 1)
    for name, estimate in expected.items():
        assert found["models"]["cox"][name]["low"] == pytest.approx(estimate.low, abs=2e-4)
    assert "converted to the model’s years" in capsys.readouterr().out


def test_a_doubtful_unit_or_coding_is_refused(validate):
    assert "--time-unit" in validate(ELSEWHERE.assign(time=ELSEWHERE.time * 12))
    assert "--event-value" in validate(ELSEWHERE.assign(dead=ELSEWHERE.dead + 1))
    assert "“b”" in validate(ELSEWHERE.drop(columns="b"))


def test_the_training_patients_are_not_passed_off_as_new(validate):
    found = validate(TRAINING[::-1])
    assert found["same_patients_as_training"]
    assert found["verdict"]["ranking"] == "unknown"


@pytest.mark.parametrize("rounding", [12, 3])
def test_nor_is_a_table_that_holds_many_of_them(rounding):
    ours, theirs = (table.round({"time": rounding}) for table in (TRAINING, ELSEWHERE[400:800]))
    model = run(ours, Plan(cohort=SPEC, model="cox", horizon=1, validation=Validation(scheme="none"))).model
    elsewhere = survcore.validate(model, theirs, recalibrate="baseline")
    assert elsewhere.verdict.ranking == "better than chance"
    for judged, table in (
        (model, ours[:250]),
        (model, pd.concat([ours, theirs[:200]])),
        (elsewhere.recalibrated[0], ours),
        (elsewhere.recalibrated[0], theirs[1:]),
    ):
        assert "seems to hold patients" in str(survcore.validate(judged, table).verdict)


@pytest.mark.parametrize("step", [0.001, 0.02, 0.25])
def test_times_that_meet_by_being_coarse_are_no_overlap(step):
    ours, theirs = (table.assign(time=np.ceil(table.time / step)) for table in (ELSEWHERE, TRAINING))
    model = run(ours, Plan(cohort=SPEC, model="cox", validation=Validation(scheme="none"))).model
    early = theirs[theirs.time <= theirs.time.median()]
    assert not any(shares_patients(model, Outcome.of(each.time, each.dead)) for each in (theirs, early))


def test_recalibration_mends_risks_for_fresh_patients_of_that_hospital(model, validate, tmp_path):
    here, fresh = (simulated_table(3000, seed, lambda x: 0.7 + (x[:, 0] - 0.5 * x[:, 1]) / 2) for seed in (4, 5))
    found = validate(here, "--recalibrate")
    assert found["verdict"]["risks"] == "off"
    assert found["recalibrated"]["observed_expected"]["estimate"] == pytest.approx(1, abs=0.02)
    updated = load_model(tmp_path / "recalibrated.survcore")
    after = assess(fresh.time, fresh.dead, 1 - updated.survival(fresh, [1]), 1)
    assert (after["observed_expected"].estimate, after["calibration_slope"].estimate) == pytest.approx((1, 1), abs=0.1)
    assert np.argsort(updated.predict(fresh)).tolist() == np.argsort(model.predict(fresh)).tolist()


def test_a_reversed_ranking_is_not_recalibrated(validate):
    assert "better than chance" in validate(ELSEWHERE.assign(a=-ELSEWHERE.a, b=-ELSEWHERE.b), "--recalibrate")
