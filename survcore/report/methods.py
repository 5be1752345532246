"""The methods section, written from the plan."""

from survcore.data.summary import median_follow_up, short_number
from survcore.evaluation.calibration import uses_pseudo_values
from survcore.evaluation.figures.risk_groups import grouping_in_words
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.influence import overlap
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.models.registry import MODELS
from survcore.models.risk_groups import cut_in_words
from survcore.models.tuning import is_tuned
from survcore.models.wording import cox_words
from survcore.report.findings import Findings
from survcore.report.rivals import rival_methods
from survcore.runs.plan import Plan


def methods(findings: Findings) -> list[str]:
    """Paragraphs on the data, the model, the validation and the measures."""
    plan = findings.plan
    middle = [_model(findings, plan), _validation(findings, plan)] if plan else [_external(findings)]
    return [_data(findings), *middle, *([_measures(findings)] if findings.review.held_out else [])]


def _data(findings: Findings) -> str:
    cohort, caveat = findings.review.cohort, findings.review.caveat
    spec, follow_up = cohort.spec, median_follow_up(cohort.outcome)
    outcome, event = cohort.outcome, spec.event_in_words
    competing = (
        f" and {outcome.competing.sum():,} first had a competing event ({spec.competing_in_words})"
        if outcome.has_competing
        else ""
    )
    time = quoted_list(spec.time_columns)
    sentences = [
        f"We analysed {counted(len(cohort), 'patient')}, of whom {outcome.events:,} had the event "
        f"({spec.event_name and f'{spec.event_name}: '}{spec.event_words})"
        f"{competing}; the others were censored.",
        f"Only rows with {quoted_list(spec.where, 20)} were used." if spec.where else "",
        f"Time ran from {quoted(spec.start)} to {time}." if spec.start else f"Time was taken from {time}.",
        f"Patients entered the risk sets at {quoted(spec.entry)}, and risks were judged over a span after entry."
        if spec.entry
        else "",
        f"Predictors had the values last known at the landmark, time {spec.landmark:g}." if spec.visit_time else "",
        f"Follow-up was censored at {time_in_words(spec.stop_at, spec.time_unit)}." if spec.stop_at else "",
        f"Follow-up ended on {spec.study_end}." if spec.study_end else "",
        f"Median follow-up was {f'{short_number(follow_up)} {spec.time_unit}'.strip()} (reverse Kaplan-Meier)."
        if follow_up is not None
        else "",
        f"A competing event was censored, so risks are those that would apply {caveat}." if caveat else "",
        f"Each cause had a hazard of its own, and risks are the cumulative incidences of {event} that both give."
        if competing
        else "",
        f"The model uses {counted(cohort.predictors.shape[1], 'predictor')}: "
        f"{listing(map(spec.column_in_words, cohort.predictors), 40)}.",
        "Missing predictor values were replaced by the training patients’ median or commonest category, with an "
        "indicator where gaps were common, and categories were one-hot encoded.",
    ]
    return " ".join(filter(None, sentences))


def _model(findings: Findings, plan: Plan) -> str:
    model, cox = findings.model, findings.cox
    sentences = [MODELS[model.name].methods(model.settings, plan.settings)]
    if model.full_title != model.title:
        sentences.append(f"The final model is {model.full_title}.")
    event = findings.review.cohort.spec.event_in_words
    sentences.append(f"Its output is the probability of {event} by any time within follow-up.")
    sentences.append("No correction for class imbalance was made.")
    if cox and cox is not model:
        sentences.append(f"The comparator was a {cox_words(cox.settings)}.")
    return " ".join(sentences)


def _validation(findings: Findings, plan: Plan) -> str:
    validation, final = plan.validation, f"The final model was fitted on all patients, with seed {plan.seed}."
    if validation.scheme == "none":
        return f"The model was not validated. {final}"
    searching = any(map(is_tuned, plan.settings.values()))
    without_search = searching and validation.scheme == "bootstrap" and not validation.repeat_search
    steps = "Every step, from imputation to the baseline hazard, was repeated inside each training part"
    if without_search:
        steps += ", except the search: resamples used fixed default settings, as the search had seen their patients"
    elif searching:
        steps += ", the search included"
    return (
        f"Performance was estimated by {findings.design}; identical rows stayed on one side of each split. "
        f"{steps}. {final}"
    )


def _external(findings: Findings) -> str:
    model = findings.model
    text = (
        f"We applied a saved survcore model ({model.full_title}), developed on "
        f"{counted(model.patients, 'patient')} with {counted(model.events, 'event')}, with its preprocessing and "
        "baseline hazard unchanged."
    )
    if earlier := model.recalibration:
        text += f" It had been recalibrated on {counted(earlier.patients, 'patient')}."
    if findings.recalibrated:
        factor = findings.recalibrated[0].slope / model.slope
        baseline = "each cause’s baseline hazard" if findings.recalibrated[0].has_competing else "the baseline hazard"
        scaled = "" if factor == 1 else f" and multiplying log-risks by {factor:.3f}, their Cox coefficient here"
        text += (
            f" We then updated it by re-estimating {baseline} on these patients{scaled}, and judged that "
            "update by 5-fold cross-validation."
        )
    return text


def _measures(findings: Findings) -> str:
    review = findings.review
    held_out, competing = review.main, review.cohort.outcome.has_competing
    ranks = (
        "Wolbers’ C over all follow-up and, at {}, its weighted form"
        if competing
        else "Harrell’s C over all follow-up and, at {}, Uno’s C"
    )
    calibration = (
        "a regression of pseudo-values" if uses_pseudo_values(held_out, review.horizon) else "a Cox regression"
    )
    sentences = [
        f"We report {ranks.format(review.when)}, the cumulative/dynamic AUC, the Brier score with its integral and the "
        "index of prediction accuracy (IPA), the observed/expected ratio, net benefit, and the calibration slope and "
        f"integrated calibration index (ICI, with a three-knot spline) from {calibration}.",
        "Observed risks were Aalen-Johansen estimates, groups were compared by Gray’s test, and a patient with a "
        "competing event counted as a non-case."
        if competing
        else "",
        "Censoring weights came from the reverse Kaplan-Meier curve of the held-out patients"
        + (
            f", within {len(held_out.follow_up.names)} groups that a survival tree found to differ in both censoring "
            "and outcome."
            if held_out.follow_up
            else "; no predictor was found to bias it."
        ),
        "Intervals (95%) came from influence functions or, for the slope and ICI, the regression’s covariance, with "
        "repeats of a patient counted once.",
        "The influences of a site’s patients were summed before squaring." if held_out.sites is not None else "",
        "C and AUC counted pairs within a split, and the other measures pooled each split’s own risks. As the splits "
        "share training patients, the variances of the measures were doubled."
        if overlap(held_out) > 1
        else "",
        f"Patients were {grouping_in_words(review)}, at {', '.join(map(cut_in_words, review.risk_groups.cuts))}."
        if review.risk_groups
        else "",
        "Observed and predicted risks were also compared in each subgroup that held a tenth of the patients, and "
        "proportional hazards were tested for each predictor (Grambsch and Therneau), with Bonferroni’s correction.",
    ]
    text = " ".join(filter(None, sentences))
    if review.opponents:
        text += f" {rival_methods(review)}"
    return f"{text} We used survcore {findings.versions['survcore']}."
