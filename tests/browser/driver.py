"""Start the real dashboard, and use it as a person would."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

from survcore.service.workspaces import SavedWorkspaces
from tests.waiting import PATIENCE_SECONDS, free_port, wait_until

LOOPBACK = ("127.0.0.1", "localhost")
PATIENCE = 1000 * PATIENCE_SECONDS
expect.set_options(timeout=PATIENCE)

# Streamlit still looks idle between sending a change and the server's first answer, however long that takes.
NOTE_ANSWERS = """const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
    window.answered = new Promise(resolve => {
        for (const event of ['message', 'close']) this.addEventListener(event, resolve, {once: true});
        setTimeout(resolve, 10000);
    });
    send.call(this, message);
};"""
# The pause is on the browser's clock, so that it outlasts Streamlit's own delay of a changed widget's message.
ANSWERED = """async () => {
    await new Promise(resolve => setTimeout(resolve, 150));
    await window.answered;
    await new Promise(resolve => setTimeout(resolve, 20));
}"""
# An expander that is still growing scrolls, and any scroll closes the list of a select box.
STILL = """() => Promise.allSettled(document.getAnimations()
    .filter(animation => animation.playState === 'running' && animation.effect.target.tagName === 'DETAILS')
    .map(animation => animation.finished))"""


def fetch(url, headers=None):
    """The status and text of an answer, or None if nothing listens."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers or {}), timeout=30) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as answer:
        return answer.code, answer.read().decode()
    except OSError:
        return None


class Server:
    """`survcore app` on loopback, with its store, its log and its working directory in `folder`."""

    def __init__(self, folder, *arguments, port=None):
        self.folder, self.arguments, self.port = Path(folder), arguments, port or free_port()
        self.home, self.log = self.folder / "store", self.folder / "server.log"
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-m", "survcore", "app", "--no-browser", "--port", str(self.port), *self.arguments]
        with self.log.open("a") as log:
            environment = os.environ | {"SURVCORE_HOME": str(self.home)}
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or fetch(f"{self.url}/_stcore/health"))
        assert self.process.poll() is None, self.log.read_text()
        return self

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


@contextmanager
def chromium():
    """Playwright's own Chromium or the system's; None if there is neither."""
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
        path = own if Path(own).exists() else shutil.which("chromium") or shutil.which("google-chrome")
        yield path and playwright.chromium.launch(executable_path=path)


@contextmanager
def watched_page(browser, server, **options):
    """A new visitor, who must meet no traceback and whose browser must ask no other machine for anything."""
    logged = len(server.log.read_text())
    foreign = []

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname not in LOOPBACK and page.url.startswith(server.url):
            foreign.append(request.url)

    with browser.new_context(
        **{"viewport": {"width": 1366, "height": 900}, "base_url": server.url} | options
    ) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(NOTE_ANSWERS)
        context.on("request", note_request)
        context.on("console", lambda note: "Content Security Policy" in note.text and foreign.append(note.text))
        page = context.new_page()
        yield page
    assert not foreign, foreign
    assert "Traceback" not in (log := server.log.read_text()[logged:]), log


def idle(page):
    """Wait until the page has been redrawn and stands still."""
    expect(page.locator("h1").first).to_be_visible()
    page.evaluate(ANSWERED)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator('[data-stale="true"]')).to_have_count(0)
    page.evaluate(STILL)
    assert not page.get_by_test_id("stErrorElementStack").all_inner_texts()


def visit(page, path=""):
    """Open the app afresh, in a new workspace."""
    page.goto(f"/{path}")
    idle(page)


def go_to(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page).to_have_title(f"{title} · survcore")
    idle(page)


def button(page, name):
    """On a page or in a part of one. Found by its text, as its accessible name also holds that of its icon."""
    return (
        page.get_by_role("button")
        .filter(has=getattr(page, "page", page).get_by_text(name, exact=True))
        .locator("visible=true")
        .first
    )


def click(page, name):
    button(page, name).click()
    idle(page)


def choose(page, label, option):
    """Pick an option of a select box. If a late scroll closes its list, open it again."""
    box = page.get_by_role("combobox", name=label).first

    def picked():
        box.click()
        box.fill(option)
        try:
            page.get_by_role("option", name=option, exact=True).click(timeout=5000)
        except BrowserTimeout:
            box.blur()
            return False
        return True

    wait_until(picked)
    idle(page)


def upload(page, path, nth=0):
    page.locator('input[type="file"]').nth(nth).set_input_files(path)
    idle(page)


def download(page, control):
    """The path of the file that clicking `control` gives."""
    with page.expect_download() as started:
        control.click()
    return started.value.path()


def offer(page, menu, start):
    """Open a menu of downloads, on a page or in a part of one, and give the entry that starts with these words."""
    button(page, menu).click()
    return getattr(page, "page", page).get_by_role("menuitem").filter(has_text=re.compile(f"^{re.escape(start)}"))


def pick(page, label, option):
    """Pick an option of a set of radio buttons."""
    page.get_by_role("radiogroup", name=label).get_by_text(option, exact=True).click()
    idle(page)


def fill(page, label, text):
    box = page.get_by_label(label, exact=True)
    box.fill(str(text))
    box.press("Enter")
    idle(page)


def press_train(page):
    """Press Train, and wait until the new run has ended well."""
    shown = page.locator('[class*="st-key-results-"]')
    earlier = shown.get_attribute("class") if shown.count() else ""
    button(page, "Train").click()
    expect(shown.and_(page.locator(f':not([class="{earlier}"])'))).to_be_attached()
    idle(page)


def train(page, model=None):
    """Train on the tab's cohort, and wait for the end."""
    go_to(page, "Train")
    if model:
        pick(page, "Model", model)
    press_train(page)


def take_example(page, example="GBSG2"):
    visit(page)
    page.get_by_role("button", name=example).first.click()
    expect(button(page, "Continue to training")).to_be_enabled()
    idle(page)


def train_example(page, example="GBSG2", model=None):
    take_example(page, example)
    train(page, model)


def take_upload(page, path):
    """A table whose outcome needs no explaining."""
    visit(page)
    upload(page, path)
    page.get_by_text("Every predictor above was known at time zero").click()
    expect(button(page, "Continue to training")).to_be_enabled()
    idle(page)


def start_endless_run(page):
    """On the Train page. The run ends only when it is cancelled."""
    if not page.get_by_label("Epochs", exact=True).is_visible():
        page.get_by_text("Advanced settings").click()
        idle(page)  # The switch moves while the inputs above it load, and a click that missed it would let the run end.
    fill(page, "Epochs", 1_000_000)
    page.get_by_text("Early stopping", exact=True).click()
    idle(page)
    expect(page.get_by_label("Early stopping", exact=True)).not_to_be_checked()
    button(page, "Train").click()
    expect(button(page, "Cancel")).to_be_visible()


def line(page, chart):
    """The first line of a live chart."""
    return page.locator(f".st-key-live-{chart} .mark-line path").first


def show_run(page, server, run, path):
    """Open a page in a new workspace that shows `run`, which was put in the server's store."""
    name = secrets.token_hex(6)
    SavedWorkspaces(server.home / "users/local/workspaces").write(name, ("run",), run.id)
    visit(page, f"{path}?workspace={name}")
