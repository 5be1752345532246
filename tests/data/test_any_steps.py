"""Whatever steps are combined and whichever answers are given, the cohort is accounted for or refused in words."""

import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort import build_cohort
from survcore.data.population import external_population
from survcore.data.spec import CohortSpec
from survcore.data.steps import replay_steps
from survcore.errors import InputError
from survcore.questions import OpenQuestions
from survcore.tables.reading import read_table
from tests.data.tables import patients, stacked

STEPS = [
    {"where": ["age>=45"]},
    {"where": ["town!=None", "weight<90"]},
    {"or_events": [("t2", "death")]},
    {"competing_events": [("t2", "death")]},
    {"entry": "began"},
    {"stop_at": 1500},
    {"landmark": 200},
    {"visit_time": "day"},
    {"bands": {"weight": [70, 80]}},
    {"merge": {"town": {"Zürich": "None"}}},
    {"missing": {"age": [999], "time": [5]}},
    {"censor_competing": True},
    {"core": ["age"]},
    {"id": ""},
]


def messy_table(rng, dated):
    count = rng.choice([6, 40, 90])
    frame = patients(count, rng.integers(99), event=rng.choice(["dead", "alive", "TX"], count, p=[0.5, 0.4, 0.1]))
    frame = frame.assign(t2=frame["time"] + rng.choice([0, 300], count), death=rng.integers(0, 2, count), day=0)
    frame["began"] = (frame["time"] * rng.random(count)).round()
    again = frame.sample(rng.choice([0, 1, count]), random_state=0)
    frame = stacked(frame, again.assign(day=100, weight=again["weight"] + 1, time=again["time"] + rng.choice([0, 9])))
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.05]))
    if dated:
        frame["dx"] = pd.Timestamp("2005-01-01")
        frame = frame.assign(**{name: frame["dx"] + pd.to_timedelta(frame[name] // 1, "D") for name in ("time", "t2")})
    return read_table(frame)


def settled(table, spec, rng):
    for _ in range(8):
        try:
            return build_cohort(table, spec)
        except OpenQuestions as raised:
            for question in raised.questions:
                spec = question.answers[rng.integers(len(question.answers))].applied_to(spec)
    pytest.fail(f"Questions go on being asked: {spec}")


def check(seed):
    """Whether a cohort came of it."""
    rng, dated = np.random.default_rng(seed), seed % 3 == 0
    table = messy_table(rng, dated)
    steps = {field: value for step in STEPS if rng.random() < 0.2 for field, value in step.items()}
    try:
        built = settled(table, CohortSpec(time="time", event="event", start="dx" if dated else None, **steps), rng)
    except InputError:
        return False
    counts, outcome = built.flow["Count"], built.outcome
    place = built.flow["Step"].tolist().index("Patients analysed")
    assert counts[0] - counts[1:place].sum() == len(built) == counts[place + 1 :].sum()
    assert (outcome.time >= 0).all()
    assert outcome.entry is None or (outcome.entry < outcome.time).all()
    again = build_cohort(table, CohortSpec.model_validate_json(built.spec.model_dump_json()))
    assert (again.digest, again.spec) == (built.digest, built.spec)
    assert external_population(table, built.spec).outcome.time.tolist() == outcome.time.tolist()
    replayed = replay_steps(table.frame, built.spec, built.spec.id)
    assert len(replayed.frame) == len(replayed.flags)
    return True


def test_any_steps_and_any_answers():
    assert sum(map(check, range(20))) >= 12
