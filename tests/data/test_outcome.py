import numpy as np
import pandas as pd
import pytest

from survcore.data.proposal import Proposal, propose_outcome
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.questions import OpenQuestions
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.tables.reading import read_table
from tests.data.tables import cohort, csv, patients, with_cells

EVENTS = patients()["event"].to_numpy() == 1


def coded(yes, no, name="event"):
    return patients().drop(columns="event").assign(**{name: np.where(EVENTS, yes, no)})


@pytest.mark.parametrize(
    "coding",
    [("1.0", "0.0"), ("TRUE", "false"), ("Yes", "no"), ("Dead", "Alive"), ("1:Recurred", "0:ALIVE OR DEAD TUMOR FREE")],
)
def test_plain_codings_need_no_event_value(coding):
    assert (cohort(coded(*coding)).outcome.event == EVENTS).all()


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("status", (2, 1)),
        ("status", ("D", "C")),
        ("status", ("1:LIVING", "0:DECEASED")),
        *((name, (1, 0)) for name in ("CNSR", "censored", "isAlive", "overall_survival", "event_free")),
        ("alive", ("yes", "no")),
    ],
)
def test_codings_that_could_be_misread_are_listed_not_guessed(name, coding):
    with pytest.raises(InputError, match=rf"“{coding[0]}” \({EVENTS.sum()}\).*--event-value"):
        cohort(coded(*coding, name), event=name)
    assert (cohort(coded(*coding, name), event=name, event_values=[coding[1]]).outcome.event == ~EVENTS).all()


def test_status_coded_one_and_two():
    built = cohort(b"time,event,x\n1,2,5\n2,1,6\n3,2,8\n4,1,5\n", event_values=[2])
    assert kaplan_meier(built.outcome).at([4]) == pytest.approx(0.375)


def test_a_mistyped_event_value_is_refused_even_beside_a_right_one():
    with pytest.raises(InputError, match="not the event value “Transplnt”"):
        cohort(coded("Dead", "Alive"), event_values=["dead", "Transplnt"])


def test_a_stored_coding_is_not_applied_to_another_one():
    with pytest.raises(InputError, match="stored coding has “1” for the event"):
        cohort(coded(2, 1), **dict(cohort(patients()).spec))


def test_a_third_status_is_combined_or_recorded():
    frame = with_cells(coded("dead", "alive"), "event", ["transplant"] * 5 + ["lost to follow-up"] * 3)
    censored, combined = cohort(frame, event_values=["dead"]), cohort(frame, event_values=["dead", "transplant"])
    assert censored.spec.caveat == "if transplant could not occur"
    assert (combined.spec.caveat, combined.outcome.events) == ("", censored.outcome.events + 5)
    assert cohort(frame, event_values=["dead"], competing=[]).spec.caveat == ""


def test_a_status_left_blank_for_the_censored_is_not_read_as_all_events():
    with pytest.raises(InputError, match="--event-if-filled"):
        cohort(coded("1", ""))
    assert (cohort(coded("1", ""), event_if_filled=True).outcome.event == EVENTS).all()


def test_unusable_rows_are_listed_and_time_zero_is_kept():
    frame = with_cells(with_cells(patients(), "time", [0, None, -3, 5]), "event", [1, 0, 1, None])
    built = cohort(csv(frame))
    assert built.outcome.time[0] == 0
    assert built.dropped[["Row", "Reason"]].to_numpy().tolist() == [
        [3, "Time missing"],
        [4, "Time negative"],
        [5, "Status missing"],
    ]
    assert built.flow["Count"].tolist() == [80, 1, 1, 1, 77, built.outcome.events]


def test_time_split_over_two_columns_must_not_lose_the_dead():
    frame = patients(
        to_death=lambda f: f["time"].where(EVENTS), seen=lambda f: f["time"].where(~EVENTS | (f.index < 9))
    )
    frame = frame.drop(columns="time")
    with pytest.raises(OpenQuestions, match="of them had the event"):
        cohort(frame, time="seen")
    assert cohort(frame, time="seen", accept_dropped=True).outcome.events == EVENTS[:9].sum()
    assert cohort(frame, time="to_death", time_fallbacks=["seen"]).digest == cohort(patients()).digest


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (patients(event=0), "no events"),
        (patients()[["patient_id", "time", "event"]], "no predictors"),
        (with_cells(patients(), "time", [">60"]), "“>60” in row 1"),
        (patients(time="2020-01-31"), "holds dates"),
        (patients().rename(columns={"time": "times"}), "no column “time”. Did you mean “times”"),
    ],
)
def test_refusals(frame, message):
    with pytest.raises(InputError, match=message):
        cohort(frame)


def dated(starts, deaths, **choices):
    frame = pd.DataFrame({"onset": starts, "died": deaths, "age": [50, 61, 72][: len(starts)]})
    return cohort(frame, start="onset", time="died", event="died", **{"study_end": "2021-01-01"} | choices)


@pytest.mark.parametrize(
    ("start", "death"),
    [
        ("2020-02-03", "2020/03/14"),
        ("3.02.2020", "14.03.2020"),
        ("2/3/20", "3/14/20"),
        ("03FEB2020:00:00:00", "March 14, 2020"),
        (43864, "2020-03-14"),
        (20200203, 20200314),
        ("2020-02-03T13:00:00+01:00", "3/14/2020 12:00 PM"),
        (pd.Timestamp("2020-02-03"), pd.Timestamp("2020-03-14")),
    ],
)
def test_dates_in_any_spelling(start, death):
    assert dated([start] * 2, [death, None]).outcome.time[0] == pytest.approx(40)


def test_the_end_of_study_censors_the_living_and_later_deaths():
    built = dated(["2020-01-01"] * 3, ["2020-01-01", None, "2021-06-01"], time_unit="Week")
    assert built.outcome.time.tolist() == [0, 366 / 7, 366 / 7]
    assert built.outcome.event.tolist() == [True, False, False]
    assert built.spec.time_label == "Time (weeks)"


def test_a_death_on_the_day_of_a_timed_admission_is_at_time_zero():
    assert dated(["2020-01-01 14:30"] * 2, ["2020-01-01", None]).outcome.time[0] == 0


def test_dates_that_could_be_read_both_ways_are_asked_about():
    starts, deaths = ["03/04/2020"] * 2, ["05/04/2020", None]
    with pytest.raises(OpenQuestions, match="“03/04/2020” in rows 1, 2"):
        dated(starts, deaths)
    assert [dated(starts, deaths, date_order=order).outcome.time[0] for order in ("day_first", "month_first")] == [
        2,
        61,
    ]


@pytest.mark.parametrize(
    ("death", "message"),
    [("04/25/2020", "all one way"), ("31/04/2020", "“31/04/2020” in row 1"), ("May 2020", "whole dates")],
)
def test_impossible_dates_are_named(death, message):
    with pytest.raises(InputError, match=message):
        dated(["13/01/2020"] * 2, [death, None])


def test_the_outcome_columns_are_proposed():
    split = patients().rename(columns={"event": "vital_status", "time": "days_to_last_follow_up"})
    split = split.assign(days_to_death=split["age"].where(EVENTS), days_to_birth=-split["age"], er_status=EVENTS)
    assert propose_outcome(read_table(split)) == Proposal(("days_to_death", "days_to_last_follow_up"), "vital_status")
    dates = pd.DataFrame(dict.fromkeys(["Born", "Diagnosed", "Last seen", "Date of death"], ("2020-01-01",)))
    assert propose_outcome(read_table(dates)) == Proposal(("Date of death", "Last seen"), "Date of death", "Diagnosed")


def test_a_spec_survives_json():
    spec = dated(["2020-01-01"] * 2, ["2020-02-01", None]).spec
    assert CohortSpec.model_validate_json(spec.model_dump_json()) == spec
