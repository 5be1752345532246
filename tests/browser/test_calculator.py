"""The calculator, opened from disk with the network off, against Python."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

import survcore
from survcore.cli.main import main
from survcore.explain.patient import outlook, typical_patient
from survcore.explain.wording import percent
from survcore.export.model_file import model_description
from survcore.models.formula import ACTIVATIONS, Step
from survcore.parts import Part
from survcore.report.calculator import calculator_html
from survcore.report.findings import findings_of
from survcore.stats.recalibration import Recalibration
from tests.browser.driver import button, download, fill, go_to, train_example
from tests.explain.cohorts import REGISTRY, clinic, registry, registry_run, run
from tests.runs.cohorts import small_table
from tests.runs.stored_examples import FOLDER

HOSTILE = '</script><img src="x" onerror="document.title=1"> {{ 7 }} $a$'
PHONE = {"width": 360, "height": 740}
BRIEF = {"n_epochs": 8, "n_folds": 2, "calibrate": False}
UNVALIDATED = {"validation": {"scheme": "none"}}
STEPS = {"merge": {"stage": {"IIb": "II"}}, "bands": {"x4": [-0.5, 0.5]}, "missing": {"x3": ["999"]}}
WORDS = {"event_name": HOSTILE, "labels": {"x0": HOSTILE * 3}, "units": {"x0": "<b>"}}


@cache
def awkward():
    """Gaps, a skewed column, one far from zero, a code for missing, levels to merge, and hostile names."""
    table = clinic(240)
    rng = np.random.default_rng(0)
    table = table.assign(count=np.exp(1.5 * table["x0"]).round(2), year=2e6 + table["x1"].round(1))
    table["__proto__"] = rng.choice([HOSTILE, "constructor", None], len(table), p=[0.5, 0.4, 0.1])
    table.loc[::11, "x3"], table.loc[::13, "stage"] = 999, "IIb"
    return table


def awkward_model(model="deepsurv", **settings):
    spec = STEPS | WORDS | {"include": ["year", "__proto__"], "keep_all_values": True}
    return run(awkward(), model, spec, settings=settings, **UNVALIDATED).model, awkward()


def recalibrated(model, table, spec):
    cohort = run(table, "cox", spec, **UNVALIDATED).cohort
    return model.recalibrated(Recalibration.fit(model.prediction(table), cohort.outcome), cohort.outcome), table


@cache
def models():
    made = {name: awkward_model(activation=name, blend=name == "gelu", **BRIEF) for name in ACTIVATIONS}
    made["cox"] = awkward_model("cox", time_varying=True)
    made["autoencoder"] = awkward_model("autoencoder", hidden_units=8, latent_units=3, **BRIEF)
    all_three = run(registry(), spec=REGISTRY, settings=BRIEF | {"time_varying": True}, **UNVALIDATED).model
    made["causes, periods and entry"] = all_three, registry()
    made["recalibrated"] = recalibrated(all_three, registry(150, seed=1), REGISTRY)
    censoring = REGISTRY | {"censor_competing": True}
    one_cause = run(registry(), "cox", censoring, **UNVALIDATED).model
    made["entry"] = one_cause, registry()
    made["recalibrated to two causes"] = recalibrated(one_cause, registry(150, seed=1), REGISTRY)
    for name in ("deepsurv", "autoencoder", "cox"):
        made[f"format 1 {name}"] = (
            survcore.load_model(next(FOLDER.glob(f"runs/*/result/{name}.survcore"))),
            small_table(),
        )
    return made


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a calculator at a phone's width. It must ask for nothing but itself, and meet no error."""
    problems, path = [], tmp_path / "opened.html"
    with browser.new_context(viewport=PHONE, offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: request.url != path.as_uri() and problems.append(request.url))
        page.on("pageerror", problems.append)
        page.on("console", lambda note: problems.append(note.text))

        def open_calculator(contents):
            path.write_bytes(contents)
            page.goto(path.as_uri())
            return page

        yield open_calculator
    assert not problems


def one_page_and_no_wider_than_the_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_the_models_below_use_every_kind_of_step():
    described = json.dumps([model_description(model)[0] for model, _ in models().values()])
    steps = {kind for kind, part in Part.kinds.items() if issubclass(part, Step)}
    assert steps <= set(re.findall(r'"kind": "(\w+)"', described))


def test_it_gives_pythons_risks_and_intervals_for_every_kind_of_model(opened):
    for name, (model, table) in models().items():
        patients = table[typical_patient(model).columns].head(15).copy()
        numbers = [each.name for each in model.encoder.columns if each.kind == "number"]
        patients.loc[1, list(model.encoder.inputs)] = np.nan
        patients.loc[2, numbers] *= 1.7
        patients.loc[3, [each for each in model.encoder.levels if each not in model.spec.bands]] = "never seen"
        times = np.linspace(min(model.entries, default=0), model.prediction(patients).last_time, 7)
        page, rows = opened(calculator_html(model)), patients.to_json(orient="records", double_precision=15)
        asked = "([rows, times]) => JSON.parse(rows).map(row => times.map(time => [predictRisk(row, time), %s]))"
        found = page.evaluate(asked % "predictOutlook(row, time).competing", [rows, times.tolist()])
        np.testing.assert_allclose(
            np.moveaxis(found, 2, 0), model.prediction(patients).risks(times), 0, 1e-5, err_msg=name
        )
        if model.uncertainty:
            found = page.evaluate(asked % "...predictOutlook(row, time).interval ?? [NaN, NaN]", [rows, times.tolist()])
            expected = model.risk_interval(patients, times)
            np.testing.assert_allclose(np.moveaxis(found, 2, 0)[1:], expected, 0, 1e-5, err_msg=name)
        else:
            expect(page.get_by_text("holds no intervals")).to_be_visible()


def test_hostile_words_stay_text_and_bad_input_gives_no_risk(opened):
    model = replace(models()["gelu"][0], verdict=HOSTILE * 12)
    page = opened(calculator_html(model))
    expect(page).to_have_title(f"Risk of {HOSTILE}")
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("x2", exact=True).fill("1,5")
    page.get_by_label("x3", exact=True).fill("999")
    expect(page.locator("#sentence")).to_have_text(
        outlook(model, typical_patient(model, {"x2": 1.5, "x3": None})).words
    )
    expect(page.locator("#cautions")).to_contain_text("x3")
    one_page_and_no_wider_than_the_phone(page)
    page.get_by_label("x2", exact=True).fill("high")
    expect(page.locator("#risk")).to_be_hidden()
    expect(page.locator("#bar-risk")).to_be_empty()
    refusal = "time => { try { return predictRisk({}, time) } catch (error) { return error.message } }"
    assert "follow-up ends" in page.evaluate(refusal, model.last_time + 1)


def test_competing_risks_entry_and_what_if_are_worded_as_on_the_page(opened):
    findings = findings_of(registry_run(), risk_cuts=["10%", "50%"])
    model = findings.model
    page, patient = opened(calculator_html(model)), typical_patient(model, {"age": 55, "arm": "new"})
    page.get_by_label("age at entry", exact=True).fill("55")
    page.get_by_role("radio", name="new").check()
    page.get_by_role("radio", name="10 years").check()
    found = outlook(model, patient, 10)
    expect(page.locator("#sentence")).to_have_text(found.words)
    assert [page.locator(f"#people .{kind}").count() for kind in ("event", "competing", "neither")] == list(
        found.counts
    )
    expect(page.locator("#group")).to_have_text(found.group)
    assert found.group.endswith("within 5 years of entry: Middle (10% to 50%).")
    page.locator("#change").select_option(label="frailty")
    page.locator("#to-number").fill("2")
    changed = outlook(model, patient.assign(frailty=2.0), 10)
    expect(page.locator("#what-if-result")).to_contain_text(f"death would be {percent(changed.competing_risk)}")
    expect(page.get_by_text(str(findings.verdict))).to_be_visible()
    one_page_and_no_wider_than_the_phone(page)


def test_a_hundred_predictors_still_print_on_one_page_and_weigh_little(opened):
    contents = calculator_html(run(clinic(200, 99), settings=BRIEF, **UNVALIDATED).model)
    assert len(contents) < 1_000_000
    one_page_and_no_wider_than_the_phone(opened(contents))


def test_a_model_trained_in_the_browser_gives_the_pages_risk_and_interval_offline(page, opened, tmp_path):
    train_example(page)
    go_to(page, "Results")
    from_page = download(page, button(page, "Calculator")).read_bytes()
    assert main(["export", str(download(page, button(page, "Model"))), "--calculator", str(tmp_path / "c.html")]) == 0
    assert (tmp_path / "c.html").read_bytes() == from_page
    page.set_viewport_size({"width": 1280, "height": 720})
    go_to(page, "Patient")
    calculator, saved = opened(from_page), button(page, "Summary to print").bounding_box()
    for label, text in {"Age (years)": "95", "Tumour size (mm)": "", "Positive nodes": "9"}.items():
        fill(page, label, text)
        calculator.get_by_label(label, exact=True).fill(text)
    risk, interval = page.locator(".st-key-risk-figures").get_by_test_id("stMetricValue").all()
    expect(calculator.locator("#risk")).to_have_text(risk.inner_text())
    expect(calculator.locator("#interval")).to_have_text(f"95% interval {interval.inner_text()}")
    expect(calculator.locator(".verdict")).to_contain_text("C-index")
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    assert button(page, "Summary to print").bounding_box() == saved
    page.get_by_text("Empty a box if its value is not known.").scroll_into_view_if_needed()
    expect(risk).to_be_in_viewport()
