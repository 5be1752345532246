"""What a run or an external validation found, ready for a page, a report or a command."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from textwrap import fill

import pandas as pd

from survcore import __version__
from survcore.data.cohort import Cohort
from survcore.display import Text
from survcore.evaluation.baseline_columns import site_caution, unsplit_site
from survcore.evaluation.contest import Contest
from survcore.evaluation.external import external_review, recalibrate, time_scale_doubt
from survcore.evaluation.figures import over_time, risk_groups, risks, subgroups
from survcore.evaluation.held_out import Optimism
from survcore.evaluation.horizon import time_in_words
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.judged_models import JudgedModels, unjudged
from survcore.evaluation.ratios.classical import LikelihoodRatio
from survcore.evaluation.ratios.display import forest_plot
from survcore.evaluation.ratios.table import RatioTable
from survcore.evaluation.ratios.terms import checked_references
from survcore.evaluation.review import Review
from survcore.evaluation.schemes import column_values
from survcore.evaluation.verdict import Verdict
from survcore.figure import Figure
from survcore.messages import counted, quoted
from survcore.models.fitted import FittedModel
from survcore.models.registry import YARDSTICK
from survcore.report.external_rivals import ExternalRivals
from survcore.report.rivals import likelihood_ratio_words
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.reviewing import review_of
from survcore.stats.partial_likelihood import Ties

OPTIMISM_CAVEAT = (
    "The 4Dsurvival paper’s figure, for comparison only. It scores each resample’s model on patients that it mostly "
    "trained on, so a model that memorises looks good even on pure noise. The out-of-bag figures are the result."
)
_LINE = 100
_FIGURES: dict[str, Callable[[Review], Figure]] = {
    "Risk groups": risk_groups.risk_group_figure,
    "Calibration": risks.calibration_figure,
    "Decision curve": risks.decision_figure,
    "AUC over time": risks.auc_figure,
    "Brier score over time": risks.brier_figure,
    "Subgroups": subgroups.subgroup_figure,
    "Proportional hazards": over_time.proportionality_figure,
}


@dataclass(frozen=True, eq=False)
class Findings:
    """All that is said of a model at one horizon: its `verdict`, `table()`, `figures`, `ratios` and `summary()`.

    A `Result` is what training made. A `Review` measures its held-out predictions at a horizon, and `Findings` put that
    review into words and pictures, beside the model.

    Attributes
    ----------
    models : mapping
        By name, the `model` and a run's `cox`, with these findings' verdict: ready to be saved. A run's also have the
        findings' horizon and risk groups. An external validation has no `cox` or `plan`.
    recalibrated : (FittedModel, Review) or None
        After an external validation, the updated model with its verdict, and its cross-validated review.
    cautions : tuple of str
        What belongs right under the verdict.
    """

    review: Review
    models: JudgedModels
    versions: dict[str, str]
    plan: Plan | None = None
    optimism: dict[str, Optimism] = field(default_factory=dict)
    recalibrated: tuple[FittedModel, Review] | None = None
    cautions: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Findings({self.title})\n{fill(str(self.verdict), _LINE)}"

    @property
    def model(self) -> FittedModel:
        """The one under review."""
        return self.models[self.review.name]

    @property
    def cox(self) -> FittedModel | None:
        """A run's Cox model, which may be `model` itself."""
        return self.models[YARDSTICK] if self.plan else None

    @property
    def scheme(self) -> str:
        """That of the plan's `Validation`, or "external"."""
        return self.plan.validation.scheme if self.plan else "external"

    @property
    def design(self) -> str:
        """Where the held-out figures come from, in a few words."""
        if not self.plan:
            return "patients from another table"
        folds, patients = self.review.main.folds, counted(len(self.review.main.patients), "patient")
        if self.scheme == "column":
            column = self.plan.validation.column
            if len(folds) == 1:
                return f"holding out the {patients} with {folds[0].label}"
            values = len(column_values(self.review.cohort, column).categories)
            how = "in turn" if values == len(folds) else f"whole, in {len(folds)} folds"
            return f"holding out each of the {values:,} values of {quoted(column)} {how}"
        return {
            "cv": f"{len(folds)}-fold cross-validation, stratified by event",
            "holdout": f"a random held-out set of {patients}, stratified by event",
            "bootstrap": f"the out-of-bag patients of {len(folds)} bootstrap resamples, stratified by event",
        }[self.scheme]

    @property
    def title(self) -> str:
        """The model and the table."""
        model = self.model.full_title + ("" if self.plan else ", externally validated")
        return f"{model} on {self.review.cohort.name}" if self.review.cohort.name else model

    @property
    def verdict(self) -> Verdict:
        """In a few plain sentences."""
        return self.models.verdict

    @property
    def recalibration_effect(self) -> str:
        """What recalibration changed, in plain words; "" without one."""
        if not self.recalibrated:
            return ""
        model, review = self.recalibrated
        before, after = (each.measures[each.name]["ici"].estimate for each in (self.review, review))
        last = time_in_words(float(f"{model.last_time:.4g}"), model.spec.time_unit)
        reach = f"The new model predicts as far as this table’s follow-up: {last}."
        if before is None or after is None:
            return reach
        return (
            f"At {review.when}, recalibrated risks were on average {100 * after:.1f} percentage points from the "
            f"observed rates (cross-validated), against {100 * before:.1f} before. {reach}"
        )

    @cached_property
    def ratios(self) -> RatioTable | None:
        """The classical fits take Efron's ties, as R does, unless the plan asks for Breslow's."""
        if not self.plan:
            return None
        plan, cohort = self.plan, self.review.cohort
        ties: Ties = "breslow" if plan.settings.get("ties") == "breslow" else "efron"
        cox = self.models.plain[YARDSTICK]
        return RatioTable(cox, cohort, plan.ratios, checked_references(cohort, plan.reference), ties)

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The table of hazard-ratios.csv."""
        return self.ratios.frame if self.ratios else None

    @cached_property
    def contest(self) -> Contest:
        """The model against the Cox model and each rival; of use only if the review has `opponents`."""
        return Contest(self.review)

    @cached_property
    def likelihood_ratio(self) -> LikelihoodRatio | None:
        """The classical test of the predictors that the plan compares without."""
        without = self.plan.compare_without if self.plan else ()
        return self.ratios.test_of(without) if self.ratios and without else None

    def contest_notes(self) -> list[str]:
        """What belongs under the contest's table."""
        notes, title = self.contest.notes(), self.review.rivals.get("without")
        if title and self.ratios:
            notes.append(likelihood_ratio_words(title, self.likelihood_ratio, self.ratios.obstacle))
        return notes

    def table(self) -> pd.DataFrame:
        """The measures as text, with a further column for a recalibrated model."""
        table = self.review.table()
        if self.recalibrated:
            table.insert(2, "Recalibrated (cross-validated)", self.recalibrated[1].table().iloc[:, 1])
        return table

    def notes(self) -> list[str]:
        """What belongs under the table of measures, where there is one."""
        notes = [f"These figures come from {self.design}.", *self.review.notes()]
        if self.review.gain:
            label = self.review.label("harrell_c")
            notes.append(f"Difference in {label} from the Cox model, paired by patient: {self.review.gain:+.3f}.")
        if self.recalibrated and self.review.main.proportional and not self.review.cohort.outcome.has_competing:
            notes.append("Recalibration keeps the ranking; its C and AUC differ only as they count pairs within folds.")
        if self.optimism:
            corrected = "; ".join(
                f"{self.review.titles[name]} {one.corrected:.3f} (apparent {one.apparent:.3f}, less {one.optimism:.3f})"
                for name, one in self.optimism.items()
            )
            notes.append(f"Optimism-corrected C: {corrected}. {OPTIMISM_CAVEAT}")
        return notes

    def summary(self) -> str:
        """The verdict and the measures, for a terminal or a notebook."""
        if not self.review.held_out:
            return Text(fill(str(self.verdict), _LINE))
        table = self.table().iloc[:, :-1].replace("^not estimable.*", "not estimable", regex=True)
        reasons = {one.reason for found in self.review.measures.values() for one in found.values() if one.reason}
        notes = [*self.cautions, *self.notes(), *(f"Not estimable: {reason}." for reason in sorted(reasons))]
        measures = table.set_index("Measure").rename_axis(None).to_string()
        parts = [fill(str(self.verdict), _LINE), measures, "\n".join(fill(note, _LINE) for note in notes)]
        if self.review.rivals:
            contest = self.contest.table().set_index("Model").rename_axis(None).to_string()
            parts += [contest, "\n".join(fill(note, _LINE) for note in self.contest_notes())]
        return Text("\n\n".join(parts))

    def figure_makers(self) -> dict[str, Callable[[], Figure]]:
        """By name, so that a page draws only what is looked at. Each may raise `NotEstimable`."""
        makers = dict(_FIGURES) if self.review.held_out else {}
        if self.scheme == "column" and len(self.review.main.folds) > 1:
            makers["Splits"] = subgroups.split_figure
        bound: dict[str, Callable[[], Figure]] = {name: partial(make, self.review) for name, make in makers.items()}
        if self.review.opponents:
            bound["Other models"] = self.contest.figure
        if self.ratios:
            bound["Hazard ratios"] = partial(forest_plot, self.ratios)
        return bound

    @cached_property
    def figures(self) -> list[Figure | str]:
        """Every figure, or in its place the sentence that says why there is none."""
        return [figure_or_reason(name, make) for name, make in self.figure_makers().items()]


def figure_or_reason(name: str, make: Callable[[], Figure]) -> Figure | str:
    """The figure, or the sentence that says why there is none."""
    try:
        return make()
    except NotEstimable as reason:
        return f"{name}: not drawn, as {reason}."


def findings_of(
    result: Result,
    horizon: float | None = None,
    ratios: str | None = None,
    reference: Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
    risk_cuts: Iterable[float | str] | None = None,
) -> Findings:
    """A run's verdict, measures and figures. Nothing is trained again.

    Parameters
    ----------
    result : from `run`
    horizon, ratios, reference, risk_cuts : as in `Plan`, whose own are taken by default

    Examples
    --------
    >>> findings = findings_of(result, horizon=730, risk_cuts=["10%", "30%"])  # doctest: +SKIP
    >>> findings.figures[0]  # doctest: +SKIP
    >>> save_model(findings.model, "two-years.survcore")  # doctest: +SKIP
    """
    asked: dict[str, object] = {"horizon": horizon, "ratios": ratios, "risk_cuts": risk_cuts}
    asked["reference"] = None if reference is None else dict(reference)
    plan = result.plan.but(**{name: value for name, value in asked.items() if value is not None})
    review, cohort = review_of(result, plan), result.cohort
    models = {
        name: replace(model, horizon=review.horizon, risk_groups=review.risk_groups)
        for name, model in unjudged(result.models).items()
    }
    site = unsplit_site(cohort, plan.validation)
    cautions = (site_caution(cohort, site),) if site else ()
    optimism = dict(result.optimism)
    return Findings(review, JudgedModels(models, review), result.versions, plan, optimism, cautions=cautions)


def external_findings(
    model: FittedModel,
    cohort: Cohort,
    horizon: float | None = None,
    recalibration: str | None = None,
    rivals: ExternalRivals | None = None,
) -> Findings:
    """`cohort` must be `in_model_unit`. `recalibration` is "baseline", or "slope" for the baseline and the slope."""
    review = external_review(model, cohort, horizon)
    cautions = [time_scale_doubt(model, cohort)]
    if flagged := sum(map(bool, model.encoder.flags(cohort.predictors))):
        cautions.append(
            f"{flagged:,} of {len(cohort):,} patients have a value that was imputed, is a new category or lies "
            "outside the model’s training range."
        )
    recalibrated = recalibrate(model, review, recalibration == "slope") if recalibration else None
    review = rivals.added_to(review) if rivals else review
    models, versions = JudgedModels({model.name: model}, review), {"survcore": __version__}
    return Findings(review, models, versions, recalibrated=recalibrated, cautions=tuple(filter(None, cautions)))
