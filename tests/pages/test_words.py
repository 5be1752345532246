from pages.ui.data.cohort import settled_cohort
from survcore.cli.main import main
from survcore.export.model_file import load_model
from tests.data.tables import patients


def test_words_typed_on_the_data_page_reach_the_cohort(tab):
    tab.upload(tab.state.data, patients())
    tab.go("data", **{"data/words": True}).set("The event is", "relapse").set("Label of “weight”", "Body weight")
    tab.set("Unit", "kg", nth=1).set("Every predictor above was known at time zero", True).reload()
    spec = settled_cohort(tab.ws).cohort.spec
    assert (spec.event_in_words, spec.column_in_words("weight")) == ("relapse", "Body weight (kg)")


def test_words_given_to_the_command_reach_the_model(tmp_path):
    patients().to_csv(table := tmp_path / "table.csv", index=False)
    words = ["--event-name", "relapse", "--label", "weight=Body weight", "--unit", "age=1 = a year"]
    fit = ["--time", "time", "--event", "event", "--model", "cox", "--validation", "none"]
    assert main(["fit", str(table), *fit, *words, "--out", str(tmp_path / "run")]) == 0
    spec = load_model(tmp_path / "run" / "model.survcore").spec
    assert (spec.event_name, spec.labels, spec.units) == ("relapse", {"weight": "Body weight"}, {"age": "1 = a year"})
