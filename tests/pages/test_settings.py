from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.ui import session
from pages.ui.session import Workspace
from pages.ui.settings import chosen_plan, use_settings
from survcore.data.examples import EXAMPLES
from survcore.errors import InputError
from survcore.models.registry import MODELS
from survcore.service.store import Store
from tests.runs.cohorts import small_cohort

WORKSPACE = "0123456789ab"


@pytest.fixture
def ws(tmp_path, monkeypatch):
    monkeypatch.setenv("SURVCORE_HOME", str(tmp_path))
    monkeypatch.setattr(session, "jobs", lambda: None)  # Nothing here trains, so no workers need start.
    return Workspace(Store.of(), WORKSPACE)


def train_page(ws, example="lung"):
    ws.set("data.example", example)
    ws.set("data.settled", EXAMPLES[example].spec.model_dump(mode="json"))
    page = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=90)
    page.session_state["workspace/name"], page.session_state["advanced"] = WORKSPACE, True
    page.run().switch_page("pages/train.py")
    page.session_state["advanced"] = True
    assert not page.run().exception
    return page


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_every_setting_has_an_input_and_untouched_inputs_leave_the_preset_alone(ws, model, tune):
    ws.set("train.model", model)
    ws.set("train.tune", tune)
    page = train_page(ws)
    labels = {getattr(element, "label", "").removesuffix(" to search") for element in page.main}
    assert {setting.label for setting in MODELS[model].settings} <= labels
    assert chosen_plan(ws, small_cohort()).settings == {}


def test_wide_data_brings_a_suggestion(ws):
    assert not train_page(ws).info
    assert "Autoencoder" in train_page(ws, "motion").info[0].value


def test_settings_from_elsewhere_show_on_the_page_and_reach_the_plan(ws):
    values = {"dropout": 0.37, "hidden_layer_sizes": [], "learning_rate": 3e-5, "batch_size": None}
    ws.set("train.tune", True)
    use_settings(ws, "deepsurv", values)
    assert train_page(ws).slider[0].value == 0.37
    plan = chosen_plan(ws, small_cohort())
    assert not plan.tune
    assert plan.full_settings() == MODELS["deepsurv"].preset() | values


def test_ranges_become_a_search_and_equal_ends_a_value(ws):
    ws.set("train.tune", True)
    ws.set("train.deepsurv.dropout.range", [0.3, 0.3])
    ws.set("train.deepsurv.learning_rate.range", [0.001, 0.01])
    ws.set("train.deepsurv.hidden_layer_sizes.range", ["none", "8 x 4"])
    assert chosen_plan(ws, small_cohort()).settings == {
        "dropout": 0.3,
        "learning_rate": {"low": 0.001, "high": 0.01, "log": True},
        "hidden_layer_sizes": {"choices": [[], [8, 4]]},
    }


def test_a_bad_setting_is_explained_and_blocks_training(ws):
    ws.set("train.deepsurv.hidden_layer_sizes", "48, many")
    page = train_page(ws)
    assert "whole numbers" in page.error[0].value
    assert next(button for button in page.button if button.label == "Train").disabled


def test_a_column_from_an_earlier_cohort_is_asked_for_again(ws):
    ws.set("train.validation.scheme", "column")
    ws.set("train.validation.column", "hospital")
    with pytest.raises(InputError, match="Choose the column"):
        chosen_plan(ws, small_cohort())
