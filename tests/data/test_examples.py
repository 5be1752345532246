import pandas as pd
import pytest
from lifelines import datasets

from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES


def test_files_read_from_lifelines_folder_are_what_its_loaders_give():
    assert EXAMPLES["gbsg2"].load().equals(datasets.load_gbsg2())
    assert EXAMPLES["lung"].load().drop(columns="sex").equals(datasets.load_lung().drop(columns=["inst", "sex"]))
    trial = EXAMPLES["actg175"].load()  # which has no loader
    assert (len(trial), trial["cens"].sum()) == (2139, 521)


def test_in_the_competing_example_the_oldest_die_less_often_of_their_cancer():
    men = EXAMPLES["competing"].load()
    deaths = pd.crosstab(men["age"] >= 80, men["status"], normalize="index")
    assert deaths.loc[True, "cancer death"] < deaths.loc[False, "cancer death"] - 0.04
    assert deaths.loc[True, "other death"] > 2 * deaths.loc[False, "other death"]


@pytest.mark.parametrize(("months", "worse"), [(4, "immunotherapy"), (18, "chemotherapy")])
def test_the_curves_of_the_crossing_example_cross(months, worse):
    trial = EXAMPLES["crossing"].load()  # nobody is censored before 18 months
    dead = (trial["months"] < months).groupby(trial["arm"]).mean()
    assert dead[worse] > dead.drop(worse).item() + 0.08


@pytest.mark.parametrize(("key", "size"), [("competing", (2000, 5)), ("crossing", (1200, 5))])
def test_the_examples_of_harder_outcomes_ask_nothing_and_lose_nothing(key, size):
    assert build_cohort(EXAMPLES[key].load(), EXAMPLES[key].spec).predictors.shape == size
