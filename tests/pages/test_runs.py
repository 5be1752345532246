"""Which run a page is about, and what deleting one takes along."""

import json
import shutil
from pathlib import Path

import pytest

import survcore
from pages.ui.data.cohort import settle
from survcore.data.spec import CohortSpec
from survcore.export.model_file import model_bytes
from survcore.parallel import using
from survcore.service.store import Store
from survcore.service.uploads import Uploads
from survcore.service.user_files import UserFiles
from tests.pages.dashboard import Tab, keep_result
from tests.runs.cohorts import small_cohort, small_plan, small_table

SPEC = CohortSpec(time="time", event="event")


@pytest.fixture(scope="module")
def result():
    with using(workers=1):
        return survcore.run(small_table(), small_plan(small_cohort(), {"dropout": 0.45}, seed=7))


def take_table(tab, frame, name):
    upload = tab.upload(tab.state.data, frame, name)
    settle(tab.ws, SPEC)
    return upload


def train_cox(tab):
    tab.state.train.model.set("cox")
    tab.go("train").click("Train")
    return tab.ws.run


def uploads(tab):
    return [upload.name for upload in tab.ws.files.uploads.all()]


def test_a_run_is_tied_only_to_the_uploads_that_it_came_from(tab, result):
    tab.upload(tab.state.validate, small_table(), "ward.csv")
    tab.upload(tab.state.model.file, model_bytes(result.model), "sent.survcore")
    tab.take_example()
    example = train_cox(tab)
    take_table(tab, small_table(90), "other.csv")
    before = tab.ws.files.workspaces.read(tab.ws.name)
    tab.ws.delete(example)
    assert uploads(tab) == ["other.csv", "sent.survcore", "ward.csv"]
    assert tab.ws.files.workspaces.read(tab.ws.name) == {key: value for key, value in before.items() if key != "run"}

    tab.take_example()
    train_cox(tab)
    take_table(tab, small_table(), "ward.csv")
    train_cox(tab)
    assert "So does “ward.csv”" in tab.go("runs").click("Delete").text
    tab.ws.delete(tab.ws.run)
    assert uploads(tab) == ["sent.survcore"]


def test_a_replaced_upload_goes_unless_it_is_in_use_and_any_can_be_removed_alone(tab):
    take_table(tab, small_table(60), "wrong.csv")
    tab.go("data").click("Use another file")
    assert uploads(tab) == []
    take_table(tab, small_table(), "trained.csv")
    train_cox(tab)
    Tab("b" * 12).state.validate.upload.set(take_table(tab, small_table(70), "shown.csv").digest)
    take_table(tab, small_table(80), "last.csv")
    assert uploads(tab) == ["last.csv", "shown.csv", "trained.csv"]
    tab.go("runs").click("Remove", 2)
    assert uploads(tab) == ["last.csv", "shown.csv"]
    assert "Run 1: Cox" in tab.go("results").text


def test_an_opened_run_brings_its_own_patients_and_sliders_and_names_what_is_shown(tab, result):
    run = keep_result(tab.ws.store, result, "Ward 7")
    tab.take_example("gbsg2")
    tab.state.train.settings["deepsurv"].values["dropout"].set(0.1)
    tab.state.run.set(run.id)
    assert "“Run 1: Ward 7” learnt from other data" in tab.go("train").text
    assert "See the results" not in [button.label for button in tab.app.button]

    assert "**Run 1: Ward 7**" in tab.go("runs").click("Open").text
    assert "120 patients" in tab.go("train", advanced=True).text
    assert (tab.widget("Dropout").value, tab.widget("Seed").value, tab.widget("Folds").value) == (0.45, "7", "2")
    assert tab.go("results").download("Model").name == "run-1-ward-7_model.survcore"
    assert survcore.load_model(tab.download("More", pick="Cox model").contents).name == "cox"
    calculator = tab.download("More", pick="Cox calculator").contents
    assert (b"This is the Cox model" in calculator, b"DeepSurv" in calculator) == (True, False)
    plan = tab.go("research", **{"research/tab": "Repeat in code"}).download("Plan")
    assert f"--plan {plan.name}" in tab.text
    assert "Search" not in [each.label for each in tab.app.tabs]
    assert [box.label for box in tab.app.text_input] == ["Your table"]
    assert "**Run 1: Ward 7**" in tab.text


def test_a_new_tab_offers_the_way_back_until_it_is_used(tab, result):
    assert not [button for button in tab.go("data").app.button if button.key == "carry-on"]
    tab.show(result, name="Ward 7")
    fresh = Tab("c" * 12).go("results")
    assert "no trained model" in fresh.text
    fresh.app.button("carry-on").click()
    assert "**Run 1: Ward 7**" in fresh.redraw().text
    assert not [button for button in fresh.app.button if button.key == "carry-on"]


def test_only_a_run_that_could_succeed_offers_resume(tab):
    cohort = small_cohort()
    hopeless = small_plan(cohort, validation={"scheme": "column", "column": "no such column"})
    tab.ws.start(cohort, (), hopeless)
    assert "failed" in tab.go("runs").text
    assert "Resume" not in [button.label for button in tab.app.button]
    tab.ws.cancel(tab.ws.store.create("Stopped", cohort, small_plan(cohort)))
    assert [button.label for button in tab.redraw().app.button].count("Resume") == 1


@pytest.mark.parametrize("joined", [False, True])
def test_a_released_run_is_numbered_and_deletes_only_its_own_uploads(tmp_path, joined):
    shutil.copytree(Path(__file__).parents[1] / "runs/format_1", tmp_path, dirs_exist_ok=True)
    store, table = Store(tmp_path), small_table()
    uploads = Uploads(tmp_path / "uploads")
    frames = {"ward.csv": table.drop(columns="marker") if joined else table, "elsewhere.csv": table[["age", "time"]]}
    frames["genes.csv"] = table[["marker", "stage"]]
    digests = [uploads.keep(name, frame.to_csv(index=False).encode()).digest for name, frame in frames.items()]
    digests.append(uploads.keep("sent.survcore", b"PK\3\4 not a table").digest)
    newer, older = store.runs()
    for run in (newer, older):  # As 0.1 left them: each claims every upload in the tab, but only one came from any.
        record = json.loads((run.folder / "run.json").read_text())
        (run.folder / "run.json").write_text(json.dumps(record | {"uploads": digests}))
    description = json.loads((newer.folder / "cohort/cohort.json").read_text())
    description["plain"]["name"] = "ward.csv"
    (newer.folder / "cohort/cohort.json").write_text(json.dumps(description))
    (tmp_path / "workspaces").mkdir()
    flat = {"run": older.id, "data.upload": digests[0], "data.outcome.values.1f": ["Ada Byron"]}
    (tmp_path / "workspaces/tab.json").write_text(json.dumps(flat))

    files = UserFiles(store)
    assert [run.record().short_title for run in store.runs()] == ["Run 2", "Run 1"]
    assert len(older.result().cohort) == older.record().patients
    files.delete_run(newer)
    left = {upload.name for upload in files.uploads.all()}
    assert left == {"elsewhere.csv", "sent.survcore", *([] if joined else ["genes.csv"])}
    assert json.loads((tmp_path / "workspaces/tab.json").read_text()) == {"run": older.id}
