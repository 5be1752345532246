"""A validation in two or three plain sentences, which claim only what the intervals support."""

from dataclasses import dataclass
from typing import Literal

from survcore.evaluation.review import Review
from survcore.evaluation.standings import Comparison, against_cox, against_rivals
from survcore.messages import quoted_list
from survcore.stats.estimate import Estimate

Ranking = Literal["unknown", "reversed", "chance", "better than chance"]
Risks = Literal["unknown", "uninformative", "off", "unconfirmed", "reliable"]

# With fewer, the intervals themselves can't be trusted.
FEWEST_EVENTS = 10
# A departure inside these limits is too small to call a fault, however large the cohort that detects it.
_HARMLESS = (0.9, 1.1)
_LARGEST_GAP = 0.05
# Reliable risks need an estimate inside the first limits and its whole interval inside the second.
_RELIABLE = {"observed_expected": ((0.85, 1.15), (0.7, 1.4)), "calibration_slope": ((0.8, 1.25), (0.5, 1.7))}
_FAULTS = {
    "observed_expected": ("too high on average", "too low on average", "observed/expected"),
    "calibration_slope": ("too extreme", "too alike", "calibration slope"),
}


@dataclass(frozen=True)
class Verdict:
    ranking: Ranking
    risks: Risks
    against_cox: Comparison
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict(review: Review) -> Verdict:
    if not review.held_out:
        return _no_verdict("This model was not validated: no patients were held out", "Train again with validation")
    if review.seen:
        cause = "These are the patients that the model was fitted on, so every figure here flatters it"
        return _no_verdict(cause, "Validate it on other patients")
    events = review.cohort.outcome[review.main.patients].events
    c = review.measures[review.name]["harrell_c"]
    if events < FEWEST_EVENTS or c.estimate is None:
        cause = c.reason or f"the held-out patients include only {events} with the event"
        return _no_verdict(f"This model can’t be judged: {cause}", "Validate it on more patients")
    ranking, first = _ranking(c)
    risks, second = _risks(review, ranking)
    comparison, third = against_cox(review, ranking == "better than chance")
    sentences = (_absent(review), first, second, third, *against_rivals(review))
    return Verdict(ranking, risks, comparison, tuple(filter(None, sentences)))


def _absent(review: Review) -> str:
    if not (names := review.cohort.absent):
        return ""
    return f"The table lacks {quoted_list(names)}, imputed here for everyone, so this is not a test of the whole model."


def _no_verdict(cause: str, remedy: str) -> Verdict:
    advice = f"{remedy} before relying on its ranking, quoting its risks or comparing it with another model."
    return Verdict("unknown", "unknown", "unknown", (f"{cause}.", advice))


def _ranking(c: Estimate) -> tuple[Ranking, str]:
    value, low, high = c.numbers()
    digits = ".2f" if high - low > 0.03 and abs(low - 0.5) > 0.005 else ".3f"
    figures = f"C-index {value:{digits}}, 95% interval {low:{digits}} to {high:{digits}}; 0.5 is chance"
    if low > 0.5:
        return "better than chance", (
            f"Given two patients it never saw, the model picks the one with the earlier event {value:.0%} of the time "
            f"({figures})."
        )
    if high < 0.5:
        return "reversed", f"The model ranks patients it never saw worse than chance ({figures})."
    return (
        "chance",
        f"As far as these data can tell, the model ranks patients it never saw no better than chance ({figures}).",
    )


def _risks(review: Review, ranking: Ranking) -> tuple[Risks, str]:
    found = review.measures[review.name]
    subject = review.caveated(f"Its risks at {review.when}") + ("," if review.caveat else "")
    if ranking != "better than chance":
        return "uninformative", f"{subject} should not be quoted for individual patients."
    if reason := found["observed_expected"].reason:
        return "unknown", f"{subject} can’t be checked, as {reason}."
    faults, reliable = [], True
    for name, (below, above, label) in _FAULTS.items():
        value, low, high = found[name].numbers()
        if (high < 1 and value < _HARMLESS[0]) or (low > 1 and value > _HARMLESS[1]):
            faults.append(f"{below if value < 1 else above} ({label} {value:.2f})")
        (least, most), (lowest, highest) = _RELIABLE[name]
        reliable &= least <= value <= most and lowest <= low and high <= highest
    gap, least_gap, _ = found["ici"].numbers()
    if not faults and least_gap > 0 and gap > _LARGEST_GAP:
        faults.append(f"off by {100 * gap:.0f} percentage points on average")
    if faults:
        return "off", f"{subject} can’t be taken at face value: they are {' and '.join(faults)}."
    if reliable and gap <= _LARGEST_GAP:
        return "reliable", (
            f"{subject} can be taken at face value for patients like these: on average they were "
            f"{100 * gap:.1f} percentage points from the observed rates."
        )
    return "unconfirmed", f"{subject} show no clear fault, but these data can’t confirm them, so treat them as rough."
