"""The files that a run or an external validation leaves: in a folder, or all together in a ZIP."""

import json
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from survcore.export.destination import METRICS, TRAINING, VALIDATION, write_folder
from survcore.export.model_file import model_bytes
from survcore.export.print_figure import figure_bytes
from survcore.export.tables import csv_bytes, csv_for_programs, file_name
from survcore.figure import Figure
from survcore.models.registry import YARDSTICK
from survcore.report.document import report_html
from survcore.report.findings import Findings, findings_of
from survcore.report.numbers import held_out_predictions, metrics_of
from survcore.report.printed_cox.section import nomogram_of
from survcore.runs.result import Result


def metrics(result: Result, horizon: float | None = None) -> dict[str, Any]:
    """The contents of metrics.json. Everything under "models" is from patients that the model never saw.

    Parameters
    ----------
    result : a finished run, from `survcore.run`
    horizon : the time at which risks are judged; the plan's by default. Nothing is trained again.

    Examples
    --------
    >>> metrics(result)["models"]["deepsurv"]["harrell_c"]["estimate"]  # doctest: +SKIP
    """
    return metrics_of(findings_of(result, horizon))


def write_outputs(result: Result, folder: str | Path) -> Findings:
    """Write the files of `survcore fit`, all of them or none.

    Parameters
    ----------
    result : a finished run, from `survcore.run`
    folder : made if missing. It gets model.survcore, plan.json, metrics.json and report.html, with the Cox model and
        its hazard ratios. An earlier run's files there are replaced, and files with other names stay.

    Returns
    -------
    The findings that were written.

    Raises
    ------
    InputError : if the folder can't be written to, or holds a validation or someone's own file under such a name

    Examples
    --------
    >>> print(write_outputs(result, "gbsg2").summary())  # doctest: +SKIP
    """
    findings = findings_of(result)
    write_findings(findings, folder)
    return findings


def write_findings(findings: Findings, folder: str | Path) -> None:
    """As `write_outputs`, for a run's findings at any horizon or those of an external validation.

    Parameters
    ----------
    findings : from `survcore.findings_of` or `survcore.validate`
    folder : made if missing; it may hold earlier findings of the same kind, which are replaced

    Examples
    --------
    >>> write_findings(findings_of(result, horizon=365), "one-year")  # doctest: +SKIP
    """
    write_folder(Path(folder), TRAINING if findings.plan else VALIDATION, _models(findings) | _documents(findings))


def bundle(findings: Findings) -> bytes:
    """A ZIP of all those files, every figure in every format, and the held-out predictions, which do hold IDs."""
    files = _models(findings) | _documents(findings)
    if findings.review.held_out:
        files["measures.csv"] = csv_bytes(findings.table())
        files["held-out-predictions.csv"] = csv_bytes(held_out_predictions(findings.review))
    for figure in (*findings.figures, nomogram_of(findings)):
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
    models = {"model.survcore": findings.model}
    if findings.cox and findings.model.name != YARDSTICK:
        models["cox.survcore"] = findings.cox
    files = {name: model_bytes(model) for name, model in models.items()}
    return files | {"plan.json": findings.plan.to_json().encode()}


def _documents(findings: Findings) -> dict[str, bytes]:
    numbers = json.dumps(metrics_of(findings), indent=2, allow_nan=False)
    files = {METRICS: numbers.encode(), "report.html": report_html(findings)}
    if findings.hazard_ratios is not None:
        files["hazard-ratios.csv"] = csv_for_programs(findings.hazard_ratios)
    return files
