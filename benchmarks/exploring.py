"""How long each view takes in real Chromium, and a 5 × 5 sweep. Run: python -m benchmarks.exploring"""

import tempfile
import time

from benchmarks.feel import timed_click, timed_page_change, wait_until_warm
from tests.browser.driver import Server, button, choose, chromium, go_to, idle, pick, train_example, watched_page

COHORTS = {"GBSG2": "GBSG2", "302 × 11,514": "Heart motion"}


def shows(words):
    return f"text().includes('{words}') && settled()"


def timed_tab(page, name, words):
    idle(page)
    return timed_click(page.get_by_role("tab", name=name), shows(words))[0]


def views(page):
    """Each is opened for the first time, so nothing is cached."""
    yield "Patient", timed_page_change(page, "Patient")
    yield "What if", timed_tab(page, "What if", "with the change")
    if has_form := page.get_by_label("Positive nodes", exact=True).count():
        choose(page, "Change", "Positive nodes")
    box = page.get_by_label("To", exact=True)
    box.fill("7")
    started = time.perf_counter()
    box.press("Enter")
    page.wait_for_function(r"/With [^=]+ = 7\D/.test(document.querySelector('.st-key-what-if')?.textContent)")
    yield "What if, redrawn", time.perf_counter() - started
    if has_form:
        choose(page, "Where the values come from", "Pick from the cohort")
    yield "Why", timed_tab(page, "Why", "The bars sum")
    yield "What drives risk", timed_page_change(page, "Explore")
    yield "Effect curves", timed_tab(page, "Effect curves", "Some combinations")
    yield "Latent space", timed_tab(page, "Latent space", "rebuilt from their code")
    idle(page)
    yield "Reconstruction", timed_click(page.get_by_text("rebuilt from their code"), shows("Input and recon"))[0]
    opened = timed_tab(page, "Treatment", "Treatment column" if has_form else "None of the")
    if has_form:
        choose(page, "Treatment column", "Hormone therapy")
        answer = page.get_by_role("radiogroup", name="Was it randomised?").get_by_text("Yes")
        opened = timed_click(answer, shows("Predicted difference"))[0]
    yield "Treatment", opened


def sweeps(page):
    go_to(page, "Research")
    for model in ("DeepSurv", "Autoencoder"):
        if not button(page, "Start the sweep").count():
            page.get_by_text("Set up a sweep").click()
        pick(page, "Model", model)
        *_, ended = timed_click(button(page, "Start the sweep"), "text().includes('Cancel')", shows("Click a cell"))
        yield f"5 × 5 sweep, {model}", ended


def main():
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        for cohort, example in COHORTS.items():
            with watched_page(browser, server) as page:
                train_example(page, example, "Autoencoder")
                wait_until_warm(server)
                seconds[cohort] = dict(views(page)) | (dict(sweeps(page)) if example == "GBSG2" else {})
    print(f"| seconds | {' | '.join(COHORTS)} |\n| --- | --- | --- |")
    for view in seconds["GBSG2"]:
        print(f"| {view} | {' | '.join(f'{each[view]:.2f}' if view in each else '' for each in seconds.values())} |")


if __name__ == "__main__":
    main()
