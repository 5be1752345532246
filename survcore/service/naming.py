"""A few words by which to tell runs apart."""

from survcore.data.cohort import Cohort
from survcore.evaluation.assessment import c_index
from survcore.models.registry import MODELS
from survcore.models.settings import TIME_VARYING
from survcore.runs.plan import Plan
from survcore.runs.result import Result

_SETTINGS_NAMED = 3


def run_name(cohort: Cohort, plan: Plan, sweep: bool) -> str:
    """Such as "DeepSurv on lung.csv, dropout 0.4"."""
    model = MODELS[plan.model]
    changed = [
        f"{setting.label.lower()} {plan.settings[setting.name]:,.10g}"
        for setting in model.settings
        if type(plan.settings.get(setting.name)) in (int, float)
    ]
    changed += ["proportional hazards"] * (plan.settings.get(TIME_VARYING.name) is False)
    manner = ["sweep"] if sweep else ["tuned"] * plan.tune + changed[:_SETTINGS_NAMED]
    return ", ".join([f"{model.title} on {cohort.name or 'a table'}", *manner])


def headline(result: Result) -> str:
    scores = [f"{MODELS[name].title} {c_index(result.held_out[name]):.3f}" for name in result.models if result.held_out]
    return f"Held-out C-index: {', '.join(scores)}." if scores else "No patients were held out."
