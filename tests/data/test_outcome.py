import numpy as np
import pandas as pd
import pytest

from survcore.data.outcome.proposal import Proposal, propose_outcome
from survcore.data.outcome.status import describe_statuses
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.questions import OpenQuestions
from survcore.stats.kaplan_meier import kaplan_meier
from survcore.tables.reading import read_table
from tests.data.tables import answering, cohort, csv, patients, questions, with_cells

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
    with pytest.raises(OpenQuestions, match=rf"(?s)“{coding[0]}” \({EVENTS.sum()}\).*event_values="):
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


def test_unusable_rows_are_listed_and_time_zero_is_kept():
    frame = with_cells(with_cells(patients(), "time", [0, None, -3, 5]), "event", [1, 0, 1, None])
    built = cohort(csv(frame))
    assert built.outcome.time[0] == 0
    assert built.dropped[["Row", "Reason"]].to_numpy().tolist() == [
        [3, "Time missing"],
        [4, "Time negative"],
        [5, "Status missing"],
    ]
    assert built.flow["Count"].tolist() == [80, 1, 1, 1, 77, built.outcome.events, 77 - built.outcome.events]


def test_time_split_over_two_columns_must_not_lose_the_dead():
    frame = patients(
        to_death=lambda f: f["time"].where(EVENTS), seen=lambda f: f["time"].where(~EVENTS | (f.index < 9))
    )
    frame = frame.drop(columns="time")
    question, mended = answering(frame, 0, time="seen")
    assert "of them had the event" in question.evidence
    assert mended.digest == cohort(patients()).digest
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


def with_third(third, event="dead", other="alive"):
    return with_cells(coded(event, other), "event", [third] * 8)


@pytest.mark.parametrize(
    ("third", "event", "other"),
    [
        ("transplant", "dead", "alive"),
        ("2", "1", "0"),
        ("died", "relapse", "censored"),
        ("Dead, other cause", "Dead", "lost"),
    ],
)
def test_a_status_that_is_plainly_another_outcome_competes(third, event, other):
    built = cohort(with_third(third, event, other), event_values=[event])
    assert built.outcome.competing.tolist() == [True] * 8 + [False] * 72
    assert (built.spec.caveat, built.spec.competing) == ("", (third,))
    assert "competing event" in built.notes[-1]
    assert built.flow.set_index("Step")["Count"][f"Patients with a competing event: “event” is “{third}”"] == 8


def test_a_competing_status_is_censored_or_combined_on_request():
    frame = with_third("transplant")
    censored = cohort(frame, event_values=["dead"], censor_competing=True)
    assert (censored.spec.caveat, censored.outcome.has_competing) == ("if transplant could not occur", False)
    assert cohort(frame, event_values=["dead", "transplant"]).outcome.events == censored.outcome.events + 8
    assert cohort(frame, event_values=["dead"], competing=[]).digest == censored.digest


@pytest.mark.parametrize("third", ["Died", "CL", "9", "Dead (cause unknown)", "relapse", "Daed"])
def test_a_doubtful_status_is_asked_about(third):
    frame, events = with_third(third), EVENTS[8:].sum()
    found = [answering(frame, place, event_values=["dead"])[1] for place in range(4)]
    counts = [(len(each), each.outcome.events, each.outcome.competing.sum()) for each in found]
    assert counts == [(80, events + 8, 0), (80, events, 8), (80, events, 0), (72, events, 0)]


def test_deaths_among_the_censored_are_pointed_out():
    built = cohort(coded("Dead (this cancer)", "Alive or dead of other cause"), event_values=["Dead (this cancer)"])
    assert "Other deaths hide among the censored" in built.notes[0]
    assert not built.outcome.has_competing


@pytest.mark.parametrize("values", [("décédé", "vivant"), ("DOD", "NED"), ("relapsed", "well"), (2, 1), ("No", "Yes")])
def test_no_hint_without_evidence(values):
    assert describe_statuses(read_table(coded(*values, "Alive?")).frame["Alive?"]).proposed == ()


def test_a_status_left_blank_for_the_censored_is_asked_about():
    frame = coded("Dead", "").assign(event=lambda f: f["event"].mask(EVENTS & (f.index % 2 == 0), "Died"))
    question, built = answering(frame, 0)
    assert question.kind == "blank_status"
    assert built.digest == cohort(frame, event_if_filled=True).digest == cohort(patients()).digest


def ward(lag=0):
    """Dates of diagnosis, last contact and death; the dead were last seen `lag` days before they died."""
    base = patients()
    began = pd.Timestamp("2010-01-01") + pd.to_timedelta(base["age"] * 9, "D")
    ended = began + pd.to_timedelta(base["time"] // 1 + lag + 1, "D")
    frame = base.drop(columns="time").assign(dx=began, seen=ended - pd.to_timedelta(lag * EVENTS, "D"))
    return frame.assign(dod=ended.where(EVENTS)), (ended - began).dt.days.tolist()


def test_deaths_are_timed_at_death_whatever_the_order_of_the_columns():
    frame, days = ward(lag=40)
    for first, second in (("seen", "dod"), ("dod", "seen")):
        assert cohort(frame, start="dx", time=first, time_fallbacks=[second]).outcome.time.tolist() == days
    assert cohort(frame.drop(columns="event"), start="dx", time="seen", event="dod").outcome.time.tolist() == days
    assert answering(frame, 0, start="dx", time="seen")[1].outcome.time.tolist() == days


@pytest.mark.parametrize("times", [{"time": "seen"}, {"time": "dod", "time_fallbacks": ["seen"]}])
def test_alive_with_a_date_of_death_is_asked_about(times):
    frame, slips = ward()[0], EVENTS.nonzero()[0][:3]
    frame.loc[slips, "event"] = 0
    found = [answering(frame, place, start="dx", **times) for place in range(3)]
    assert found[0][0].rows == tuple(slips + 1)
    assert [(len(built), EVENTS.sum() - built.outcome.events) for _, built in found] == [(80, 0), (80, 3), (77, 3)]


def test_an_error_cell_is_not_taken_for_a_blank_date_of_death():
    frame = ward()[0].drop(columns="event").astype({"dod": object})
    frame.loc[EVENTS.argmax(), "dod"] = "#VALUE!"
    question, built = answering(csv(frame), 0, start="dx", time="seen", event="dod")
    assert (question.kind, len(built)) == ("unreadable_cells", 79)


def test_a_date_in_the_future_is_asked_about_unless_all_were_moved_there():
    frame = ward()[0].drop(columns="dod")
    moved = frame.assign(**{name: frame[name] + pd.DateOffset(years=140) for name in ("dx", "seen")})
    assert len(cohort(moved, start="dx", time="seen")) == 80
    frame.loc[0, "seen"] = pd.Timestamp("2192-03-04")
    question, built = answering(frame, 0, start="dx", time="seen")
    assert (question.kind, question.rows, len(built)) == ("future_date", (1,), 79)


def test_a_laboratory_value_or_a_scan_interval_is_not_proposed_as_the_time():
    frame = ward()[0].drop(columns="dod").rename(columns={"dx": "Admission time", "seen": "Discharge time"})
    frame["Prothrombin time"] = frame["weight"] / 6
    assert propose_outcome(read_table(frame)) == Proposal(("Discharge time",), "event", "Admission time")
    frame = patients(Interval_FU=lambda f: f["age"] % 17).rename(columns={"time": "OS"})
    assert propose_outcome(read_table(frame)).times == ("OS",)


def test_all_of_a_tables_questions_come_at_once():
    frame = with_cells(with_cells(coded(2, 1), "weight", ["<5"]), "age", [999] * 4).assign(size_FU=np.arange(80) % 7)
    asked = [(question.kind, *question.columns) for question in questions(frame)]
    assert asked == [("event_values", "event"), ("stray_text", "weight"), ("odd_values", "age"), ("later", "size_FU")]
