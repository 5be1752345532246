"""How release 0.1.0 wrote the files in this folder. They stand for what users have, and are never made again."""

from pathlib import Path

import numpy as np
import pandas as pd

from survcore import CohortSpec, Plan, run, save_model
from survcore.data.new_patients import external_cohort
from survcore.report.findings import external_findings
from survcore.report.outputs import metrics

FOLDER = Path(__file__).parent
PLANS = {
    "cox": {"model": "cox"},
    "selu": {"settings": {"activation": "selu", "hidden_layer_sizes": [4], "blend": False}},
    "autoencoder": {"model": "autoencoder", "settings": {"hidden_units": 4, "blend": True, "n_epochs": 3}},
}

rng = np.random.default_rng(0)
table = pd.DataFrame({"age": rng.normal(60, 10, 120).round(), "nodes": rng.geometric(0.25, 120) - 1})
table["months"] = (rng.exponential(40 * np.exp((60 - table.age) / 12 - table.nodes / 8)) + 1).round(1)
table["status"] = rng.choice(["died", "alive", "transplant"], 120, p=[0.7, 0.2, 0.1])
table.to_csv(FOLDER / "patients.csv", index=False)
spec = CohortSpec(time="months", event="status", event_values=["died"])
expected = {}
for name, choices in PLANS.items():
    result = run(table, Plan(cohort=spec, validation={"scheme": "cv", "folds": 2}, **choices))
    (FOLDER / f"{name}.json").write_text(result.plan.to_json())
    other = external_cohort(table[:70], result.model.spec.for_another_table(), result.model.encoder)
    model = external_findings(result.model, other, recalibration="slope").recalibrated[0]
    save_model(model, FOLDER / f"{name}.survcore")
    measures = metrics(result)["models"][result.plan.model]
    expected[name] = {"c": measures["harrell_c"]["estimate"], "brier": measures["brier"]["estimate"]}
    expected[name] |= {"risk": model.predict(table)[0], "survival": model.survival(table, [12])[0, 0]}
pd.DataFrame(expected).to_csv(FOLDER / "expected.csv")
