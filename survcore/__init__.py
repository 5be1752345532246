"""Survival prediction with DeepSurv and the 4Dsurvival autoencoder."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `survcore --help` needn't wait for torch.
_PUBLIC = {
    "CohortSpec": "data.spec",
    "DeepSurv": "models.deepsurv",
    "EXAMPLES": "data.examples",
    "InputError": "errors",
    "OpenQuestions": "questions",
    "PenalizedCox": "models.cox",
    "Plan": "runs.plan",
    "ReadOptions": "tables.options",
    "SurvivalAutoencoder": "models.autoencoder",
    "TunedCategorical": "models.tuning",
    "TunedFloat": "models.tuning",
    "TunedInt": "models.tuning",
    "TunedTopology": "models.tuning",
    "Validation": "evaluation.schemes",
    "assess": "evaluation.assessment",
    "breslow": "stats.breslow",
    "build_cohort": "data.cohort",
    "calculator_html": "report.calculator",
    "concordance": "stats.concordance",
    "cox_loss": "stats.cox_loss",
    "findings_of": "report.findings",
    "load_model": "export.model_file",
    "metrics": "report.outputs",
    "predict": "explain.predictions",
    "read_table": "tables.reading",
    "run": "runs.workflow",
    "save_model": "export.model_file",
    "validate": "report.validation",
    "write_findings": "report.outputs",
    "write_outputs": "report.outputs",
}
_MODULES = ("parallel", "progress")
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"survcore.{name}")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'survcore' has no attribute {name!r}")
    return getattr(import_module(f"survcore.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
