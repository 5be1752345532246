"""A model as it leaves for someone who has not seen its report."""

from dataclasses import replace

from survcore.models.fitted import FittedModel
from survcore.report.findings import Findings


def with_verdict(findings: Findings, model: FittedModel | None = None) -> FittedModel:
    """`findings.model`, or else a copy of one of the findings' models, with the verdict that they give it."""
    if model is None:
        return findings.model
    if findings.recalibrated and model is findings.recalibrated[0]:
        return model
    return replace(model, verdict=findings.models[model.name].verdict)
