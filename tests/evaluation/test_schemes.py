from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from survcore import InputError
from survcore.data.cohort import build_cohort
from survcore.evaluation.assessment import measure
from survcore.evaluation.baseline_columns import site_column
from survcore.evaluation.held_out import Fold
from survcore.evaluation.horizon import default_horizon, time_in_words
from survcore.evaluation.schemes import Validation, held_out_of, make_splits
from survcore.stats.outcome import Outcome
from tests.evaluation.validations import SPEC, proportional, simulated_table

TABLE = simulated_table(300)
COHORT = build_cohort(TABLE, SPEC)
SCHEMES = [
    Validation(scheme="cv"),
    Validation(scheme="holdout"),
    Validation(column="site"),
    Validation(scheme="bootstrap", resamples=5),
]


@pytest.mark.parametrize("validation", SCHEMES, ids=lambda each: each.scheme)
def test_no_patient_or_copy_of_one_is_on_both_sides(validation):
    copies = pd.concat([TABLE, TABLE.assign(site=np.roll(TABLE.site, 1))]).drop(columns="id")
    cohort = build_cohort(copies, SPEC.but(id="", exclude=["site"]))
    splits = make_splits(cohort, validation, seed=0)
    assert splits
    for split in splits:
        assert not set(split.train % 300) & set(split.test % 300)


def test_cross_validation_holds_everyone_out_once_with_events_spread_evenly():
    splits = make_splits(COHORT, Validation(), seed=0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(300))
    assert all(len(split.train) + len(split.test) == 300 for split in splits)
    assert np.ptp([COHORT.outcome[split.test].events for split in splits]) <= 1


def test_a_held_out_set_has_its_share_of_patients_and_events():
    (split,) = make_splits(COHORT, Validation(scheme="holdout", test_fraction=0.3), seed=0)
    assert len(split.test) == pytest.approx(90, abs=1)
    assert COHORT.outcome[split.test].events == round(0.3 * COHORT.outcome.events)


def test_resamples_draw_with_replacement_and_repeat_for_a_seed():
    first, again, other = (make_splits(COHORT, SCHEMES[3], seed) for seed in (0, 0, 1))
    assert all(len(split.train) == 300 and len(set(split.train)) + len(split.test) == 300 for split in first)
    assert np.mean([len(split.test) for split in first]) == pytest.approx(300 / np.e, rel=0.1)
    assert first[0].train.tolist() == again[0].train.tolist() != other[0].train.tolist()


def test_a_column_is_held_out_value_by_value_or_as_chosen():
    each = make_splits(COHORT, Validation(column="site"), seed=0)
    assert [set(TABLE.site[split.test]) for split in each] == [{"north"}, {"south"}, {"west"}]
    (both,) = make_splits(COHORT, Validation(column="site", test_values=("north", "west")), seed=0)
    assert set(TABLE.site[both.train]) == {"south"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"column": "hospital"}, "one of the table's columns"),
        ({"column": "a"}, "can't split"),
        ({"column": "site", "test_values": ("east",)}, "no value 'east'"),
        ({"column": "site", "test_values": ("north", "south", "west")}, "no event is left"),
    ],
)
def test_an_impossible_split_says_why(choices, message):
    with pytest.raises(InputError, match=message):
        make_splits(COHORT, Validation(**choices), seed=0)


def test_only_a_large_cohort_gets_a_held_out_set():
    assert Validation().resolved(COHORT).scheme == "cv"
    assert Validation().resolved(build_cohort(simulated_table(20_001), SPEC)).scheme == "holdout"


@pytest.mark.parametrize(
    ("last", "unit", "horizon", "words"),
    [
        (2600, "days", 1826, "1,826 days (5 years)"),
        (20, "months", 12, "12 months (1 year)"),
        (30, "days", 20, "20 days"),
        (4, "years", 3, "3 years"),
        (0.5, "", 0.4, "time 0.4"),
    ],
)
def test_the_default_horizon_is_round_and_inside_follow_up(last, unit, horizon, words):
    assert default_horizon(Outcome.of(np.linspace(0, last, 101), np.ones(101)), unit) == horizon
    assert time_in_words(horizon, unit) == words


def sites(name, count=40):
    """Patients at many sites, each with its own value of a predictor."""
    site = np.arange(600) % count
    table = simulated_table(600).drop(columns="site").assign(beds=np.sqrt(site + 2))
    return build_cohort(table.assign(**{name: [f"S{each}" for each in site]}), SPEC.but(exclude=[name]))


def test_many_values_are_dealt_into_folds_each_whole():
    cohort = sites("centre")
    splits = make_splits(cohort, Validation(column="centre"), seed=0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(600))
    for split in splits:
        assert len(set(split.test % 40)) == 4
        assert not set(split.test % 40) & set(split.train % 40)


@pytest.mark.parametrize(
    ("name", "count", "found"),
    [("HospitalID", 4, True), ("unit", 40, True), ("unit", 4, False), ("tumour_site", 5, False), ("site", 2, False)],
)
def test_a_site_is_known_by_its_name_or_by_predictors_of_its_own(name, count, found):
    assert site_column(sites(name, count)) == (name if found else None)


def test_sites_that_are_held_out_whole_are_the_units_of_an_interval():
    cohort, validation = sites("centre"), Validation(scheme="column", column="centre")
    rng, site = np.random.default_rng(0), np.arange(600) % 40
    cohort = replace(cohort, outcome=Outcome(rng.exponential(np.exp(rng.normal(0, 1.5, 40))[site]), site >= 0))
    noise = rng.normal(size=40)[site]
    folds = [Fold(each.test, proportional(noise[each.test]), each.label) for each in make_splits(cohort, validation, 0)]
    held_out = held_out_of(cohort, validation, folds)
    by_site, by_patient = (measure(each, 1.0) for each in (held_out, replace(held_out, sites=None)))
    for name in ("harrell_c", "calibration_slope"):
        assert by_site[name].high - by_site[name].low > 1.5 * (by_patient[name].high - by_patient[name].low)
