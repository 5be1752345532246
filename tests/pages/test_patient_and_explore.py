"""The Patient and Explore pages on cohorts with a competing event, late entry and crossing curves."""

import io

import numpy as np
import pandas as pd

from survcore.cli.main import main
from survcore.explain.patient import outlook, typical_patient
from survcore.explain.wording import UNUSUAL_ENTRY
from survcore.export.model_file import save_model
from survcore.runs.instability import instability_figure, refitted_prediction, shown_patients
from tests.explain.cohorts import crossing, crossing_run, registry_run, tabulated


def treatment(tab):
    tab.go("explore", **{"explore/tab": "Treatment"}).set("Treatment column", "arm")
    return tab.set("Was it randomised?", "Yes")


def test_the_form_asks_for_the_entry_and_every_view_uses_it(tab):
    tab.show(registry_run())
    model = registry_run().model
    text = tab.go("patient").set("age at entry", "45").set("Tumour marker (U/l)", "1,5").text
    assert outlook(model, typical_patient(model, {"age": 45, "marker": 1.5})).words in text
    assert UNUSUAL_ENTRY in text
    assert tab.set("age at entry", "").widget("age at entry").value == f"{model.entries[1]:g}"
    assert "with the change. Risk of death:" in tab.go("patient", **{"patient/tab": "What if"}).text
    assert "and the same entry" in tab.go("patient", **{"patient/tab": "Why"}).text
    assert "within 5 years of entry" in tab.set("Where the values come from", "Pick from the cohort").text
    assert "over time" not in tab.go("explore", **{"explore/tab": "Effect curves"}).text
    assert "Gray’s test" in treatment(tab).text


def test_crossing_curves_show_the_effect_over_time_and_favour_by_the_horizon(tab):
    tab.show(crossing_run())
    assert "Effect of arm over time" in tab.go("explore", **{"explore/tab": "Effect curves"}).set("Column", "arm").text
    assert "favours arm = old for 700 of 700" in treatment(tab).set("Risk by", "0.5 years").text
    assert "favours arm = old for 0 of 700" in tab.set("Risk by", "5 years").text


def test_a_model_without_hazards_or_a_gradient_has_every_view(tab):
    tab.show(tabulated(crossing_run()))
    assert "95% interval is" in tab.go("patient").set("x0", "1").text
    assert "The bars sum" in tab.go("patient", **{"patient/tab": "Why"}).text
    assert "What the model relies on" in tab.go("explore").text
    assert "over time" not in tab.go("explore", **{"explore/tab": "Effect curves"}).text
    assert "treatment × predicted benefit" in treatment(tab).text


def test_stability_waits_to_be_asked_for(tab, monkeypatch):
    monkeypatch.setattr("pages.ui.explore.stability.REFITS", 3)
    result = crossing_run()
    tab.show(result)
    assert "How stable" not in tab.go("explore", **{"explore/tab": "Stability"}).text
    refitted = [refitted_prediction(result, "cox", number) for number in range(3)]
    moves = [each.risk([4]) - result.model.risk(shown_patients(result), [4]) for each in refitted]
    assert 0.002 < np.abs(moves).mean() < 0.05
    assert f"moves by {100 * np.abs(moves).mean():.1f} percentage" in instability_figure(result, refitted=refitted).note
    assert instability_figure(result, refitted=refitted).note in tab.click("Work it out").text


def test_predictions_give_intervals_on_request_on_the_page_and_in_the_command(tab, tmp_path):
    model, table = crossing_run().model, crossing().head(5)
    tab.show(crossing_run())
    tab.upload(tab.state.predict.table, table)
    assert b"risk_low" not in tab.go("predict").download("Download predictions").contents
    shown = pd.read_csv(io.BytesIO(tab.set("95% intervals", True).download("Download predictions").contents))
    save_model(model, tmp_path / "m.survcore")
    table.to_csv(tmp_path / "new.csv", index=False)
    files = [str(tmp_path / name) for name in ("m.survcore", "new.csv", "out.csv")]
    assert main(["predict", *files[:2], "--out", files[2], "--interval"]) == 0
    for found in (shown, pd.read_csv(files[2])):
        np.testing.assert_allclose(found[["risk_low_4", "risk_high_4"]].T, model.risk_interval(table, [4])[..., 0])
