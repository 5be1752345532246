"""Cohorts to try the product on, each with its baseline columns only."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distribution

import pandas as pd

from survcore.data.simulated import motion_cohort
from survcore.data.spec import CohortSpec


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    load: Callable[[], pd.DataFrame]
    spec: CohortSpec


def _from_lifelines(file: str) -> pd.DataFrame:
    """Read from the installed package's folder, as importing lifelines takes a second."""
    return pd.read_csv(distribution("lifelines").locate_file(f"lifelines/datasets/{file}"))


def _gbsg2() -> pd.DataFrame:
    return _from_lifelines("gbsg2.csv")


def _lung() -> pd.DataFrame:
    lung = _from_lifelines("lung.csv").drop(columns="inst")
    return lung.assign(sex=lung["sex"].map({1: "male", 2: "female"}))


def _actg175() -> pd.DataFrame:
    after_time_zero = ["cd420", "cd496", "cd820", "offtrt", "r"]
    redundant = ["Unnamed: 0", "zprior", "treat"]
    trial = _from_lifelines("ACTG175.csv").drop(columns=after_time_zero + redundant)
    arms = {0: "zidovudine", 1: "zidovudine + didanosine", 2: "zidovudine + zalcitabine", 3: "didanosine"}
    return trial.assign(arms=trial["arms"].map(arms))


EXAMPLES = {
    "gbsg2": Example(
        "Breast cancer (GBSG2)",
        "686 women with node-positive breast cancer, followed until recurrence or death.",
        _gbsg2,
        CohortSpec(time="time", event="cens", event_values=("1",), time_unit="days"),
    ),
    "lung": Example(
        "Lung cancer (NCCTG)",
        "228 patients with advanced lung cancer, followed until death. Some values are missing.",
        _lung,
        CohortSpec(time="time", event="status", event_values=("1",), time_unit="days"),
    ),
    "actg175": Example(
        "HIV trial (ACTG175)",
        "2,139 adults randomised to four treatments, followed until a halved CD4 count, AIDS or death.",
        _actg175,
        CohortSpec(time="days", event="cens", event_values=("1",), time_unit="days", id="pidnum"),
    ),
    "motion": Example(
        "Heart motion (simulated)",
        "302 simulated patients with 11,514 measurements of heart motion each. Suits the autoencoder.",
        motion_cohort,
        CohortSpec(time="time", event="event", event_values=("1",), time_unit="years", id="id"),
    ),
}
