"""Judging a finished model on another hospital's patients, and recalibrating it for them."""

from dataclasses import replace

import numpy as np

from survcore.data.cohort import Cohort
from survcore.data.spec import DAYS_PER_UNIT
from survcore.errors import InputError
from survcore.evaluation.held_out import Fold, HeldOut
from survcore.evaluation.horizon import FOLLOWED_SHARE, default_horizon, time_in_words
from survcore.evaluation.overlap import shares_patients
from survcore.evaluation.review import EXTERNAL, Review
from survcore.evaluation.schemes import Validation, make_splits
from survcore.evaluation.verdict import FEWEST_EVENTS, verdict
from survcore.messages import quoted, quoted_list
from survcore.models.fitted import FittedModel
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.outcome import COMPETING
from survcore.stats.prediction import Prediction
from survcore.stats.recalibration import Recalibration

# The closest two units, weeks and months, differ by a factor of 4.3.
_SUSPECT_RATIO = 3.5
# What a recalibrated model takes from its new cohort, whose competing events its risks now allow for or censor.
_COMPETING_FIELDS = ("competing", "competing_events", "competing_name", "censor_competing")


def in_model_unit(model: FittedModel, cohort: Cohort) -> Cohort:
    """The cohort with its times converted to the model's unit. Where either unit is unstated, they count as one."""
    own, wanted = cohort.spec.time_unit, model.spec.time_unit
    cohort = replace(cohort, spec=cohort.spec.rewritten(event_name=cohort.spec.event_name or model.spec.event_name))
    if not (own and wanted) or own == wanted:
        return replace(cohort, spec=cohort.spec.but(time_unit=own or wanted))
    if not {own, wanted} <= DAYS_PER_UNIT.keys():
        raise InputError(
            f"The model counts time in {wanted}, and {own} can't be converted to that. Convert the column."
        )
    # Rounded, so that 60 months is 5 years and not a hair later.
    outcome, factor = cohort.outcome, DAYS_PER_UNIT[own] / DAYS_PER_UNIT[wanted]
    entry = None if outcome.entry is None else np.round(outcome.entry * factor, 10)
    outcome = replace(outcome, time=np.round(outcome.time * factor, 10), entry=entry)
    notes = [*cohort.notes, f"Times were converted from {own} to the model’s {wanted}."]
    return replace(cohort, outcome=outcome, spec=cohort.spec.but(time_unit=wanted), notes=notes)


def describe_outcome(model: FittedModel, cohort: Cohort) -> list[str]:
    """How the table's time and status were taken, beside the model's own, for the user to confirm."""
    spec, events, wanted = cohort.spec, cohort.outcome.events, model.spec.time_unit
    own = spec.time_unit if wanted else ""
    if not own:
        unit = f"taken to be in the model’s unit ({wanted or 'which it does not record'})"
    else:
        unit = f"in {own}, " + ("like the model’s" if own == wanted else f"converted to the model’s {wanted}")
    if spec.since_entry:
        unit = f"in {spec.since_entry} since entry at the age in {quoted(spec.entry)}"
    elif spec.entry:
        unit += f", from entry at {quoted(spec.entry)}"
    competing = int((cohort.outcome.status == COMPETING).sum())
    found = f"{spec.competing_in_words}, in {competing:,} patients" if competing else "none in this table"
    modelled = "" if model.has_competing else " The model knows of none."
    return [
        f"Time: {quoted_list(spec.time_columns)}, {unit}.",
        f"Event: {spec.event_words}, in {events:,} of {len(cohort):,} patients ({events / len(cohort):.0%}; "
        f"the model’s training patients had {model.events / model.patients:.0%}).",
        *([f"Competing event: {found}.{modelled}"] if competing or model.has_competing else []),
    ]


def time_scale_doubt(model: FittedModel, cohort: Cohort) -> str:
    """Why a converted cohort's times look as if they were in another unit; "" if they don't."""
    here, there = (
        float(np.median(curve.times)) for curve in (observed_risks(cohort.outcome.since_entry()), model.cohort_curve)
    )
    if here <= there * _SUSPECT_RATIO and there <= here * _SUSPECT_RATIO:
        return ""
    typical = [time_in_words(float(f"{time:.3g}"), model.spec.time_unit) for time in (here, there)]
    return (
        f"The time unit may be wrong: a typical event comes at {typical[0]} in this table, "
        f"but at {typical[1]} in the model’s own patients."
    )


def external_horizon(model: FittedModel, cohort: Cohort) -> float:
    """The model's own horizon, unless few of these patients were followed that long."""
    outcome = cohort.outcome.since_entry()
    reached = (outcome.time >= model.horizon).mean() >= FOLLOWED_SHARE
    return model.horizon if reached else min(model.horizon, default_horizon(outcome, cohort.spec.time_unit))


def external_review(model: FittedModel, cohort: Cohort, horizon: float | None = None) -> Review:
    """`cohort` must be `in_model_unit`."""
    fold = Fold(np.arange(len(cohort)), _prediction(model, cohort).since_entry(), EXTERNAL)
    curve, own = observed_risks(cohort.outcome.since_entry()), model.cohort_curve
    return Review(
        cohort,
        {model.name: model.title},
        {model.name: HeldOut(cohort.outcome.since_entry(), [fold], cohort.groups)},
        external_horizon(model, cohort) if horizon is None else horizon,
        model.spec.caveat or cohort.spec.caveat,
        seen=curve.incidence.shape == own.incidence.shape
        and np.allclose(curve.incidence, own.incidence)
        and np.allclose(curve.times, own.times),
        overlaps=shares_patients(model, cohort.outcome),
        constant_effects=fold.prediction.constant_effects,
        risk_groups=model.risk_groups,
    )


def recalibrate(model: FittedModel, review: Review, slope: bool = True) -> tuple[FittedModel, Review]:
    """A model with these patients' baseline hazard and, with `slope`, their scale of log-risks; its ranking is kept.

    Its review is cross-validated, as a model is always calibrated on the patients it was recalibrated on.
    """
    cohort, prediction = review.cohort, _prediction(model, review.cohort)
    if cohort.outcome.events < 2 * FEWEST_EVENTS:
        raise InputError(f"Recalibration needs {2 * FEWEST_EVENTS} events, and this table has {cohort.outcome.events}.")
    recalibration = Recalibration.fit(prediction, cohort.outcome, slope)
    if not recalibration.slopes[0]:
        raise InputError(
            "The model does not rank these patients better than chance, so its slope can't be refitted. "
            "Check which value is the event, or train a new model on this table."
        )
    folds = []
    for split in make_splits(cohort, Validation(scheme="cv"), model.seed):
        own = Recalibration.fit(prediction[split.train], cohort.outcome[split.train], slope)
        adjusted = own.apply(prediction[split.test], cohort.outcome[split.test].entry)
        folds.append(Fold(split.test, adjusted.since_entry(), split.label))
    held_out = {"recalibrated": HeldOut(cohort.outcome.since_entry(), folds, cohort.groups)}
    after = replace(review, titles={"recalibrated": "Recalibrated"}, held_out=held_out)
    updated = model.recalibrated(recalibration, cohort.outcome)
    if cohort.spec.competing_in_words:
        competing = {name: getattr(cohort.spec, name) for name in _COMPETING_FIELDS}
        updated = replace(updated, spec=model.spec.rewritten(**competing))
    return replace(
        updated, verdict=f"Recalibrated to another table, and cross-validated there. {verdict(after)}"
    ), after


def _prediction(model: FittedModel, cohort: Cohort) -> Prediction:
    return model.predict_encoded(model.encode(cohort.predictors), cohort.outcome.entry)
