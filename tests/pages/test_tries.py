"""Sliders that answer."""

from pages.ui.data.cohort import cohort_to_train_on, settle
from pages.ui.train.settings import use_settings
from pages.ui.train.tries import MOST_EARLIER
from survcore.data.spec import CohortSpec
from survcore.evaluation.assessment import c_index
from survcore.runs.history import history_figures
from survcore.runs.tries import distinguishing_labels, with_earlier_curves
from tests.runs.cohorts import small_cohort, small_plan, small_table

SWITCH = "Retrain when a slider is released"


def test_runs_are_labelled_by_the_settings_in_which_they_differ():
    cohort = small_cohort()
    plans = [small_plan(cohort, {"dropout": 0.1}), small_plan(cohort, {"dropout": 0.4})]
    assert distinguishing_labels(plans) == ["dropout 0.1", "dropout 0.4"]
    assert distinguishing_labels([plans[0], plans[0].but(seed=2), plans[0].but(model="cox", settings={})]) == [
        "DeepSurv, seed 0",
        "DeepSurv, seed 2",
        "Cox",
    ]


def test_sliders_start_trials_that_are_compared_and_do_not_pile_up(tab):
    tab.upload(tab.state.data, small_table(), "ward.csv")
    settle(tab.ws, CohortSpec(time="time", event="event"))
    use_settings(tab.state.train, "deepsurv", {"n_epochs": 5, "time_varying": False})
    tab.state.train.validation[cohort_to_train_on(tab.ws).source].scheme.set("holdout")
    tab.go("train").set("Dropout", 0.05)
    assert not tab.ws.store.runs()
    tab.set(SWITCH, True).click("Keep this run")
    kept = tab.ws.run
    tab.set("Dropout", 0.3)
    trial = tab.ws.run
    assert trial.plan().settings["dropout"] == 0.3
    rows = tab.app.table[0].value.map(lambda cell: cell.replace("\\", "").replace("\xa0", " "))
    assert rows[["Run", "Settings"]].to_numpy().tolist() == [["Trial run 2", "dropout 0.3"], ["Run 1", "dropout 0.05"]]
    assert rows.iloc[:, 2].tolist() == [f"{c_index(run.result().held_out['deepsurv']):.3f}" for run in (trial, kept)]
    assert "flatters a little" in tab.text
    figures, earlier = history_figures(trial.result().history), {"before": kept.result()}
    other_scale = trial.plan().but(settings={"batch_size": 16})
    assert [len(figure.curves) for figure in with_earlier_curves(figures, other_scale, earlier)] == [2, 2]
    loss = with_earlier_curves(figures, trial.plan(), earlier)[0].curves[-1]
    assert (loss.name, loss.dashed, loss.y.tolist()) == ("before", True, kept.result().history["validation_loss"])

    tab.set("Dropout", 0.05)
    assert (tab.ws.run, len(tab.ws.store.runs())) == (kept, 2)
    unfinished = tab.ws.store.create("Under way", kept.cohort(), kept.plan().but(seed=1), trial=True)
    tab.state.run.set(unfinished.id)
    for step in range(MOST_EARLIER + 2):
        tab.set("Dropout", (40 + step) / 100)
    assert not unfinished.exists()
    assert len(tab.ws.files.trials()) == MOST_EARLIER + 1
    assert [button.label for button in tab.go("runs").app.button].count("Open") == 1
    tab.ws.delete(kept)
    assert (tab.ws.store.runs(), tab.ws.files.uploads.all()) == ([], [])
