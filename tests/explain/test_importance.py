from dataclasses import replace

import numpy as np
import pytest

from survcore.data.simulated import risk_region
from survcore.errors import InputError
from survcore.explain.importance import importance_figure, permutation_importance, saliency, saliency_figure
from survcore.explain.patient import typical_patient
from survcore.explain.unseen import unseen_patients
from tests.explain.cohorts import MOTION_POINTS, clinic, clinic_run, motion_run, run, table_of
from tests.reference import simulate


@pytest.mark.parametrize("name", ["deepsurv", "cox"])
def test_the_true_columns_come_first(name):
    table = permutation_importance(clinic_run(), name)
    assert set(table["column"][:3]) == {"x0", "x1", "stage"}
    assert (table["low"][:3] > 0).all()
    assert (table["importance"][3:].abs() < 0.015).all()
    assert importance_figure(clinic_run().model, table).y.categories == table["column"].tolist()


def test_noise_that_a_network_has_memorised_is_not_important():
    memorising = {"early_stopping": False, "calibrate": False, "dropout": 0, "n_members": 1, "n_epochs": 200}
    result = run(table_of(*simulate(150, 6, truth=lambda x: 0 * x[:, 0])), settings=memorising)
    assert abs(permutation_importance(result)["importance"].mean()) < 0.03
    having_seen_everyone = replace(
        result.held_out["deepsurv"],
        folds=[
            replace(fold, prediction=result.model.prediction(result.cohort.predictors.iloc[fold.rows]))
            for fold in result.held_out["deepsurv"].folds
        ],
    )
    leaky = replace(result, held_out={"deepsurv": having_seen_everyone}, fold_models={"deepsurv": [result.model] * 5})
    assert permutation_importance(leaky)["importance"].mean() > 0.05


@pytest.mark.parametrize(
    "validation", [{"scheme": "cv", "folds": 8}, {"scheme": "bootstrap", "resamples": 7}, {"scheme": "holdout"}]
)
def test_each_patient_is_judged_once_by_a_model_that_held_them_out(validation):
    result = run(clinic(200), "cox", validation=validation)
    held_out, models = unseen_patients(result, None, most=30)
    assert len(held_out.rows) == len(set(held_out.rows)) == 30
    originals = {fold.label: set(fold.rows) for fold in result.held_out["cox"].folds}
    for fold, model in zip(held_out.folds, models, strict=True):
        assert set(fold.rows) <= originals[fold.label]
        np.testing.assert_allclose(model.predict(result.cohort.predictors.iloc[fold.rows]), fold.score)


def test_without_validation_there_is_no_importance():
    with pytest.raises(InputError, match="not validated"):
        permutation_importance(motion_run())


@pytest.mark.parametrize("name", ["autoencoder", "cox"])
def test_saliency_finds_the_planted_region_of_the_motion_cohort(name):
    table = saliency(motion_run().models[name], motion_run().cohort.predictors)
    region = risk_region(MOTION_POINTS)
    assert len(region) < 0.1 * len(table)
    assert table["column"][: len(region)].isin(region).mean() > 0.5
    assert saliency_figure(motion_run().model, table).note == "The top 20 of 1,425 columns."


def test_saliency_of_a_straight_model_is_its_coefficient_per_standard_deviation():
    result = run(clinic(), "cox", settings={"splines": False}, validation={"scheme": "none"})
    model, patients = result.model, result.cohort.predictors
    low, high = (model.predict(typical_patient(model, {"x0": value}))[0] for value in (0, 1))
    table = saliency(model, patients).set_index("column")
    assert table.loc["x0"].tolist() == pytest.approx([(high - low) * patients["x0"].std(ddof=0)] * 2, rel=1e-4)
    assert np.isnan(table.loc["stage", "slope"])


def test_saliency_bars_show_which_way_a_column_moves_the_risk():
    figure = saliency_figure(clinic_run().model, saliency(clinic_run().model, clinic_run().cohort.predictors))
    sides = {figure.y.categories[int(place)]: bars.name for bars in figure.bars for place in bars.y}
    assert [sides[name] for name in ("x0", "x1", "stage")] == ["Risk rises with it", *["No one direction"] * 2]
    assert len(sides) == len(figure.y.categories)
