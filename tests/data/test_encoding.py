import json

import numpy as np
import pandas as pd
import pytest

from survcore.data.encoding import Encoder
from survcore.data.new_patients import external_cohort, model_columns, new_patients
from survcore.errors import InputError
from survcore.tables.options import ReadOptions
from tests.data.tables import cohort, csv, patients, with_cells

RAW = patients(site=np.arange(80) % 3, smoker=np.arange(80) % 4 == 0, weight=lambda f: f["weight"].mask(f.index > 69))
COHORT = cohort(RAW, types={"site": "category"})
ENCODER = Encoder.fit(COHORT.predictors)
ENCODED = ENCODER.transform(COHORT.predictors)


def encoded(raw, encoder=ENCODER):
    return encoder.transform(model_columns(raw, COHORT.spec, encoder))


def test_a_small_case_by_hand():
    frame = pd.DataFrame(
        {"a": [1, 2, 10, np.nan], "b": pd.Categorical(["x", "y", "y", None]), "c": pd.Categorical(list("pqrr"))}
    )
    encoder = Encoder.fit(frame)
    assert encoder.names == ["a", "b = y", "c = p", "c = q", "c = r"]
    assert encoder.source.tolist() == [0, 1, 2, 2, 2]
    assert encoder.transform(frame).tolist() == [[1, 0, 1, 0, 0], [2, 1, 0, 1, 0], [10, 1, 0, 0, 1], [2, 1, 0, 0, 1]]
    assert encoder.reference().iloc[0].tolist() == [2, "y", "r"]


def test_nothing_is_learnt_from_other_rows():
    frame = pd.DataFrame({"a": [1.0, 3.0, 500.0], "b": pd.Categorical(["x", "y", "z"]), "c": [np.nan, np.nan, 4]})
    encoder = Encoder.fit(frame[:2])
    assert (encoder.columns[0].high, encoder.columns[0].typical, encoder.columns[1].levels) == (3, 2, ("x", "y"))
    assert encoder.flags(frame)[2] == "new category: b = z; outside the training range: a, c"
    assert np.isfinite(encoder.transform(frame)).all()


def test_common_gaps_are_marked():
    assert ENCODED[:, ENCODER.names.index("weight missing")].tolist() == [0] * 70 + [1] * 10
    assert (ENCODED[70:, ENCODER.names.index("weight")] == np.float32(RAW["weight"].median())).all()


def test_numbers_that_float32_would_merge_stay_apart():
    frame = pd.DataFrame({"stamp": [1700000000.0, 1700000030, 1700000060], "fine": [1, 1 + 1e-9, 1 + 2e-9]})
    encoder = Encoder.fit(frame)
    np.testing.assert_allclose(encoder.transform(frame), [[-30, -1e-9], [0, 0], [30, 1e-9]], rtol=1e-6)
    np.testing.assert_allclose(encoder.transform(frame) + encoder.offset, frame, rtol=1e-12)


def test_raw_columns_are_matched_by_name_whatever_their_dtype():
    raw = RAW.assign(
        town=RAW["town"].str.upper(), age=RAW["age"].astype(str), smoker=RAW["smoker"].astype(int), extra=1
    )
    np.testing.assert_array_equal(encoded(raw.iloc[:, ::-1].rename(columns=str.title)), ENCODED)
    np.testing.assert_array_equal(encoded(raw[75:76]), ENCODED[75:76])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (RAW.drop(columns="age"), "no column “age”"),
        (with_cells(RAW, "age", ["old"]), "“age”, but it holds “old”"),
        (RAW.assign(age=np.inf), "“age”, but it holds “inf”"),
    ],
)
def test_unusable_new_rows_are_refused(frame, message):
    with pytest.raises(InputError, match=message):
        encoded(frame)
    with pytest.raises(InputError, match=message):
        new_patients(csv(frame), COHORT.spec, ENCODER)


def test_state_survives_json_and_is_checked():
    meta, arrays = ENCODER.state()
    np.testing.assert_array_equal(encoded(RAW, Encoder.from_state(json.loads(json.dumps(meta)), arrays)), ENCODED)
    with pytest.raises(InputError, match="damaged"):
        Encoder.from_state(meta, arrays | {"typical": arrays["typical"] + 50})


def test_new_patients_in_another_dialect_get_the_same_encoding():
    file = b"New referrals\n\n" + csv(RAW.drop(columns=["time", "event"]).iloc[:, ::-1], "cp1252", sep=";", decimal=",")
    found = new_patients(file, COHORT.spec, ENCODER)
    assert found.ids["patient_id"].tolist() == RAW["patient_id"].tolist()
    np.testing.assert_array_equal(ENCODER.transform(found.predictors), ENCODED)


def test_stored_answers_are_replayed_and_every_row_is_kept():
    spec = COHORT.spec.but(stray_text="number", reading=ReadOptions(missing=["999"], separator=";"))
    file = b"age,weight,platelets,town,site,smoker\n<40,999,250000,Chur,01,TRUE\nNA,NA,NA,NA,NA,NA\n"
    frame = new_patients(file, spec, ENCODER).predictors
    assert frame["age"].iloc[0] == 40
    assert ENCODER.flags(frame) == [
        "imputed: weight; new category: town = Chur",
        "imputed: age, weight, platelets, town, site, smoker",
    ]


def test_an_external_cohort_keeps_the_models_columns_even_if_constant_there():
    other = RAW.assign(age=50, hospital=["A", "B"] * 40).drop(columns="patient_id")
    built = external_cohort(csv(other), COHORT.spec.for_another_table(), ENCODER)
    assert built.predictors.columns.tolist() == COHORT.predictors.columns.tolist()
    assert built.others.columns.tolist() == ["hospital"]
    assert built.outcome.events == COHORT.outcome.events


def test_a_lone_negative_result_is_not_imputed():
    built = cohort(patients(ER=["+", "+", "+", "-"] * 20), predictors=["ER", "age"])
    encoder = Encoder.fit(built.predictors)
    frame = new_patients(b"ER,age\n-,-\n", built.spec, encoder).predictors
    assert encoder.transform(frame)[0, encoder.names.index("ER = -")] == 1
    assert encoder.flags(frame) == ["imputed: age"]
