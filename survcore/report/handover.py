"""A model as it leaves for someone who has not seen its report."""

from dataclasses import replace

from survcore.evaluation.verdict import verdict
from survcore.models.fitted import FittedModel
from survcore.report.findings import Findings


def with_verdict(findings: Findings, model: FittedModel | None = None) -> FittedModel:
    """One of the findings' models with its own verdict, which its file and its calculator then hold.

    Parameters
    ----------
    findings : from `findings_of` or `validate`
    model : `findings.model` by default, or else `findings.cox` or the recalibrated model

    Examples
    --------
    >>> save_model(with_verdict(findings_of(result)), "model.survcore")  # doctest: +SKIP
    """
    model, review = model or findings.model, findings.review
    if model is findings.model:
        return replace(model, verdict=str(findings.verdict))
    if findings.recalibrated and model is findings.recalibrated[0]:
        origin = "Recalibrated to another table, and cross-validated there."
        return replace(model, verdict=f"{origin} {verdict(findings.recalibrated[1])}")
    held_out = {name: each for name, each in review.held_out.items() if name == model.name}
    titles = {model.name: model.title}
    alone = replace(review, titles=titles, held_out=held_out, rivals={}, constant_effects=model.constant_effects)
    return replace(model, verdict=str(verdict(alone)))
