import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.driver import button, choose, click, go_to, idle, upload, visit
from tests.data.tables import csv, patients, with_cells

CONFIRMATION = "Every predictor above was known at time zero"


def count(page, label):
    return (
        page.get_by_test_id("stMetric").filter(has=page.get_by_text(label, exact=True)).get_by_test_id("stMetricValue")
    )


def pick(page, text):
    page.get_by_text(text).first.click()
    idle(page)


def ward_export():
    """A title, semicolons, dates, three statuses, "<5", a give-away, a repeated patient and totals."""
    frame = patients(120).drop(columns="event")
    days = pd.to_timedelta(frame.pop("time").astype(int), "D")
    operated = pd.Series(pd.date_range("2011-01-01", periods=120, freq="5D"))
    frame = with_cells(frame, "weight", ["<5"]).assign(
        **{
            "Operation date": operated.dt.strftime("%d.%m.%Y"),
            "Last contact": (operated + days).dt.strftime("%d.%m.%Y"),
            "Status": np.repeat(["D", "C", "TX"], [50, 60, 10]),
            "**Cause** $x$ ![a](b.png)": ["heart", "cancer"] * 25 + ["n/a"] * 70,
        }
    )
    table = csv(pd.concat([frame, frame[5:6]]), "cp1252", sep=";", decimal=",", lineterminator="\r\n")
    return b"Ward 7 follow-up\r\n\r\n" + table + b"Total;120\r\n"


def test_a_messy_export_reaches_training_and_survives_a_reload(page, tmp_path):
    (tmp_path / "ward.csv").write_bytes(ward_export())
    visit(page)
    expect(page.get_by_text("Uploads are kept in")).to_be_visible()
    upload(page, tmp_path / "ward.csv")
    expect(page.get_by_text("separated by semicolons, decimal comma, column names in row 3")).to_be_visible()
    expect(page.get_by_text("Click the value that means the event")).to_be_visible()
    pick(page, "51 rows")
    expect(page.get_by_text("Say what “TX” means")).to_be_visible()
    meaning = page.get_by_role("radiogroup", name="TX · 10 rows")
    meaning.get_by_text("Competing").click()
    expect(page.get_by_text("“<5” in row 4")).to_be_visible()
    expect(page.get_by_text("First answer what")).to_be_in_viewport()
    pick(page, "Treat those cells as missing")
    expect(count(page, "Patients")).to_have_text("120")
    expect(count(page, "Events")).to_have_text("50")
    expect(count(page, "Competing events")).to_have_text("10")
    expect(page.get_by_text("give the outcome away").locator("..")).to_contain_text("**Cause** $x$ ![a](b.png)")

    meaning.get_by_text("Event").click()
    expect(count(page, "Events")).to_have_text("60")
    choose(page, "Compare survival by", "town")
    expect(page.get_by_text("Log-rank test: p")).to_be_visible()
    expect(button(page, "Continue to training")).to_be_disabled()
    pick(page, CONFIRMATION)
    page.reload()
    expect(count(page, "Events")).to_have_text("60")
    click(page, "Continue to training")
    expect(button(page, "Train")).to_be_enabled()

    go_to(page, "Data")
    pick(page, "Change the predictors")
    page.get_by_role("textbox", name="Find columns").fill("plate")
    page.keyboard.press("Enter")
    click(page, "Leave out these 1")
    expect(page.get_by_text("3 predictors:")).to_be_visible()
    expect(page.get_by_role("checkbox", name=CONFIRMATION)).not_to_be_checked()
    page.locator('[class*="st-key-data-editor"] canvas').first.scroll_into_view_if_needed()
    page.locator('[class*="st-key-data-editor"] .dvn-scroller').click(position={"x": 35, "y": 52})
    expect(page.get_by_text("4 predictors:")).to_be_visible()


def test_a_refused_file_can_be_replaced_and_a_second_table_joined(page, tmp_path):
    (tmp_path / "letter.pdf").write_bytes(b"%PDF-1.7\n")
    patients().to_excel(tmp_path / "clinic.xlsx", index=False)
    patients()[["patient_id"]][3:].assign(TP53=np.linspace(0, 1, 77)).to_parquet(tmp_path / "genes.parquet")
    visit(page)
    upload(page, tmp_path / "letter.pdf")
    expect(page.get_by_role("alert")).to_contain_text("This file is not a table")
    click(page, "Use another file")
    upload(page, tmp_path / "clinic.xlsx")
    expect(count(page, "Patients")).to_have_text("80")
    pick(page, "a second table to join")
    upload(page, tmp_path / "genes.parquet")
    expect(count(page, "Patients")).to_have_text("77")
    expect(page.get_by_role("tab", name="Patient flow (3 left out)")).to_be_visible()
    expect(page.get_by_text("5 predictors:").locator("..")).to_contain_text("TP53")


def test_a_refused_tick_keeps_the_editor_and_undo_takes_back_one_change(page, tmp_path):
    patients(seen="2020-01-31").to_csv(tmp_path / "clinic.csv", index=False)
    visit(page)
    upload(page, tmp_path / "clinic.csv")
    pick(page, "Change the predictors")
    editor = page.locator('[class*="st-key-data-editor"] .dvn-scroller')
    for row, shown in ((0, "3 predictors:"), (1, "2 predictors:"), (4, "holds dates")):
        editor.click(position={"x": 35, "y": 52 + 35 * row})
        expect(page.get_by_text(shown)).to_be_visible()
        idle(page)
    expect(editor).to_be_visible()
    click(page, "Undo my last change to the predictors")
    expect(page.get_by_text("3 predictors:")).to_be_visible()
