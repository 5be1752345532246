import numpy as np
import pandas as pd

from pages.ui.data.cohort import settled_cohort
from pages.ui.data.state import Edit
from tests.data.tables import cohort, patients, with_cells

TABLE = patients(120)
STEPS = {"data/steps": True}
CONFIRMATION = "Every predictor above was known at time zero"


def opened(tab, frame, **sections):
    tab.upload(tab.state.data, frame)
    return tab.go("data", **sections)


def confirmed(tab):
    if not tab.widget(CONFIRMATION).value:
        tab.set(CONFIRMATION, True)
    return settled_cohort(tab.ws).cohort


def test_clicking_one_word_for_death_leaves_the_other_to_be_said(tab):
    status = np.select([TABLE.index < 10, TABLE.index < 15, TABLE["event"] == 1], ["Died", "?!", "Dead"], "Alive")
    opened(tab, TABLE.assign(event=status)).set("Which values mean that the event happened?", ["Dead"])
    assert "Say what “?!”, “Died” means" in tab.text
    built = confirmed(tab.set("Died · 10 rows", "event").set("?! · 5 rows", "unknown"))
    assert (len(built), built.outcome.events) == (115, (status == "Dead").sum() + 10)
    built = confirmed(tab.set("Died · 10 rows", "competing"))
    assert (built.outcome.competing.sum(), built.spec.caveat) == (10, "")
    tab.go("data", **STEPS, **{"data/words": True}).set("Step", "Censor the competing event")
    built = confirmed(tab.click("Add this step"))
    assert (built.outcome.has_competing, built.spec.caveat) == (False, "if Died could not occur")
    assert confirmed(tab.set("The competing event is", "death")).spec.caveat == "if death could not occur"


def test_all_questions_stand_on_one_screen_and_can_be_answered_again(tab):
    frame = with_cells(with_cells(TABLE, "age", [999] * 4), "weight", ["<5"]).assign(size_FU=TABLE["age"] % 7)
    assert len(opened(tab, frame).app.warning) == 3
    for answer in (1, 0, 0):
        tab.set("What should be done?", answer)
    expected = cohort(frame, stray_text="missing", missing={"age": ["999"]}, exclude=["size_FU"])
    assert confirmed(tab.reload()).digest == expected.digest
    assert "size_FU" in confirmed(tab.set("Your answer", 1, nth=2)).predictors


def test_steps_are_added_and_removed(tab):
    frame = TABLE.assign(t2=TABLE["time"] / 2, s2=TABLE["age"] % 3)
    opened(tab, frame, **STEPS)
    for step, inputs in {
        "Keep only some rows": {"Column": "age", "Is": ">=", "Value": "40"},
        "Count a further endpoint as the event": {
            "Its time or date": "t2",
            "Its status": "s2",
            "The value if it happened": "2",
        },
        "Censor at a chosen time": {"Censor everyone at": "2,000"},
        "Merge or rename levels": {"Column": "town", "Levels": ["Zürich", "Bern, BE"], "Their new name": "city"},
        "Cut a number into bands": {"Column": "weight", "Bands begin at": "70; 80,5"},
    }.items():
        tab.set("Step", step)
        for label, value in inputs.items():
            tab.set(label, value)
        tab.click("Add this step")
    steps = {
        "or_events": [("t2", "s2", 2)],
        "stop_at": 2000,
        "merge": {"town": {"Zürich": "city", "Bern, BE": "city"}},
        "bands": {"weight": [70, 80.5]},
    }
    assert confirmed(tab.reload()).digest == cohort(frame, where=["age>=40"], **steps).digest
    assert confirmed(tab.click("Remove")).digest == cohort(frame, **steps).digest


def test_undo_takes_back_one_edit_and_a_new_second_table_forgets_the_old_ones(tab):
    state = tab.state.data
    opened(tab, TABLE, **{"data/columns": True})
    old = tab.upload(state.second, pd.DataFrame({"id": TABLE["patient_id"], "TP53": TABLE["weight"] % 3}))
    state.edits.set([Edit({name: False}, {}, old.digest) for name in ("age", "TP53", "weight")])
    tab.redraw().click("Undo my last change to the predictors")
    assert confirmed(tab).predictors.columns.tolist() == ["weight", "platelets", "town"]
    tab.upload(state.second, pd.DataFrame({"id": TABLE["patient_id"], "EGFR": TABLE["weight"] % 5}))
    assert confirmed(tab.redraw()).predictors.columns.tolist() == ["weight", "platelets", "town", "EGFR"]
