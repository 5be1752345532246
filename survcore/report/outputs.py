"""The files that a run or an external validation leaves: in a folder, or all together in a ZIP."""

import json
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from survcore.export.model_file import model_bytes
from survcore.export.print_figure import figure_bytes
from survcore.export.tables import csv_bytes, file_name
from survcore.figure import Figure
from survcore.files import write_atomically
from survcore.models.registry import YARDSTICK
from survcore.report.document import report_html
from survcore.report.findings import Findings, findings_of
from survcore.report.numbers import held_out_predictions, metrics_of
from survcore.runs.result import Result


def metrics(result: Result, horizon: float | None = None) -> dict[str, Any]:
    """The contents of metrics.json. Everything under "models" is from patients that the model never saw."""
    return metrics_of(findings_of(result, horizon))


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


def _models(findings: Findings) -> dict[str, bytes]:
    if not findings.plan:
        return {"recalibrated.survcore": model_bytes(findings.recalibrated[0])} if findings.recalibrated else {}
    files = {"model.survcore": model_bytes(findings.model), "plan.json": findings.plan.to_json().encode()}
    if findings.cox and findings.model.name != YARDSTICK:
        files["cox.survcore"] = model_bytes(findings.cox)
    return files


def _documents(findings: Findings) -> dict[str, bytes]:
    numbers = json.dumps(metrics_of(findings), indent=2, allow_nan=False)
    files = {"metrics.json": numbers.encode(), "report.html": report_html(findings)}
    if findings.hazard_ratios is not None:
        files["hazard-ratios.csv"] = csv_bytes(findings.hazard_ratios)
    return files
