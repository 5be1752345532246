"""Hazard ratios for a reader: the table as a paper prints it, its notes, and the forest plot."""

import numpy as np
import pandas as pd

from survcore.evaluation.influence import NotEstimable, design_effect
from survcore.evaluation.ratios.table import MOST_LISTED, RatioTable
from survcore.figure import Axis, Figure, Points, Reference, brief
from survcore.messages import counted, listing
from survcore.stats.estimate import Estimate

_MOST_DRAWN = 25
_TICK_STEPS = (1.01, 1.02, 1.05, 1.1, 1.25, 2, 5, 10, 100)
_LEAST_P_SHOWN = 0.001
# Ratios that all lie this close to 1 need more digits.
_FAINT = 0.05
_NOTABLE_COPIES = 1.1
_ADJUSTED = ["Hazard ratio", "95% low", "95% high"]
_UNADJUSTED = ["Unadjusted hazard ratio", "Unadjusted 95% low", "Unadjusted 95% high"]
HELP = (
    "Above 1, the event comes sooner. Numbers compare the upper quartile with the lower, and categories compare with "
    "a reference level. An adjusted ratio holds the other predictors equal. They are associations, not causes."
)


def p_text(p_value: float) -> str:
    """As journals print it."""
    if np.isnan(p_value):
        return ""
    return f"<{_LEAST_P_SHOWN}" if p_value < _LEAST_P_SHOWN else f"{p_value:.3f}"


def as_text(ratios: RatioTable) -> pd.DataFrame:
    """Without the columns that would be empty."""
    frame = ratios.frame
    digits = 2 if (frame["Hazard ratio"] - 1).abs().max() > _FAINT else 4

    def cells(columns: list[str]) -> list[str]:
        rows = frame[columns].to_numpy(dtype=float)
        return ["" if np.isnan(row[0]) else f"{Estimate(*row[np.isfinite(row)]):.{digits}f}" for row in rows]

    text = pd.DataFrame(
        {
            "Predictor": frame.Predictor.map(ratios.cohort.spec.column_in_words),
            "Comparison": frame.Comparison,
            "Unadjusted (95% interval)": cells(_UNADJUSTED),
            "p, unadjusted": frame["Unadjusted p"].map(p_text),
            f"{_adjusted_name(ratios)} (95% interval)": cells(_ADJUSTED),
            "p, adjusted": frame.p.map(p_text),
            "Form in the Cox model": frame["Form in the Cox model"],
            "Note": frame.Note,
        }
    )
    return text.loc[:, (text != "").any()]


def _adjusted_name(ratios: RatioTable) -> str:
    return "Adjusted" if ratios.classical else "Adjusted and penalised"


def ratio_notes(ratios: RatioTable) -> list[str]:
    """Which fit gave the ratios, and what was done about gaps, wild values and scales."""
    cohort, named = ratios.cohort, ratios.cohort.spec.column_in_words
    notes = [_fit_words(ratios)]
    if not ratios.lists_all:
        notes.append(f"Only the {MOST_LISTED} strongest of {cohort.predictors.shape[1]:,} predictors are listed.")
        return notes
    logged = [named(term.name, False) for term in ratios.terms if term.shift is not None]
    bent = ratios.frame.Predictor[ratios.frame["Form in the Cox model"].str.startswith("spline")]
    if ratios.classical and logged:
        notes.append(f"Being skewed, these are on the log scale, as in the Cox model: {listing(logged, 12)}.")
    if ratios.classical and len(bent):
        notes.append("The Cox model that gives risks is penalised and has splines; these fits have neither.")
    if any(term.values.hasnans for term in ratios.terms):
        adjusted = "an adjusted one, those with every value" if ratios.classical else "the penalised model imputes gaps"
        notes.append(f"An unadjusted ratio uses the patients who have that value; {adjusted}.")
    if wild := [f"{counted(term.wild, 'value')} of {named(term.name, False)}" for term in ratios.terms if term.wild]:
        notes.append(f"Taken as missing, for lying far beyond all the others: {listing(wild)}. Check the table.")
    if cohort.outcome.has_competing:
        notes.append(
            "The ratios are cause-specific: a competing event censors. They compare rates among those still free of "
            "both, and not the chances of the event."
        )
    if cohort.outcome.entry is not None:
        notes.append("Each patient is at risk only from their entry.")
    if ratios.classical and design_effect(cohort.groups) > _NOTABLE_COPIES:
        notes.append(
            "Many rows are alike or related, and each counts as a patient. If they repeat one another, the intervals "
            "are too narrow."
        )
    return notes


def _fit_words(ratios: RatioTable) -> str:
    if fit := ratios.classical:
        share = "all" if fit.rows.all() else f"{len(fit.outcome):,} of the"
        return (
            f"These are classical Cox regressions, as R’s coxph gives them: no penalty, {fit.ties.title()}’s method "
            f"for ties, and Wald intervals and p-values. The adjusted fit has {share} {len(fit.rows):,} patients, "
            f"with {counted(fit.outcome.events, 'event')}."
        )
    why = "" if ratios.kind == "penalised" else f" The classical fit is not shown, as {ratios.obstacle}."
    pulled = " Its penalty pulls them and their intervals towards 1." * (ratios.model.settings["penalty"] != 0)
    return f"The adjusted ratios are those of the Cox model that gives risks.{pulled}{why}"


def forest_plot(ratios: RatioTable) -> Figure:
    """The strongest comparisons, adjusted and unadjusted."""
    frame = ratios.frame.dropna(subset="Hazard ratio")
    if frame.empty:
        raise NotEstimable("no predictor has a ratio that these data determine")
    drawn = frame.loc[np.abs(np.log(frame["Hazard ratio"])).nlargest(_MOST_DRAWN).index.sort_values()]
    named, rows = ratios.cohort.spec.column_in_words, np.arange(len(drawn), dtype=float)
    labels = [f"{brief(named(name), 30)}: {sides}" for name, sides in drawn[["Predictor", "Comparison"]].to_numpy()]
    adjusted, unadjusted = (drawn[columns].to_numpy(dtype=float).T for columns in (_ADJUSTED, _UNADJUSTED))
    points = [Points("", adjusted[0], rows, *adjusted[1:])]
    if np.isfinite(unadjusted).any():
        points = [
            Points(_adjusted_name(ratios), adjusted[0], rows - 0.16, *adjusted[1:]),
            Points("Unadjusted", unadjusted[0], rows + 0.16, *unadjusted[1:], colour="grey"),
        ]
    widest = 1.1 * max(np.nanmax(np.abs(np.log([adjusted, unadjusted]))), 0.01)
    step = next((step for step in _TICK_STEPS if step**3.2 > np.exp(widest)), 1e4)
    ticks = [float(f"{step**power:.3g}") for power in range(-2, 3) if abs(power) * np.log(step) <= widest]
    notes = [f"The {_MOST_DRAWN} strongest are drawn."] * (len(frame) > _MOST_DRAWN)
    notes += ["These data don’t determine the adjusted ratios’ intervals."] * bool(np.isnan(adjusted[1]).all())
    cause = "Cause-specific hazard" if ratios.cohort.outcome.has_competing else "Hazard"
    return Figure(
        "Hazard ratios of the Cox model",
        HELP,
        Axis(
            f"{cause} ratio for {ratios.cohort.spec.event_in_words}",
            (np.exp(-widest), np.exp(widest)),
            log=True,
            ticks=ticks,
        ),
        Axis(categories=labels),
        points=points,
        references=[Reference("x", 1)],
        note=" ".join(notes),
    )
