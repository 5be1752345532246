"""The files that a run or an external validation leaves: in a folder, or all together in a ZIP."""

import json
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from survcore.evaluation.figures.groups import RISK_GROUPS, risk_groups
from survcore.evaluation.review import Review
from survcore.export.model_file import model_bytes
from survcore.export.print_figure import figure_bytes
from survcore.export.tables import csv_bytes, file_name
from survcore.figure import Figure
from survcore.files import write_atomically
from survcore.models.registry import YARDSTICK
from survcore.report.document import report_html
from survcore.report.findings import Findings, findings_of
from survcore.runs.result import Result
from survcore.stats.estimate import Estimate


def metrics(result: Result, horizon: float | None = None) -> dict[str, Any]:
    """The contents of metrics.json. Everything under "models" is from patients that the model never saw."""
    return _metrics(findings_of(result, horizon))


def write_outputs(result: Result, folder: str | Path) -> Findings:
    """Write model.survcore, plan.json, metrics.json and report.html, with the Cox model and its hazard ratios."""
    findings = findings_of(result)
    write_findings(findings, Path(folder))
    return findings


def write_findings(findings: Findings, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # The models go first, so that no fault in a figure can cost the training.
    for make in (_models, _documents):
        for name, content in make(findings).items():
            write_atomically(folder / name, content)


def bundle(findings: Findings) -> bytes:
    """A ZIP of all those files, every figure in every format, and the held-out predictions, which do hold IDs."""
    files = _models(findings) | _documents(findings)
    if findings.review.held_out:
        files["measures.csv"] = csv_bytes(findings.table())
        files["held-out-predictions.csv"] = csv_bytes(held_out_predictions(findings.review))
    for figure in findings.figures:
        if isinstance(figure, Figure):
            for kind in ("png", "svg", "pdf", "csv"):
                files[f"figures/{file_name(figure.title, kind)}"] = figure_bytes(figure, kind)
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def held_out_predictions(review: Review) -> pd.DataFrame:
    """One row for each time that a patient was held out. Log-risks are comparable only within a split."""
    held_out = review.main
    third = risk_groups(held_out)[np.searchsorted(held_out.patients, held_out.rows)]
    columns = {
        "id" if review.cohort.spec.id else "row": review.cohort.ids[held_out.rows],
        "split": pd.Categorical.from_codes(held_out.fold, [fold.label for fold in held_out.folds]),
        "time": held_out.observed.time,
        "event": held_out.observed.event.astype(int),
        "risk_group": pd.Categorical.from_codes(third, RISK_GROUPS),
    }
    for name in review.titles:
        columns[f"{name}_log_risk"] = review.held_out[name].log_risk
        columns[review.caveated(f"{name}_risk_at_{review.horizon:g}")] = review.held_out[name].risk(review.horizon)
    return pd.DataFrame(columns).iloc[np.argsort(held_out.rows, kind="stable")]


def _models(findings: Findings) -> dict[str, bytes]:
    if not findings.plan:
        return {"recalibrated.survcore": model_bytes(findings.recalibrated[0])} if findings.recalibrated else {}
    files = {"model.survcore": model_bytes(findings.model), "plan.json": findings.plan.to_json().encode()}
    if findings.cox and findings.model.name != YARDSTICK:
        files["cox.survcore"] = model_bytes(findings.cox)
    return files


def _documents(findings: Findings) -> dict[str, bytes]:
    numbers = json.dumps(_metrics(findings), indent=2, allow_nan=False)
    files = {"metrics.json": numbers.encode(), "report.html": report_html(findings)}
    if findings.hazard_ratios is not None:
        files["hazard-ratios.csv"] = csv_bytes(findings.hazard_ratios)
    return files


def _metrics(findings: Findings) -> dict[str, Any]:
    review, verdict = findings.review, findings.verdict
    found = {
        "patients": len(review.cohort),
        "events": review.cohort.outcome.events,
        "validation": findings.scheme,
        "horizon": review.horizon,
        "time_unit": review.cohort.spec.time_unit,
        "digest": review.cohort.digest,
        "verdict": {"text": str(verdict)} | {key: getattr(verdict, key) for key in ("ranking", "risks", "against_cox")},
        "models": {name: _plain(measures) for name, measures in review.measures.items()},
    }
    optional = {
        "caveat": review.caveat,
        "same_patients_as_training": review.seen,
        "c_difference_from_cox": review.gain and _numbers(review.gain),
        "optimism": {
            name: asdict(one) | {"corrected": one.corrected}
            for name, one in findings.optimism.items()
            if np.isfinite(one.corrected)
        },
        "recalibrated": findings.recalibrated and _plain(findings.recalibrated[1].measures["recalibrated"]),
    }
    return found | {key: value for key, value in optional.items() if value}


def _plain(measures: dict[str, Estimate]) -> dict[str, Any]:
    return {name: _numbers(estimate) for name, estimate in measures.items()}


def _numbers(estimate: Estimate) -> dict[str, Any]:
    return {key: value for key, value in asdict(estimate).items() if key != "reason" or value}
