"""The Patient, Predict, Explore and Research pages, on runs that are trained once."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import survcore
from survcore.data.examples import EXAMPLES
from survcore.explain.patient import outlook, typical_patient
from survcore.explain.wording import percent
from survcore.parallel import using
from survcore.service.store import Ending, Store
from survcore.service.user_files import UserFiles
from tests.browser.driver import Server, button, choose, click, download, fill, go_to, idle, offer, pick, upload, visit
from tests.explain.cohorts import motion_run

HOSTILE = "![x](fetched.png) <b>$a$</b> *size*"
PATIENTS = EXAMPLES["gbsg2"].load().rename(columns={"tsize": HOSTILE})


@pytest.fixture(scope="module")
def results():
    short = {"n_epochs": 15, "batch_size": 128}
    plans = {
        "coder": {"model": "autoencoder", "settings": short},
        "searched": {"tune": True, "settings": short | {"n_trials": 8}},
    }
    with using(workers=1):
        return {"wide": motion_run()} | {
            name: survcore.run(PATIENTS, survcore.Plan(cohort=EXAMPLES["gbsg2"].spec, validation={"folds": 3}, **plan))
            for name, plan in plans.items()
        }


@pytest.fixture(scope="module")
def server(tmp_path_factory, results):
    """A server of its own, whose store holds `results` and a workspace that shows each."""
    server = Server(tmp_path_factory.mktemp("explore"))
    store = Store(server.home / "users" / "local")
    for number, (name, result) in enumerate(results.items()):
        run = store.create(name, result.cohort, result.plan)
        run.save(result)
        run.end(Ending(state="finished"))
        UserFiles(store).workspaces.write(f"{number:012d}", ("run",), run.id)
    with server:
        yield server


@pytest.fixture
def open_run(page, results):
    def open_at(name, path):
        visit(page, f"{path}?workspace={list(results).index(name):012d}")
        return results[name]

    return open_at


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    idle(page)


def table(page, name, within=None):
    control = offer(page.locator(f".st-key-downloads-{within}"), "Save figure", name) if within else button(page, name)
    return pd.read_csv(io.BytesIO(download(page, control).read_bytes()))


def test_one_patient(page, open_run):
    model = open_run("searched", "patient").model
    expect(page.get_by_text("not a medical device")).to_have_count(1)
    expect(page.get_by_text(re.compile(r"<b>\$a\$</b> \*size\*")).first).to_be_visible()
    expect(page.locator("img[src*=fetched]")).to_have_count(0)
    fill(page, "Age (years)", 95)
    fill(page, "Positive nodes", "")
    patient = typical_patient(model, {"age": 95, "pnodes": None})
    expect(page.get_by_text(outlook(model, patient).words)).to_be_visible()
    for words in ("Out of range", "Imputed as 3", "Restricted mean survival", "100 patients like this one"):
        expect(page.get_by_text(words, exact=True)).to_be_visible()

    tab(page, "What if")
    choose(page, "Change", "Positive nodes")
    fill(page, "To", 20)
    risk = 1 - model.survival(patient.assign(pnodes=20), [model.horizon])[0, 0]
    expect(page.get_by_text(f"{percent(risk)} with the change")).to_be_visible()

    tab(page, "Why")
    difference = (model.risk(patient, [model.horizon]) - model.risk(typical_patient(model), [model.horizon]))[0]
    assert table(page, "Every column’s share")["contribution"].sum() == pytest.approx(difference[0])

    summary = download(page, button(page, "Summary to print")).read_text("utf-8")
    page.set_content(summary)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_a_model_file_alone_predicts_and_explains(page, results, tmp_path):
    model = results["coder"].model
    survcore.save_model(model, tmp_path / "model.survcore")
    new = PATIENTS.head(6).drop(columns=["time", "cens"]).assign(age=[None, 99, 50, 50, 50, 50]).iloc[:, ::-1]
    new.to_csv(tmp_path / "new.csv", index=False)
    visit(page, "predict")
    upload(page, tmp_path / "new.csv")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("model")
    click(page, "Use another model")
    upload(page, tmp_path / "model.survcore")
    expect(page.get_by_text("Upload the new patients")).to_be_visible()
    upload(page, tmp_path / "new.csv")
    expect(page.get_by_text("2 rows flagged")).to_be_visible()
    expected = survcore.predict(model, tmp_path / "new.csv")
    pd.testing.assert_frame_equal(table(page, "Download predictions").fillna(""), expected)
    assert table(page, "CSV", "new-0")["series"].nunique() == 4

    go_to(page, "Patient")
    choose(page, "Where the values come from", "Pick from another table")
    expect(page.get_by_text(outlook(model, new.iloc[[0]]).words)).to_be_visible()
    go_to(page, "Explore")
    assert len(table(page, "Every column (CSV)")) == 8
    tab(page, "Latent space")
    assert len(table(page, "Codes (CSV)")) == 6


def test_drivers_latent_space_and_treatment(page, open_run):
    result = open_run("coder", "explore")
    assert "pnodes" in table(page, "Every column (CSV)")["column"][:3].tolist()
    tab(page, "Effect curves")
    choose(page, "Second column", "Tumour grade")
    assert set(table(page, "CSV", "effect-1")["Tumour grade"]) == {"I", "II", "III"}

    tab(page, "Latent space")
    choose(page, "Colour by", "Menopause")
    assert set(table(page, "CSV", "latent")["series"]) == {"Pre", "Post"}
    choose(page, "Colour by", "Event or not")
    expect(page.get_by_text("parts them better than it would new patients")).to_be_visible()
    chart = page.locator(".st-key-latent")
    box = chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 3, steps=5)
    page.mouse.up()
    expect(page.get_by_text("Survival of the selected patients")).to_be_visible()
    idle(page)
    page.get_by_text("rebuilt from their code").click()
    idle(page)
    expect(page.get_by_text("Input and reconstruction")).to_be_visible()

    tab(page, "Treatment")
    choose(page, "Treatment column", "Hormone therapy")
    verdict = page.locator(".st-key-treatment-verdict")
    expect(verdict).to_have_count(0)
    pick(page, "Was it randomised?", "No, or not sure")
    expect(verdict).to_contain_text("Without randomisation")
    with_it, without = (result.model.risk(PATIENTS.assign(horTh=each), [1826])[:, 0] for each in ("yes", "no"))
    np.testing.assert_allclose(table(page, "Each patient (CSV)")["risk_difference"], with_it - without, atol=1e-6)
    expect(
        page.get_by_text("Log-rank test: p = 0.003. Hazard ratio of yes against no: 0.69 (0.54 to 0.89)")
    ).to_be_visible()
    pick(page, "Model", "The Cox model beside it")
    expect(page.get_by_role("tab", name="Latent space")).to_have_count(0)


def test_wide_data_has_rows_and_saliency_in_place_of_a_form_and_shuffling(page, open_run):
    result = open_run("wide", "patient")
    choose(page, "Patient", "SIM0007")
    expect(page.get_by_text(outlook(result.model, result.cohort.predictors.iloc[[6]]).words)).to_be_visible()
    go_to(page, "Explore")
    ranking = table(page, "Every column (CSV)")
    assert len(ranking["saliency"]) == result.cohort.predictors.shape[1]
    tab(page, "Effect curves")
    expect(page.get_by_text("Risk by {} and {}".format(*ranking["column"]))).to_be_visible()


def test_runs_are_compared_and_a_searchs_settings_reused(page, open_run):
    result = open_run("searched", "research")
    tab(page, "Compare runs")
    expect(page.locator(".st-key-paired")).to_contain_text(re.compile(r"Run 3 less Run 2\s*[+-]0\.\d{3} \("))
    assert "Model" in table(page, "Settings that differ (CSV)")["Settings that differ"].tolist()
    tab(page, "Repeat in code")
    script = page.locator("code.language-python").inner_text()
    assert repr(HOSTILE) in script
    assert survcore.Plan.from_json(download(page, button(page, "Plan")).read_bytes()) == result.plan
    tab(page, "Search")
    expect(page.get_by_text("Which settings mattered")).to_be_visible()
    click(page, "Use these settings")
    expect(page).to_have_title("Train · survcore")
    assert slider(page, "Dropout") == pytest.approx(result.model.settings["dropout"], abs=0.01)


def slider(page, name):
    return float(page.get_by_role("slider", name=name).input_value())


def test_a_sweep_fills_in_live_and_a_cell_sets_the_sliders(page, open_run):
    open_run("coder", "research")
    # So large that it is still running when it is cancelled.
    for label, place, value in [
        ("From", 0, "0,95"),
        ("To", 0, 0.99),
        ("From", 1, 0.001),
        *(("Steps", n, 12) for n in (0, 1)),
    ]:
        box = page.get_by_label(label, exact=True).nth(place)
        box.fill(str(value))
        box.press("Enter")
        idle(page)
    button(page, "Start the sweep").click()
    expect(page.locator(".mark-rect.role-mark path").first).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("is not a held-out result")).to_be_visible()
    idle(page)
    page.locator('[class*="st-key-sweep-"] .textpoint').first.click(force=True)
    expect(page.get_by_text("now has dropout 0.95 and learning rate 0.001.")).to_be_visible()
    go_to(page, "Train")
    assert slider(page, "Dropout") == 0.95
