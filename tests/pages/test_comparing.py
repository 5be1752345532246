"""Rivals and reference levels, from the Train page to Results and Validate."""

import io
import json
import re
from zipfile import ZipFile

import pandas as pd

import survcore
from survcore.data.examples import EXAMPLES
from tests.runs.test_contest import PLAN, TABLE, scored_table


def test_rivals_chosen_on_train_are_shown_on_results(tab):
    tab.take_example()
    tab.go("train", rivals=True).set("Model", "cox").set("Compare with other learners", True)
    tab.set("An existing score", "ph.ecog").set("The same model without", ["sex"]).click("Train")
    assert re.search("Chosen: other learners; the score .*; without Sex", tab.go("train", rivals=False).text)
    tab.go("results", **{f"results/{tab.ws.run.id}/tab": "Other models"})
    table = pd.read_csv(io.BytesIO(tab.download("Comparison (CSV)").contents))
    assert table.Model[[1, 5, 7, 9]].tolist() == ["Without Sex", "Lasso", "Random survival forest", "Gradient boosting"]
    assert "The likelihood-ratio test of Sex" in tab.text
    assert "ph.ecog" not in tab.ws.result(tab.ws.run).model.encoder.inputs


def test_a_reference_level_reaches_the_table_and_the_plan_without_training_again(tab):
    example = EXAMPLES["gbsg2"]
    plan = survcore.Plan(cohort=example.spec, model="cox", validation={"scheme": "none"})
    run = tab.show(survcore.run(example.load(), plan))
    tab.go("results", **{f"results/{run.id}/tab": "Hazard ratios"}).set("Tumour grade", "I").reload()
    assert b"III vs I," in tab.download("Hazard ratios (CSV)").contents
    with ZipFile(io.BytesIO(tab.download("More", pick="Everything").contents)) as files:
        assert json.loads(files.read("plan.json"))["reference"] == {"tgrade": "I"}
    assert "Its penalty pulls them" in tab.set("Fit", "penalised").text


def test_validate_sets_a_runs_model_against_a_score_and_its_rivals(tab):
    tab.show(survcore.run(TABLE, PLAN))
    tab.upload(tab.state.validate, scored_table(seed=1))
    tab.go("validate").set("The time unit and the event are right", True)
    assert "It beat the score old" in tab.set("Compare with an existing score", "old").text
    assert "Adding a to the other predictors" in tab.set("Compare with other learners", True).text
