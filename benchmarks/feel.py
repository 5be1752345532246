"""What the user feels in real Chromium with GBSG2. Run: python -m benchmarks.feel"""

import statistics
import tempfile
import time
from argparse import ArgumentParser
from collections import defaultdict

import psutil

from tests.browser.driver import (
    Server,
    button,
    chromium,
    click,
    go_to,
    idle,
    start_endless_run,
    take_example,
    watched_page,
)
from tests.waiting import wait_until

# Timed inside the browser, from the click to the first frame in which each condition holds.
STOPWATCH = """(control, conditions) => new Promise((resolve, reject) => {
    const $ = selector => document.querySelector(selector), text = () => $('[data-testid=stMain]').textContent;
    const settled = () => !$('[data-stale=true]') && $('.stApp').dataset.testScriptState === 'notRunning';
    const checks = conditions.map(condition => eval(`() => ${condition}`)), seconds = [], start = performance.now();
    // A tab's panel is empty until the server has drawn it.
    const answered = () => document.getElementById(control.getAttribute('aria-controls'))?.textContent;
    const look = () => {
        while (checks.length && checks[0]()) seconds.push(checks.shift() && (performance.now() - start) / 1000);
        checks.length ? requestAnimationFrame(look) : resolve(seconds);
    };
    setTimeout(() => reject(new Error(`never true: ${conditions}`)), 90000);
    control.click();
    requestAnimationFrame(look);
})"""


def timed_click(control, *conditions):
    return control.evaluate(STOPWATCH, list(conditions))


def timed_page_change(page, title):
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
    return timed_click(link, f"$('h1')?.textContent === '{title}' && settled()")[0]


def timed_model_change(page, title, words):
    option = page.get_by_role("radiogroup", name="Model").get_by_text(title, exact=True)
    return timed_click(option, f"text().includes('{words}')")[0]


def timed_tab_changes(page):
    for tab in page.get_by_role("tab").all()[1:]:
        yield tab.inner_text(), timed_click(tab, "answered() && settled()")[0]
        page.wait_for_timeout(500)


def wait_until_warm(server):
    """Until the workers have started and gone quiet, as they have by the time a user has chosen their data."""

    def work():
        return sum(
            sum(process.cpu_times()[:2]) for process in [psutil.Process(server.process.pid), *server.descendants()]
        )

    def quiet():
        before = work()
        time.sleep(1)
        return work() - before < 0.05

    wait_until(quiet)


def clicks(page, titles, times, suffix):
    """From the Train page and back to it."""
    for title, words in [("Autoencoder", "Alpha"), ("DeepSurv", "ordinary clinical")]:
        times[f"change the model{suffix}"].append(timed_model_change(page, title, words))
        idle(page)
    for title in [*titles, "Train"]:
        times[f"open {title}{suffix}"].append(timed_page_change(page, title))
        page.wait_for_timeout(500)
        for name, seconds in timed_tab_changes(page):
            times[f"{title}: {name}{suffix}"].append(seconds)


def one_visit(page, times):
    take_example(page)
    go_to(page, "Train")
    page.locator(".st-key-live-loss svg.marks").wait_for()
    point, done = timed_click(button(page, "Train"), "$('.mark-line path')", "text().includes('Held-out C-index')")
    times["first live point"].append(point)
    times["cross-validated result"].append(done)
    idle(page)
    clicks(page, ["Results", "Patient", "Predict", "Explore", "Research", "Validate", "Runs", "Data"], times, "")
    start_endless_run(page)
    page.get_by_text("Advanced settings").click()
    clicks(page, ["Runs", "Data"], times, ", while training")
    click(page, "Cancel")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=5)
    visits, times = parser.parse_args().visits, defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder) as server,
        chromium() as browser,
        watched_page(browser, server) as page,
    ):
        for _ in range(visits):
            wait_until_warm(server)
            one_visit(page, times)
    print(f"| seconds, over {visits} visits | first | median | slowest |\n| --- | --- | --- | --- |")
    for name, seconds in times.items():
        print(f"| {name} | {seconds[0]:.2f} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |")


if __name__ == "__main__":
    main()
