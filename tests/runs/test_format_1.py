import pandas as pd
import pytest

from survcore import load_model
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
