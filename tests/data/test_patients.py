import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort_file import load_cohort, save_cohort
from survcore.errors import InputError
from survcore.questions import OpenQuestions
from tests.data.tables import cohort, csv, patients

ONE_EACH = patients()
GENES = pd.DataFrame({"sample": ONE_EACH["patient_id"], "TP53": ONE_EACH["weight"] / 7, "EGFR": ONE_EACH["age"] / 7})


def stacked(*frames):
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("name", ["patient_id", "cases.case_id", "Aktenzeichen"])
def test_repeats_collapse_without_being_told_the_id(name):
    built = cohort(stacked(patients(drug="a"), patients(drug="b")).rename(columns={"patient_id": name}))
    assert (built.digest, built.spec.id) == (cohort(ONE_EACH).digest, name)
    assert built.left_out == {"drug": "Has several values for one patient."}
    assert built.flow["Count"].tolist()[:3] == [160, 80, 80]


def test_the_last_follow_up_counts():
    earlier = patients(time=ONE_EACH["time"] / 2, event=0)
    assert (
        cohort(stacked(ONE_EACH, earlier)).digest
        == cohort(stacked(earlier, ONE_EACH)).digest
        == cohort(ONE_EACH).digest
    )


def test_forms_on_separate_rows_are_merged_but_later_values_are_doubted():
    later = ONE_EACH[["patient_id", "time", "event"]].assign(dose=ONE_EACH["age"] % 9)
    built = cohort(stacked(ONE_EACH.drop(columns=["time", "event"]), later))
    assert built.digest == cohort(ONE_EACH).digest
    assert "later rows" in built.left_out["dose"]


def test_a_death_without_a_time_does_not_become_censoring():
    death = ONE_EACH[ONE_EACH["event"] == 0][:1].assign(event=1, time=np.nan)
    assert cohort(stacked(ONE_EACH, death)).dropped["ID"].tolist() == death["patient_id"].tolist()


def test_start_stop_tables_are_refused():
    first = patients(opened=0.0, time=ONE_EACH["time"] / 2, event=0)
    with pytest.raises(InputError, match="start/stop table: column “opened”"):
        cohort(stacked(first, patients(opened=first["time"])), exclude=["opened"])


def test_recurrent_events_are_refused_unless_the_rows_are_different_patients():
    eyes = stacked(ONE_EACH, patients(time=ONE_EACH["time"] + 10))
    with pytest.raises(InputError, match="Recurrent events"):
        cohort(eyes)
    groups = cohort(eyes, id="").groups
    assert groups[:80].tolist() == groups[80:].tolist() == list(range(80))


def test_delayed_entry_is_refused_but_an_age_at_entry_is_not():
    frame = patients(entry=ONE_EACH["time"] * 0.3)
    with pytest.raises(OpenQuestions, match="Delayed entry"):
        cohort(frame)
    assert len(cohort(frame, followed_from_zero=True)) == 80
    assert "age_at_entry" in cohort(patients(time=ONE_EACH["time"] + 100, age_at_entry=ONE_EACH["age"])).predictors


def test_identical_rows_share_a_group_and_others_do_not():
    frame = patients(time=np.arange(80) % 2 + 1, weight=lambda f: f["weight"].mask(f["age"] > 70))
    built = cohort(stacked(*[frame.drop(columns="patient_id")] * 3))
    assert built.groups.tolist() == list(range(80)) * 3


def test_a_second_table_is_joined_and_unmatched_patients_are_listed():
    shuffled = stacked(GENES[2:], GENES[:1].assign(sample="99999")).sample(frac=1, random_state=0)
    built = cohort(ONE_EACH, csv(shuffled.astype({"sample": int})))
    assert built.predictors["TP53"].tolist() == GENES["TP53"][2:].tolist()
    assert built.dropped["ID"].tolist() == [*GENES["sample"][:2], "99999"]
    assert built.dropped["Reason"].tolist() == ["Not in the second table"] * 2 + ["Only in the second table"]


def test_a_gene_matrix_may_have_patients_as_columns():
    first, genes = patients(patient_id="P" + GENES["sample"]), GENES.assign(sample="P" + GENES["sample"])
    matrix = genes.set_index("sample").T.rename_axis("gene")
    assert cohort(first, csv(matrix, index=True)).digest == cohort(first, genes).digest


def test_a_join_without_shared_ids_is_refused():
    with pytest.raises(InputError, match="No ID in column “patient_id”"):
        cohort(ONE_EACH, GENES.assign(sample="X" + GENES["sample"]))


def test_a_saved_cohort_loads_unchanged(tmp_path):
    frame = patients(town=lambda f: f["town"].mask(f["age"] > 80), time=lambda f: f["time"].mask(f.index == 3))
    built = cohort(frame, exclude=["age"])
    save_cohort(built, tmp_path)
    loaded = load_cohort(tmp_path)
    for part in ("columns", "flow", "dropped"):
        pd.testing.assert_frame_equal(getattr(loaded, part), getattr(built, part))
    for part in ("digest", "spec", "left_out", "kinds", "notes"):
        assert getattr(loaded, part) == getattr(built, part)
    assert loaded.ids.tolist() == built.ids.tolist()


def test_visits_under_an_unrecognised_numeric_id_stay_together():
    visits = stacked(patients(pulse=60), patients(pulse=70)).astype({"patient_id": int})
    built = cohort(visits.rename(columns={"patient_id": "Aktenzeichen"}))
    assert built.groups.tolist() == list(range(80)) * 2
    assert "“Aktenzeichen” look like one patient" in built.notes[0]


def test_a_copy_of_the_time_is_not_taken_for_an_id():
    frame = patients(300, time=lambda f: f["time"] // 30).drop(columns="patient_id")
    assert len(cohort(frame.assign(code=[f"{months:04.0f}" for months in frame["time"]]))) == 300
