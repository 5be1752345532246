import numpy as np
import pandas as pd
import pytest

from survcore.errors import InputError
from survcore.questions import OpenQuestions
from tests.data.tables import answering, cohort, csv, patients, questions, with_cells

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
        (pd.date_range("2020-01-01", periods=300), "A date"),
        ("same", "same for everyone"),
        (None, "Empty"),
        (np.where(np.arange(300) < 3, LUCK, np.nan), "too few"),
        (np.round(TIME / 30.44), "repeats the follow-up time"),
        (np.where(RELAPSED, TIME * LUCK, TIME), "repeats the follow-up time"),
        (np.where(DEAD, TIME // 365.25 + 0.5, LUCK * 20 // 1 + 0.5), "repeats the follow-up time"),
        (np.log(TIME), "follows the follow-up time"),
        (np.digitize(TIME, [365, 1825]), "cut the follow-up time"),
        (np.where(TIME > 730, "Y", "N"), "cut the follow-up time"),
        (DEAD & (TIME < 500), "exactly the events before"),
        (BASE["age"] + TIME / 365.25, "as an age at the end"),
        (np.where(DEAD & (LUCK < 0.4), np.where(LUCK < 0.2, "heart", "cancer"), None), "filled only for patients who"),
        (np.where(DEAD, np.nan, LUCK), "filled only for patients who did not"),
        (np.where(DEAD ^ (LUCK < 0.01), "B", "A"), "mirrors the status"),
        (BASE["weight"] * 2.2046 // 0.1 / 10, "A copy of “weight”"),
        (-12 * BASE["age"], "A copy of “age”"),
        (pd.factorize(BASE["town"])[0], "A copy of “town”"),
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


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (np.where(RELAPSED, TIME * LUCK, np.nan), "never exceeds the follow-up time"),
        (np.where(DEAD & (LUCK < 0.6), np.nan, LUCK * 100 % 1), "missing only for patients who had"),
        (np.where(TIME > 730, LUCK, np.nan), "followed long enough"),
        (DEAD + LUCK / 2, "alone tells who had the event"),
        (DEAD & (LUCK < 0.6), "no sooner than others"),
        (DEAD | (LUCK < 0.4), "were spared the event"),
        (np.where(DEAD & (LUCK < 0.05), "Not done, died first", np.where(LUCK < 0.5, "A", "B")), "seems to record"),
        ((BASE["age"] + 3 * LUCK + TIME / 365.25) // 1, "less “age” it gives the follow-up time"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_columns_are_asked_about_and_not_dropped(column, reason):
    question, without = answering(BASE.assign(x=column), 0)
    assert (question.kind, question.columns) == ("later", ("x",))
    assert reason in question.evidence
    assert without.predictors.columns.tolist() == HONEST
    assert "x" in answering(BASE.assign(x=column), 1)[1].predictors


def test_a_name_raises_a_question_but_drops_nothing():
    rng = np.random.default_rng(3)
    later, before = (
        ["PFS", "size_FU", "new_tumor_event"],
        ["family_history_of_death", "prior relapse", "Deceased donor"],
    )
    frame = BASE.assign(**{name: rng.integers(0, 2, 300) for name in later + before})
    assert [question.columns[0] for question in questions(frame)] == later
    assert cohort(frame, include=later).left_out == {}


@pytest.mark.parametrize(
    ("column", "odd"),
    [
        (np.where(LUCK < 0.1, 999, 20 + LUCK * 80 // 1), ["999"]),
        (np.where(LUCK < 0.2, 9, 2005 + LUCK * 100 % 10 // 1), ["9"]),
        (np.select([LUCK < 0.1, LUCK < 0.2], [98, 99], LUCK * 100 % 9 // 1), ["98", "99"]),
        (np.where(LUCK < 0.05, -1, 40 + LUCK * 45 // 1), ["-1"]),
        (np.where(np.arange(300) == 7, 20190312, 40 + LUCK * 45 // 1), ["20190312"]),
        ([f"{code:02.0f}" for code in np.where(LUCK < 0.2, 98, LUCK * 100 % 9 // 1)], ["98"]),
    ],
)
def test_codes_for_missing_and_wild_cells_are_asked_about_by_column(column, odd):
    frame = with_cells(BASE.assign(x=column), "time", [999])
    question, built = answering(frame, 0)
    assert question.answers[0].changes == {"missing": {"x": tuple(odd)}}
    assert built.predictors["x"].isna().sum() == len(question.rows)
    assert len(built) == 300
    assert not answering(frame, 1)[1].predictors["x"].hasnans


def test_a_code_for_missing_in_every_column_spares_a_real_time():
    reading = {"missing": ["999"]}
    frame = with_cells(with_cells(BASE, "time", [999]), "age", [50, 999])
    built = cohort(csv(frame), reading=reading)
    assert (len(built), built.outcome.time[0], built.predictors["age"].isna().sum()) == (300, 999, 1)
    assert len(cohort(with_cells(BASE, "time", [999] * 9), reading=reading, accept_dropped=True)) == 291


@pytest.mark.parametrize("count", [40, 300, 5000])
def test_ordinary_measurements_raise_no_question(count):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        columns = {
            "crp": rng.lognormal(1, 1.5, count).round(1),
            "nodes": rng.negative_binomial(0.5, 0.1, count),
            "saturation": np.minimum(99, rng.normal(96, 3, count).round()),
            "karnofsky": rng.choice([40, 60, 70, 80, 90, 100], count),
            "dose": rng.choice([0, 25, 50, 200], count),
            "titre": 2 ** rng.integers(0, 9, count),
            "change": rng.integers(-1, 2, count),
            "thrombocytes": rng.normal(250_000, 40_000, count).round(),
        }
        assert cohort(patients(count, seed + 10, **columns)).left_out == {}


def test_scattered_codes_are_asked_about_as_categories():
    frame = BASE.assign(x=np.random.default_rng(0).choice([120, 344, 561, 1048, 2811], 300))
    assert [answering(frame, place)[1].kinds["x"] for place in (0, 1)] == ["category", "number"]


def test_numbers_with_leading_zeros_are_asked_about():
    question, built = answering(BASE.assign(x=[f"{row % 90:03d}" for row in range(300)]), 0)
    assert (question.kind, built.predictors["x"].max()) == ("padded", 89)


def test_each_column_with_text_among_numbers_has_its_own_answer():
    frame = with_cells(with_cells(BASE.assign(x=1 + LUCK * 10 // 1), "x", ["4ER+", "4ER-"]), "weight", ["<50"])
    weight, x = questions(frame)
    assert "keep as categories" in [answer.label for answer in x.answers]
    built = cohort(frame, **weight.answers[0].changes, types={"x": "category"})
    assert (built.predictors["weight"][0], built.predictors["x"].nunique()) == (50, 12)


def test_copies_are_found_among_thousands_of_columns_and_the_chosen_one_stays():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2000))).add_prefix("g")
    frame = pd.concat([BASE, genes], axis=1).assign(x=3 - 2 * genes["g7"], y=genes["g7"], z=np.exp(genes["g7"]))
    assert cohort(frame).copies == {"x": "g7", "y": "g7"}
    assert cohort(frame, include=["y"]).copies == {"g7": "y", "x": "y"}


@pytest.mark.parametrize("genes", [0, 500])
def test_a_predictor_that_alone_nearly_gives_the_outcome_is_named(genes):
    frame = pd.concat([BASE, pd.DataFrame(np.random.default_rng(0).normal(size=(300, genes))).add_prefix("g")], axis=1)
    assert cohort(frame).lone_predictor == ""
    for column in (np.sqrt(TIME) + 20 * LUCK, np.where(DEAD, "yes", "no")):
        assert cohort(frame.assign(x=column), include=["x"]).lone_predictor.startswith("“x” alone nearly gives")


@pytest.mark.parametrize("seed", range(4))
def test_small_counts_are_no_copy_of_the_time_when_follow_up_ends_at_five_years_for_everyone(seed):
    rng = np.random.default_rng(seed)
    time = rng.exponential(30, 400).round(2)
    counts = {"nodes": rng.poisson(0.8, 400), "cigarettes": rng.choice([0, 0, 0, 10, 20, 40], 400)}
    assert cohort(pd.DataFrame({"time": np.minimum(time, 5), "event": (time < 5) * 1, **counts})).left_out == {}


def test_levels_whose_patients_all_reached_the_end_of_the_study_do_not_cut_the_time():
    time = np.append([1.0, 2, 3], np.full(57, 5))
    table = pd.DataFrame({"time": time, "event": (time < 5) * 1, "stage": np.repeat(["III", "II", "I"], 20)})
    assert cohort(table).left_out == {}
