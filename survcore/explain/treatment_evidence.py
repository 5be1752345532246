"""Whether a model's treatment preferences hold among patients that it never saw."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from survcore.arrays import Bools, Floats, Ints
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.figures.curves import observed_figure, p_in_words
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import inflation
from survcore.explain.treatment import Treatment
from survcore.explain.unseen import Validated, unseen_patients
from survcore.figure import Figure
from survcore.stats.estimate import Estimate
from survcore.stats.regression import fit_cox
from survcore.tables.values import level_key, levels_of

_MOST_PATIENTS = 100_000
_FEWEST_EVENTS_PER_ARM = 5
# Predicted log hazard ratios that vary by less than this differ by rounding alone.
_NO_VARIATION = 1e-4


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out patients who had either option: whether it was the option, and their fold model's `benefit` from it.

    `benefit` is minus the log hazard ratio. `interaction` is the observed gain in benefit per unit of predicted gain,
    so 1 if the model is right and 0 if everyone shares one hazard ratio; `p_value` tests it against 0.
    """

    treatment: Treatment
    held_out: HeldOut
    treated: Bools
    benefit: Floats
    interaction: Estimate
    p_value: float | None
    spec: CohortSpec

    @property
    def personal(self) -> bool:
        """Whether those predicted to gain more did gain more."""
        return self.interaction.low is not None and self.interaction.low > 0

    def verdict(self, randomised: bool) -> str:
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
        """Those who did and did not get the option that the model favours for them."""
        codes = np.where(self.benefit == 0, -1, self.treated != (self.benefit > 0))
        groups = pd.Categorical.from_codes(codes, ["Got it", "Did not"])
        help = "Held-out patients. These curves also part when one option is simply better for everyone."
        return self._curves(self.benefit != 0, groups, "Those who did and did not get the favoured option", help)

    def arm_figures(self) -> list[Figure]:
        """The two arms within each recommended group that has patients."""
        values = [self.treatment.option, self.treatment.comparator]
        arms = pd.Categorical.from_codes((~self.treated).astype(int), list(map(self.treatment.label, values)))
        help = "Held-out patients, by what they were given. If the model is right, the favoured option lies higher."
        return [
            self._curves(group, arms, f"Where the model favours {self.treatment.label(value)}", help)
            for value, group in zip(values, (self.benefit > 0, self.benefit < 0), strict=True)
            if group.any()
        ]

    def _curves(self, rows: Bools, groups: pd.Categorical, title: str, help: str) -> Figure:
        return observed_figure(self.held_out.observed[rows], self.spec, groups[rows], title, help)


def treatment_evidence(result: Validated, treatment: Treatment, name: str | None = None) -> Evidence:
    """Judge each fold's model on its own held-out patients. `name` picks a model; the plan's by default."""
    held_out, models = unseen_patients(result, name, _MOST_PATIENTS)
    predictors = result.cohort.predictors
    treatment.predictions(result.model, predictors.iloc[:1])  # Refuses unknown options.
    treated, compared = (
        _given(predictors[treatment.column], each) for each in (treatment.option, treatment.comparator)
    )
    folds, log_risks = [], []
    for fold, model in zip(held_out.folds, models, strict=True):
        own = (treated | compared)[fold.rows]
        if own.any() and treatment.known_to(model):
            folds.append(fold.among(own))
            log_risks.append([each.score() for each in treatment.predictions(model, predictors.iloc[fold.rows[own]])])
    if not folds:
        raise InputError("No held-out patient has a model that saw both options. Train with cross-validation.")
    held_out = replace(held_out, folds=folds)
    with_option, with_comparator = np.concatenate(log_risks, axis=1)
    treated, benefit = treated[held_out.rows], with_comparator - with_option
    interaction, p_value = _interaction(held_out, treated, benefit, (with_option + with_comparator) / 2)
    return Evidence(treatment, held_out, treated, benefit, interaction, p_value, result.cohort.spec)


def _given(column: pd.Series, value: str) -> Bools:
    codes, levels = levels_of(column)
    return np.isin(codes, [code for code, level in enumerate(levels) if level_key(level) == level_key(value)])


def _interaction(
    held_out: HeldOut, treated: Bools, benefit: Floats, prognosis: Floats
) -> tuple[Estimate, float | None]:
    """A Cox model within folds. Without the prognosis in it, one shared hazard ratio would seem to vary with risk.

    A fold's mean benefit is what the other folds showed, which says nothing about differences between patients.
    """
    outcome, fold = held_out.observed, held_out.fold
    benefit, arm = _centred(benefit, fold), _centred(treated * 1.0, fold)
    if benefit.std() < _NO_VARIATION:
        return Estimate.unavailable("this model gives every patient the same hazard ratio"), None
    if min(outcome[treated].events, outcome[~treated].events) < _FEWEST_EVENTS_PER_ARM:
        return Estimate.unavailable(f"an arm has fewer than {_FEWEST_EVENTS_PER_ARM} held-out events"), None
    terms = np.column_stack([-arm * benefit, arm, benefit, prognosis])
    fit = fit_cox(terms, outcome, ties="efron", strata=fold)
    error = np.sqrt(fit.covariance[0, 0] * inflation(held_out))
    if not np.isfinite(error):
        return Estimate.unavailable("the held-out patients don’t determine it"), None
    return Estimate.normal(fit.coef[0], error), float(2 * ndtr(-abs(fit.coef[0]) / error))


def _centred(values: Floats, fold: Ints) -> Floats:
    return np.asarray(values - (np.bincount(fold, values) / np.bincount(fold))[fold])
