import numpy as np
import pytest

from survcore.errors import InputError
from survcore.evaluation.assessment import c_index
from survcore.models.registry import MODELS
from survcore.models.tuning import is_tuned
from survcore.parallel import using
from survcore.progress import Cell
from survcore.runs.sweep import Sweep, run_sweep, spaced, sweep_figures, sweep_plan, sweepable, usual_range
from tests.explain.cohorts import clinic, clinic_run, run


def swept(result, sweep):
    events = []
    with using(workers=1):
        return run_sweep(result.cohort, result.plan, sweep, events.append), events


def test_a_cell_has_the_measures_of_a_run_with_its_settings():
    settings = {"n_epochs": 3, "alpha": 0.9, "dropout": 0.1}
    result = run(clinic(150), "autoencoder", settings=settings, validation={"folds": 3})
    sweep = Sweep(rows="alpha", row_values=(0.2, 0.9), columns="dropout", column_values=(0.1, 0.5, 0.7))
    cells, events = swept(result, sweep)
    assert [event for event in events if isinstance(event, Cell)] == cells
    assert events.index(cells[0]) < len(events) / 4
    held_out = result.held_out["autoencoder"]
    errors = [
        model.predictor.reconstruction_error(model.encoder.transform(result.cohort.predictors.iloc[fold.rows]))
        for fold, model in zip(held_out.folds, result.fold_models["autoencoder"], strict=True)
    ]
    c_map, error_map = (figure.heat_map for figure in sweep_figures("autoencoder", sweep, events))
    assert c_map.values[1, 0] == pytest.approx(c_index(held_out).estimate)
    assert error_map.values[1, 0] == pytest.approx(np.average(errors, weights=np.bincount(held_out.fold)))
    assert len(np.unique(error_map.values)) == 6
    assert c_map.values[c_map.marked] == c_map.values.max()


def test_a_cell_that_diverges_fails_alone():
    sweep = Sweep(rows="n_epochs", row_values=(20,), columns="learning_rate", column_values=(0.01, 1e12))
    cells, events = swept(clinic_run(), sweep)
    assert [list(cell.values) for cell in cells] == [["harrell_c"], []]
    (figure,) = sweep_figures("deepsurv", sweep, events)
    assert figure.heat_map.marked == (0, 0)
    assert "not a held-out result" in figure.note
    assert "diverged" in figure.note


def test_cells_neither_search_nor_resample():
    tuned = clinic_run().plan.but(tune=True, settings={"decay": {"low": 0, "high": 0.1}, "patience": 7})
    plan = sweep_plan(tuned.but(validation={"scheme": "bootstrap"}))
    assert not any(map(is_tuned, plan.full_settings().values()))
    assert (plan.settings, plan.validation.scheme) == ({"patience": 7}, "cv")


@pytest.mark.parametrize(
    ("name", "value", "words"), [("dropout", 0.1, "two different"), ("momentum", 7, "momentum must")]
)
def test_a_bad_sweep_is_refused_before_any_training(name, value, words):
    with pytest.raises(InputError, match=words):
        swept(clinic_run(), Sweep(rows="dropout", row_values=(0.1,), columns=name, column_values=(value,)))


@pytest.mark.parametrize("model", [name for name, each in MODELS.items() if each.sweep_axes])
def test_every_usual_range_gives_five_allowed_values(model):
    assert set(MODELS[model].sweep_axes) <= set(sweepable(model))
    for setting in sweepable(model).values():
        values = spaced(setting, *usual_range(model, setting), 5)
        assert len({setting.checked(value) for value in values}) == 5


def test_steps_follow_the_settings_scale():
    settings = sweepable("deepsurv")
    assert spaced(settings["learning_rate"], 1e-4, 1e-2, 3) == (1e-4, 1e-3, 1e-2)
    assert spaced(settings["dropout"], 0.52, 0.5, 3) == (0.5, 0.51, 0.52)
    assert spaced(settings["n_epochs"], 1, 2, 5) == (1, 2)
