"""From a CSV to predictions for new patients, as a user goes."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import survcore
from survcore.cli.main import main
from survcore.data.examples import EXAMPLES
from tests.browser.driver import (
    button,
    click,
    download,
    go_to,
    line,
    offer,
    pick,
    press_train,
    start_endless_run,
    take_upload,
    upload,
    visit,
)

CHARTS = {"deepsurv": ["loss", "c-index"], "autoencoder": ["loss", "c-index", "survival-term", "reconstruction-term"]}


def watch_curves_advance(page, charts):
    start_endless_run(page)
    shapes = {chart: line(page, chart).get_attribute("d") for chart in charts}
    canvas = page.locator(".st-key-live-loss svg.marks").element_handle()
    for chart, shape in shapes.items():
        expect(line(page, chart)).not_to_have_attribute("d", shape)
    assert canvas.evaluate("svg => svg.isConnected"), "the chart was rebuilt, which flickers"
    button(page, "Cancel").click()
    expect(page.get_by_text("was cancelled.")).to_be_visible()
    click(page, "Restore the defaults")


@pytest.mark.parametrize(("model", "title"), [("deepsurv", "DeepSurv"), ("autoencoder", "Autoencoder")])
def test_a_csv_becomes_a_model_that_predicts_as_python_and_the_command_do(page, tmp_path, model, title):
    patients, file = EXAMPLES["gbsg2"].load()[::2].rename(columns={"cens": "event"}), tmp_path / "gbsg2.csv"
    patients.to_csv(file, index=False)
    take_upload(page, file)
    go_to(page, "Train")
    pick(page, "Model", title)
    watch_curves_advance(page, CHARTS[model])
    press_train(page)
    picture = Image.open(io.BytesIO(download(page, offer(page, "Save figure", "PNG")).read_bytes()))
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)

    options = ["--time", "time", "--event", "event", "--model", model, "--workers", "1"]
    assert main(["fit", str(file), *options, "--out", str(tmp_path)]) == 0
    c_index = json.loads((tmp_path / "metrics.json").read_text())["models"][model]["harrell_c"]
    assert 0.6 < c_index["estimate"] < 0.75
    click(page, "See the results")
    expect(page.get_by_test_id("stMain")).to_contain_text(f"{c_index['estimate']:.3f}")
    model_file = tmp_path / "downloaded.survcore"
    model_file.write_bytes(download(page, button(page, "Model")).read_bytes())

    plan = survcore.Plan(
        cohort=survcore.CohortSpec(time="time", event="event"), model=model, validation={"scheme": "none"}
    )
    risks = survcore.run(patients, plan).model.predict(patients)
    for path in (model_file, tmp_path / "model.survcore"):
        np.testing.assert_array_equal(survcore.load_model(path).predict(patients), risks)

    visit(page, "predict")
    upload(page, model_file)
    expect(page.get_by_text("Upload the new patients")).to_be_visible()
    patients.drop(columns=["time", "event"]).iloc[:5, ::-1].to_csv(tmp_path / "new.csv", index=False)
    upload(page, tmp_path / "new.csv")
    predicted = pd.read_csv(download(page, button(page, "Download predictions")))
    np.testing.assert_allclose(predicted["risk"], risks[:5], atol=1e-5)
