from dataclasses import replace

from survcore.explain.patient import typical_patient
from survcore.report.patient_summary import patient_summary
from tests.explain.cohorts import clinic_run


def test_the_summary_says_what_the_event_is_and_explains_only_a_patient_who_is_not_typical():
    model = clinic_run().model
    typical, other = (patient_summary(model, typical_patient(model, values)).decode() for values in ({}, {"x0": 2.0}))
    assert f"“The event” means that “{model.spec.event}” is “{model.spec.event_values[0]}”" in typical
    assert (typical.count("<img"), other.count("<img")) == (2, 3)


def test_the_summary_carries_the_models_verdict():
    model = replace(clinic_run().model, verdict="Its risks should not be quoted.")
    assert model.verdict in patient_summary(model, typical_patient(model, {})).decode()
