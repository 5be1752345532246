"""Which items of the TRIPOD+AI checklist a report covers, and what only its author can add."""

import pandas as pd

from survcore.evaluation.baseline_columns import DEMOGRAPHIC
from survcore.evaluation.figures.subgroups import usual_subgroups
from survcore.figure import Figure
from survcore.report.findings import Findings


def checklist(findings: Findings, equation_printed: bool = False) -> pd.DataFrame:
    """Items 1 to 27, in our own short words. An item with both last columns empty does not apply."""

    def either(covered: bool, where: str, otherwise: str = "", rest: str = "") -> tuple[str, str]:
        return (where, rest) if covered else ("", otherwise)

    review, developed = findings.review, findings.plan is not None
    drawn = {
        name for name, one in zip(findings.figure_makers(), findings.figures, strict=True) if isinstance(one, Figure)
    }
    measured = bool(review.held_out) and review.measures[review.name]["harrell_c"].estimate is not None
    demographic = "Subgroups" in drawn and any(name.lower() in DEMOGRAPHIC for name in usual_subgroups(review))
    compared = not developed and bool(findings.model.characteristics)
    fairness, size = "Which groups matter, and what was done for them", "How the size was arrived at"
    items = [
        ("1–4", "Title, abstract, background, objectives", "", "All"),
        ("5, 6", "Data source, dates, setting, eligibility, treatments", "", "All"),
        ("7", "Data preparation", "Patients; Methods", "Any cleaning before the file was read"),
        ("8", "Outcome", "Methods", "Its clinical definition, who assessed it, and blinding"),
        ("9", "Predictors", "Methods", "Why they were chosen, and how and when they were measured"),
        ("10", "Sample size", *either(developed, "Patients", size, size)),
        ("11", "Missing data", "Patients; Methods", "Why values are missing"),
        ("12a–c", "Use of the data, model building", *either(developed, "Methods; Settings")),
        ("12d, 23b", "Differences between centres", *either("Splits" in drawn, "Split figure", "If there are centres")),
        ("12e, 12g", "Measures, and how predictions were made", *either(measured, "Methods", "Validate the model")),
        (
            "12f, 24",
            "Model updating",
            *either(findings.recalibrated is not None, "Methods; Measures", rest="Where the updated model can be had"),
        ),
        ("13", "Class imbalance", *either(developed, "Methods")),
        ("14", "Fairness", *either(demographic, "Subgroup figure", fairness, fairness)),
        ("15", "Model output", *either(developed, "Methods", rest="The reasons for any thresholds")),
        ("16", "Training against evaluation data", "", "Differences in setting, eligibility, outcome and predictors"),
        ("17–19", "Ethics, open science, patient involvement", "", "All; the plan file can be shared as code"),
        ("20a, 20b", "Patient flow and characteristics", "Patients", "Exclusions before the file was made; key dates"),
        (
            "20c",
            "Evaluation patients beside the training patients",
            *either(compared, "Patients", "" if developed else "The training patients’ characteristics"),
        ),
        ("21", "Patients and events in each analysis", "Patients" + "; Measures" * measured, "Those of each split"),
        ("22", "The full model", *_full_model(findings, equation_printed)),
        ("23a", "Performance, with intervals", *either(measured, "Measures; Figures", "Validate the model")),
        ("25–27", "Interpretation, limitations, use in care", "", "All; the verdict is a start"),
    ]
    rows = [(item, topic, where or ("" if add else "Does not apply"), add) for item, topic, where, add in items]
    return pd.DataFrame(rows, columns=["Item", "Topic", "Covered here", "For the author to add"])


def _full_model(findings: Findings, equation_printed: bool) -> tuple[str, str]:
    """Covered only if a reader can work out the judged model's own risks from the report."""
    if equation_printed and findings.model is findings.cox:
        return "The Cox model in full; Settings", ""
    return "", "Where the model file, or the calculator made from it, can be obtained"
