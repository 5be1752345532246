"""The report's section on the Cox model, or the sentence that says why there is none."""

from survcore.evaluation.influence import NotEstimable
from survcore.figure import Figure
from survcore.report.findings import Findings, figure_or_reason
from survcore.report.printed_cox.equation import Equation
from survcore.report.printed_cox.nomogram import nomogram
from survcore.report.printed_cox.tables import PrintedCox


def printed_cox(findings: Findings) -> PrintedCox | str:
    """At the findings' horizon; "" for an external validation, which has no Cox model of its own."""
    if not findings.cox:
        return ""
    try:
        return PrintedCox.of(Equation.of(findings.cox, findings.review.horizon), findings.review.cohort)
    except NotEstimable as reason:
        return f"The equation is not printed, as {reason}. The model file holds it."


def nomogram_of(findings: Findings) -> Figure | str:
    """As `printed_cox`."""
    cox, review = findings.cox, findings.review
    return (
        figure_or_reason("Nomogram", lambda: nomogram(Equation.of(cox, review.horizon), review.cohort)) if cox else ""
    )
