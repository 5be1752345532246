"""Explanations with a competing event, late entry, effects that change with time, and a model without hazards."""

import numpy as np
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test

from survcore.data.entry import patients_of
from survcore.errors import InputError
from survcore.evaluation.figures.curves import p_in_words
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.effects import effect_figure, effect_over_time_figure, surface_figure
from survcore.explain.hazards import changes_with_time
from survcore.explain.importance import permutation_importance, saliency
from survcore.explain.patient import cautions, durations, outlook, typical_patient
from survcore.explain.patient_curves import outlook_figures, what_if_figure
from survcore.explain.treatment import Treatment, contrast_figure, treatment_contrast
from survcore.explain.treatment_evidence import arms_figure, arms_hazard_ratio, treatment_evidence
from survcore.explain.wording import BEYOND_FOLLOW_UP, UNUSUAL_ENTRY, percent
from survcore.report.patient_summary import patient_summary
from tests.explain.cohorts import crossing, crossing_run, registry, registry_run, tabulated

NEW = Treatment("arm", "new", "old")


def registry_patient(**values):
    return registry_run().model, typical_patient(registry_run().model, {"age": 55.0, "marker": 1.0} | values)


def test_three_endings_are_given_in_words_as_people_and_as_stacked_curves():
    model, patient = registry_patient()
    found, (event, competing) = outlook(model, patient), model.prediction(patient).risks([60]).ravel()
    assert (found.risk, found.competing_risk) == (event, competing)
    assert durations(model, found)[0][0] == "Median time free of both"
    assert found.counts == (round(100 * event), round(100 * competing), 100 - sum(found.counts[:2]))
    assert (
        "about {} would have the event (relapse) within 5 years of entry, about {} would have a competing event "
        "(death) first, and about {} would have neither."
    ).format(*found.counts) in found.words
    stacked, people = outlook_figures(model, patient)
    assert [len(shapes.outlines) for shapes in people.shapes] == list(found.counts)
    at = np.searchsorted(stacked.curves[0].x, 5, "right") - 1
    tops = [event, event + competing, 1]
    np.testing.assert_allclose([(each.low[at], each.high[at]) for each in stacked.curves], np.c_[[0, *tops[:2]], tops])
    page = patient_summary(model, patient).decode()
    assert all(words in page for words in (found.words, "Risk of death", "<td>age<td>55", "Tumour marker (U/l)"))


def test_what_if_and_effects_give_both_risks_from_the_patients_own_entry():
    model, patient = registry_patient()
    before, after = (model.prediction(each).risks([60]).ravel() for each in (patient, patient.assign(frailty=2.0)))
    note = what_if_figure(model, patient, {"frailty": 2}).note
    assert all(
        f"{percent(old)} as entered, {percent(new)} with" in note for old, new in zip(before, after, strict=True)
    )
    assert after[0] < before[0] - 0.1
    event, competing = effect_figure(model, "age").curves
    expected = model.prediction(typical_patient(model, {"age": event.x[30]})).risks([event.x[30] + 5]).ravel()
    np.testing.assert_allclose([event.y[30], competing.y[30]], expected)


def test_an_entry_or_a_span_outside_follow_up_is_flagged_and_not_drawn():
    last = registry()["time"].max()
    assert cautions(*registry_patient(), 5) == []
    assert cautions(*registry_patient(age=40), 5) == [UNUSUAL_ENTRY]
    assert cautions(*registry_patient(age=last - 4), 5) == [UNUSUAL_ENTRY, BEYOND_FOLLOW_UP]
    assert outlook_figures(*registry_patient(age=last - 4))[0].curves[0].x[-1] == pytest.approx(4)
    curve = effect_figure(registry_run().model, "age", 15).curves[0]
    np.testing.assert_array_equal(np.isnan(curve.y), curve.x + 15 > last)


def test_why_shares_out_the_risk_at_the_horizon_against_a_typical_patient_of_the_same_entry():
    model, patient = registry_patient(frailty=2.0)
    own, typical = (model.risk(each, [60]).item() for each in (patient, typical_patient(model, {"age": 55})))
    shares = contributions(model, patient, horizon=5)
    assert shares.sum() == pytest.approx(own - typical, abs=1e-9)
    assert shares["frailty"] < -0.05 < 0.05 < shares["marker"]
    note = contributions_figure(model, patient, shares, 5).note
    assert f"from the typical patient’s {percent(typical)} to this patient’s {percent(own)}" in note
    assert "not the risk" in contributions_figure(model, patient, contributions(model, patient)).note


def test_a_column_that_acts_only_through_the_competing_event_is_found():
    result = registry_run()
    assert permutation_importance(result).set_index("column")["low"]["frailty"] > 0
    table = saliency(result.model, patients_of(result.cohort)).set_index("column")
    assert table["slope"]["frailty"] < -0.1 < 0.1 < table["slope"]["marker"]


def test_treatment_gives_the_competing_risk_and_coxphs_ratio_with_late_entry():
    result, table = registry_run(), registry()
    contrast = treatment_contrast(result.model, table, NEW)
    new = result.model.prediction(table.assign(arm="new")).since_entry().risks([5])[..., 0]
    np.testing.assert_allclose(contrast[["risk_with_option", "competing_with_option"]].T, new)
    assert "leaves aside the risk of death" in contrast_figure(result.model, contrast, NEW).note
    coded = table[["age", "time"]].assign(new=table["arm"] == "new", event=table["event"] == "relapse")
    fit = CoxPHFitter().fit(coded, "time", "event", entry_col="age").summary.iloc[0]
    ratio = arms_hazard_ratio(result.cohort, NEW)
    expected = fit[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]].tolist()
    assert [ratio.estimate, ratio.low, ratio.high] == pytest.approx(expected, abs=1e-4)
    assert treatment_evidence(result, NEW).p_value > 0.05


def test_the_plain_arms_have_the_classical_log_rank_test():
    result, table = crossing_run(), crossing()
    new, old = (table[table["arm"] == arm] for arm in ("new", "old"))
    p_value = logrank_test(new["time"], old["time"], new["event"], old["event"]).p_value
    assert 0.001 < p_value < 0.9
    assert f"Log-rank test: {p_in_words(p_value)}." in arms_figure(result.cohort, NEW, 4).note


@pytest.mark.parametrize(("horizon", "favoured"), [(0.5, "old"), (4.9, "new")])
def test_where_curves_cross_the_favoured_option_depends_on_the_horizon(horizon, favoured):
    result = crossing_run()
    assert (treatment_contrast(result.model, crossing(), NEW, horizon)["favoured"] == favoured).all()
    evidence = treatment_evidence(result, NEW, horizon=horizon)
    assert ((evidence.benefit > 0) == (favoured == "new")).mean() > 0.9
    assert not evidence.personal


def test_the_effect_over_time_is_each_periods_hazard_ratio():
    model = crossing_run().model
    (curve,) = effect_over_time_figure(model, "arm").curves
    typical, other = (typical_patient(model, values) for values in ({}, {"arm": curve.name.removeprefix("arm = ")}))
    rises = [np.diff(model.cumulative_hazard(each, curve.x)[0]) for each in (other, typical)]
    np.testing.assert_allclose(curve.y[:-1], rises[0] / rises[1])
    early, late = curve.y[[0, -1]] ** (1 if "new" in curve.name else -1)
    assert early > 2 > 0.5 > late
    assert not changes_with_time(registry_run().model)
    with pytest.raises(InputError, match="change with time"):
        effect_over_time_figure(registry_run().model, "arm")


def test_every_view_works_for_a_model_without_hazards_or_a_gradient():
    result, table = tabulated(crossing_run()), crossing()
    model, patient = result.model, typical_patient(result.model, {"x0": 1.0})
    found, hazard_model = outlook(model, patient), outlook(crossing_run().model, patient)
    assert found.interval == pytest.approx(hazard_model.interval, abs=0.03)
    typical = model.risk(typical_patient(model), [4]).item()
    assert contributions(model, patient, horizon=4).to_dict() == pytest.approx({"x0": found.risk - typical, "arm": 0})
    assert np.isfinite(surface_figure(model, "x0", "arm").heat_map.values).all()
    assert found.words in patient_summary(model, patient).decode()
    by_swapping, by_gradient = (saliency(each, table).set_index("column") for each in (model, crossing_run().model))
    assert by_swapping.loc["x0"].tolist() == pytest.approx(by_gradient.loc["x0"].tolist(), rel=0.15)
    assert permutation_importance(result)["column"][0] == "x0"
    assert (treatment_evidence(result, NEW, horizon=0.5).benefit < 0).all()
