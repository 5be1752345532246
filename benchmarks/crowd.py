"""Browser users who all train at once, and how quickly pages answer meanwhile. Run: python -m benchmarks.crowd"""

import tempfile
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from itertools import cycle

import numpy as np

from benchmarks.feel import timed_click, timed_page_change, wait_until_warm
from survcore.service.store import Store
from tests.browser.driver import Server, button, chromium, go_to, pick, take_example, watched_page


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--effort", choices=["Quick", "Tune"], default="Tune", help="quick runs hardly overlap")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser, ExitStack() as tabs:
        pages = [tabs.enter_context(watched_page(browser, server)) for _ in range(args.users)]
        for page in pages:
            take_example(page)
            go_to(page, "Train")
            pick(page, "Effort", args.effort)
        wait_until_warm(server)
        store, started = Store(server.home / "users" / "local"), time.perf_counter()
        answers = [timed_click(button(page, "Train"), "/Cancel|See the results/.test(text())")[0] for page in pages]
        at_once = sum(not run.ending() for run in store.runs())
        for page in cycle(pages):
            if all(run.ending() for run in store.runs()):
                break
            for title in ("Runs", "Train"):
                answers.append(timed_page_change(page, title))
                page.wait_for_timeout(500)
        seconds = time.perf_counter() - started
        for page in pages:
            button(page, "See the results").wait_for()
        finished = sum(run.ending().state == "finished" for run in store.runs())
    median, most, slowest = np.quantile(answers, [0.5, 0.95, 1])
    print("| users | runs under way at once | finished | all done in | clicks | median | 95% within | slowest |")
    print("| --- " * 8 + "|")
    print(
        f"| {args.users} | {at_once} | {finished} | {seconds:.0f} s | {len(answers)} | {median:.2f} s | {most:.2f} s "
        f"| {slowest:.2f} s |"
    )
    raise SystemExit(finished != args.users)


if __name__ == "__main__":
    main()
