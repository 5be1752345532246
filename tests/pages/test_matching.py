"""Another hospital's table on the Predict and Validate pages."""

import io

import numpy as np
import pandas as pd
import pytest

import survcore
from tests.cli.test_matching_options import HERE, OURS, PLAN, THEIRS
from tests.explain.test_predictions import SPEC as LATE_ENTRY
from tests.explain.test_predictions import exponential


@pytest.fixture(scope="module")
def result():
    return survcore.run(OURS[::2], PLAN)


def choose_own(tab):
    question = tab.widget("What should be done?")
    tab.set("What should be done?", len(question.options) - 1)


def match(tab):
    """The offered answers for the hormones and the bands, and the user's own for the grade and the size."""
    tab.set("Which column is “pnodes”?", "nodes+")
    tab.set("What should be done?", 0)  # horTh
    choose_own(tab)
    for theirs, ours in zip("123", ["I", "II", "III"], strict=True):
        tab.set(f"Your “{theirs}” is", ours)
    tab.set("What should be done?", 0)  # the bands
    choose_own(tab)
    return tab.set("Multiply your numbers by", "10")


def test_predictions_wait_for_the_matching_and_equal_those_of_a_clean_table(tab, result):
    tab.show(result)
    tab.upload(tab.state.predict.table, THEIRS.assign(Sample="S1"))
    assert "3. Predictions" not in tab.go("predict").text
    match(tab).set("Name patients by", "Sample")
    found = pd.read_csv(io.BytesIO(tab.reload().download("Download predictions").contents))
    horizon = result.model.horizon
    np.testing.assert_allclose(found[f"risk_by_{horizon:g}"], result.model.risk(HERE, [horizon])[:, 0])
    assert (found["Sample"] == "S1").all()
    assert found["row"].is_unique


def test_a_validation_without_a_column_says_so(tab, result):
    tab.show(result)
    tab.upload(tab.state.validate, HERE.drop(columns="pnodes"))
    tab.go("validate").set("Which column is “pnodes”?", "I don’t have this column").set(
        "The time unit and the event are right", True
    )
    assert "The table lacks “pnodes”" in tab.text


def test_the_empty_table_can_be_filled_in_whatever_its_columns_are_called(tab):
    ours = OURS.rename(columns={"pnodes": "+ve nodes"})
    tab.show(survcore.run(ours, PLAN.but(cohort=PLAN.cohort.but(predictors=["+ve nodes", "ER"]))))
    template = tab.go("predict").download("An empty table to fill in").contents
    tab.upload(tab.state.predict.table, template + b"A1,3,-ve\r\n")
    found = pd.read_csv(io.BytesIO(tab.redraw().download("Download predictions").contents))
    assert found["Patient ID"].tolist() == ["A1"]
    assert found["flags"].isna().all()


def test_both_pages_take_a_model_with_a_competing_event_and_late_entry(tab):
    result = survcore.run(exponential(600), PLAN.but(cohort=LATE_ENTRY.but(event_name="relapse"), horizon=2))
    tab.show(result)
    theirs = exponential(300, seed=1).rename(columns={"entered": "since", "state": "status"})
    tab.upload(tab.state.predict.table, theirs)
    tab.go("predict").set("Which column is “entered”?", "since")
    found = pd.read_csv(io.BytesIO(tab.download("Download predictions").contents))
    expected = result.model.prediction(exponential(300, seed=1)).since_entry().competing_risk([2])
    np.testing.assert_allclose(found[["competing_by_2_after_entry"]], expected)

    tab.upload(tab.state.validate, theirs.rename(columns={"status": "state"}))
    tab.go("validate").set("Which column is “entered”?", "since").set("The time unit and the event are right", True)
    assert f"in {(theirs['status'] == 2).sum()} patients" in tab.text
    assert "3. How it did" in tab.text


def test_a_model_trained_on_two_tables_is_given_two_on_both_pages(tab):
    ids = pd.DataFrame({"patient": [f"P{number}" for number in range(len(OURS))]})
    first, second = ids.join(OURS[["age", "time", "cens"]]), ids.join(OURS[["pnodes"]])[::-1]
    spec = survcore.CohortSpec(time="time", event="cens", event_values=[1], time_unit="days")
    result = survcore.run(first[300:], PLAN.but(cohort=spec), second=second)
    tab.show(result)
    for state in (tab.state.predict.table, tab.state.validate):
        tab.upload(state, first[:300])
        tab.upload(state.second, second)
    found = pd.read_csv(io.BytesIO(tab.go("predict").download("Download predictions").contents))
    horizon = result.model.horizon
    np.testing.assert_allclose(found[f"risk_by_{horizon:g}"], result.model.risk(OURS[:300], [horizon])[:, 0])
    assert "C-index" in tab.go("validate").set("The time unit and the event are right", True).text
