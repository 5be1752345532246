"""A validation in a few plain sentences, which claim only what was checked and what the intervals support."""

from dataclasses import dataclass
from typing import Literal

from survcore.evaluation.faults import LARGEST_GAP, changing_effect, overall_faults, subgroup_fault, widened
from survcore.evaluation.review import Review
from survcore.evaluation.standings import Comparison, against_cox, against_rivals
from survcore.messages import quoted_list
from survcore.stats.estimate import Estimate

Ranking = Literal["unknown", "reversed", "chance", "better than chance"]
Risks = Literal["unknown", "uninformative", "off", "unconfirmed", "reliable"]

# With fewer, the intervals themselves can't be trusted.
FEWEST_EVENTS = 10
_CHANCE = 0.5
# Reliable risks need an estimate inside the first limits and its whole interval inside the second.
_RELIABLE = {"observed_expected": ((0.85, 1.15), (0.7, 1.4)), "calibration_slope": ((0.8, 1.25), (0.5, 1.7))}
# C gets a third decimal where its interval is narrower than the first, or ends nearer to chance than the second.
_NARROW_INTERVAL, _NEAR_CHANCE = 0.03, 0.005


@dataclass(frozen=True)
class Verdict:
    """The judgement on a model's ranking, on its risks and against the Cox model; and the same in sentences."""

    ranking: Ranking
    risks: Risks
    against_cox: Comparison
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict(review: Review) -> Verdict:
    """On the first of the review's models."""
    if not review.held_out:
        return _no_verdict("This model was not validated: no patients were held out", "Train again with validation")
    if review.seen:
        cause = "These are the patients that the model was fitted on, so every figure here flatters it"
        return _no_verdict(cause, "Validate it on other patients")
    if review.overlaps:
        cause = (
            "This table seems to hold patients that the model was fitted on, as far more of its events come at exactly "
            "their times than chance allows, so every figure here flatters it"
        )
        return _no_verdict(cause, "Take those patients out")
    events = review.cohort.outcome[review.main.patients].events
    c = review.measures[review.name]["harrell_c"]
    if events < FEWEST_EVENTS or c.estimate is None:
        cause = c.reason or f"the held-out patients include only {events} with the event"
        return _no_verdict(f"This model can’t be judged: {cause}", "Validate it on more patients")
    ranking, first = _ranking(c, review.cohort.spec.event_name or "event")
    risks, second = _risks(review, ranking)
    comparison, third = against_cox(review, ranking == "better than chance")
    lone = "" if review.external else review.cohort.lone_predictor
    sentences = (_absent(review), lone, first, second, third, *against_rivals(review))
    return Verdict(ranking, risks, comparison, tuple(filter(None, sentences)))


def _absent(review: Review) -> str:
    if not (names := review.cohort.absent):
        return ""
    return f"The table lacks {quoted_list(names)}, imputed here for everyone, so this is not a test of the whole model."


def _no_verdict(cause: str, remedy: str) -> Verdict:
    advice = f"{remedy} before relying on its ranking, quoting its risks or comparing it with another model."
    return Verdict("unknown", "unknown", "unknown", (f"{cause}.", advice))


def _ranking(c: Estimate, event: str) -> tuple[Ranking, str]:
    value, low, high = c.numbers()
    digits = ".2f" if high - low > _NARROW_INTERVAL and abs(low - _CHANCE) > _NEAR_CHANCE else ".3f"
    figures = f"C-index {value:{digits}}, 95% interval {low:{digits}} to {high:{digits}}; 0.5 is chance"
    if low > _CHANCE:
        return "better than chance", (
            f"Given two patients it never saw, the model picks the one with the earlier {event} {value:.0%} of the "
            f"time ({figures})."
        )
    if high < _CHANCE:
        return "reversed", f"The model ranks patients it never saw worse than chance ({figures})."
    return (
        "chance",
        f"As far as these data can tell, the model ranks patients it never saw no better than chance ({figures}).",
    )


def _risks(review: Review, ranking: Ranking) -> tuple[Risks, str]:
    found, event = review.measures[review.name], review.cohort.spec.event_name
    subject = review.caveated(f"Its risks{event and f' of {event}'} at {review.when}") + ("," if review.caveat else "")
    assumption = changing_effect(review)
    # Curves that cross can tell patients apart at the horizon, though no one order holds throughout.
    at_horizon = not review.main.proportional and widened(found["auc"])[0] > _CHANCE
    if ranking != "better than chance" and not at_horizon:
        return "uninformative", f"{subject} should not be quoted for individual patients. {assumption}".strip()
    if reason := found["observed_expected"].reason:
        return "unknown", f"{subject} can’t be checked, as {reason}. {assumption}".strip()
    unfollowed = review.main.unfollowed_patients(review.horizon)
    unchecked = unfollowed and f" Risks could not be checked for {unfollowed}, none of whom was followed that long."
    faults = [*overall_faults(found), *filter(None, [subgroup_fault(review)])]
    if faults or assumption:
        how = f": they are {' and '.join(faults)}" if faults else ""
        return "off", f"{subject} can’t be taken at face value{how}.{assumption and ' '}{assumption}{unchecked}"
    if _confirmed(found) and not unfollowed:
        return "reliable", (
            f"{subject} can be taken at face value for groups of patients like these: on average they were "
            f"{100 * found['ici'].numbers()[0]:.1f} percentage points from the observed rates. One patient’s own risk "
            "is less certain."
        )
    return "unconfirmed", (
        f"{subject} show no clear fault, but these data can’t confirm them, so treat them as rough.{unchecked}"
    )


def _confirmed(found: dict[str, Estimate]) -> bool:
    for name, ((least, most), (lowest, highest)) in _RELIABLE.items():
        value, low, high = found[name].numbers()
        if not (least <= value <= most and lowest <= low and high <= highest):
            return False
    return found["ici"].numbers()[0] <= LARGEST_GAP
