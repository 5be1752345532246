"""The runs in `format_1/` were stored by release 0.1.0. They stand for what users have, and are never made again."""

from pathlib import Path

import pandas as pd

from tests.runs.cohorts import small_table

FOLDER = Path(__file__).parent / "format_1"
SETTINGS = {"deepsurv": {"hidden_layer_sizes": [6]}, "autoencoder": {"hidden_units": 8, "latent_units": 4}}


def predictions(result):
    """From the raw columns: each model's risk and survival, and the stored held-out risks."""
    table, columns = small_table(), {}
    for name, model in result.models.items():
        columns[f"{name}_risk"] = model.predict(table)
        columns[f"{name}_survival"] = model.survival(table, [50.0])[:, 0]
        fold, fold_model = result.held_out[name].folds[0], result.fold_models[name][0]
        columns[f"{name}_held_out"] = pd.Series(fold.score, fold.rows)
        columns[f"{name}_fold_model"] = fold_model.predict(table)
    return pd.DataFrame(columns, index=table.index).head(12).astype(float)
