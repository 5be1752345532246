"""From a result to its review, and to models that carry its verdict."""

from dataclasses import replace
from functools import partial

from survcore.evaluation.judged_models import JudgedModels, unjudged
from survcore.evaluation.review import Review
from survcore.models.registry import MODELS, YARDSTICK
from survcore.models.risk_groups import RiskGroups
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.rivals import rival_titles


def review_of(result: Result, plan: Plan) -> Review:
    """At the horizon and with the risk groups of `plan`, which is otherwise the result's own."""
    titles = {name: MODELS[name].title for name in dict.fromkeys([plan.model, YARDSTICK])}
    cohort, model = result.cohort, unjudged(result.models)[plan.model]
    horizon, others = plan.horizon or model.horizon, [name for name in result.held_out if name not in titles]
    return Review(
        cohort,
        titles,
        dict(result.held_out),
        horizon,
        cohort.spec.caveat,
        rivals=rival_titles(others, cohort.spec, plan.compare_score, plan.compare_without),
        constant_effects=model.constant_effects,
        risk_groups=RiskGroups.at(horizon, plan.risk_cuts),
    )


def with_verdicts(result: Result) -> Result:
    """The result with models that are ready to be handed over."""
    return replace(result, models=JudgedModels(result.models, partial(review_of, result, result.plan)))
