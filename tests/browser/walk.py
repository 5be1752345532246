"""A seeded random walk over every page, which finds its controls by their kind and so needs no list of them.

After a few actions on a page it leaves and comes back, or reloads. The page is then drawn from the stored state alone,
and must look as it did, and a download must give the same file as the one asked for straight after the last action.

For a longer walk that also trains and deletes: `python -m tests.browser.walk SEED ROUNDS`.
"""

import random
import re
import sys
import tempfile
from contextlib import suppress

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import survcore
from pages.ui.state import WorkspaceState
from survcore.data.examples import EXAMPLES
from survcore.parallel import using
from survcore.service.store import Store
from survcore.service.user_files import UserFiles
from tests.browser.driver import Server, button, chromium, go_to, idle, visit, watched_page
from tests.pages.dashboard import keep_result
from tests.waiting import wait_until

PAGES = ["Data", "Train", "Results", "Patient", "Predict", "Explore", "Research", "Validate", "Runs"]
TYPED = ["2", "3", "7,5", "0,4", "40", "1,000", "1 year", "", "-1", "many"]
# What starts or removes a run or a file. The short walk leaves these alone, so that it never depends on timing.
DRASTIC = re.compile(r"Train\s*$|Retrain|Start the|Resume|Delete|Remove|Discard|Use another|Use other")
# Files that hold nothing but what they were made from: no date, and no random ID.
REPEATABLE = re.compile(r"CSV|Save figure|predictions|Summary|Plan|Script|share")
CONTROLS = {
    "type": '[data-testid="stTextInput"] input',
    "select": '[data-testid="stSelectbox"] input, [data-testid="stMultiSelect"] input',
    "slide": '[data-testid="stSlider"] input',
    "tick": '[data-testid="stCheckbox"] label:has(input), [role="radiogroup"] label',
    "pick": '[data-testid="stButtonGroup"] button',
    "open": '[role="tab"][aria-selected="false"], details:not([open]) > summary',
    "pop up": '[data-testid="stPopoverButton"]',
    "press": '[data-testid="stButton"] button:not([class*="st-key-download-"] *)',
}
SHOWN = """main => {
    const seen = selector => [...main.querySelectorAll(selector)].filter(each => each.checkVisibility());
    const words = '[data-testid="stMarkdownContainer"], [data-testid="stCaptionContainer"], [data-tag], code';
    return [
        ...seen(words).map(each => each.textContent),
        ...seen('input:not([type=file])').map(each => `${each.ariaLabel} = ${each.value} ${each.checked}`),
        ...seen('[aria-pressed="true"], [aria-checked="true"]').map(each => `chosen: ${each.textContent}`),
        ...seen('.js-plotly-plot').map(plot => JSON.stringify(plot.data?.map(trace => [trace.name, trace.x, trace.y]))),
    ];
}"""
OPENED = """main => [...main.querySelectorAll('details[open] > summary p, [role="tab"][aria-selected="true"]')]
    .filter(each => each.checkVisibility()).map(each => each.textContent)"""


def set_up(server, result, name):
    """A workspace in which every page has something to show."""
    store = Store(server.home / "users" / "local")
    files = UserFiles(store)
    state, example = WorkspaceState(files.workspaces, name), EXAMPLES["lung"]
    keep_result(store, result, "Earlier")
    state.run.set(keep_result(store, result).id)
    state.data.example.set("lung")
    for section, rows in ((state.predict.table, 12), (state.validate, 200)):
        table = example.load().head(rows).to_csv(index=False).encode()
        section.upload.set(files.uploads.keep(f"{rows} patients.csv", table).digest)
    return store


def small_result():
    example = EXAMPLES["lung"]
    choices = {"settings": {"n_epochs": 5}, "validation": {"scheme": "cv", "folds": 2}}
    with using(workers=1):
        return survcore.run(example.load(), survcore.Plan(cohort=example.spec, model="autoencoder", **choices))


class Walk:
    def __init__(self, page, server, seed, drastic=False):
        self.page, self.random, self.drastic, self.trail = page, random.Random(seed), drastic, []
        self.main = page.get_by_test_id("stMain")
        self.store = set_up(server, small_result(), workspace := f"{seed:012d}")
        visit(page, f"?workspace={workspace}")

    def round(self, actions):
        for title in self.random.sample(PAGES, len(PAGES)):
            self.note(f"go to {title}")
            go_to(self.page, title)
            for _ in range(actions):
                self.settle()
                self.act(self.main)
            self.check()

    def note(self, step):
        self.trail.append(step)
        print(step, flush=True)

    def act(self, area):
        """Typed text is left without Enter, so that the next step commits it."""
        found = {kind: self.usable(area.locator(selector)) for kind, selector in CONTROLS.items()}
        if not (kinds := [kind for kind, controls in found.items() if controls]):
            return
        kind = self.random.choice(kinds)
        control, label = self.random.choice(found[kind])
        if kind == "type":
            control.fill(done := self.random.choice(TYPED))
        elif kind == "slide":
            control.press(done := self.random.choice(["Home", "End", "ArrowLeft", "PageUp"]))
            self.page.wait_for_timeout(300)  # Streamlit waits for further keys.
        elif kind == "select":
            done = self.select(control)
        else:
            done = ""
            control.click()
        self.note(f"  {kind} {label!r} {done!r}")
        if kind == "pop up":
            idle(self.page)
            self.act(self.page.get_by_test_id("stPopoverBody"))
            self.main.locator("h1").click()
        if kind != "type":
            self.settle()

    def usable(self, controls):
        about = "all => all.map(each => [each.checkVisibility() && !each.disabled, each.ariaLabel ?? each.textContent])"
        return [
            (controls.nth(place), label)
            for place, (usable, label) in enumerate(controls.evaluate_all(about))
            if usable and (self.drastic or not DRASTIC.search(label))
        ]

    def select(self, box):
        box.scroll_into_view_if_needed()
        box.click()
        options, share, chosen = self.page.get_by_role("option"), self.random.random(), None
        with suppress(BrowserTimeout):  # A list can be empty, or be closed by a late scroll.
            options.first.wait_for(timeout=2000)
            option = options.nth(int(share * min(options.count(), 6)))
            chosen = option.text_content(timeout=2000)
            option.click(timeout=2000)
        self.page.keyboard.press("Tab")
        return chosen

    def settle(self):
        """Leave the box, answer a dialog, and end any run, so that the page stands still."""
        self.page.evaluate("document.activeElement.blur()")
        idle(self.page)
        if (dialog := self.page.get_by_test_id("stDialog")).count():
            dialog.get_by_role("button", name=re.compile("Save|Delete for good")).click()
            expect(dialog).to_have_count(0)
        for run in self.store.runs():
            if not run.ending() and (run.record().kind == "sweep" or run.plan().tune or run.plan().settings):
                with suppress(BrowserTimeout):
                    button(self.page, "Cancel").click(timeout=5000)
            wait_until(lambda run=run: run.ending() or not run.exists())
        expect(button(self.page, "Cancel")).to_have_count(0)
        idle(self.page)
        expect(self.page.get_by_text("Something went wrong")).to_have_count(0)

    def download(self, key):
        """The file's name and contents, or None if the page refuses it or no longer offers it."""
        files, control = [], self.main.locator(f'[class*="{key} "] button').locator("visible=true").first
        self.page.on("download", keep := lambda file: files.append(file))
        if control.count():
            control.click()
            if key.startswith("st-key-downloads-"):
                self.page.get_by_role("menuitem", name="CSV").click()
            idle(self.page)
            if control.count() and not self.unreadable():
                wait_until(lambda: self.page.wait_for_timeout(20) or files)
        self.page.remove_listener("download", keep)
        return (files[0].suggested_filename, files[0].path().read_bytes()) if files else None

    def unreadable(self):
        return self.main.locator('[class*="st-key-unread-"]').count() > 0

    def check(self):
        about = "all => all.filter(each => each.checkVisibility()).map(each => [each.className, each.innerText])"
        offered = self.main.locator('[class*="st-key-download"]').evaluate_all(about)
        keys = [re.search(r"st-key-\S+", names)[0] for names, label in offered if REPEATABLE.search(label)]
        key = self.random.choice(keys) if keys else None
        file = key and self.download(key)
        self.settle()
        if self.unreadable():
            assert not file, self.trail
            self.note("  reload, to drop what can't be read")
            self.page.reload()
            return idle(self.page)
        opened, title = self.main.evaluate(OPENED), self.page.title().partition(" ·")[0]
        wait_until(lambda: self.main.locator('[data-testid="stSkeleton"]:visible').count() == 0)
        before = self.main.evaluate(SHOWN)
        self.leave_and_return(title, opened)
        with suppress(AssertionError):
            wait_until(lambda: self.main.evaluate(SHOWN) == before, seconds=20)
        after = self.main.evaluate(SHOWN)
        assert after == before, ([each[:200] for each in {*before} ^ {*after}], self.trail)
        if file:
            self.note(f"  download {file[0]} again")
            assert self.download(key) == file, self.trail
        return None

    def leave_and_return(self, title, opened):
        if self.random.random() < 0.5:
            self.note("  reload")
            self.page.reload()
            idle(self.page)
        else:
            self.note("  leave and come back")
            go_to(self.page, "Runs" if title != "Runs" else "Research")
            go_to(self.page, title)
        for name in opened:
            if name not in self.main.evaluate(OPENED):
                self.main.locator(CONTROLS["open"]).get_by_text(name, exact=True).first.click()
                idle(self.page)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as served, chromium() as browser:  # noqa: SIM117
        with watched_page(browser, served) as visitor:
            walk = Walk(visitor, served, int(sys.argv[1]), drastic=True)
            for _ in range(int(sys.argv[2])):
                walk.round(actions=5)
