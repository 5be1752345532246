"""What can be shown to be wrong with a model's risks. A fault must be both beyond chance and large enough to matter.

There are five checks: the average risk, the slope, the curve, the subgroups and proportional hazards. Each may fault a
correct model with the chance `_FALSE_ALARM`, which is split evenly over its subgroups or predictors (Bonferroni), so
that together they do so in about one validation of twenty.
"""

from functools import partial
from statistics import NormalDist

from scipy.special import chdtrc

from survcore.evaluation.calibration import predicting
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.figures.curves import p_in_words
from survcore.evaluation.influence import NotEstimable, design_effect
from survcore.evaluation.proportionality import EffectTest, Proportionality
from survcore.evaluation.review import Review
from survcore.evaluation.subgroups import SubgroupRisk, subgroup_risks
from survcore.messages import listing, quoted
from survcore.stats.estimate import Z95, Estimate

_FALSE_ALARM = 0.01
# A departure inside these limits is too small to call a fault, however large the cohort that detects it.
LARGEST_GAP = 0.05
_HARMLESS = (0.9, 1.1)
_HARMLESS_IN_A_SUBGROUP = (0.75, 1.33)
# For two equal groups, about a hazard ratio that grows or shrinks 1.7-fold from the first events to the last.
_HARMLESS_DRIFT = 0.075
_WORDS = {
    "observed_expected": ("too high on average", "too low on average", "observed/expected"),
    "calibration_slope": ("too extreme", "too alike", "calibration slope"),
}


def widened(estimate: Estimate) -> tuple[float, float]:
    """The limits of a 95% interval, moved out so that they miss with the chance `_FALSE_ALARM`."""
    value, low, high = estimate.numbers()
    factor = NormalDist().inv_cdf(1 - _FALSE_ALARM / 2) / Z95
    return value + factor * (low - value), value + factor * (high - value)


def overall_faults(measures: dict[str, Estimate]) -> list[str]:
    """Words such as "too extreme (calibration slope 0.61)", from the measures of all the patients together."""
    faults = []
    for name, (below, above, label) in _WORDS.items():
        value, (low, high) = measures[name].numbers()[0], widened(measures[name])
        if (high < 1 and value < _HARMLESS[0]) or (low > 1 and value > _HARMLESS[1]):
            faults.append(f"{below if value < 1 else above} ({label} {value:.2f})")
    gap = measures["ici"].numbers()[0]
    if not faults and measures["ici"].numbers()[1] > 0 and gap > LARGEST_GAP:
        faults.append(f"off by {100 * gap:.0f} percentage points on average")
    return faults


def subgroup_fault(review: Review) -> str:
    """Words on the large subgroup whose risks are furthest off; "" if none is shown to be."""
    groups = subgroup_risks(Censoring(predicting(review.main, review.horizon)), review.cohort, review.horizon)
    wrong = [group for group in groups if group.p_value * len(groups) < _FALSE_ALARM and _matters(group)]
    if not wrong:
        return ""
    worst = max(wrong, key=lambda group: abs(group.observed - group.predicted))
    digits = ".1%" if min(worst.observed, worst.predicted) < LARGEST_GAP else ".0%"
    return (
        f"too {'high' if worst.predicted > worst.observed else 'low'} where "
        f"{quoted(review.cohort.spec.column_in_words(worst.column))} is {quoted(worst.level)} "
        f"({worst.predicted:{digits}} predicted, {worst.observed:{digits}} observed)"
    )


def _matters(group: SubgroupRisk) -> bool:
    least, most = (group.predicted * factor for factor in _HARMLESS_IN_A_SUBGROUP)
    return abs(group.observed - group.predicted) > LARGEST_GAP or not least <= group.observed <= most


def changing_effect(review: Review) -> str:
    """A sentence on the predictors that break the model's assumption of proportional hazards; "" if none does."""
    if not (review.constant_effects and (named := changing_in_words(review))):
        return ""
    return (
        f"The model assumes that effects stay the same over time (proportional hazards), but that fails for {named}. "
        "One whose effects change with time may do better."
    )


def changing_in_words(review: Review) -> str:
    """The first few `changing_predictors` with their p-values; "" if there are none."""
    in_words, tests = partial(review.cohort.spec.column_in_words, with_unit=False), changing_predictors(review)
    return listing((f"{quoted(in_words(test.predictor))} ({p_in_words(test.p_value)})" for test in tests), 3)


def changing_predictors(review: Review) -> list[EffectTest]:
    """The tests of those whose effects are shown to change with time, the clearest first.

    The classical test takes effects to be linear, and mistakes a curve or an interaction for a change over time. So
    what it finds must also hold beside the model's own log-risk.
    """
    held_out, copies = review.main, design_effect(review.cohort.groups)
    try:
        tests = sorted(review.proportionality.tests.values(), key=lambda test: test.p_value)
        failing = [
            test
            for test in tests
            if test.drift > _HARMLESS_DRIFT
            and chdtrc(test.freedom, test.chi_squared / copies) * len(tests) < _FALSE_ALARM
        ]
        if not failing:
            return []
        own = held_out.by_patient(held_out.centred(held_out.score))
        beside = Proportionality(review.cohort, held_out.patients, own / (own.std() or 1)).tests
    except NotEstimable:
        return []
    return [test for test in failing if beside.get(test.predictor, test).p_value < _FALSE_ALARM]
