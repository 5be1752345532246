import numpy as np
import pytest

from survcore.evaluation.assessment import c_index
from survcore.progress import Trial
from survcore.runs.compare import differing_settings, measures_table, paired_differences, paired_table, training_figures
from survcore.runs.search_review import setting_importance, setting_importance_figure, trials_table
from tests.explain.cohorts import clinic, clinic_run, run


def test_runs_on_the_same_splits_are_paired_and_only_their_differences_listed():
    results = {"A": clinic_run(), "B": run(clinic(), spec={"exclude": ["x0"]}, settings={"n_epochs": 11})}
    differing = differing_settings(results)
    assert set(differing.index) == {"Data", "Epochs", "Predictors that not all have"}
    assert differing.loc["Predictors that not all have", "A"] == "x0"
    first, second = (c_index(result.held_out["deepsurv"]) for result in results.values())
    assert measures_table(results).loc["Harrell’s C"].tolist() == [f"{first:.3f}", f"{second:.3f}"]
    difference = paired_differences(results)["A", "B"]
    assert difference.estimate == pytest.approx(first.estimate - second.estimate)
    assert difference.low > 0
    paired, brier = paired_table(results).iloc[0], measures_table(results).loc["Integrated Brier score"]
    assert (paired["Difference"], paired["Harrell’s C"]) == ("A less B", f"{difference:+.3f}")
    gap = float(brier["A"].split()[0]) - float(brier["B"].split()[0])
    assert float(paired["Integrated Brier score"].split()[0]) == pytest.approx(gap, abs=1.1e-3)
    assert [curve.colour for curve in training_figures(results)[0].curves] == [0, 0, 1, 1]
    assert not training_figures(results)[0].note


def test_losses_on_different_scales_are_said_to_be():
    short = {"settings": {"n_epochs": 2}, "validation": {"scheme": "none"}}
    loss, *terms = training_figures({"A": clinic_run(), "B": run(clinic(100), "autoencoder", **short)})
    assert "not their heights" in loss.note
    assert not any(figure.note for figure in terms)


def test_other_runs_are_not_paired():
    other_times = clinic().assign(time=lambda table: table["time"].to_numpy()[::-1])
    others = {
        "same splits": run(clinic(), "cox", seed=1),
        "different patients": run(other_times, "cox"),
        "not validated": run(clinic(), "cox", validation={"scheme": "none"}),
    }
    results = {"A": clinic_run()} | others
    for words in others:
        assert words in paired_differences(results)["A", words].reason
    assert measures_table(results).loc["IPA", "not validated"] == "not validated"
    assert differing_settings(results).loc["Model"].tolist() == ["DeepSurv", "Cox", "Cox", "Cox"]


@pytest.mark.parametrize("matters", ["dropout", "hidden_layer_sizes"])
def test_the_setting_that_moved_the_score_ranks_first(matters):
    rng, trials = np.random.default_rng(0), []
    for number in range(30):
        settings = {"dropout": rng.random(), "decay": rng.random(), "hidden_layer_sizes": [[], [8], [8, 8]][number % 3]}
        gain = settings["dropout"] if matters == "dropout" else len(settings["hidden_layer_sizes"]) == 1
        trials.append(Trial(number, 31, settings, 20, 0.6 + 0.1 * gain + rng.normal(0, 0.005), "screened"))
    shares = setting_importance(trials)
    assert shares[matters] > 0.7
    assert sum(setting_importance_figure("deepsurv", shares).bars[0].x) == pytest.approx(1)
    assert trials_table(trials)["validation_c"].is_monotonic_decreasing
    assert setting_importance(trials[:3]).empty
