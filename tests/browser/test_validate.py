import pytest
from playwright.sync_api import expect

from survcore import Plan, Validation, load_model, run, save_model
from tests.browser.driver import button, choose, download, idle, upload, visit
from tests.evaluation.validations import SPEC, simulated_table


def test_a_second_hospital_confirms_its_unit_and_recalibrates_a_model_file(page, tmp_path):
    plan = Plan(cohort=SPEC, model="cox", horizon=1, validation=Validation(scheme="none"))
    save_model(run(simulated_table(400), plan).model, tmp_path / "sent.survcore")
    ours = simulated_table(1000, seed=1, truth=lambda x: (x[:, 0] - 0.5 * x[:, 1]) / 2)
    first, second = load_model(tmp_path / "sent.survcore").encoder.inputs[:2]
    ours = ours.rename(columns={first: "our first", second: "our second"})
    ours.assign(time=ours.time * 12).to_csv(tmp_path / "ours.csv", index=False)

    visit(page, "validate")
    upload(page, tmp_path / "sent.survcore")
    expect(page.get_by_text("Trained on 400 patients")).to_be_visible()
    expect(page.get_by_text("“The event” means that “dead” is “1”")).to_be_visible()
    upload(page, tmp_path / "ours.csv")
    choose(page, f"“{first}”", "our first")
    choose(page, f"“{second}”", "our first")
    expect(page.get_by_text("is chosen twice")).to_be_visible()
    choose(page, f"“{second}”", "our second")
    doubt, verdict = page.get_by_text("The time unit may be wrong"), page.locator(".st-key-verdict")
    expect(doubt).to_be_visible()
    choose(page, "Time unit", "months")
    expect(doubt).to_have_count(0)
    expect(verdict).to_have_count(0)

    page.get_by_text("The time unit and the event are right").click()
    expect(verdict).to_contain_text("too extreme")
    page.get_by_text("Level and spread").click()
    expect(page.get_by_text("recalibrated risks were on average")).to_be_visible()
    idle(page)
    updated = load_model(download(page, button(page, "Recalibrated model")))
    assert f"“our first” was taken as “{first}”" in download(page, button(page, "Report")).read_text("utf-8")
    assert updated.slope == pytest.approx(0.5, abs=0.15)
    assert (updated.spec.time_unit, updated.recalibration.patients) == ("years", 1000)
