from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survcore.explain import contributions as module
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.patient import typical_patient
from tests.explain.cohorts import clinic, clinic_run, motion_run, run, tabulated


def against_typical(model, patient):
    return (model.predict(patient) - model.predict(typical_patient(model)))[0]


@given(st.integers(0, 499), st.integers(0, 499), st.sampled_from(["deepsurv", "cox"]))
def test_they_sum_to_the_difference_from_any_reference(row, other, name):
    model, patients = clinic_run().models[name], clinic_run().cohort.predictors
    patient, reference = patients.iloc[[row]], patients.iloc[[other]]
    shares = contributions(model, patient, reference)
    assert shares.index.tolist() == patients.columns.tolist()
    assert shares.sum() == pytest.approx((model.predict(patient) - model.predict(reference))[0], abs=1e-12)


def test_they_are_the_mean_over_every_order_of_the_columns():
    model, values = clinic_run().model, {"x0": 1.5, "x1": -2.0, "x2": None, "stage": "III"}
    values["stage"] = "I" if typical_patient(model)["stage"][0] == "III" else "III"
    expected = dict.fromkeys(model.encoder.inputs, 0.0)
    for order in permutations(values):
        steps = [typical_patient(model, {name: values[name] for name in order[:taken]}) for taken in range(5)]
        for name, step in zip(order, np.diff([model.predict(each)[0] for each in steps]), strict=True):
            expected[name] += step / 24
    assert contributions(model, typical_patient(model, values)).to_dict() == pytest.approx(expected, abs=1e-5)


def test_sampled_orders_come_close_to_the_exact_values(monkeypatch):
    model, patient = clinic_run().model, clinic_run().cohort.predictors.iloc[[7]]
    exact = contributions(model, patient)
    monkeypatch.setattr(module, "_MOST_EXACT_COLUMNS", 0)
    np.testing.assert_allclose(contributions(model, patient), exact, atol=0.02)


@pytest.mark.parametrize("columns", [4, 20, 110], ids=["exact", "sampled", "gradients"])
def test_in_an_additive_model_each_is_the_effect_of_that_column_alone(columns):
    result = run(clinic(400, columns), "cox", validation={"scheme": "none"})
    model, patient = result.model, result.cohort.predictors.iloc[[14]]
    alone = [against_typical(model, typical_patient(model, {name: patient[name].iloc[0]})) for name in patient]
    np.testing.assert_allclose(contributions(model, patient), alone, atol=1e-3)


def test_the_bars_of_wide_data_sum_to_the_difference_too():
    model, patient = motion_run().model, motion_run().cohort.predictors.iloc[[0]]
    figure = contributions_figure(model, patient, contributions(model, patient))
    assert sum(bars.x.sum() for bars in figure.bars) == pytest.approx(against_typical(model, patient), abs=1e-9)
    assert figure.y.categories[-1].startswith("The other 1,4")


def test_wide_data_without_a_gradient_is_shared_out_by_sampled_orders():
    result = tabulated(run(clinic(200, 110), "cox", validation={"scheme": "none"}))
    model, patient = result.model, result.cohort.predictors.iloc[[14]]
    alone = [against_typical(model, typical_patient(model, {name: patient[name].iloc[0]})) for name in ("x0", "stage")]
    np.testing.assert_allclose(contributions(model, patient)[["x0", "stage"]], alone, atol=1e-6)


def test_the_typical_patient_has_none():
    assert not contributions(clinic_run().model, typical_patient(clinic_run().model)).any()
