"""External validation in one call, for Python and for `survcore validate`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from survcore.data.cohort import Cohort, build_cohort
from survcore.data.matching.choices import Matching, shared_out
from survcore.data.new_patients import external_cohort
from survcore.data.spec import DAYS_PER_UNIT, CohortSpec
from survcore.errors import InputError
from survcore.evaluation.external import in_model_unit, time_scale_doubt
from survcore.models.fitted import FittedModel
from survcore.questions import Answer, OpenQuestions, Question
from survcore.report.external_rivals import external_rivals
from survcore.report.findings import Findings, external_findings
from survcore.runs.result import Result
from survcore.tables.options import ReadOptions
from survcore.tables.reading import Source

_USUAL_UNITS = ("days", "months", "years")


def validate(
    model: FittedModel,
    table: Source,
    *,
    horizon: float | None = None,
    recalibrate: Literal["slope", "baseline"] | None = None,
    second: Source | None = None,
    compare: Sequence[str] = (),
    compare_score: str | None = None,
    rivals: Mapping[str, Any] | None = None,
    trained_on: Result | Cohort | Source | None = None,
    **choices: Any,
) -> Findings:
    """Judge a finished model on other patients, as `survcore validate` does.

    Parameters
    ----------
    model : from `run` or `load_model`
    table : a file or a DataFrame with the model's columns and each patient's outcome
    horizon : when risks are judged, in the model's unit; its own horizon by default
    recalibrate : also make a model for these patients, with a new "baseline" hazard, or that and a new "slope"
    second : a table of further columns, joined on the ID
    compare : any of "lasso", "forest" and "boosting", to be fitted to `trained_on` and judged beside the model
    compare_score : the column of an existing score or stage to compare with
    rivals : by name, other finished models, or scikit-survival estimators to be fitted to `trained_on`
    trained_on : the model's own table or cohort; or its `Result`, which also brings its Cox model and its rivals
    **choices : whatever differs from the model's own table: fields of `CohortSpec`, such as `time`, `time_unit` and
        `event_values`; of `Matching`, such as `rename`, `recode` and `absent`; or of `ReadOptions`, such as `sheet`

    Returns
    -------
    The findings, with `verdict`, `summary()` and, if asked for, the model `recalibrated[0]`.

    Raises
    ------
    OpenQuestions : if the table could be misread; each answer is a keyword here

    Examples
    --------
    >>> validate(model, "theirs.csv", time="months", rename={"nodes": "pnodes"}).summary()  # doctest: +SKIP
    """
    if recalibrate not in (None, "slope", "baseline"):
        raise InputError("Recalibrate the “slope”, or only the “baseline”.")
    for_all_columns = {} if isinstance(choices.get("missing", {}), dict) else {"missing": choices.pop("missing")}
    described, said, read = shared_out(choices, CohortSpec, Matching, ReadOptions)
    matching = Matching().but(**said)
    model = model.counting_in(matching.model_time_unit)
    spec = model.spec.for_another_table()
    if described.keys() & {"event", "event_values"}:
        spec = spec.with_event(described.get("event", spec.event), described.get("event_values"))
    if described.get("time", spec.time) != spec.time:
        spec = spec.but(time_fallbacks=(), start=None, time_unit="")
    spec = spec.but(**{"reading": spec.reading.but(**read, **for_all_columns)} | described)
    as_read = external_cohort(table, spec, model.encoder, second, matching)
    cohort = on_the_models_clock(model, as_read, matching.same_time_unit, "time_unit" in described)
    if not (trained_on is None or isinstance(trained_on, Result | Cohort)):
        trained_on = build_cohort(trained_on, model.spec)
    against = external_rivals(model, cohort, compare_score, compare, rivals, trained_on)
    return external_findings(model, cohort, horizon, recalibrate, against)


def on_the_models_clock(model: FittedModel, as_read: Cohort, same_unit: bool, unit_was_stated: bool) -> Cohort:
    """The cohort `in_model_unit`. Times that look as if they were in another unit are asked about first."""
    cohort = in_model_unit(model, as_read)
    if same_unit or (unit_was_stated and model.spec.time_unit) or not (doubt := time_scale_doubt(model, cohort)):
        return cohort
    if model.spec.time_unit:
        units = [{"time_unit": own} for own in DAYS_PER_UNIT]
    else:
        stated = [as_read.spec.time_unit] if as_read.spec.time_unit else _USUAL_UNITS
        units = [{"model_time_unit": its, "time_unit": own} for its in _USUAL_UNITS for own in stated]
    answers = [Answer(_in_words(each), each) for each in units if _would_settle(model, as_read, each)]
    same = Answer("it counts time as the model does", {"same_time_unit": True})
    raise OpenQuestions(Question("time_unit", doubt, (*answers, same), as_read.spec.time_columns))


def _would_settle(model: FittedModel, as_read: Cohort, units: dict[str, str]) -> bool:
    if not {model.spec.time_unit, units["time_unit"]} <= {"", *DAYS_PER_UNIT}:
        return False
    model = model.counting_in(units.get("model_time_unit", ""))
    restated = replace(as_read, spec=as_read.spec.but(time_unit=units["time_unit"]))
    return not time_scale_doubt(model, in_model_unit(model, restated))


def _in_words(units: dict[str, str]) -> str:
    model = f", and the model in {units['model_time_unit']}" if "model_time_unit" in units else ""
    return f"the table counts in {units['time_unit']}{model}"
