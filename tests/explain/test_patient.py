from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survcore.errors import InputError
from survcore.explain.contributions import contributions
from survcore.explain.effects import effect_figure, surface_figure
from survcore.explain.labels import labelled_times, patient_labels
from survcore.explain.patient import cautions, durations, outlook, typical_patient
from survcore.explain.patient_curves import outlook_figures, patient_curves_figure, what_if_figure
from survcore.explain.values import another_value, described_values
from survcore.explain.wording import percent
from survcore.export.print_figure import figure_bytes
from survcore.report.patient_summary import patient_summary
from survcore.stats.breslow import breslow
from tests.explain.cohorts import clinic, clinic_run, run


@pytest.fixture(params=["deepsurv", "cox"])
def model(request):
    return clinic_run().models[request.param]


def test_the_outlook_has_the_closed_form_of_a_tiny_cohort(model):
    patient = typical_patient(model)
    baseline = breslow([2, 4, 6, 8], [1, 1, 0, 0], np.full(4, model.predict(patient)[0]))
    (cause,) = model.predictor.causes
    model = replace(model, predictor=replace(model.predictor, causes=(replace(cause, baseline=baseline),)))
    found = outlook(model, patient, 5)
    assert found.risk == pytest.approx(1 - 0.558035, abs=1e-6)
    assert found.restricted_mean == pytest.approx(2 + 2 * 0.778801 + 0.558035, abs=1e-5)
    assert found.median is None
    assert "not reached" in [value for _, value, _ in durations(model, found)]
    assert "about 44 would have the event by 5 years" in found.words
    with pytest.raises(InputError, match="beyond follow-up"):
        outlook(model, patient, 9)


def test_curves_run_from_one_to_the_end_of_follow_up_beside_the_cohorts(model):
    patients = clinic_run().cohort.predictors.iloc[:2]
    *curves, cohort = patient_curves_figure(model, patients, ["a", "b"]).curves
    assert (cohort.x[0], cohort.x[-1]) == (0, clinic_run().cohort.outcome.time.max())
    np.testing.assert_allclose([curve.y for curve in curves], model.survival(patients, cohort.x))
    np.testing.assert_array_equal(cohort.y, model.cohort_curve.survival(cohort.x)[0])
    hazard = patient_curves_figure(model, patients, ["a", "b"], "hazard").curves[1]
    np.testing.assert_allclose(np.exp(-hazard.y), curves[1].y)


def test_the_interval_is_the_models_own_in_words_and_on_the_curve(model):
    patient = typical_patient(model, {"x0": 1.0})
    found, (low, high) = outlook(model, patient), model.risk_interval(patient, [model.horizon]).ravel()
    assert found.interval == (low, high)
    assert f"95% interval is {percent(low)} to {percent(high)}." in found.uncertainty
    (mark,) = outlook_figures(model, patient)[0].points
    assert [mark.low[0], mark.y[0], mark.high[0]] == [1 - high, 1 - found.risk, 1 - low]
    assert "No training patient had the event" in outlook(model, patient, 1e-9).uncertainty


def test_what_if_changes_one_value_and_leaves_the_patient_alone(model):
    patient = clinic_run().cohort.predictors.iloc[[5]]
    before = patient.copy()
    figure = what_if_figure(model, patient, {"stage": "III", "x0": None})
    changed = model.survival(patient.assign(stage="III", x0=np.nan), figure.curves[1].x)[0]
    np.testing.assert_allclose(figure.curves[1].y, changed)
    assert "not the effect of a treatment" in figure.note
    pd.testing.assert_frame_equal(patient, before)
    for name in model.encoder.inputs:
        assert another_value(model, patient, name) != patient[name].iloc[0]


def test_imputed_new_and_out_of_range_values_are_marked(model):
    patient = typical_patient(model, {"x0": None, "x1": 99, "stage": "IV"})
    notes = described_values(model, patient, ["x0", "x1", "x3", "stage"])["note"].tolist()
    assert notes == ["imputed", "out of range", "", "new category, imputed"]
    said = ["Not known, so imputed: x0.", "New to the model, so imputed: stage.", "Outside the training range: x1."]
    assert cautions(model, patient, model.horizon) == said


def test_effects_are_the_typical_patients_own_risks(model):
    def risk(**values):
        return 1 - model.survival(typical_patient(model, values), [model.horizon])[0, 0]

    curve = effect_figure(model, "x1").curves[0]
    assert curve.y[17] == pytest.approx(risk(x1=curve.x[17]), abs=1e-5)
    assert curve.y[50] < min(curve.y[10], curve.y[-10])
    assert effect_figure(model, "stage").points[0].y[2] == pytest.approx(risk(stage="III"), abs=1e-5)
    surface = surface_figure(model, "x0", "stage").heat_map
    assert surface.values[1, 20] == pytest.approx(100 * risk(x0=surface.x[20], stage="II"), abs=1e-3)


def test_one_patient_may_be_a_series_or_a_dict():
    model = clinic_run().model
    frame = typical_patient(model, {"x0": 1, "x1": None, "stage": "III"})
    for patient in (frame.iloc[0], frame.iloc[0].to_dict()):
        assert outlook(model, patient) == outlook(model, frame)
        assert contributions(model, patient).equals(contributions(model, frame))
        assert what_if_figure(model, patient, {"x0": 0}).note == what_if_figure(model, frame, {"x0": 0}).note
    assert outlook(model, frame).words.encode() in patient_summary(model, patient)


def test_the_caveat_follows_every_risk_into_print():
    model = clinic_run().model
    model = replace(model, spec=model.spec.but(competing=["2"], competing_name="transplant", censor_competing=True))
    patient = typical_patient(model)
    figures = [
        *outlook_figures(model, patient),
        what_if_figure(model, patient, {"x0": 1}),
        effect_figure(model, "stage"),
        surface_figure(model, "stage", "x0"),
    ]
    for figure in figures:
        assert "if transplant could not occur" in figure.note
        assert figure_bytes(figure, "pdf").startswith(b"%PDF")
    assert "if transplant could not occur" in outlook(model, patient).words


def test_the_summary_keeps_a_users_text_as_text():
    model = clinic_run().model
    page = patient_summary(model, typical_patient(model, {"stage": "<b>IV"}), "<script>x</script>").decode()
    assert "<script>" not in page
    assert "<b>IV" not in page
    assert "&lt;b&gt;IV" in page
    assert "not a medical device" in page


def test_bad_requests_are_refused_in_words(model):
    for request, words in [
        (lambda: outlook(model, clinic_run().cohort.predictors), "Pick one row"),
        (lambda: typical_patient(model, {"x0": "high"}), "takes one number"),
        (lambda: effect_figure(model, "weight"), "no column “weight”"),
        (lambda: surface_figure(model, "x0", "x0"), "two different columns"),
        (lambda: labelled_times(["soon"], "years", 10), "not a time"),
    ]:
        with pytest.raises(InputError, match=words):
            request()


def test_no_risk_is_worded_as_certain():
    assert [percent(risk) for risk in (0, 0.004, 0.006, 0.994, 1)] == ["under 1%", "under 1%", "1%", "99%", "over 99%"]


@given(st.lists(st.sampled_from(["", "a", "b", "a (no. 1)", "(no. 2)"]), min_size=1, max_size=6))
def test_every_row_gets_a_label_of_its_own(ids):
    labels = patient_labels(ids, named=True)
    assert labels.is_unique
    assert all(label and label.startswith(own) for label, own in zip(labels, ids, strict=True))


def test_a_code_for_missing_is_missing_in_every_view():
    table = clinic(200).fillna({"x2": 999})
    model = run(table, "cox", {"reading": {"missing": ["999"]}}, validation={"scheme": "none"}).model
    coded, empty = (typical_patient(model, {"x0": value, "x1": 1}) for value in (999, None))
    assert outlook(model, coded) == outlook(model, empty)
    pd.testing.assert_series_equal(contributions(model, coded), contributions(model, empty))
    np.testing.assert_allclose(*(outlook_figures(model, each)[0].curves[0].y for each in (coded, empty)))
    assert described_values(model, coded, ["x0"])["note"].tolist() == ["imputed"]
