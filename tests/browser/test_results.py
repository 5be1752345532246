from zipfile import ZipFile

import pandas as pd
from playwright.sync_api import expect

from survcore import Plan, load_model, run
from survcore.data.examples import EXAMPLES
from survcore.report.findings import findings_of
from tests.browser.driver import button, choose, click, download, idle, offer, train_example


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    idle(page)


def test_results_show_the_numbers_of_python_at_any_horizon_and_export_them(page):
    train_example(page)
    click(page, "See the results")
    example = EXAMPLES["gbsg2"]
    result = run(example.load(), Plan(cohort=example.spec))
    verdict = page.locator(".st-key-verdict")
    expect(verdict).to_contain_text(str(findings_of(result).verdict))
    expect(page.locator(".js-plotly-plot")).to_contain_text("At risk")
    assert download(page, offer(page, "Save figure", "PNG")).read_bytes().startswith(b"\x89PNG")
    assert "High risk, predicted" in set(pd.read_csv(download(page, offer(page, "Save figure", "CSV"))).series)

    for tab, charts in {
        "Patient curves": 2,
        "Over time": 3,
        "Subgroups": 1,
        "Calibration": 2,
        "Other models": 1,
        "Hazard ratios": 1,
    }.items():
        open_tab(page, tab)
        expect(page.locator(".js-plotly-plot:visible")).to_have_count(charts)

    for typed, shown in {"9999": "where follow-up ends", "500": "Its risks of recurrence or death at 500 days"}.items():
        page.get_by_role("combobox", name="Risk by").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stMain")).to_contain_text(shown)
    choose(page, "Risk by", "730 days (2 years)")
    expect(verdict).to_contain_text("730 days (2 years)")
    open_tab(page, "Measures")
    expect(page.get_by_test_id("stTable")).to_contain_text(
        f"{findings_of(result, 730).review.measures['cox']['ipa']:.3f}"
    )

    assert load_model(download(page, button(page, "Model"))).patients == 686
    with ZipFile(download(page, offer(page, "More", "Everything"))) as files:
        assert Plan.from_json(files.read("plan.json")).horizon == 730
    page.set_content(download(page, button(page, "Report")).read_text(encoding="utf-8"))
    expect(page.get_by_role("heading", name="Measures at 730 days")).to_be_visible()
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 10
