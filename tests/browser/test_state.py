"""What is shown, kept and downloaded stays the same, however the user goes about it."""

import re
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

import survcore
from survcore.data.examples import EXAMPLES
from survcore.explain.latent import latent_codes
from survcore.explain.patient import outlook, typical_patient
from survcore.figure import MAX_SCATTER_POINTS
from survcore.parallel import using
from survcore.service.store import Store
from tests.browser.driver import button, choose, click, go_to, idle, offer, pick, show_run, take_example, visit
from tests.pages.dashboard import keep_result
from tests.runs.cohorts import small_table
from tests.waiting import wait_until


@pytest.fixture(scope="module")
def result():
    example = EXAMPLES["gbsg2"]
    with using(workers=1):
        plan = survcore.Plan(cohort=example.spec, settings={"n_epochs": 10}, validation={"scheme": "holdout"})
        return survcore.run(example.load(), plan)


@pytest.fixture
def run(server, result):
    return keep_result(Store(server.home / "users" / "local"), result)


def box(page, column):
    return page.locator(f'[class*="-typed-numbers-{column} "] input')


def test_a_download_holds_what_was_typed_without_enter(page, server, run, result):
    show_run(page, server, run, "patient")
    for nodes in (30, 1, 12):
        box(page, "pnodes").fill(str(nodes))
        with page.expect_download() as started:
            button(page, "Summary to print").click()
        words = outlook(result.model, typical_patient(result.model, {"pnodes": nodes})).words
        assert words in started.value.path().read_text("utf-8")
        expect(page.get_by_text(words)).to_be_visible()
    assert started.value.suggested_filename == f"run-{run.record().number}-a-run_patient.html"


def test_a_slow_download_arrives_though_the_page_is_left(page, server, run):
    show_run(page, server, run, "results")
    files = []
    page.on("download", lambda file: files.append(file))
    offer(page, "More", "Everything").click()
    wait_until(lambda: page.get_by_text("Preparing").count() or files)
    go_to(page, "Runs")
    wait_until(lambda: page.wait_for_timeout(20) or files)
    assert "model.survcore" in ZipFile(files[0].path()).namelist()


def test_a_typed_patient_outlives_every_switch_and_is_read_as_people_write(page, server, run, result):
    show_run(page, server, run, "patient")
    horizon = page.get_by_role("combobox", name="Risk by")

    def shows(model):
        words = outlook(model, typical_patient(model, {"pnodes": 7.5}), 1461).words
        expect(page.get_by_text(words)).to_be_visible()
        expect(box(page, "pnodes")).to_have_value("7.5")
        expect(box(page, "age")).to_have_value("53")
        expect(horizon).to_have_value("1,461 days (4 years)")

    box(page, "pnodes").fill("7,5")
    box(page, "pnodes").press("Enter")
    idle(page)
    for typed, shown in {"36": "36 days", "1,000": "1,000 days (2.7 years)", "4 years": "1,461 days (4 years)"}.items():
        horizon.fill(typed)
        horizon.press("Enter")
        expect(horizon).to_have_value(shown)
        idle(page)
    pick(page, "Model", "A model file")
    pick(page, "Model", "The model just trained")
    shows(result.model)
    choose(page, "Where the values come from", "Pick from another table")
    choose(page, "Where the values come from", "Type the values")
    pick(page, "Model", "The Cox model beside it")
    shows(result.models["cox"])

    box(page, "age").fill("sixty")
    button(page, "Summary to print").click()
    expect(page.get_by_text("“sixty” is not a number. Still using 53.")).to_be_visible()
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    page.reload()
    shows(result.models["cox"])


def test_the_treatment_form_outlives_a_switch_and_no_table_has_an_export_of_its_own(page, server, run):
    show_run(page, server, run, "explore")
    page.get_by_role("tab", name="Treatment").click()
    column = run.plan().cohort.column_in_words("tgrade")
    choose(page, "Treatment column", column)
    choose(page, "Option", "III")
    pick(page, "Model", "A model file")
    pick(page, "Model", "The model just trained")
    page.get_by_role("tab", name="Treatment").click()
    expect(page.get_by_role("combobox", name="Treatment column")).to_have_value(column)
    expect(page.get_by_role("combobox", name="Option")).to_have_value("III")

    take_example(page)
    page.get_by_role("tab", name="Baseline table").click()
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_role("button", name="Search").first).to_be_attached()
    expect(page.get_by_role("button", name="Download as CSV")).to_have_count(0)


def test_inputs_whose_code_arrives_after_a_second_redraw_still_show_their_values(page, server, run):
    held = []
    page.route(re.compile(r"/(TextInput|Selectbox)\.[^/]+\.js"), lambda route: held.append(route))
    show_run(page, server, run, "patient")
    pick(page, "Model", "The Cox model beside it")
    assert held
    while held:
        held.pop().continue_()
    expect(box(page, "age")).to_have_value("53")
    expect(page.locator('[class*="-typed-levels-tgrade "] input')).to_have_value("II")
    expect(page.get_by_role("combobox", name="Risk by")).to_have_value(re.compile("5 years"))


def test_a_run_that_another_tab_has_deleted_can_be_deleted_again(page, server, run):
    other = page.context.new_page()
    for each in (page, other):
        visit(each, "runs")
        button(each.locator(f".st-key-run-{run.id}"), "Delete").click()
        idle(each)
    for each in (page, other):
        click(each, "Delete for good")
        expect(each.locator(f".st-key-run-{run.id}")).to_have_count(0)
        expect(each.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_a_box_on_a_crowded_map_selects_the_patients_who_are_not_drawn_too(page, server):
    choices = {"settings": {"n_epochs": 1, "time_varying": False}, "validation": {"scheme": "none"}}
    plan = survcore.Plan(cohort=survcore.CohortSpec(time="time", event="event"), model="autoencoder", **choices)
    with using(workers=1):
        crowded = survcore.run(small_table(2 * MAX_SCATTER_POINTS), plan)
    show_run(page, server, keep_result(Store(server.home / "users" / "local"), crowded), "explore")
    page.get_by_role("tab", name="Latent space").click()
    idle(page)
    area = page.locator(".st-key-latent .nsewdrag")
    area.hover()  # Waits until the plot has stopped moving.
    # The plot is redrawn after a selection, so the box is noted as it is made.
    page.locator(".st-key-latent .js-plotly-plot").evaluate(
        "plot => { plot.on('plotly_selected', event => { window.box ??= event?.range }) }"
    )
    edges = area.bounding_box()
    page.mouse.move(edges["x"] + 3, edges["y"] + 40)
    page.mouse.down()
    page.mouse.move(edges["x"] + edges["width"] / 2, edges["y"] + edges["height"] - 3, steps=5)
    page.mouse.up()
    box = page.wait_for_function("window.box").json_value()
    codes = latent_codes(crowded.model, crowded.cohort.predictors)
    inside = codes.map_x.between(*sorted(box["x"])) & codes.map_y.between(*sorted(box["y"]))
    expect(page.get_by_text(f"Selected ({inside.sum():,})").first).to_be_visible()
