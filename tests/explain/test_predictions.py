"""Predictions with a competing event, late entry and the cohort's steps."""

import numpy as np
import pandas as pd
import pytest

import survcore
from survcore import CohortSpec, InputError, OpenQuestions, Plan, Validation


def fitted(table, spec, **plan):
    return survcore.run(table, Plan(cohort=spec, model="cox", validation=Validation(scheme="none"), **plan)).model


def exponential(count=4000, seed=0):
    """The event's hazard is 0.1, or twice that if `exposed`; the competing event's is 0.2. Entry is at ages 0 to 4."""
    rng = np.random.default_rng(seed)
    exposed, entry = rng.integers(0, 2, count), rng.uniform(0, 4, count)
    waits = np.stack([np.full(count, 6.0), rng.exponential(10 / (1 + exposed)), rng.exponential(5, count)])
    return pd.DataFrame({"exposed": exposed, "entered": entry, "age": entry + waits.min(0), "state": waits.argmin(0)})


SPEC = CohortSpec(time="age", entry="entered", event="state", event_values=[1], competing=[2], time_unit="years")
NEW = pd.DataFrame({"exposed": [0, 1, 1], "entered": [1.0, 3.0, 5.5]})


@pytest.fixture(scope="module")
def model():
    return fitted(exponential(), SPEC, horizon=2)


def truth(span):
    hazard = 0.1 * (1 + NEW["exposed"].to_numpy())
    ended = 1 - np.exp(-(hazard + 0.2) * np.maximum(span, 0))
    return np.column_stack([ended * hazard / (hazard + 0.2), ended * 0.2 / (hazard + 0.2), 1 - ended])


def test_times_are_on_the_models_scale_and_risks_count_from_each_rows_entry(model):
    found = survcore.predict(model, NEW, at=5)
    np.testing.assert_allclose(
        found[["risk_by_5", "competing_by_5", "survival_at_5"]], truth(5 - NEW["entered"]), atol=0.03
    )
    np.testing.assert_array_equal(found["risk_by_5"], model.risk(NEW, [5])[:, 0])
    assert found["flags"].tolist() == ["", "", "entered after the time asked for"]


def test_without_a_time_the_horizon_counts_from_entry_and_is_named_so(model):
    found = survcore.predict(model, NEW)
    columns = [f"{name}_2_after_entry" for name in ("risk_by", "competing_by", "survival_at")]
    np.testing.assert_allclose(found[columns], truth(2), atol=0.04)
    late = survcore.predict(model, {"exposed": 1, "entered": 9.5})
    assert late[columns].isna().all(axis=None)
    assert late["flags"].item() == "beyond the model’s follow-up"


def test_a_table_without_entry_times_is_refused(model):
    with pytest.raises(InputError, match="“entered”"):
        model.risk(NEW[["exposed"]], [5])
    with pytest.raises(InputError, match="empty or negative in row 2"):
        survcore.predict(model, NEW.assign(entered=[1, None, 2]))
    with pytest.raises(OpenQuestions, match=r"rename=\{'since': 'entered'\}"):
        survcore.predict(model, NEW.rename(columns={"entered": "since"}))


def test_an_external_cohort_carries_competing_events_and_entry_in_any_unit(model):
    theirs = exponential(1500, seed=1)
    months = theirs.assign(age=theirs["age"] * 12, entered=theirs["entered"] * 12)
    outcome = survcore.validate(model, months, time_unit="months").review.cohort.outcome
    np.testing.assert_array_equal(outcome.status, theirs["state"])
    np.testing.assert_allclose([outcome.entry, outcome.time], [theirs["entered"], theirs["age"]], atol=1e-9)


def test_the_cohorts_steps_are_made_again_for_new_patients():
    table = survcore.EXAMPLES["gbsg2"].load()
    steps = {"bands": {"tsize": [20, 50]}, "merge": {"tgrade": {"I": "low", "II": "low"}}, "missing": {"pnodes": [99]}}
    model = fitted(table, survcore.EXAMPLES["gbsg2"].spec.but(where=["age>=40"], **steps))
    raw = table[:3].assign(tsize=[19, 20, 77], tgrade=["I", "II", "III"], pnodes=[99, 1, 1], age=[50, 50, 39])
    ready = raw.assign(tsize=["< 20", "≥ 20 and < 50", "≥ 50"], tgrade=["low", "low", "III"], pnodes=[None, 1, 1])
    found = survcore.predict(model, raw)
    np.testing.assert_array_equal(
        found["risk"], model.predict_encoded(model.encoder.transform(ready.astype({"pnodes": float}))).score()
    )
    np.testing.assert_array_equal(found["risk"], model.predict(raw))
    assert found["flags"][0] == "imputed: pnodes"
    assert "only for rows with" in found["flags"][2]
    with pytest.raises(OpenQuestions, match=r"every patient is in the band “< 20”(.|\n)*multiply=\{'tsize': 10"):
        survcore.predict(model, table.assign(tsize=table["tsize"] / 10))


def test_visits_become_one_prediction_for_each_patient():
    first = exponential(300).assign(id=lambda rows: rows.index + 1000, visit=0.0, months=lambda rows: rows["age"] + 1)
    first = first[["id", "visit", "exposed", "months"]].assign(dead=first["state"] > 0)
    visits = pd.concat([first, first.assign(visit=0.5, exposed=1 - first["exposed"])]).sort_values(["id", "visit"])
    model = fitted(visits, CohortSpec(time="months", event="dead", id="id", visit_time="visit"))
    found = survcore.predict(model, visits[["id", "visit", "exposed"]])
    assert found["id"].tolist() == first["id"].astype(str).tolist()
    np.testing.assert_array_equal(found["risk"], model.predict(first[["exposed"]]))


def test_a_model_with_a_competing_event_predicts_alike_from_its_file(model, tmp_path):
    survcore.save_model(model, tmp_path / "model.survcore")
    reopened = survcore.load_model(tmp_path / "model.survcore")
    pd.testing.assert_frame_equal(survcore.predict(reopened, NEW), survcore.predict(model, NEW))
