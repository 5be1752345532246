import re

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app import PAGES
from tests.browser.driver import (
    Server,
    button,
    click,
    fetch,
    go_to,
    idle,
    press_train,
    take_example,
    take_upload,
    train,
    visit,
    watched_page,
)
from tests.runs.cohorts import small_table
from tests.waiting import free_port

TITLES = {name: title for pages in PAGES.values() for name, title, _ in pages}
USERS = [
    User(sub="ann", claims={"email": "Ann@ward.example", "email_verified": True}),
    User(sub="bob", claims={"email": "bob@lab.example"}),
    User(sub="eve", claims={"email": "eve@elsewhere.example", "email_verified": True}),
    User(sub="unverified", claims={"email": "ann@ward.example", "email_verified": False}),
]
SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a secret for this test alone, long enough to sign with"
client_id = "survcore"
client_secret = "secret"
server_metadata_url = "http://localhost:{provider}/.well-known/openid-configuration"

[survcore]
allowed_users = ["ann@ward.example", "*@lab.example"]
"""


def test_four_clicks_lead_to_a_survival_curve_and_no_page_asks_another_machine_for_anything(page):
    """The `page` fixture watches the requests."""
    take_example(page, "Lung")
    click(page, "Continue to training")
    press_train(page)
    click(page, "See the results")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("at risk", ignore_case=True)
    for title in TITLES.values():
        go_to(page, title)
        expect(page.locator("h1")).to_be_visible()
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


@pytest.mark.parametrize("headers", [{"Host": "ward.example"}, {"X-Forwarded-For": "192.0.2.7"}])
def test_a_private_server_refuses_other_names_and_proxies_and_says_what_to_set(server, headers):
    assert fetch(f"{server.url}/results")[0] == 200
    status, text = fetch(f"{server.url}/results", headers)
    assert status == 403
    assert "allowed_users" in text


def test_another_sites_page_cannot_open_the_web_socket(server):
    address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    with connect(address, origin=server.url, proxy=None) as own:
        assert own.response.status_code == 101
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://localhost:1", proxy=None)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("shared"), free_port()
    with run_server_in_thread(user_claims=USERS) as provider:
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit/secrets.toml").write_text(SECRETS.format(port=port, provider=provider.server_port))
        with Server(folder, "--hostname", "ward.example", port=port) as server:
            yield server


def sign_in(page, user):
    page.route(re.compile("^https://"), lambda route: route.abort())  # The provider's page links a style sheet.
    visit(page)
    button(page, "Sign in").click()
    page.get_by_role("button", name=user, exact=True).first.click()
    expect(button(page, "Sign out")).to_be_visible()
    idle(page)


def test_every_page_asks_for_sign_in_even_as_the_first_request(browser, shared_server):
    with watched_page(browser, shared_server) as page:
        visit(page, "runs")
        for title in TITLES.values():
            expect(page.locator("h1")).to_have_text("Sign in")
            go_to(page, title)
        expect(page.locator("h1")).to_have_text("Sign in")
    assert fetch(shared_server.url, {"Host": "ward.example", "X-Forwarded-Proto": "https"})[0] == 200
    assert fetch(shared_server.url, {"Host": "elsewhere.example"})[0] == 403


@pytest.mark.parametrize("user", ["eve", "unverified"])
def test_only_verified_addresses_on_the_list_get_in(browser, shared_server, user):
    with watched_page(browser, shared_server) as page:
        sign_in(page, user)
        expect(page.locator("h1")).to_have_text("No access")


def test_each_user_sees_only_their_own_work(browser, shared_server, tmp_path):
    small_table().to_csv(tmp_path / "anns.csv", index=False)
    with watched_page(browser, shared_server) as ann, watched_page(browser, shared_server) as bob:
        sign_in(ann, "ann")
        take_upload(ann, tmp_path / "anns.csv")
        train(ann, "Cox")
        go_to(ann, "Runs")
        expect(ann.get_by_text("Cox on anns.csv")).to_be_visible()

        sign_in(bob, "bob")
        bob.goto(ann.url)
        expect(bob.get_by_text("There are no runs yet.")).to_be_visible()
        for title, next_step in [("Results", "no trained model"), ("Data", "Or try an example")]:
            go_to(bob, title)
            expect(bob.get_by_text(next_step)).to_be_visible()
            assert "anns" not in bob.locator("body").inner_text()

        button(ann, "Sign out").click()
        ann.wait_for_url("**/end_session*")
        visit(ann, "runs")
        expect(ann.locator("h1")).to_have_text("Sign in")
