import pandas as pd
import pytest

from survcore import Plan, load_model
from survcore import run as run_plan
from survcore.export.model_file import model_bytes
from survcore.report.outputs import metrics
from survcore.service.store import Store
from tests.runs.cohorts import small_table
from tests.runs.stored_examples import FOLDER, SETTINGS, predictions


@pytest.mark.parametrize("model", SETTINGS)
def test_a_run_and_a_model_file_of_format_1_still_give_their_predictions(model):
    (run,) = (run for run in Store(FOLDER).runs() if run.record().model == model)
    expected = pd.read_csv(FOLDER / f"{model}.csv")
    assert (run.record().format, run.ending().state, len(run.cohort())) == (1, "finished", 120)
    pd.testing.assert_frame_equal(predictions(run.result()), expected, rtol=0, atol=1e-5)
    risks = load_model(run.folder / "result" / f"{model}.survcore").predict(small_table().head(len(expected)))
    assert risks == pytest.approx(expected[f"{model}_risk"], abs=1e-5)


@pytest.mark.parametrize("name", ["cox", "selu", "autoencoder"])
def test_a_recalibrated_model_and_a_plan_that_censored_a_competing_event_give_their_numbers(name):
    folder = FOLDER / "models"
    table, expected = pd.read_csv(folder / "patients.csv"), pd.read_csv(folder / "expected.csv", index_col=0)[name]
    model, plan = load_model(folder / f"{name}.survcore"), Plan.from_json((folder / f"{name}.json").read_bytes())
    assert model.spec.caveat == "if transplant could not occur"
    for opened in (model, load_model(model_bytes(model))):
        found = opened.predict(table)[0], opened.survival(table, [12])[0, 0]
        assert found == pytest.approx(expected[["risk", "survival"]].tolist(), abs=1e-5)
    measures = metrics(run_plan(table, plan))["models"][plan.model]
    found = measures["harrell_c"]["estimate"], measures["brier"]["estimate"]
    assert found == pytest.approx(expected[["c", "brier"]].tolist(), abs=1e-3)
