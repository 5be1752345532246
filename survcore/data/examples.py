"""Cohorts to try the product on, each with its baseline columns only."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import distribution
from typing import Any

import pandas as pd

from survcore.data.simulated import crossing_trial, motion_cohort, prostate_cohort
from survcore.data.spec import CohortSpec

Words = Mapping[str, str | tuple[str, str]]
"""For each column its label, or its label and unit."""


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    load: Callable[[], pd.DataFrame]
    spec: CohortSpec


def _from_lifelines(file: str) -> pd.DataFrame:
    """Read from the installed package's folder, as importing lifelines takes a second. A test holds it to that."""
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


def _spec(event_name: str, words: Words, event_values: tuple[str, ...] = ("1",), **columns: Any) -> CohortSpec:
    return CohortSpec(
        event_values=event_values,
        event_name=event_name,
        labels={name: each if isinstance(each, str) else each[0] for name, each in words.items()},
        units={name: each[1] for name, each in words.items() if not isinstance(each, str)},
        **columns,
    )


_GBSG2_WORDS: Words = {
    "horTh": "Hormone therapy",
    "age": ("Age", "years"),
    "menostat": "Menopause",
    "tsize": ("Tumour size", "mm"),
    "tgrade": "Tumour grade",
    "pnodes": "Positive nodes",
    "progrec": ("Progesterone receptor", "fmol"),
    "estrec": ("Oestrogen receptor", "fmol"),
}
_LUNG_WORDS: Words = {
    "age": ("Age", "years"),
    "sex": "Sex",
    "ph.ecog": "ECOG score",
    "ph.karno": "Karnofsky score, by the doctor",
    "pat.karno": "Karnofsky score, by the patient",
    "meal.cal": ("Energy eaten at meals", "kcal"),
    "wt.loss": ("Weight lost in six months", "lb"),
}
_ACTG175_WORDS: Words = {
    "age": ("Age", "years"),
    "wtkg": ("Weight", "kg"),
    "hemo": ("Haemophilia", "1 = yes"),
    "homo": ("Homosexual activity", "1 = yes"),
    "drugs": ("Past intravenous drug use", "1 = yes"),
    "karnof": "Karnofsky score",
    "oprior": ("Other antiretrovirals before", "1 = yes"),
    "z30": ("Zidovudine in the last 30 days", "1 = yes"),
    "preanti": ("Earlier antiretroviral therapy", "days"),
    "race": ("Race", "0 = white, 1 = other"),
    "gender": ("Sex", "1 = male"),
    "str2": ("Antiretrovirals before", "1 = yes"),
    "strat": ("Antiretroviral history", "1 = none, 2 = up to a year, 3 = longer"),
    "symptom": ("Symptoms", "1 = yes"),
    "cd40": ("CD4 count", "cells/mm³"),
    "cd80": ("CD8 count", "cells/mm³"),
    "arms": "Treatment",
}
_PROSTATE_WORDS: Words = {
    "age": ("Age", "years"),
    "psa": ("PSA", "ng/mL"),
    "grade": "Grade group",
    "stage": "Tumour stage",
    "comorbidity": "Other serious illness",
}
_CROSSING_WORDS: Words = {
    "arm": "Treatment",
    "age": ("Age", "years"),
    "ecog": "ECOG score",
    "liver": "Liver metastases",
    "ldh": ("Lactate dehydrogenase", "U/L"),
}

EXAMPLES = {
    "gbsg2": Example(
        "Breast cancer (GBSG2)",
        "686 women with node-positive breast cancer, followed until recurrence or death.",
        _gbsg2,
        _spec("recurrence or death", _GBSG2_WORDS, time="time", event="cens", time_unit="days"),
    ),
    "lung": Example(
        "Lung cancer (NCCTG)",
        "228 patients with advanced lung cancer, followed until death. Some values are missing.",
        _lung,
        _spec("death", _LUNG_WORDS, time="time", event="status", time_unit="days"),
    ),
    "actg175": Example(
        "HIV trial (ACTG175)",
        "2,139 adults randomised to four treatments, followed until a halved CD4 count, AIDS or death.",
        _actg175,
        _spec("progression or death", _ACTG175_WORDS, time="days", event="cens", time_unit="days", id="pidnum"),
    ),
    "competing": Example(
        "Competing risks (simulated)",
        "2,000 simulated men with prostate cancer. Many die of something else first, which lowers their risk.",
        prostate_cohort,
        _spec(
            "death from prostate cancer",
            _PROSTATE_WORDS,
            ("cancer death",),
            time="years",
            event="status",
            time_unit="years",
            id="id",
            competing=("other death",),
            competing_name="death from another cause",
        ),
    ),
    "crossing": Example(
        "Crossing curves (simulated)",
        "1,200 simulated patients in a cancer trial. Immunotherapy does worse than chemotherapy at first, then better.",
        crossing_trial,
        _spec("death", _CROSSING_WORDS, time="months", event="died", time_unit="months", id="id"),
    ),
    "motion": Example(
        "Heart motion (simulated)",
        "302 simulated patients with 11,514 measurements of heart motion each. Suits the autoencoder.",
        motion_cohort,
        _spec("death", {}, time="time", event="event", time_unit="years", id="id"),
    ),
}
