"""Write the stored runs of `format_1/`, from simulated patients: `python -m tests.runs.make_format_1`.

They stand for what users have on disk, so they are never made again once a release has written format 1.
"""

import shutil
from pathlib import Path

import pandas as pd

from survcore.progress import silent
from survcore.service.store import Store
from survcore.service.worker import carry_out
from tests.runs.cohorts import small_cohort, small_plan, small_table

FOLDER = Path(__file__).parent / "format_1"
SETTINGS = {"deepsurv": {"hidden_layer_sizes": [6]}, "autoencoder": {"hidden_units": 8, "latent_units": 4}}


def predictions(result):
    """From the raw columns: each model's risk and survival, and the stored held-out risks."""
    table, columns = small_table(), {}
    for name, model in result.models.items():
        columns[f"{name}_risk"] = model.predict(table)
        columns[f"{name}_survival"] = model.survival(table, [50.0])[:, 0]
        fold, fold_model = result.held_out[name].folds[0], result.fold_models[name][0]
        columns[f"{name}_held_out"] = pd.Series(fold.log_risk, fold.rows)
        columns[f"{name}_fold_model"] = fold_model.predict(table)
    return pd.DataFrame(columns, index=table.index).head(12).astype(float)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    cohort = small_cohort()
    for model, settings in SETTINGS.items():
        run = Store(FOLDER).create(f"A simulated {model} run", cohort, small_plan(cohort, settings, model=model))
        carry_out(run, silent)
        predictions(run.result()).to_csv(FOLDER / f"{model}.csv", index=False, float_format="%.7g")
