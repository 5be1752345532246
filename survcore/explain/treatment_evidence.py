"""What the patients show of a treatment: the plain arms, and whether a model's preferences hold among unseen ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from survcore.arrays import Bools, Floats
from survcore.data.cohort import Cohort
from survcore.data.entry import patients_of
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.figures.curves import observed_figure, p_in_words
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.influence import inflation
from survcore.explain.treatment import Treatment, log_hazards
from survcore.explain.unseen import Validated, unseen_patients
from survcore.explain.wording import percent
from survcore.figure import Figure, Reference
from survcore.stats.aalen_johansen import observed_risks
from survcore.stats.estimate import Z95, Estimate
from survcore.stats.horizon_regression import fit_risk_at, follow_up_weights
from survcore.stats.outcome import Outcome
from survcore.stats.regression import fit_cox
from survcore.tables.values import level_key, levels_of

_MOST_PATIENTS = 100_000
_FEWEST_EVENTS_PER_ARM = 5
# Predicted log hazard ratios that vary by less than this differ by rounding alone.
_NO_VARIATION = 1e-4
# A predicted benefit is steady if, at these quantiles of the event times, it is within this share of the horizon's.
_EARLY_AND_LATE, _STEADY = (0.25, 0.9), 0.25


def arms_hazard_ratio(cohort: Cohort, treatment: Treatment) -> Estimate:
    """The option's unadjusted hazard ratio for the event, as R's `coxph` gives it, with its 95% interval."""
    treated, either = _arms(cohort, treatment)
    outcome, treated = cohort.outcome[either], treated[either]
    if not (outcome[treated].events and outcome[~treated].events):
        return Estimate.unavailable("an arm has no event")
    fit = fit_cox(treated * 1.0, outcome, ties="efron")
    return Estimate(*np.exp(fit.coef[0] + np.array([0, -Z95, Z95]) * np.sqrt(fit.covariance[0, 0])).tolist())


def arms_figure(cohort: Cohort, treatment: Treatment, horizon: float) -> Figure:
    """Everyone who had either option, by what they were given, with the classical test and hazard ratio."""
    treated, either = _arms(cohort, treatment)
    spec, outcome = cohort.spec, cohort.outcome[either]
    arms = _labelled(spec, treatment, treated[either])
    figure = _compared(outcome.since_entry(), spec, arms, horizon, "The two arms, as observed", "")
    kind = "Cause-specific hazard ratio" if outcome.has_competing else "Hazard ratio"
    ratio = f"{kind} of {treatment.option} against {treatment.comparator}: {arms_hazard_ratio(cohort, treatment)}."
    return replace(figure, note=f"{figure.note} {ratio} It is an average over follow-up.".strip())


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out patients who had either option.

    Attributes
    ----------
    treated, benefit : shape (held-out patients,)
        Whether each had the option, and how far their fold's model expects it to lower log(−log(1 − risk)) by the
        `horizon`. Under proportional hazards that is minus the log hazard ratio.
    interaction, p_value
        The observed gain in benefit per unit of predicted gain, and its test against 0. It is 1 if the model is right,
        and 0 if everyone shares one ratio.
    """

    treatment: Treatment
    held_out: HeldOut
    treated: Bools
    benefit: Floats
    interaction: Estimate
    p_value: float | None
    spec: CohortSpec
    horizon: float

    @property
    def personal(self) -> bool:
        """Whether those predicted to gain more did gain more."""
        return self.interaction.low is not None and self.interaction.low > 0

    @property
    def divides_patients(self) -> bool:
        """Whether each option is favoured for someone. If not, the figures below only show the arms again."""
        return bool((self.benefit > 0).any() and (self.benefit < 0).any())

    def verdict(self, randomised: bool) -> str:
        """What the test found, claiming an effect of treatment only if that was `randomised`."""
        if self.p_value is None:
            return f"Whether some patients gain more than others can’t be tested: {self.interaction.reason}."
        test = f"(treatment × predicted benefit: {self.interaction}, {p_in_words(self.p_value)})"
        if not self.personal:
            finding = f"There is no evidence that the model can tell who does better on which option {test}."
        elif randomised:
            finding = f"Patients whom the model expected to gain more did gain more {test}. Confirm it in a new trial."
        else:
            finding = f"The gap between the options was larger where the model expected it to be {test}."
        if randomised:
            return f"{finding} As treatment was randomised, the arms can be compared for its effect."
        return (
            f"{finding} Without randomisation, any gap is an association: it may come from who was given which "
            "treatment, and is no ground for choosing one."
        )

    def followed_figure(self) -> Figure:
        """Those who did and did not get the option that the model favours for them at the horizon."""
        groups = pd.Categorical.from_codes((self.treated != (self.benefit > 0)).astype(int), ["Got it", "Did not"])
        help = "Held-out patients. These curves also part when one option is simply better for everyone."
        return self._curves(self.benefit != 0, groups, "Those who did and did not get the favoured option", help)

    def arm_figures(self) -> list[Figure]:
        """The two arms within each recommended group that has patients."""
        values, arms = (
            (self.treatment.option, self.treatment.comparator),
            _labelled(self.spec, self.treatment, self.treated),
        )
        help = "Held-out patients, by what they were given. If the model is right, its choice does better at the line."
        return [
            self._curves(group, arms, f"Where the model favours {self.treatment.label(self.spec, value)}", help)
            for value, group in zip(values, (self.benefit > 0, self.benefit < 0), strict=True)
            if group.any()
        ]

    def _curves(self, rows: Bools, groups: pd.Categorical, title: str, help: str) -> Figure:
        return _compared(self.held_out.observed[rows], self.spec, groups[rows], self.horizon, title, help)


def treatment_evidence(
    result: Validated, treatment: Treatment, name: str | None = None, horizon: float | None = None
) -> Evidence:
    """Judge each fold's model on its own held-out patients, by the risks that it gives them at the horizon.

    Parameters
    ----------
    result : a validated run
    treatment : the column, and the two values to compare
    name : one of the run's models; the plan's by default
    horizon : the time after entry by which risks are compared; the model's own by default

    Examples
    --------
    >>> treatment_evidence(result, Treatment("horTh", "yes", "no")).verdict(randomised=True)  # doctest: +SKIP

    References
    ----------
    Katzman et al. 2018, doi:10.1186/s12874-018-0482-1; Kent et al. 2020, doi:10.7326/M18-3667.
    """
    held_out, models = unseen_patients(result, name, _MOST_PATIENTS)
    horizon, patients = horizon or result.model.horizon, patients_of(result.cohort)
    treatment.predictions(result.model, patients.iloc[:1])  # Refuses unknown options.
    treated, either = _arms(result.cohort, treatment)
    outcome, folds, predicted = held_out.outcome, [], []
    others = np.quantile(outcome.time[outcome.event], _EARLY_AND_LATE)
    for fold, model in zip(held_out.folds, models, strict=True):
        own = either[fold.rows]
        if own.any() and treatment.known_to(model) and horizon <= model.last_time:
            folds.append(fold.among(own))
            both = treatment.predictions(model, patients.iloc[fold.rows[own]])
            times = (horizon, *others.clip(max=model.last_time))
            predicted.append([[log_hazards(each, time) for time in times] for each in both])
    if not folds:
        raise InputError(
            "No held-out patient has a model that saw both options and reaches the horizon. Train with "
            "cross-validation, or choose an earlier time."
        )
    held_out = replace(held_out, folds=folds)
    with_option, with_comparator = np.concatenate(predicted, axis=2)
    treated, (benefit, *at_others) = treated[held_out.rows], with_comparator - with_option
    # A benefit that holds at every time is a hazard ratio, of which all of follow-up is the stronger evidence.
    steady = np.linalg.norm(at_others - benefit, axis=1).max() <= _STEADY * np.linalg.norm(benefit)
    until = None if steady and not outcome.has_competing else horizon
    interaction, p_value = _interaction(held_out, treated, benefit, (with_option[0] + with_comparator[0]) / 2, until)
    return Evidence(treatment, held_out, treated, benefit, interaction, p_value, result.cohort.spec, horizon)


def _arms(cohort: Cohort, treatment: Treatment) -> tuple[Bools, Bools]:
    """Who had the option, and who had either it or the comparator."""
    codes, levels = levels_of(cohort.predictors[treatment.column])
    treated, compared = (
        np.isin(codes, [code for code, level in enumerate(levels) if level_key(level) == level_key(value)])
        for value in (treatment.option, treatment.comparator)
    )
    return treated, treated | compared


def _labelled(spec: CohortSpec, treatment: Treatment, treated: Bools) -> pd.Categorical:
    labels = [treatment.label(spec, value) for value in (treatment.option, treatment.comparator)]
    return pd.Categorical.from_codes((~treated).astype(int), labels)


def _compared(
    outcome: Outcome, spec: CohortSpec, groups: pd.Categorical, horizon: float, title: str, help: str
) -> Figure:
    """Observed curves, with the horizon marked and each group's risk by then."""
    figure = observed_figure(outcome, spec, groups, title, help)
    parts = {name: outcome[groups == name] for name in groups.categories}
    risks = [
        f"{percent(observed_risks(part).risk([horizon]).item())} ({name})"
        for name, part in parts.items()
        if part.time.max(initial=0) >= horizon
    ]
    seen = f"Observed risk by {time_in_words(horizon, spec.time_unit)}: {' and '.join(risks)}." if risks else ""
    line = Reference("x", horizon / spec.time_axis(outcome.time.max(initial=0))[1])
    return replace(figure, references=[line], note=f"{seen} {figure.note}".strip())


def _interaction(
    held_out: HeldOut, treated: Bools, benefit: Floats, prognosis: Floats, horizon: float | None
) -> tuple[Estimate, float | None]:
    """A regression within folds, of the risk by the `horizon` or, without one, of the hazard.

    Without the prognosis in it, one shared ratio would seem to vary with risk. A fold's mean benefit is what the other
    folds showed, which says nothing about differences between patients.
    """
    outcome, fold = held_out.observed, held_out.fold
    benefit, arm = held_out.centred(benefit), held_out.centred(treated * 1.0)
    if benefit.std() < _NO_VARIATION:
        return Estimate.unavailable("this model gives every patient the same hazard ratio"), None
    counted = outcome.censored_at(horizon) if horizon else outcome
    if min(counted[treated].events, counted[~treated].events) < _FEWEST_EVENTS_PER_ARM:
        return Estimate.unavailable(f"an arm has fewer than {_FEWEST_EVENTS_PER_ARM} held-out events"), None
    terms = np.column_stack([-arm * benefit, arm, benefit, held_out.centred(prognosis)])
    if horizon:
        terms = np.column_stack([terms, fold[:, None] == np.unique(fold)])
        coef, covariance = fit_risk_at(terms, outcome, horizon, follow_up_weights(outcome, horizon, treated * 1))
    else:
        fit = fit_cox(terms, outcome, ties="efron", strata=fold)
        coef, covariance = fit.coef, fit.covariance
    error = np.sqrt(covariance[0, 0] * inflation(held_out))
    if not 0 < error < np.inf:
        return Estimate.unavailable("the held-out patients don’t determine it"), None
    return Estimate.normal(coef[0], error), float(2 * ndtr(-abs(coef[0]) / error))
