"""The steps that build a study's cohort, and their replay on other tables."""

import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort import build_cohort
from survcore.data.encoding import Encoder
from survcore.data.new_patients import new_patients
from survcore.data.population import external_population
from survcore.data.spec import CohortSpec
from survcore.data.steps import replay_steps
from survcore.errors import InputError
from survcore.formats import upgraded_spec
from survcore.tables.reading import read_table
from tests.data.tables import answering, cohort, patients, questions, stacked, with_cells

BASE = patients(200)
RNG = np.random.default_rng(5)
RELAPSE, DEATH, SEEN = RNG.exponential(900, 200).round() + 1, RNG.exponential(1500, 200).round() + 1, BASE["time"]
TWO_ENDPOINTS = BASE.assign(
    time=np.minimum.reduce([RELAPSE, DEATH, SEEN]),
    event=(np.minimum(DEATH, SEEN) >= RELAPSE) + 0,
    futime=np.minimum(DEATH, SEEN),
    death=(DEATH <= SEEN) + 0,
)
DIED_FIRST = ((DEATH < RELAPSE) & (DEATH <= SEEN)).to_numpy()


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["town=zürich"], BASE["town"] == "Zürich"),
        (["town = None", "town=Zürich"], BASE["town"] != "Bern, BE"),
        (["town!=None", "age>=50", "age<70"], (BASE["town"] != "None") & BASE["age"].between(50, 69)),
        (["size <1=<=20"], BASE["age"] % 2 == 0),
        (["seen<=2020-02-19"], BASE.index < 50),
    ],
)
def test_rows_are_kept_by_conditions(where, kept):
    frame = BASE.assign(**{"size <1": np.where(BASE["age"] % 2, ">20", "<=20")})
    built = cohort(frame.assign(seen=pd.date_range("2020-01-01", periods=200)), where=where)
    assert built.ids.tolist() == BASE["patient_id"][kept].tolist()


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"where": ["towm=None"]}, "no column “towm”"),
        ({"where": ["town!=Basel"]}, "never holds “Basel”"),
        ({"where": ["age>__import__('os')"]}, "above or below a number"),
        ({"where": ["age"]}, "needs one of"),
        ({"where": ["age>200"]}, "No row is left"),
        ({"merge": {"town": {"Basel": "x"}}}, "no level “Basel”"),
        ({"missing": {"agee": ["999"]}}, "no column “agee”"),
        ({"competing": ["2"]}, "not the competing status “2”"),
        ({"join_id": "sample"}, "none was given"),
        ({"stop_at": 10, "landmark": 20}, "after the landmark"),
        ({"core": ["age"], "exclude": ["age"]}, "both core and left out"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_by_name(choices, message):
    with pytest.raises(InputError, match=message):
        cohort(BASE, **choices)


def test_another_endpoint_beside_the_chosen_one_is_asked_about():
    (question, competing), (_, combined), (_, ignored) = (answering(TWO_ENDPOINTS, place) for place in range(3))
    assert (question.kind, question.columns) == ("competing_event", ("death", "futime"))
    assert competing.outcome.status.tolist() == (TWO_ENDPOINTS["event"] + 2 * DIED_FIRST).tolist()
    assert combined.outcome.event.tolist() == (TWO_ENDPOINTS["event"] | DIED_FIRST).tolist()
    assert ignored.outcome.status.tolist() == TWO_ENDPOINTS["event"].tolist()
    for each in (competing, combined, ignored):
        assert each.outcome.time.tolist() == TWO_ENDPOINTS["time"].tolist()
        assert each.predictors.columns.tolist() == ["age", "weight", "platelets", "town"]


def test_an_endpoint_that_comes_earlier_cannot_compete():
    assert cohort(TWO_ENDPOINTS, time="futime", event="death").giveaways == ("time", "event")


def test_the_first_of_two_endpoints():
    rows = [  # relapse, death, and the first of them
        (5, 1, 9, "D", 5, 1),
        (5, 0, 9, "D", 9, 1),
        (5, 0, 9, "A", 5, 0),
        (7, 1, 7, "D", 7, 1),
        (4, 1, None, None, 4, 1),
        (4, 0, 6, None, None, None),
    ]
    frame = pd.DataFrame(rows, columns=["time", "event", "t2", "s2", "first", "any"]).assign(x=range(6))
    question, built = answering(frame, 1, or_events=[("t2", "s2")], predictors=["x"])
    assert question.kind == "endpoint_value"
    assert (built.outcome.time.tolist(), built.outcome.status.tolist()) == (
        frame["first"][:5].tolist(),
        [1, 1, 0, 1, 1],
    )
    competing = cohort(frame, competing_events=[("t2", "s2", "D")], predictors=["x"])
    assert competing.outcome.status.tolist() == [1, 2, 0, 1, 1]


def test_everyone_is_censored_at_the_stop():
    built = cohort(BASE.assign(copy=BASE["time"]), stop_at=500)
    assert built.outcome.time.tolist() == BASE["time"].clip(upper=500).tolist()
    assert built.outcome.events == BASE["event"][BASE["time"] <= 500].sum()
    assert built.giveaways == ("copy",)


def test_a_column_that_never_exceeds_the_follow_up_may_be_the_entry():
    frame = BASE.assign(x=(BASE["time"] * RNG.random(200)).round(1))
    frame.loc[:1, "x"] = frame["time"][:2]
    question, built = answering(frame, 0)
    assert question.kind == "entry"
    assert built.outcome.entry.tolist() == frame["x"][2:].tolist()
    assert built.dropped["Reason"].tolist() == ["Entry not before the end of follow-up"] * 2
    assert "x" in cohort(frame, followed_from_zero=True).giveaways
    assert questions(frame, predictors=["age"])[0].kind == "entry"


def test_age_as_the_time_scale():
    exit_age = BASE["age"] + BASE["time"] / 365.25
    _, prepared = answering(BASE.assign(time=exit_age), 0)
    raw = cohort(BASE.assign(years=BASE["age"]), entry="age", since_entry="days")
    for built in (prepared, raw):
        np.testing.assert_allclose([built.outcome.entry, built.outcome.time], [BASE["age"], exit_age])
        assert built.predictors.columns.tolist() == ["weight", "platelets", "town"]
    assert raw.spec.time_unit == "years"


def test_an_age_at_entry_is_no_entry_time():
    assert (
        "age_at_entry"
        in cohort(BASE.assign(time=BASE["time"] + 100).rename(columns={"age": "age_at_entry"})).predictors
    )


def visits():
    """A visit on days 0, 300 and 600 while followed; `lab` is the day, plus a little; day 300 lacks the weight."""
    rows = [BASE.assign(day=day, lab=day + BASE["age"] % 7)[BASE["time"] > day] for day in (600, 0, 300)]
    return stacked(*rows).assign(weight=lambda f: f["weight"].mask(f["day"] == 300))


def test_visits_give_the_values_last_known_at_the_landmark():
    question, first = answering(visits(), 0)
    assert (question.kind, len(first), first.predictors["lab"].max()) == ("visits", 200, 6)
    built = cohort(visits(), visit_time="day", landmark=400)
    at_risk = BASE.set_index("patient_id").loc[built.ids]
    assert len(built) == (BASE["time"] > 400).sum()
    assert built.outcome.time.tolist() == (at_risk["time"] - 400).tolist()
    assert built.predictors["lab"].tolist() == (300 + at_risk["age"] % 7).tolist()
    assert built.predictors["weight"].tolist() == at_risk["weight"].tolist()


def test_a_start_stop_table_is_followed_to_the_first_event():
    half = BASE["time"] / 2
    frame = stacked(BASE.assign(opened=0.0, time=half, event=0), BASE.assign(opened=half, age=99))
    assert answering(frame, 0)[1].digest == cohort(BASE).digest


def test_the_flow_adds_up_and_names_every_status():
    frame = with_cells(visits(), "event", [None]).replace({"event": {0: "alive", 1: "dead"}})
    frame.loc[frame["age"] > 85, "event"] = "transplant"
    built = cohort(frame, event_values=["dead"], where=["age>35"], visit_time="day", landmark=100, stop_at=2000)
    counts = built.flow.set_index("Step")["Count"]
    place = counts.index.get_loc("Patients analysed")
    assert counts.iloc[0] - counts.iloc[1:place].sum() == len(built) == counts.iloc[place + 1 :].sum()
    assert all(word in " ".join(counts.index) for word in ("“alive”", "“dead”", "“transplant”", "beyond 2000", "> 35"))


STEPS = {
    "where": ["age>=40"],
    "missing": {"weight": ["999"]},
    "stray_cells": {"platelets": "number"},
    "merge": {"town": {"Zürich": "city", "Bern, BE": "city"}},
    "bands": {"age": [70, 50]},
    "visit_time": "day",
    "landmark": 400,
}


def test_steps_are_replayed_for_new_patients_and_for_another_table():
    frame = with_cells(
        with_cells(visits().sort_values("day", kind="stable", ignore_index=True), "weight", [999] * 9),
        "platelets",
        ["<5"],
    )
    built, table = cohort(frame, **STEPS), read_table(frame)
    assert built.predictors["age"].cat.categories.tolist() == ["< 50", "≥ 50 and < 70", "≥ 70"]
    assert built.predictors["town"].cat.categories.tolist() == ["city", "None"]

    def cells(frame):
        return frame[built.predictors.columns].astype(str).to_numpy().tolist()

    replayed = replay_steps(table.frame, built.spec, "patient_id")
    assert cells(replayed.frame.set_index("patient_id").loc[built.ids]) == cells(built.predictors)
    assert [bool(flag) for flag in replayed.flags] == (BASE["age"] < 40).tolist()
    assert cells(replay_steps(built.predictors, built.spec).frame) == cells(built.predictors)
    assert cells(external_population(table, built.spec.for_another_table()).frame) == cells(built.predictors)


def test_another_table_may_lack_what_only_the_first_one_needed():
    spec = cohort(visits().assign(param="OS"), where=["param=OS"], visit_time="day").spec.for_another_table()
    table = read_table(BASE.drop(columns="patient_id"))
    assert len(external_population(table, spec).frame) == 200
    with pytest.raises(InputError, match="no column “site”"):
        external_population(table, spec.but(where=["site=B"]))


def test_a_new_request_reopens_the_decisions_that_rested_on_the_old_one():
    frame = TWO_ENDPOINTS.assign(death=np.where(TWO_ENDPOINTS["death"], "dead", "alive"))
    decided = cohort(frame, not_competing=["death"], exclude=["death", "age"]).spec
    changed = build_cohort(frame, decided.but(time="futime", event="death"))
    assert changed.digest == cohort(frame, time="futime", event="death", exclude=["age"]).digest
    assert "age" in build_cohort(frame, decided.but(include=["age"])).predictors
    genes = pd.DataFrame({"patient_id": BASE["patient_id"], "gene": RNG.normal(size=200)})
    assert "gene" in build_cohort(frame, decided, genes).predictors


def test_a_spec_of_format_1_gives_the_cohort_it_gave():
    frame = with_cells(with_cells(TWO_ENDPOINTS, "time", [999]), "event", [1, 2, 2, 2]).assign(
        x=RNG.choice([1, 2, 9], 200)
    )
    stored = {
        "time": "time",
        "event": "event",
        "event_values": ["1"],
        "censored_values": ["0", "2"],
        "competing": ["2"],
    }
    stored |= {"predictors": ["age", "x"], "reading": {"missing": ["999"]}}
    built = build_cohort(frame, CohortSpec(**upgraded_spec(stored)))
    assert (len(built), built.outcome.has_competing) == (199, False)
    assert built.spec.caveat == "if event “2” could not occur"


def test_a_models_landmark_and_stop_are_converted_to_another_tables_unit():
    built = cohort(BASE, time_unit="days", landmark=70, stop_at=700)
    spec = built.spec.for_another_table().but(time_unit="weeks")
    found = external_population(read_table(BASE.assign(time=BASE["time"] / 7)), spec)
    np.testing.assert_allclose(found.outcome.time * 7, built.outcome.time)


def test_new_patients_outside_the_conditions_are_flagged_without_a_question():
    built = cohort(BASE, where=["town!=None"])
    found = new_patients(BASE, built.spec, Encoder.fit(built.predictors))
    assert [bool(flag) for flag in found.flags] == (BASE["town"] == "None").tolist()


def test_a_blank_status_keeps_its_meaning_only_in_a_table_without_a_word_for_the_censored():
    blanks = BASE.assign(event=np.where(BASE["event"], "dead", None))
    spec = cohort(blanks, blank_status="censored").spec.for_another_table()
    assert len(external_population(read_table(blanks), spec).frame) == 200
    worded = with_cells(blanks, "event", ["alive"] * 100)
    assert len(external_population(read_table(worded), spec).frame) == worded["event"].count()


def test_a_flag_that_never_goes_with_the_event_may_compete_at_the_same_time():
    flagged = (BASE["event"] == 0) & (BASE["age"] > 55)
    frame = BASE.assign(x=flagged + 0, time=BASE["time"].where(BASE["event"] == 1), seen=BASE["time"])
    _, built = answering(frame, 2, time_fallbacks=["seen"])
    assert (built.outcome.competing.tolist(), built.outcome.time.tolist()) == (flagged.tolist(), BASE["time"].tolist())
