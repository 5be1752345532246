"""Unadjusted and adjusted hazard ratios, in the original columns' own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from survcore.data.cohort import Cohort
from survcore.evaluation.influence import design_effect
from survcore.evaluation.ratios.classical import EVENTS_PER_PARAMETER, ClassicalCox, LikelihoodRatio, complete_cases
from survcore.evaluation.ratios.terms import Contrast, Term
from survcore.models.abilities import HazardRatios
from survcore.models.cox_effects import effects_of, scale_words
from survcore.models.fitted import FittedModel
from survcore.stats.estimate import Z95
from survcore.stats.partial_likelihood import Ties

MOST_LISTED = 200
FEWEST_LEVEL_EVENTS = 5
_MOST_PARAMETERS = 500
_LARGEST_LOG_RATIO = 30


@dataclass(frozen=True, eq=False)
class RatioTable:
    """The hazard ratios of a cohort, on the scales that its fitted Cox `model` chose.

    Parameters
    ----------
    kind : "auto", "classical" or "penalised"
    reference : by category column, the level to compare with
    ties : for the classical fits
    """

    model: FittedModel
    cohort: Cohort
    kind: str = "auto"
    reference: Mapping[str, str] = field(default_factory=dict)
    ties: Ties = "efron"

    @cached_property
    def terms(self) -> list[Term]:
        """Every predictor or, in wide data, the strongest."""
        encoder, predictors = self.model.encoder, self.cohort.predictors
        names = encoder.inputs
        if len(names) > MOST_LISTED:
            slopes = np.abs(self.model.gradient(encoder.transform(encoder.reference()))[0])
            strength = np.bincount(encoder.source, slopes) * np.nan_to_num(encoder.high - encoder.low, nan=1.0)
            names = names[np.sort(np.argsort(-strength, kind="stable")[:MOST_LISTED])]
        return [Term.of(predictors[name], effects_of(self.model, name)[0].shift) for name in names]

    @property
    def lists_all(self) -> bool:
        return len(self.terms) == len(self.cohort.predictors.columns)

    @cached_property
    def obstacle(self) -> str:
        """Why these data don't allow the classical fit; "" if they do."""
        parameters = sum(term.parameters for term in self.terms)
        if not self.lists_all or parameters > _MOST_PARAMETERS:
            return "there are too many predictors"
        complete = complete_cases(self.terms)
        events = self.cohort.outcome[complete].events
        needed = 1 if self.kind == "classical" else EVENTS_PER_PARAMETER
        if events >= needed * max(parameters, 1):
            return ""
        among = "" if complete.all() else " among the patients without gaps"
        return f"its {parameters:,} coefficients need {needed * parameters:,} events, and there are {events:,}{among}"

    @cached_property
    def classical(self) -> ClassicalCox | None:
        """The fit behind the adjusted ratios; None if they are the penalised model's."""
        return None if self.kind == "penalised" else self._full

    def test_of(self, names: Sequence[str]) -> LikelihoodRatio | None:
        """Whether these predictors add to the classical fit; None if there is an `obstacle`."""
        return self._full.test_of(names) if self._full else None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row a comparison: hazard-ratios.csv."""
        pairs = [(term, contrast) for term in self.terms for contrast in self._contrasts(term)]
        contrasts = [contrast for _, contrast in pairs]
        adjusted = [self.classical.log_ratio(each) for each in contrasts] if self.classical else self._shrunk(contrasts)
        alone = {term.name: self._unadjusted(term) for term in self.terms}
        rows = [self._row(*pair, found, alone[pair[0].name]) for pair, found in zip(pairs, adjusted, strict=True)]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @cached_property
    def _full(self) -> ClassicalCox | None:
        return None if self.obstacle else ClassicalCox.of(self.terms, self.cohort.outcome, self.ties)

    def _contrasts(self, term: Term) -> list[Contrast]:
        contrasts = term.contrasts(self.reference.get(term.name))
        if self.classical or not term.levels:
            return contrasts
        known = set(self.model.encoder.levels[term.name])  # The model takes its rarest levels for the commonest.
        return [each for each in contrasts if {each.value, each.reference} <= known]

    def _unadjusted(self, term: Term) -> dict[Contrast, tuple[float, float]]:
        """Not for the strongest of many, whose p-values would flatter."""
        if not self.lists_all or term.parameters > _MOST_PARAMETERS:
            return {}
        fit = ClassicalCox.of([term], self.cohort.outcome, self.ties)
        return {each: fit.log_ratio(each) for each in self._contrasts(term)} if fit else {}

    def _shrunk(self, contrasts: list[Contrast]) -> list[tuple[float, float]]:
        cox = self.model.ability(HazardRatios, "single hazard ratio for a predictor")
        pairs = self.model.encoder.reference().iloc[np.zeros(2 * len(contrasts), dtype=int)].reset_index(drop=True)
        for place, one in enumerate(contrasts):
            pairs.loc[[2 * place, 2 * place + 1], one.column] = [one.value, one.reference]
        encoded = self.model.encoder.transform(pairs)
        log_ratios, errors = cox.contrast(encoded[::2], encoded[1::2])
        return list(zip(log_ratios, errors * np.sqrt(design_effect(self.cohort.groups)), strict=True))

    def _row(
        self, term: Term, contrast: Contrast, found: tuple[float, float], alone: Mapping[Contrast, tuple[float, float]]
    ) -> list[Any]:
        *adjusted, p_value = _wald(*found)
        classical, per_unit = self.classical, 1.0 if term.levels else float(term.change(contrast)[0])
        rows = classical.rows if classical else np.ones(len(self.cohort), dtype=bool)
        return [
            *(term.name, str(contrast), *adjusted, p_value if classical else np.nan),
            *_wald(*alone.get(contrast, (np.nan, np.nan))),
            "classical" if classical else "penalised",
            *(each / per_unit if classical else np.nan for each in found),
            "category" if term.levels else scale_words(term.shift),
            "category" if term.levels else effects_of(self.model, term.name)[0].form,
            _caution(term.values[rows & self.cohort.outcome.event], term, contrast, found[0]),
        ]


_COLUMNS = [
    *("Predictor", "Comparison", "Hazard ratio", "95% low", "95% high", "p"),
    *("Unadjusted hazard ratio", "Unadjusted 95% low", "Unadjusted 95% high", "Unadjusted p"),
    *("Fit", "Coefficient", "Standard error", "Scale", "Form in the Cox model", "Note"),
]


def _wald(log_ratio: float, error: float) -> list[float]:
    """The ratio, its 95% limits and its p-value."""
    logs = np.clip(log_ratio + Z95 * error * np.array([-1, 1]), -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
    p_value = 2 * ndtr(-abs(log_ratio) / error) if error else np.nan
    return [float(np.exp(min(log_ratio, _LARGEST_LOG_RATIO))), *np.exp(logs).tolist(), float(p_value)]


def _caution(with_event: pd.Series, term: Term, contrast: Contrast, log_ratio: float) -> str:
    """`with_event` holds the values of the analysed patients who had the event."""
    if term.levels or term.values.nunique() == 2:
        events, side = min((int((with_event == side).sum()), side) for side in (contrast.value, contrast.reference))
        if events < FEWEST_LEVEL_EVENTS:
            return f"Too few events: {events or 'none'} with {side if term.levels else f'{side:g}'}."
    return "Not estimable: other predictors, or the outcome, determine it." if np.isnan(log_ratio) else ""
