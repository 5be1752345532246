import pytest

from pages.ui.data.cohort import cohort_to_train_on, settle
from pages.ui.train.settings import chosen_plan, use_settings
from survcore import CohortSpec, Validation
from survcore.models.registry import MODELS
from tests.runs.cohorts import small_table


def train_page(tab, example="lung"):
    tab.take_example(example)
    return tab.go("train", advanced=True)


def plan_of(tab):
    return chosen_plan(tab.state.train, cohort_to_train_on(tab.ws))


def test_every_setting_has_an_input_and_untouched_inputs_leave_the_preset_alone(tab):
    train_page(tab)
    for model in MODELS:
        for tune in (False, True):
            use_settings(tab.state.train, model, {}, tune)
            labels = {getattr(element, "label", "").removesuffix(" to search") for element in tab.redraw().app.main}
            assert {setting.label for setting in MODELS[model].settings} <= labels
            assert plan_of(tab).settings == {}


def test_wide_data_brings_a_suggestion(tab):
    assert not train_page(tab).app.info
    assert "Autoencoder" in train_page(tab, "motion").app.info[0].value


@pytest.mark.parametrize("dropout", [0.375, 0.95])
def test_settings_from_elsewhere_show_on_the_page_and_reach_the_plan(tab, dropout):
    values = {"dropout": dropout, "hidden_layer_sizes": [], "learning_rate": 3e-5, "batch_size": None}
    tab.state.train.tune.set(True)
    use_settings(tab.state.train, "deepsurv", values)
    slider = train_page(tab).widget("Dropout")
    assert slider.value == dropout <= slider.max
    assert dropout / slider.step == pytest.approx(round(dropout / slider.step))
    assert not plan_of(tab).tune
    assert plan_of(tab).full_settings() == MODELS["deepsurv"].preset() | values


def test_ranges_become_a_search_and_equal_ends_a_value(tab):
    train_page(tab).set("Effort", True).set("Dropout to search", (0.3, 0.3))
    tab.set("Learning rate to search", (0.001, 0.01)).set("Hidden layers to search", ["none", "8 x 4"])
    assert plan_of(tab).settings == {
        "dropout": 0.3,
        "learning_rate": {"low": 0.001, "high": 0.01, "log": True},
        "hidden_layer_sizes": {"choices": [[], [8, 4]]},
    }


def test_a_bad_setting_is_explained_and_blocks_training(tab):
    train_page(tab).set("Hidden layers", "48, many")
    assert "whole numbers" in tab.text
    assert "Training has not started" in tab.click("Train").text
    assert not tab.ws.store.runs()


def test_a_split_by_column_asks_for_its_column_and_holds_for_that_cohort_only(tab):
    assert "Choose the column" in train_page(tab).set("Validation", "column").text
    assert plan_of(tab.set("Column", "sex")).validation.column == "sex"
    assert plan_of(train_page(tab, "gbsg2")).validation == Validation()


def test_the_folded_settings_name_what_was_changed_in_them(tab):
    train_page(tab).set("Dropout", 0.5).set("Effects that change with time", False).set("Seed", "3")
    assert plan_of(tab).settings == {"dropout": 0.5, "time_varying": False}
    assert "Changed: seed, effects that change with time." in tab.go("train", advanced=False).text
    tab.go("train", advanced=True).set("Effects that change with time", "auto").set("Seed", "0")
    assert plan_of(tab).settings == {"dropout": 0.5}
    assert "Changed" not in tab.go("train", advanced=False).text


def test_a_column_that_looks_like_a_site_brings_one_switch_to_split_by_it(tab):
    assert not [switch for switch in train_page(tab).app.toggle if "sites" in switch.label]
    tab.upload(tab.state.data, small_table().assign(centre=list("ABCDEF") * 20))
    settle(tab.ws, CohortSpec(time="time", event="event"))
    label = "Test on sites it has not seen (centre)"
    assert plan_of(tab.redraw().set(label, True)).validation == Validation(scheme="column", column="centre")
    assert tab.widget("Column").value == "centre"
    assert tab.set("Column", "stage").widget(label).value is False
    assert plan_of(tab.set(label, True).set(label, False)).validation == Validation()


def test_a_sweep_that_cannot_run_says_so_at_once(tab):
    tab.take_example()
    assert "two different settings" in tab.go("research").set("Across", "dropout").text
