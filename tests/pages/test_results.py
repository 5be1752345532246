import pytest

from survcore import Plan, Validation, load_model, run
from tests.evaluation.validations import SPEC, simulated_table


@pytest.fixture(scope="module")
def result():
    plan = Plan(cohort=SPEC.but(labels={"b": "Bilirubin"}), model="cox", horizon=1, validation=Validation(folds=2))
    return run(simulated_table(200), plan)


def test_cut_points_reach_the_table_the_model_file_and_the_runs_predictions(tab, result):
    tab.show(result)
    assert "Middle risk" in tab.go("results").app.table[0].value.to_string()
    assert "High" in (groups := tab.set("Cut points of risk", ["40%"]).app.table[0].value.to_string())
    assert "Middle" not in groups
    assert load_model(tab.download("Model").contents).risk_groups.cuts == (0.4,)
    tab.upload(tab.state.predict.table, simulated_table(5, seed=1))
    assert "risk_group" in tab.go("predict").download("Download predictions").contents.decode()


def test_any_predictors_effect_is_drawn_over_time(tab, result):
    run = tab.show(result)
    tab.go("results", **{f"{tab.state.results[run.id].key}/tab": "Over time"}).set("Effect over time of", "b")
    assert "Effect of Bilirubin over time" in tab.text
