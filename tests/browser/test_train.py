import secrets

from playwright.sync_api import expect

from pages.ui.state import WorkspaceState
from survcore.data.examples import EXAMPLES
from survcore.service.store import Store
from survcore.service.workspaces import SavedWorkspaces
from tests.browser.driver import (
    button,
    choose,
    click,
    fill,
    go_to,
    idle,
    line,
    pick,
    press_train,
    start_endless_run,
    visit,
)
from tests.waiting import wait_until


def newest_run(server):
    return Store(server.home / "users" / "local").runs()[0]


def open_train_page(page, server):
    """With the lung example, as the Data page would leave it."""
    state = WorkspaceState(SavedWorkspaces(server.home / "users/local/workspaces"), name := secrets.token_hex(6))
    state.data.example.set("lung")
    state.data.settled["lung"].set(EXAMPLES["lung"].spec)
    visit(page, f"train?workspace={name}")


def test_a_slider_a_page_change_or_a_reload_loses_nothing_and_other_tabs_stay_apart(page, server):
    open_train_page(page, server)
    start_endless_run(page)
    dropout = page.get_by_role("slider", name="Dropout")
    before = dropout.input_value()
    dropout.press("ArrowRight")
    expect(dropout).not_to_have_value(before)
    moved = dropout.input_value()
    page.wait_for_timeout(400)
    go_to(page, "Runs")
    expect(button(page, "Cancel")).to_be_visible()
    go_to(page, "Train")
    page.reload()
    expect(dropout).to_have_value(moved)
    expect(line(page, "loss")).not_to_have_attribute("d", line(page, "loss").get_attribute("d"))

    other_tab = page.context.new_page()
    visit(other_tab, "train")
    expect(other_tab.get_by_text("First choose the patients")).to_be_visible()
    other_tab.close()
    click(page, "Cancel")
    expect(button(page, "Resume")).to_be_visible()
    assert newest_run(server).ending().state == "cancelled"


def test_a_released_slider_replaces_the_trial_under_way_and_the_last_run_stays_as_a_faint_curve(page, server):
    open_train_page(page, server)
    press_train(page)
    first = newest_run(server)
    page.get_by_text("Retrain when a slider is released").click()
    idle(page)
    page.get_by_role("slider", name="Dropout").press("End")
    expect(page.locator(".st-key-tries")).to_contain_text("dropout 0.9")
    expect(button(page, "Keep this run")).to_be_visible()
    expect(page.locator(".st-key-live-c-index .mark-line path")).to_have_count(2)
    expect(page.locator(".st-key-live-c-index")).to_contain_text(f"{first.record().short_title}: dropout")

    start_endless_run(page)
    endless = newest_run(server)
    page.get_by_role("slider", name="Dropout").press("Home")
    wait_until(lambda: newest_run(server) != endless and endless.ending())
    assert (endless.ending().state, newest_run(server).record().trial) == ("cancelled", True)
    assert newest_run(server).plan().settings == {"dropout": 0, "n_epochs": 1_000_000, "early_stopping": False}
    page.locator(f".st-key-cancel-{newest_run(server).id}").get_by_role("button").click()
    wait_until(newest_run(server).ending)


def test_a_search_shows_each_trial_and_takes_the_advanced_settings(page, server):
    open_train_page(page, server)
    pick(page, "Effort", "Tune")
    page.get_by_text("Advanced settings").click()
    idle(page)
    choose(page, "Validation", "One held-out set")
    fill(page, "Trials", 4)
    page.get_by_label("Epochs", exact=True).fill("20")  # Left without Enter.
    press_train(page)
    expect(page.locator(".st-key-live-trials .mark-symbol.role-mark path")).to_have_count(4)
    plan = newest_run(server).plan()
    assert (plan.tune, plan.validation.scheme, plan.settings) == (True, "holdout", {"n_trials": 4, "n_epochs": 20})
