"""The published table, held to R's coxph: see coxph/rebuild.R."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort import build_cohort
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.ratios.display import as_text, forest_plot, ratio_notes
from survcore.report.findings import findings_of
from survcore.runs.plan import Plan
from survcore.runs.workflow import run, run_cohort
from survcore.stats.outcome import Outcome

FROM_R = Path(__file__).with_name("coxph")
TABLE, VALUES = (pd.read_csv(FROM_R / name) for name in ("patients.csv", "values.csv"))
USUAL = ["age", "count", "grade", "smoker"]
ANY_EVENT = Outcome.of(TABLE.months, TABLE.status > 0)
UNJUDGED = {"model": "cox", "validation": {"scheme": "none"}}


def findings_for(columns=USUAL, outcome=ANY_EVENT, change=lambda predictors: predictors, **choices):
    table = TABLE[["months", *columns]].assign(event=ANY_EVENT.event.astype(int))
    cohort = build_cohort(table, CohortSpec(time="months", event="event", predictors=columns))
    cohort = replace(cohort, outcome=outcome, predictors=change(cohort.predictors))
    return findings_of(run_cohort(cohort, Plan(cohort=cohort.spec, **UNJUDGED | choices)))


def assert_equals_r(frame, case):
    expected = VALUES[(VALUES.case == case) & (VALUES.se < 100)]
    frame = frame.dropna(subset="Hazard ratio")
    np.testing.assert_allclose(frame[["Coefficient", "Standard error"]], expected[["coef", "se"]], rtol=1e-4, atol=1e-7)
    np.testing.assert_allclose(frame[["p", "Unadjusted p"]], expected[["p", "unadjusted_p"]], rtol=1e-3)
    span = (np.log(frame["Hazard ratio"]) / frame.Coefficient).to_numpy()[:, None]
    for columns, prefix in ((slice(2, 5), ""), (slice(6, 9), "unadjusted_")):
        logs = expected[[f"{prefix}coef"]].to_numpy() + expected[[f"{prefix}se"]].to_numpy() * [0, -1.959964, 1.959964]
        np.testing.assert_allclose(frame.iloc[:, columns], np.exp(span * logs), rtol=1e-4)


@pytest.mark.parametrize(
    ("case", "options", "words"),
    [
        ("ties", {}, "Efron’s method for ties"),
        ("breslow", {"settings": {"ties": "breslow"}}, "Breslow’s method for ties"),
        ("straight", {"settings": {"splines": False}}, "all 300 patients"),
        ("reference", {"reference": {"grade": "i"}}, "on the log scale, as in the Cox model: count"),
        ("gaps", {"columns": [*USUAL, "weight"]}, f"{TABLE.weight.count()} of the 300 patients"),
        ("wild", {"change": lambda x: x.assign(age=x.age.where(x.index > 0, 20190312))}, "1 value of age"),
        ("no events", {"columns": [*USUAL, "site"], "reference": {"site": "south"}}, "those with every value"),
        ("competing", {"outcome": Outcome(ANY_EVENT.time, TABLE.status.to_numpy())}, "cause-specific"),
        ("entry", {"outcome": replace(ANY_EVENT, entry=TABLE.entry.to_numpy(float))}, "from their entry"),
    ],
)
def test_the_table_equals_coxph_and_says_what_was_done(case, options, words):
    ratios = findings_for(**options).ratios
    assert_equals_r(ratios.frame, case)
    assert words in " ".join(ratio_notes(ratios))


def test_numbers_compare_their_quartiles_and_the_released_columns_come_first():
    frame = findings_for().hazard_ratios
    assert frame.columns[:5].tolist() == ["Predictor", "Comparison", "Hazard ratio", "95% low", "95% high"]
    low, high = TABLE["count"].quantile([0.25, 0.75], interpolation="nearest")
    assert frame.Comparison[1:].tolist() == [f"{high} vs {low}", "I vs II", "III vs II", "yes vs no"]
    assert frame["Hazard ratio"][1] == pytest.approx(((high + 1) / (low + 1)) ** frame.Coefficient[1])
    assert frame["Form in the Cox model"][:3].tolist() == ["spline", "spline of log(x + 1)", "category"]


def test_a_level_without_events_is_named_and_left_out_of_the_plot():
    ratios = findings_for([*USUAL, "site"], reference={"site": "south"}).ratios
    west = as_text(ratios).iloc[-1]
    assert (west["Adjusted (95% interval)"], west.Note) == ("", "Too few events: none with west.")
    assert len(forest_plot(ratios).y.categories) == len(ratios.frame) - 1


def test_a_predictor_that_others_determine_costs_the_rest_nothing():
    frame = findings_for([*USUAL, "weight"], change=lambda x: x.assign(weight=3.0 * (x.grade == "III"))).hazard_ratios
    assert frame.Note.str.startswith("Not estimable").tolist() == [False, False, False, True, False, True]
    assert frame["Standard error"][0] == pytest.approx(VALUES.se[0], rel=1e-4)


def test_few_events_bring_the_penalised_ratios_unless_the_classical_are_asked_for():
    few = Outcome(ANY_EVENT.time, ANY_EVENT.event & (ANY_EVENT.event.cumsum() <= 24))
    ratios = findings_for(outcome=few).ratios
    assert set(ratios.frame.Fit) == {"penalised"}
    assert "5 coefficients need 25 events, and there are 24" in ratio_notes(ratios)[0]
    assert set(findings_for(outcome=few, ratios="classical").hazard_ratios.Fit) == {"classical"}


def test_the_model_without_a_penalty_keeps_its_intervals_beside_three_levels():
    settings = {"penalty": 0, "splines": False, "ties": "efron"}
    own, classical = (findings_for(settings=settings, ratios=each).hazard_ratios for each in ("penalised", "auto"))
    np.testing.assert_allclose(own.iloc[:, 2:5], classical.iloc[:, 2:5], rtol=5e-3)


def test_the_likelihood_ratio_test_equals_anova():
    found = findings_for([*USUAL, "weight"]).ratios.test_of(["grade", "weight"])
    np.testing.assert_allclose(found[:3], pd.read_csv(FROM_R / "likelihood_ratio.csv").iloc[0], rtol=1e-5)


@pytest.mark.parametrize(("reference", "words"), [({"age": "60"}, "“grade”, “smoker”"), ({"grade": "IV"}, "“III”")])
def test_a_reference_that_does_not_exist_is_refused_with_the_choices(reference, words):
    with pytest.raises(InputError, match=words):
        findings_for(reference=reference)


def test_nodes_in_rotterdam_are_on_the_log_scale_in_the_table_and_in_the_model():
    result = run(FROM_R / "rotterdam.csv", Plan(cohort=CohortSpec(time="days", event="event"), **UNJUDGED))
    findings = findings_of(result)
    assert_equals_r(findings.hazard_ratios, "rotterdam")
    classical = findings.hazard_ratios.set_index("Predictor").loc["nodes"]
    own = findings_of(result, ratios="penalised").hazard_ratios.set_index("Predictor").loc["nodes"]
    assert (classical.Comparison, classical.Scale) == ("4 vs 0", "log(x + 1)")
    assert own["Hazard ratio"] == pytest.approx(classical["Hazard ratio"], rel=0.1)
