"""One patient's interval, against closed forms and the truth. benchmarks/intervals.py holds it to the bootstrap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import survcore
from benchmarks.intervals import Truth, bent, coverage
from survcore.data.encoding import Encoder
from survcore.data.entry import patients_of
from survcore.errors import InputError
from survcore.explain.patient import outlook, typical_patient
from survcore.export.model_file import model_bytes
from survcore.models.formula import follow
from survcore.models.uncertainty_fit import with_uncertainty
from survcore.stats.aalen_johansen import incidence
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome
from survcore.stats.recalibration import Recalibration
from survcore.stats.risk_variance import _weights
from tests.explain.cohorts import clinic_run, motion_run, registry_run, run, table_of
from tests.reference import simulate
from tests.runs.stored_examples import FOLDER


def standard_error(model, patients, time):
    """Of the risk itself, from its limits."""
    risk, (low, high) = model.risk(patients, [time]), model.risk_interval(patients, [time])
    return (np.log(np.log1p(-high) / np.log1p(-low)) / (2 * Z95) * (1 - risk) * -np.log1p(-risk))[:, 0]


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0.01, 1)), min_size=1, max_size=6))
def test_the_weights_are_the_risks_slopes_in_each_log_hazard(pieces):
    def risks(hazards):
        falls = -np.diff(np.exp(-hazards.sum(axis=0).cumsum()), prepend=1)
        return np.pad((falls * hazards / hazards.sum(axis=0)).cumsum(axis=1), ((0, 0), (1, 0)))

    hazards = np.transpose(pieces)
    nudged = [hazards * np.exp(1e-6 * each.reshape(hazards.shape)) for each in np.eye(hazards.size)]
    slopes = [(risks(each)[0, -1] - risks(hazards)[0, -1]) / 1e-6 for each in nudged]
    np.testing.assert_allclose(_weights(risks(hazards)[:, None]).ravel(), slopes, atol=1e-5)


def test_for_a_classical_cox_model_it_is_tsiatiss_variance():
    x, outcome = simulate(600, 2)
    x = (x > 0) * 1.0
    model = run(table_of(x, outcome), "cox", settings={"penalty": 0}, validation={"scheme": "none"}).model
    coef = model.predict(pd.DataFrame({"x0": [1, 0], "x1": [0, 1]})) - model.predict({"x0": 0, "x1": 0})
    times = outcome.time[outcome.event]
    at_risk = (outcome.time >= times[:, None]) * np.exp(x @ coef)
    jumps = 1 / at_risk.sum(axis=1)
    means = at_risk @ x * jumps[:, None]
    information = (x.T * (jumps @ at_risk)) @ x - means.T @ means
    jumps, patient = jumps * (times <= 1), np.array([1, 0])
    distance = jumps @ (patient - means)
    error = np.exp(patient @ coef) * np.sqrt(jumps @ jumps + distance @ np.linalg.solve(information, distance))
    expected = error * model.survival({"x0": 1, "x1": 0}, [1]).item()
    assert standard_error(model, {"x0": 1, "x1": 0}, 1) == pytest.approx(expected, rel=0.03)


def test_recalibrated_to_one_risk_for_all_it_is_aalen_johansens():
    result = registry_run()
    patients, outcome = patients_of(result.cohort), result.cohort.outcome.since_entry()
    model = replace(result.model, entries=(), spec=result.model.spec.but(entry=None))
    own = model.prediction(patients)
    flat = replace(own, causes=tuple(replace(each, scores=0 * each.scores) for each in own.causes))
    model = model.recalibrated(replace(Recalibration.fit(flat, outcome), slopes=(0.0, 0.0)), outcome)
    assert all(not each.variances[:, :-1].any() and each.variances[0, -1] > 0 for each in model.uncertainty.causes)
    known_slope = tuple(replace(each, variances=0 * each.variances) for each in model.uncertainty.causes)
    model, observed = replace(model, uncertainty=replace(model.uncertainty, causes=known_slope)), incidence(outcome)
    expected = observed.standard_error[np.searchsorted(observed.times, 5, "right") - 1]
    assert standard_error(model, patients[:1], 5) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    "truth", [Truth(), Truth(bent), Truth(competing=True, late=True), Truth(columns=200, factors=10, patients=300)]
)
def test_it_covers_the_true_risk_without_being_vague(truth):
    assert 0.85 <= coverage(truth, "cox", {}, cohorts=4) <= 0.98


def test_it_reaches_out_only_towards_an_interaction_that_the_model_lacks():
    frame, outcome, _ = Truth(bent).draw(600, seed=0)
    model = run(table_of(frame.to_numpy(), outcome), "cox", validation={"scheme": "none"}).model
    patients = pd.concat([typical_patient(model, {"x0": 1.5, "x3": value}) for value in (1.5, -1.5)])
    risk, limits = model.risk(patients, [0.3]), model.risk_interval(patients, [0.3])
    below, above = np.abs(np.log(np.log1p(-limits) / np.log1p(-risk)))[..., 0]
    assert above - below == pytest.approx([0.4 * 1.5**2, -0.4 * 1.5**2], abs=0.3)


def test_one_wild_cell_leaves_the_other_patients_intervals_alone():
    table = table_of(*simulate(400, 4))
    clean, wild = (
        run(each, "cox", {"keep_all_values": True}, validation={"scheme": "none"}).model.risk_interval(table, [1])
        for each in (table, table.assign(x0=np.append(45_000, table["x0"][1:])))
    )
    assert np.abs(wild - clean).mean() < 0.01


def test_it_holds_the_risk_and_widens_away_from_the_training_patients():
    for model in clinic_run().models.values():
        patients = pd.concat([typical_patient(model, {"x3": value}) for value in (0, 2, 8)])
        (low, high), risk = model.risk_interval(patients, [0.5, 1]), model.risk(patients, [0.5, 1])
        assert ((low < risk) & (risk < high)).all()
        assert (np.diff(high - low, axis=0) > 0).all()


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=4, max_size=12), st.booleans())
def test_any_cohort_however_small_or_tied_gives_limits_around_the_risk(rows, late):
    x, time, status, entry = np.array([(1, 3, 1, 0), *rows]).T
    outcome = Outcome(time + late * (entry + 1.0), status, entry * 1.0 if late else None)
    patients = pd.DataFrame({"x": x * 1.0, "constant": 1.0})
    encoder = Encoder.fit(patients)
    encoded = encoder.transform(patients)
    predictor = survcore.PenalizedCox(penalty=1).fit(encoded, outcome, np.arange(len(x))).predictor_
    model = with_uncertainty(replace(clinic_run().model, encoder=encoder, predictor=predictor), patients, outcome)
    low, high = model.interval_encoded(encoded, outcome.entry, range(4))
    risk = model.predict_encoded(encoded, outcome.entry).risk(range(4))
    np.testing.assert_array_equal(np.isnan(low), risk == 0)
    assert ((low >= 0) & (low <= risk) & (risk <= high + 1e-8) & (high <= 1))[risk > 0].all()


def test_it_survives_saving_and_adds_little_to_a_wide_models_file():
    for result in (registry_run(), motion_run()):
        model, patients = result.model, patients_of(result.cohort)[:5]
        loaded, time = survcore.load_model(model_bytes(model)), [model.prediction(patients).last_time * 0.9]
        np.testing.assert_array_equal(loaded.risk_interval(patients, time), model.risk_interval(patients, time))
        assert len(model_bytes(model)) - len(model_bytes(replace(model, uncertainty=None))) < 12_000


def test_it_holds_no_patients_row_though_the_last_is_alone_at_risk():
    x, outcome = simulate(100, 6)
    table = table_of(x, outcome).assign(event=1)
    uncertainty = run(table, "cox", validation={"scheme": "none"}).model.uncertainty
    centres = np.unique(uncertainty.causes[0].centres[:, :6], axis=0)
    assert len(centres) == 5
    assert np.linalg.norm(centres[:, None] - follow(uncertainty.design, x)[:, :6], axis=2).min() > 0.3


def test_a_model_of_the_first_release_says_that_it_has_none():
    model = survcore.load_model(next(FOLDER.glob("runs/*/result/deepsurv.survcore")))
    found = outlook(model, typical_patient(model))
    assert found.interval is None
    assert "holds no intervals" in found.uncertainty
    with pytest.raises(InputError, match="Train it again"):
        model.risk_interval(typical_patient(model), [10])
