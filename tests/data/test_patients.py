import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort_file import load_cohort, save_cohort
from survcore.errors import InputError
from tests.data.tables import answering, cohort, csv, patients, questions, stacked

ONE_EACH = patients()
GENES = pd.DataFrame({"sample": ONE_EACH["patient_id"], "TP53": ONE_EACH["weight"] % 7, "EGFR": ONE_EACH["age"] % 7.5})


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
    frame.loc[:5, "event"] = 2
    built = cohort(frame.assign(began=frame["time"] / 3), exclude=["age"], event_values=[1], entry="began")
    assert built.outcome.has_competing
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
    assert len(cohort(frame.assign(code=[f"{months:04.0f}" for months in frame["time"]]), exclude=["code"])) == 300


def test_follow_up_after_an_event_is_asked_about():
    twice = stacked(ONE_EACH, patients(time=ONE_EACH["time"] + 10))
    first, longest, apart = (answering(twice, place)[1] for place in (0, 1, 3))
    assert first.outcome.time.tolist() == (ONE_EACH["time"] + 10 * (1 - ONE_EACH["event"])).tolist()
    assert longest.outcome.time.tolist() == (ONE_EACH["time"] + 10).tolist()
    assert apart.groups[:80].tolist() == apart.groups[80:].tolist() == list(range(80))


@pytest.mark.parametrize("known", [{"event_values": [1]}, {}])
def test_a_row_for_each_endpoint_asks_which(known):
    progressed = ONE_EACH["age"] % 2 == 0
    pfs = patients(param="PFS", time=ONE_EACH["time"] / (1 + progressed), event=ONE_EACH["event"] | progressed)
    frame = stacked(patients(param="OS"), pfs).rename(columns={"event": "CNSR"})
    question = questions(frame, event="CNSR", **known)[-1]
    assert [answer.changes for answer in question.answers[:2]] == [{"where": ("param=OS",)}, {"where": ("param=PFS",)}]


def test_one_repeated_patient_is_named_and_costs_nobody_a_column():
    frame = stacked(ONE_EACH, ONE_EACH[:1].assign(age=20, weight=50.0))
    found = [answering(frame, place) for place in range(4)]
    assert ONE_EACH["patient_id"][0] in found[0][0].evidence
    assert (found[0][0].columns, found[0][0].rows) == (("age", "weight"), (1, 81))
    assert [built.predictors.shape for _, built in found] == [(80, 4), (80, 4), (79, 4), (80, 2)]
    assert [built.predictors["age"][0] for _, built in found[:2]] == [ONE_EACH["age"][0], 20]
    question, built = answering(ONE_EACH, 1, stacked(GENES, GENES[:1].assign(TP53=9.0)))
    assert (question.kind, built.predictors["TP53"][0]) == ("join_repeats", 9)


def test_a_start_date_on_the_baseline_row_times_the_later_forms():
    baseline = ONE_EACH[["patient_id", "age"]].assign(enrolled="2010-01-01")
    days = ONE_EACH["time"] // 1
    last = ONE_EACH[["patient_id", "event"]].assign(seen=pd.Timestamp("2010-01-01") + pd.to_timedelta(days, "D"))
    built = cohort(stacked(baseline, last), start="enrolled", time="seen")
    assert (built.outcome.time.tolist(), built.outcome.events) == (days.tolist(), ONE_EACH["event"].sum())


def test_row_numbers_are_not_taken_for_the_key():
    first = patients(patient_id=np.arange(1, 81))
    genes = GENES.assign(sample=np.arange(1, 81)).sample(70, random_state=0).set_axis(range(1, 71))
    built = cohort(first, csv(genes.rename(columns={"sample": "PatientID"}), index=True))
    assert (built.spec.join_id, len(built)) == ("PatientID", 70)
    np.testing.assert_allclose(built.predictors["TP53"], built.predictors["weight"] % 7)
    assert answering(first, 0, csv(genes, index=True))[1].digest == built.digest


def test_ids_are_matched_by_their_start_on_request():
    first = patients(patient_id=[f"P{row}" for row in range(80)])
    genes = GENES.assign(sample=first["patient_id"])
    barcodes = genes.assign(sample=genes["sample"] + "-01A").drop(index=1)  # P1 must not take P10's sample
    assert answering(first, 0, barcodes)[1].digest == cohort(first, genes.drop(index=1)).digest


def test_the_first_tables_predictors_are_core_after_a_join():
    assert cohort(ONE_EACH, GENES).spec.core == ("age", "weight", "platelets", "town")
    assert cohort(ONE_EACH, GENES, core=["AGE"]).spec.core == ("age",)
    assert cohort(ONE_EACH).spec.core == ()


def test_groups_do_not_depend_on_the_predictors():
    frame = patients(300, time=lambda f: f["time"] // 300 + 1, sex=lambda f: f["age"] % 2)
    assert cohort(frame, predictors=["sex"]).groups.tolist() == cohort(frame).groups.tolist() == list(range(300))


def test_repeats_stay_together_though_a_column_tells_them_apart():
    frame = stacked(patients(drug="a"), patients(drug="b")).drop(columns="patient_id")
    assert cohort(frame, exclude=["drug"]).groups.tolist() == cohort(frame).groups.tolist() == list(range(80)) * 2


def test_a_long_record_number_is_the_id_unless_it_is_asked_for():
    frame = patients(**{"Hosp No": np.random.default_rng(0).integers(10**6, 10**7, 80)})
    assert cohort(frame).left_out == {"Hosp No": "An ID."}
    assert cohort(frame.drop(columns="patient_id")).spec.id == "Hosp No"
    assert "Hosp No" in cohort(frame.drop(columns="patient_id"), include=["Hosp No"]).predictors
