import numpy as np

from survcore.progress import Epoch, Step, Trial
from survcore.runs.history import history_figures, history_of, progress_of, trials_figure, trials_of


def test_the_cox_term_has_its_own_figure_only_beside_a_reconstruction():
    events = [Step("Training", 0, 1), Epoch(1, 9, {"loss": 3, "cox": 3}), Epoch(2, 9, {"loss": 2, "validation_c": 0.6})]
    history = history_of(events)
    np.testing.assert_equal(history["validation_c"], [np.nan, 0.6])
    assert [figure.title for figure in history_figures(history)] == ["Loss", "C-index"]
    figures = history_figures(history | {"reconstruction": [1, 0.5]})
    assert [figure.title for figure in figures[2:]] == ["Survival term", "Reconstruction term"]


def test_a_trial_that_trains_on_is_drawn_once_with_its_latest_score():
    states = [(1, 0.6, "screened"), (0, 0.5, "screened"), (2, None, "failed"), (1, 0.7, "complete")]
    figure = trials_figure(trials_of([Trial(number, 3, {}, 20, score, state) for number, score, state in states]))
    assert [(list(layer.x), list(layer.y)) for layer in figure.points] == [([1], [0.5]), ([2], [0.7])]
    assert figure.note.startswith("1 diverged")


def test_an_epoch_counts_as_part_of_the_step_under_way():
    events = [Step("Training", 1, 4), Epoch(5, 10, {"loss": 1.0})]
    assert progress_of(events) == (0.375, "Training: epoch 5")
