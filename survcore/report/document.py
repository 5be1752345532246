"""The report: one HTML file that needs no network, and holds no IDs or patient rows."""

import json
from base64 import b64encode
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from survcore.data.summary import MOST_DESCRIBED, baseline_table, enough_events
from survcore.evaluation.figures.over_time import proportionality_note, proportionality_table
from survcore.evaluation.figures.risk_groups import risk_group_table
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.ratios.display import as_text, ratio_notes
from survcore.evaluation.review import Review
from survcore.export.print_figure import figure_bytes
from survcore.figure import Figure
from survcore.messages import listing
from survcore.models.registry import MODELS
from survcore.models.training.settings import SEARCH_SETTINGS
from survcore.models.tuning import is_tuned
from survcore.parallel import map_on_running_helpers
from survcore.report.cohorts import cohorts_side_by_side
from survcore.report.findings import Findings
from survcore.report.methods import methods
from survcore.report.printed_cox.section import nomogram_of, printed_cox
from survcore.report.tripod import checklist


def report_html(findings: Findings) -> bytes:
    """The contents of report.html."""
    cohort, ratios = findings.review.cohort, findings.ratios
    drawn = [one for one in findings.figures if isinstance(one, Figure)]
    printed, nomogram = printed_cox(findings), nomogram_of(findings)
    # The nomogram takes longest, so it goes first.
    in_turn = drawn if isinstance(nomogram, str) else [nomogram, *drawn]
    pictures = dict(zip(in_turn, map_on_running_helpers(_picture, in_turn), strict=True))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.loader = FileSystemLoader(Path(__file__).parent)
    template = environment.get_template("report.html.jinja")
    return template.render(
        findings=findings,
        cohort=cohort,
        patient_notes=_patient_notes(findings),
        baseline=baseline_table(cohort),
        both_cohorts=None if findings.plan else cohorts_side_by_side(findings.model, cohort),
        risk_groups=risk_group_table(findings.review) if findings.review.held_out else None,
        proportionality=_proportionality(findings.review),
        methods=methods(findings),
        figures=[(one, pictures[one]) for one in drawn],
        not_drawn=[one for one in findings.figures if isinstance(one, str)],
        ratios=None if ratios is None else as_text(ratios),
        ratios_notes=ratio_notes(ratios) if ratios else [],
        printed=printed,
        nomogram=nomogram if isinstance(nomogram, str) else (nomogram, pictures[nomogram]),
        settings=_settings(findings),
        record=_record(findings),
        checklist=checklist(findings, equation_printed=not isinstance(printed, str)),
    ).encode()


def _proportionality(review: Review) -> tuple[pd.DataFrame, str] | None:
    try:
        return proportionality_table(review), proportionality_note(review)
    except NotEstimable:
        return None


def _picture(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(figure_bytes(figure, "svg")).decode()


def _patient_notes(findings: Findings) -> list[str]:
    cohort = findings.review.cohort
    notes = list(cohort.notes)
    if cohort.left_out:
        notes.append(f"Columns not used as predictors: {listing(cohort.left_out, 30)}.")
    if findings.plan:
        size = enough_events(cohort)
        notes.append(
            f"For {size.parameters:,} predictor terms, Riley’s criteria ask for at least {size.patients_needed:,} "
            f"patients, which this cohort {'meets' if size.enough else 'does not meet'}."
        )
    if cohort.predictors.shape[1] > MOST_DESCRIBED:
        notes.append(f"The table below describes the first {MOST_DESCRIBED} predictors.")
    return notes


def _settings(findings: Findings) -> pd.DataFrame:
    used, asked = findings.model.settings, findings.plan.settings if findings.plan else {}
    rows = []
    unused = () if any(map(is_tuned, asked.values())) else SEARCH_SETTINGS
    for setting in (each for each in MODELS[findings.model.name].settings if each not in unused):
        value, space = used[setting.name], asked.get(setting.name)
        shown = "automatic" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
        rows.append((setting.label, setting.name, shown, json.dumps(space) if isinstance(space, dict) else ""))
    table = pd.DataFrame(rows, columns=["Setting", "Name", "Value", "Searched over"])
    return table if table["Searched over"].any() else table.iloc[:, :3]


def _record(findings: Findings) -> pd.DataFrame:
    rows = {
        "Seed": str(findings.model.seed),
        "Digest of the data (SHA-256)": findings.review.cohort.digest,
        "Versions": ", ".join(f"{name} {version}" for name, version in findings.versions.items()),
    }
    return pd.DataFrame({"Record": list(rows), "Value": list(rows.values())})
