import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.explain.latent import latent_codes, latent_figure, reconstruction_figure, selection_figure
from survcore.stats.kaplan_meier import kaplan_meier
from tests.explain.cohorts import clinic, clinic_run, motion_run, run


def test_the_map_is_the_principal_plane_of_the_codes():
    codes = latent_codes(motion_run().model, motion_run().cohort.predictors)
    expected = PCA(2).fit_transform(codes.filter(like="code_"))
    np.testing.assert_allclose(codes[["map_x", "map_y"]].abs(), np.abs(expected), atol=1e-8)


@pytest.mark.parametrize(
    "colour",
    [
        pd.Series([1.0, np.nan] * 151, name="age"),
        pd.Series(["a", None] * 151, dtype="category"),
        pd.Series([str(number % 40) for number in range(302)], dtype="category"),
    ],
)
def test_every_patient_is_on_the_map_once_whatever_the_colour(colour):
    cohort = motion_run().cohort
    figure = latent_figure(latent_codes(motion_run().model, cohort.predictors), cohort.ids, colour)
    assert sorted(name for layer in figure.points for name in layer.ids) == sorted(cohort.ids)


def test_a_selection_gets_its_curve_but_no_test():
    outcome, selected = motion_run().cohort.outcome, np.arange(302) < 80
    figure = selection_figure(outcome, selected, CohortSpec(time="time", event="event"))
    np.testing.assert_allclose(figure.curves[0].y[1:-1], kaplan_meier(outcome[selected]).survival)
    assert "Log-rank" not in figure.note


def test_the_reconstruction_of_wide_data_follows_the_input():
    figure = reconstruction_figure(motion_run().model, motion_run().cohort.predictors.iloc[[0]])
    (points,) = figure.points
    assert f" {np.mean((points.x - points.y) ** 2) / np.mean(points.x**2):.0%} of" in figure.note
    assert len(points.x) == 1425
    assert np.corrcoef(points.x, points.y)[0, 1] > 0.3


def test_a_narrow_table_and_a_code_of_one_number_work_too():
    result = run(clinic(100), "autoencoder", settings={"latent_units": 1, "n_epochs": 3}, validation={"scheme": "none"})
    patients = result.cohort.predictors
    assert latent_codes(result.model, patients).columns.tolist() == ["code_1", "map_x", "map_y"]
    figure = reconstruction_figure(result.model, patients.iloc[[1]])
    assert figure.y.categories == result.model.encoder.names
    assert figure.points[0].x[0] == pytest.approx((patients.x0[1] - patients.x0.median()) / np.ptp(patients.x0))


def test_other_models_have_no_latent_space():
    with pytest.raises(InputError, match="no latent space"):
        latent_codes(clinic_run().model, clinic_run().cohort.predictors)
