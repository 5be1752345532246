"""Which items of the TRIPOD+AI checklist a report covers, and what only its author can add."""

import pandas as pd

from survcore.report.findings import Findings


def checklist(findings: Findings, equation_printed: bool = False) -> pd.DataFrame:
    """Items 1 to 27, in our own short words. An item with both last columns empty does not apply."""

    def either(covered: bool, where: str, otherwise: str = "") -> tuple[str, str]:
        return (where, "") if covered else ("", otherwise)

    judged, developed = bool(findings.review.held_out), findings.plan is not None
    clustered = findings.scheme == "column" and len(findings.review.main.folds) > 1
    updated = findings.recalibrated is not None
    subgroups = "Subgroup figure" if judged else ""
    items = [
        ("1–4", "Title, abstract, background, objectives", "", "All"),
        ("5, 6", "Data source, dates, setting, eligibility, treatments", "", "All"),
        ("7", "Data preparation", "Patients; Methods", "Any cleaning before the file was read"),
        ("8", "Outcome", "Methods", "Its clinical definition, who assessed it, and blinding"),
        ("9", "Predictors", "Methods", "Why they were chosen, and how and when they were measured"),
        ("10", "Sample size", "Patients", "How the size was arrived at"),
        ("11", "Missing data", "Patients; Methods", "Why values are missing"),
        ("12a–c", "Use of the data, model building", *either(developed, "Methods; Settings")),
        ("12d, 23b", "Differences between centres", *either(clustered, "Split figure", "If there are centres")),
        ("12e, 12g", "Measures, and how predictions were made", *either(judged, "Methods", "Validate the model")),
        ("12f, 24", "Model updating", *either(updated, "Methods; Measures")),
        ("13", "Class imbalance", *either(developed, "Methods")),
        ("14", "Fairness", subgroups, "Which groups matter, and what was done for them"),
        ("15", "Model output", "Methods" if developed else "", "Any thresholds for action" if developed else ""),
        ("16, 20c", "Training against evaluation data", "", "Differences in setting and patients"),
        ("17–19", "Ethics, open science, patient involvement", "", "All; the plan file can be shared as code"),
        ("20a, 20b", "Patient flow and characteristics", "Patients", "Exclusions before the file was made; key dates"),
        ("21", "Patients and events in each analysis", "Patients; Measures", ""),
        ("22", "The full model", *_full_model(findings, equation_printed)),
        ("23a", "Performance, with intervals", *either(judged, "Measures; Figures", "Validate the model")),
        ("25–27", "Interpretation, limitations, use in care", "", "All; the verdict is a start"),
    ]
    rows = [(item, topic, where or ("" if add else "Does not apply"), add) for item, topic, where, add in items]
    return pd.DataFrame(rows, columns=["Item", "Topic", "Covered here", "For the author to add"])


def _full_model(findings: Findings, equation_printed: bool) -> tuple[str, str]:
    """Covered only if a reader can work out the judged model's own risks from the report."""
    if equation_printed and findings.model is findings.cox:
        return "The Cox model in full; Settings", ""
    return "", "Where the model file, or the calculator made from it, can be obtained"
