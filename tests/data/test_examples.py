import pytest
from lifelines import datasets

from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES


def test_files_read_from_lifelines_folder_are_what_its_loaders_give():
    assert EXAMPLES["gbsg2"].load().equals(datasets.load_gbsg2())
    assert EXAMPLES["lung"].load().drop(columns="sex").equals(datasets.load_lung().drop(columns=["inst", "sex"]))
    trial = EXAMPLES["actg175"].load()  # which has no loader
    assert (len(trial), trial["cens"].sum()) == (2139, 521)


def test_the_competing_example_has_the_deaths_of_rs_flchain():
    counts = EXAMPLES["flchain"].load()["status"].value_counts().to_dict()
    assert counts == {"alive": 5705, "other death": 1424, "circulatory death": 745}


@pytest.mark.parametrize(("months", "worse"), [(4, "immunotherapy"), (18, "chemotherapy")])
def test_the_curves_of_the_crossing_example_cross(months, worse):
    trial = EXAMPLES["crossing"].load()  # nobody is censored before 18 months
    dead = (trial["months"] < months).groupby(trial["arm"]).mean()
    assert dead[worse] > dead.drop(worse).item() + 0.08


@pytest.mark.parametrize(("key", "size"), [("flchain", (7874, 6)), ("crossing", (1200, 5))])
def test_the_examples_of_harder_outcomes_ask_nothing_and_lose_nothing(key, size):
    assert build_cohort(EXAMPLES[key].load(), EXAMPLES[key].spec).predictors.shape == size
