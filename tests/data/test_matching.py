"""Another hospital's table gives the numbers of a clean one, or a question whose answer does."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survcore.data.cohort import build_cohort
from survcore.data.encoding import Encoder
from survcore.data.examples import EXAMPLES
from survcore.data.matching.choices import Matching
from survcore.data.matching.ranges import Range, parse_range
from survcore.data.new_patients import external_cohort, model_columns, new_patients
from survcore.errors import InputError
from survcore.questions import OpenQuestions
from tests.data.tables import csv, with_cells

GBSG2 = EXAMPLES["gbsg2"].load()
BANDS = pd.cut(GBSG2["tsize"], [0, 20, 50, 999], labels=["<=20", "20-50", ">50"]).astype(str)
OURS = GBSG2.assign(size=BANDS, smoker=GBSG2.index % 3 // 2, ER=GBSG2["estrec"].gt(9).map({True: "+ve", False: "-ve"}))
COHORT = build_cohort(OURS, EXAMPLES["gbsg2"].spec.but(predictors=[*OURS.columns.drop(["time", "cens"])]))
SPEC, ENCODER = COHORT.spec, Encoder.fit(COHORT.predictors)
ENCODED = ENCODER.transform(COHORT.predictors)


def read(table, matching=None):
    return new_patients(table, SPEC, ENCODER, matching or Matching())


def asked(table):
    with pytest.raises(OpenQuestions) as raised:
        read(table)
    return raised.value.questions


THEIRS = {
    "1/0 for yes/no": ("horTh", OURS.assign(horTh=(OURS["horTh"] == "yes") * 1)),
    "Y/N for yes/no": ("horTh", OURS.assign(horTh=OURS["horTh"].str[0].str.upper())),
    "1/2/3 for I/II/III": ("tgrade", OURS.assign(tgrade=OURS["tgrade"].str.len())),
    "one level spelt otherwise": ("tgrade", OURS.assign(tgrade=OURS["tgrade"].replace("III", "G3"))),
    "millimetres for bands": ("size", OURS.assign(size=OURS["tsize"])),
    "centimetres": ("tsize", OURS.assign(tsize=OURS["tsize"] / 10)),
    "months for years": ("age", OURS.assign(age=OURS["age"] * 12)),
    "a smaller unit within a range from zero": ("estrec", OURS.assign(estrec=OURS["estrec"] / 1000)),
    "1/2 for 0/1": ("smoker", OURS.assign(smoker=OURS["smoker"] + 1)),
    "words for 0/1": ("smoker", OURS.assign(smoker=OURS["smoker"].map({0: "no", 1: "yes"}))),
    "another name": ("pnodes", OURS.rename(columns={"pnodes": "Nodes positive"}).assign(ward=3)),
}


@pytest.mark.parametrize("case", THEIRS)
def test_each_difference_is_asked_about_and_the_first_answer_mends_it(case):
    column, table = THEIRS[case]
    (question,) = asked(csv(table))
    assert question.columns == (column,)
    mended = read(csv(table), question.answers[0].applied_to(Matching()))
    np.testing.assert_array_equal(ENCODER.transform(mended.predictors), ENCODED)
    with pytest.raises(OpenQuestions, match=column):
        model_columns(table, SPEC, ENCODER)
    with pytest.raises(OpenQuestions, match=column):
        external_cohort(table, SPEC.for_another_table(), ENCODER)


def test_all_questions_come_at_once_and_every_answer_settles_its_own():
    table = OURS.assign(horTh=1, age=np.nan, tsize=OURS["tsize"] * 10).drop(columns="pnodes")
    questions = asked(table)
    assert {each.columns[0]: each.kind for each in questions} == {
        "pnodes": "absent_column",
        "horTh": "new_values",
        "age": "empty_column",
        "tsize": "another_scale",
    }
    matching = Matching()
    for question in questions:
        matching = question.answers[-1].applied_to(matching)
    cohort = external_cohort(table, SPEC.for_another_table(), ENCODER, matching=matching)
    assert set(cohort.absent) == {"pnodes", "horTh", "age", "tsize"}
    assert cohort.predictors[list(cohort.absent)].isna().all(axis=None)


@settings(max_examples=15)
@given(st.integers(1, 686), st.integers(0, 99))
def test_no_sample_of_the_training_patients_raises_a_question(count, seed):
    assert len(read(OURS.sample(count, random_state=seed))) == count


def test_a_few_unusual_patients_are_only_flagged():
    for table in (OURS[:3], OURS):
        odd = with_cells(with_cells(table, "tgrade", ["IV"] * 3), "age", [99, 98, None])
        flags = ENCODER.flags(read(odd).predictors)
        assert flags[0] == "new category: tgrade = IV; outside the training range: age"
        assert sum(map(bool, flags)) == 3


def test_codes_for_words_are_asked_about_even_for_one_patient():
    (question,) = asked(OURS.iloc[0].to_dict() | {"horTh": 1})
    assert (question.theirs, question.ours) == (("1",), ("no", "yes"))


def test_one_patient_may_be_a_dict_or_a_series():
    for patient in (OURS.iloc[5], OURS.iloc[5].to_dict(), OURS[5:6].to_dict("list")):
        np.testing.assert_array_equal(ENCODER.transform(model_columns(patient, SPEC, ENCODER)), ENCODED[5:6])


def test_a_first_patient_whose_results_are_pending_is_asked_about_and_kept():
    numbers = ["age", "tsize", "pnodes", "progrec", "estrec", "smoker"]
    table = OURS[:9].drop(columns=["time", "cens"]).astype(object)
    table.loc[0, numbers] = "pending"
    assert [each.columns[0] for each in asked(csv(table))] == numbers
    found = read(csv(table), Matching(stray_cells=dict.fromkeys(numbers, "missing")))
    assert ENCODER.flags(found.predictors) == [f"imputed: {', '.join(numbers)}", *[""] * 8]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("Sample", ["S1", "S1", "S2", "S2", "S2", "S3"]),
        ("Name", ["Ann Lee", "Bo Wu", "Cy Fox", "Di Ray", "Ed Poe", "Flo Ng"]),
        ("Hosp No", [4471234, 9912345, 4471234, 1200456, 7781234, 3012345]),
        ("patient_id", ["007"] * 6),
    ],
)
@pytest.mark.parametrize("place", [0, 4])
def test_rows_are_named_whatever_the_column_is_called(name, ids, place):
    table = OURS[:6].copy()
    table.insert(place, name, ids)
    assert read(csv(table)).ids.to_dict("list") == {name: list(map(str, ids))}


def test_the_id_can_be_chosen():
    assert read(OURS[:2].assign(bed=[3, 4]), Matching(id="Bed")).ids.to_dict("list") == {"bed": ["3", "4"]}


def test_a_renamed_column_takes_the_place_of_one_with_the_models_name():
    table = OURS.assign(years=OURS["age"], age="adult")
    found = read(table, Matching(rename={"years": "age"}, multiply={"years": 1}))
    np.testing.assert_array_equal(ENCODER.transform(found.predictors), ENCODED)


@pytest.mark.parametrize(
    ("matching", "message"),
    [
        ({"rename": {"nodes": "pnodes"}}, "no column “nodes”"),
        ({"rename": {"age": "pnodes", "tsize": "pnodes"}}, "Two columns are taken as “pnodes”"),
        ({"recode": {"horTh": {"yes": "Y"}}}, "no value “Y” in “horTh”"),
        ({"absent": ["grade"]}, "no column “grade”"),
    ],
)
def test_a_slip_in_the_matching_is_named(matching, message):
    with pytest.raises(InputError, match=message):
        read(OURS, Matching(**matching))


def test_value_labels_follow_the_model_whatever_rows_are_present(tmp_path):
    table = OURS[:2].assign(tgrade=[20, 99], smoker=[0, 1]).drop(columns="ER").assign(ER="+ve")
    labels = {"tgrade": {10: "I", 20: "II", 30: "III"}, "smoker": {0: "never", 1: "ever"}}
    pyreadstat.write_sav(table, str(tmp_path / "new.sav"), variable_value_labels=labels)
    found = read(tmp_path / "new.sav").predictors
    assert (found["tgrade"].tolist(), found["smoker"].tolist()) == (["II", "99"], [0, 1])


def test_thousands_of_genes_on_another_scale_are_one_question():
    genes = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (30, 300))).add_prefix("g")
    encoder = Encoder.fit(genes)
    with pytest.raises(OpenQuestions) as raised:
        new_patients(2**genes, SPEC, encoder)
    (question,) = raised.value.questions
    assert len(question.columns) == 300
    assert len(new_patients(2**genes, SPEC, encoder, question.answers[0].applied_to(Matching()))) == 30


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("≤ 20 mm", Range(-np.inf, 20)),
        ("<20", Range(-np.inf, 20, holds_high=False)),
        ("20–50", Range(20, 50)),
        ("20 to <50", Range(20, 50, holds_high=False)),
        ("≥ 20 and < 50", Range(20, 50, holds_high=False)),
        ("(2.5, 5]", Range(2.5, 5, holds_low=False)),
        ("-5--1", Range(-5, -1)),
        ("65+", Range(65, np.inf)),
        (">50", Range(50, np.inf, holds_low=False)),
        ("20", None),
        ("T2", None),
    ],
)
def test_ranges_as_people_name_them(text, expected):
    assert parse_range(text) == expected


def test_codes_that_overlap_the_models_are_matched_as_a_whole():
    ours = pd.DataFrame({"stage": pd.Categorical(list("123") * 5)})
    theirs, encoder = pd.DataFrame({"stage": [0, 1, 2] * 5}), Encoder.fit(ours)
    with pytest.raises(OpenQuestions) as raised:
        new_patients(theirs, SPEC, encoder)
    matching = raised.value.questions[0].answers[0].applied_to(Matching())
    assert new_patients(theirs, SPEC, encoder, matching).predictors["stage"].tolist() == ours["stage"].tolist()


def test_a_column_that_the_user_vouches_for_is_named_for_the_report():
    matching = Matching(as_it_is=["age"])
    cohort = external_cohort(OURS.assign(age=OURS["age"] + 60), SPEC.for_another_table(), ENCODER, matching=matching)
    assert "“age” was taken as it is" in cohort.notes[-1]


def test_a_table_without_its_genes_gets_one_message_that_names_the_join():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(len(GBSG2), 20))).add_prefix("gene")
    with pytest.raises(InputError, match=r"and 15 more, of the model’s 21.*second table") as raised:
        new_patients(GBSG2[["age", "tsize"]], SPEC, Encoder.fit(genes.assign(age=GBSG2["age"] * 1.0)))
    assert raised.value.fields == ("join",)
