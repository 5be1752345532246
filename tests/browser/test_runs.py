import re

import psutil
from playwright.sync_api import expect

from survcore.service.store import Store
from tests.browser.driver import (
    Server,
    button,
    click,
    fill,
    go_to,
    line,
    start_endless_run,
    take_upload,
    train,
    visit,
    watched_page,
)
from tests.runs.cohorts import small_table
from tests.waiting import alive, wait_until

NAME = "![x](http://127.0.0.1:9/x.png) $a$ <b>b</b> **c** :red[d] :smile: a@b.org www.e.org -> `f` &amp; \\"


def holders(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_runs_outlive_a_killed_server_and_are_renamed_reopened_and_deleted(browser, tmp_path):
    small_table().replace({"II": "Byronic"}).to_csv(tmp_path / "ward.csv", index=False)
    with Server(tmp_path) as server, watched_page(browser, server) as page:
        assert {connection.laddr.ip for connection in psutil.Process(server.process.pid).net_connections()} == {
            "127.0.0.1"
        }
        take_upload(page, tmp_path / "ward.csv")
        train(page)
        finding = page.get_by_text("Held-out C-index").inner_text().splitlines()[-1]
        start_endless_run(page)
        expect(line(page, "loss")).to_be_attached()
        workers, address = server.descendants(), page.url
        page.goto("about:blank")
        server.kill()
        assert workers
        wait_until(lambda: not any(map(alive, workers)))

        server.start()
        page.goto(address)
        expect(line(page, "loss")).not_to_have_attribute("d", line(page, "loss").get_attribute("d"))
        visit(page, "runs")
        running, finished = (page.locator(f".st-key-run-{run.id}") for run in Store(server.home / "users/local").runs())
        expect(finished).to_contain_text(finding)
        button(finished, "Rename").click()
        fill(page, "Name", NAME)
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert finished.locator("strong").inner_text().replace("\u2060", "") == f"Run 1: {NAME}"
        assert not finished.locator("a, img, .katex, code").count()
        button(finished, "Open").click()
        expect(page.get_by_test_id("stMain")).to_contain_text(re.search(r"0\.\d+", finding)[0])

        go_to(page, "Runs")
        for card in (running, finished):
            assert holders(server.home / "users/local/uploads", "Byronic")
            button(card, "Delete").click()
            click(page, "Delete for good")
            expect(card).to_have_count(0)
        assert not holders(server.home, "Byronic")
        assert "Byronic" not in server.log.read_text()
