import numpy as np
import pandas as pd
import pytest

from survcore.errors import InputError
from survcore.questions import OpenQuestions
from tests.data.tables import cohort, csv, patients, with_cells

HONEST = ["age", "weight", "platelets", "town"]
BASE = patients(300)
TIME, DEAD = BASE["time"].to_numpy(), BASE["event"].to_numpy() == 1
LUCK = np.random.default_rng(1).random(300)
RELAPSED = np.where(DEAD, LUCK < 0.6, LUCK < 0.2)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (np.arange(300), "Row numbers"),
        (np.random.default_rng(0).permutation(300), "Row numbers"),
        ([f"S-{row}" for row in range(300)], "An ID"),
        ([f"seen by Dr {row} today" for row in range(300)], "Free text"),
        ([f"{row % 90:05d}" for row in range(300)], "leading zeros"),
        (pd.date_range("2020-01-01", periods=300), "A date"),
        ("same", "same for everyone"),
        (None, "Empty"),
        (np.where(np.arange(300) < 3, LUCK, np.nan), "too few"),
        (np.round(TIME / 30.44), "repeats the follow-up time"),
        (np.where(RELAPSED, TIME * LUCK, TIME), "repeats the follow-up time"),
        (np.where(RELAPSED, TIME * LUCK, np.nan), "never exceeds the follow-up time"),
        (np.log(TIME), "follows the follow-up time"),
        (np.digitize(TIME, [365, 1825]), "follows the follow-up time"),
        (BASE["age"] + TIME / 365.25, "as an age at the end"),
        (
            np.where(DEAD & (LUCK < 0.4), np.where(LUCK < 0.2, "heart", "cancer"), None),
            "filled only for patients who had",
        ),
        (np.where(DEAD, np.nan, LUCK), "missing only for patients who had"),
        (np.where(TIME > 730, LUCK, np.nan), "followed long enough"),
        (np.where(DEAD ^ (LUCK < 0.01), "B", "A"), "mirrors the status"),
        (DEAD + LUCK / 2, "mirrors the status"),
        (DEAD & (LUCK < 0.6), "only with the event"),
        (DEAD | (LUCK < 0.4), "never occurs with the event"),
        (np.where(DEAD & (LUCK < 0.05), "Expired", "Home"), "records the death"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_columns_left_out_whatever_their_name(column, reason):
    built = cohort(BASE.assign(x=column))
    assert built.predictors.columns.tolist() == HONEST
    assert reason in built.left_out["x"]


def test_another_endpoints_status_goes_with_its_time():
    built = cohort(BASE.assign(x=np.where(RELAPSED, TIME * LUCK, TIME), y=RELAPSED))
    assert list(built.left_out) == ["x", "y"]


def test_names_count_unless_they_point_before_time_zero():
    later, before = ["PFS_MONTHS", "ageAtDeath", "relapse"], ["family_history_of_death", "er_status", "prior relapse"]
    built = cohort(BASE.assign(**dict.fromkeys(later + before, RELAPSED)))
    assert list(built.left_out) == later


def test_give_aways_are_found_among_thousands_of_columns():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2000))).add_prefix("g")
    leaks = {"x": np.where(RELAPSED, TIME * LUCK, TIME), "y": np.where(DEAD, LUCK, np.nan), "z": DEAD}
    assert list(cohort(pd.concat([BASE, genes], axis=1).assign(**leaks)).left_out) == list(leaks)


@pytest.mark.parametrize("count", [60, 400, 3000])
@pytest.mark.parametrize("all_stop_together", [False, True])
def test_strong_honest_predictors_stay_in(count, all_stop_together):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        marker, spread, stage = rng.normal(size=count), rng.random(count) < 0.25, rng.integers(1, 5, count)
        for name, values, log_risk in [
            ("marker", 50 - 10 * marker, 2.5 * marker),
            ("spread", spread, 3 * spread),
            ("stage", stage, 1.3 * (stage - 2.5)),
        ]:
            death = rng.exponential(1000 * np.exp(-log_risk))
            seen = 1000 if all_stop_together else rng.uniform(0, 2500, count)
            frame = pd.DataFrame({"time": np.minimum(death, seen), "event": death <= seen, name: values})
            frame["often missing in the ill"] = np.where(
                rng.random(count) < 0.1 + 0.4 * spread, np.nan, rng.random(count)
            )
            assert cohort(frame).left_out == {}


def test_the_user_has_the_last_word():
    built = cohort(
        BASE.assign(x=DEAD, site=BASE["age"] % 3), include=["x"], exclude=["AGE"], types={"site": "category"}
    )
    assert built.predictors.columns.tolist() == [*HONEST[1:], "x", "site"]
    assert built.predictors["site"].cat.categories.tolist() == ["0", "1", "2"]
    assert "age" in built.columns
    assert "Gives the outcome away" in built.notes[0]
    with pytest.raises(InputError, match="is the outcome or the ID"):
        cohort(BASE, predictors=["age", "time"])


def test_the_resolved_spec_rebuilds_the_cohort():
    first = cohort(BASE.assign(x=DEAD), exclude=["age"])
    again = cohort(BASE.assign(x=DEAD), **dict(first.spec))
    assert (again.digest, again.spec) == (first.digest, first.spec)


def test_text_among_numbers_is_asked_about():
    file = csv(with_cells(patients(), "weight", ["<5", "heavy", "10²"]))
    with pytest.raises(OpenQuestions, match="“weight” holds numbers, but also “<5” in row 2, “heavy” in row 3, “10²”"):
        cohort(file)
    np.testing.assert_equal(cohort(file, stray_text="number").predictors["weight"][:2].to_numpy(), [5, np.nan])
    assert cohort(file, stray_text="missing").predictors["weight"].isna().sum() == 3
    assert "weight" in cohort(file, stray_text="leave_out").left_out
    assert "weight" in cohort(file, exclude=["weight"]).left_out


def test_a_repeated_stray_cell_is_quoted_once():
    with pytest.raises(OpenQuestions, match="also “<5” in rows 1, 3, 4, “>90” in row 2 and 1 more"):
        cohort(with_cells(patients(), "weight", ["<5", ">90", "<5", "<5", "<5"]))


def test_units_in_every_cell_are_asked_about():
    frame = patients(weight=lambda f: f["weight"].astype(str) + " kg")
    with pytest.raises(OpenQuestions, match="kg” in row 1"):
        cohort(frame)
    assert cohort(frame, stray_text="number").digest == cohort(patients()).digest


def test_levels_that_only_look_alike_stay_apart():
    built = cohort(patients(snp=["AA", "Aa", "aa", "AA"] * 20, stage=["1", "2", "10", "2a"] * 20))
    assert built.predictors["snp"].nunique() == 3
    assert built.predictors["stage"].cat.categories.tolist() == ["1", "2", "10", "2a"]
