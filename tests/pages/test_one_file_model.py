"""Registering a model is all that it takes."""

import numpy as np
import pytest

from app import PAGES
from survcore import Plan, load_model
from survcore.data.examples import EXAMPLES
from survcore.export.model_file import model_bytes
from survcore.models.registry import MODELS
from survcore.report.outputs import metrics, write_outputs
from survcore.runs.workflow import run
from tests.models.one_file_model import Stump

LUNG = EXAMPLES["lung"]


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(MODELS, "stump", Stump)


def test_it_is_validated_reported_and_saved(tmp_path):
    table = LUNG.load()
    result = run(table, Plan(cohort=LUNG.spec.but(predictors=("ph.ecog", "age")), model="stump"))
    assert 0.53 < metrics(result)["models"]["stump"]["harrell_c"]["estimate"] < 0.65
    write_outputs(result, tmp_path)
    assert "split the patients at the median" in (tmp_path / "report.html").read_text("utf-8")
    opened = load_model(model_bytes(result.model))
    risks = opened.risk(table, [365])[:, 0]
    np.testing.assert_array_equal(risks, result.model.risk(table, [365])[:, 0])
    assert len(set(risks)) == 2


def test_it_is_trained_and_shown_on_every_page(tab):
    tab.take_example("lung")
    tab.go("train").set("Model", "stump").click("Train")
    assert "Stump on" in tab.go("results").text
    for name, *_ in (page for section in PAGES.values() for page in section):
        for tabs in tab.go(name).app.tabs:
            assert not tab.go(name, **{f"{name}/tab": tabs.label}).app.error
    assert "Of 100 patients like this one" in tab.go("patient").text
