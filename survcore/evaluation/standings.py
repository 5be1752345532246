"""The verdict's sentences on how the model did against the Cox model and against each rival.

A model wins on its ranking (Harrell's C) or on its curves (the integrated Brier score). Either needs the whole 95%
interval of the paired difference, and a model that predicts something in the first place.
"""

from typing import Literal

from survcore.evaluation.comparison import Pairing, standing
from survcore.evaluation.faults import changing_in_words
from survcore.evaluation.review import Review
from survcore.messages import counted, listing
from survcore.models.registry import YARDSTICK

Comparison = Literal["unknown", "none", "worse", "no better", "better", "better curves"]

# An interval for the gain in C that ends below this rules out one that would matter.
_NEGLIGIBLE_GAIN = 0.05
_CURVES = {"better": "more", "worse": "less"}


def wins_on(review: Review, name: str) -> list[str]:
    """The measures on which the model beat an opponent. Better curves don't count beside a worse ranking."""
    pair, found = review.pairings[name], review.measures[review.name]
    ranks = found["harrell_c"].numbers()[1] > 0.5
    predicts = ranks or found["ipa"].numbers()[1] > 0
    ranking, curves = standing(pair.ranking), standing(pair.curves, -1)
    wins = ["harrell_c"] * (ranks and ranking == "better")
    return wins + ["integrated_brier"] * (predicts and curves == "better" and ranking != "worse")


def against_cox(review: Review, beats_chance: bool) -> tuple[Comparison, str]:
    """How the model compares with the Cox model, and the sentence that says so."""
    if YARDSTICK not in review.pairings:
        alone = "This is the Cox model itself, so there is no comparison with one."
        return "none", alone if review.name == YARDSTICK else ""
    comparison, sentence = _against(review, YARDSTICK, "the Cox model", "Cox")
    if comparison == "no better" and beats_chance:
        changing = changing_in_words(review)
        if changing and not review.constant_effects:
            sentence += f" But unlike Cox it lets effects change with time, as they do for {changing}."
        elif not changing and review.pairings[YARDSTICK].ranking.numbers()[2] < _NEGLIGIBLE_GAIN:
            sentence = f"{sentence.removesuffix('.')}, so the simpler Cox model will do."
    if comparison == "better curves" and not review.constant_effects:
        sentence += " It lets effects change with time, which the Cox model does not."
    return comparison, sentence


def against_rivals(review: Review) -> list[str]:
    """A sentence on each rival that was asked for; one sentence holds all the other learners."""
    spec, sentences, learners = review.cohort.spec, [], dict[str, list[str]]()
    for name, title in review.rivals.items():
        if name == "core":
            core, count = len(spec.core or ()), review.cohort.predictors.shape[1]
            rest = f"the other {counted(count - core, 'predictor')}"
            sentences.append(_added(review, name, rest, f"the {counted(core, 'core predictor')}"))
        elif name == "without":
            sentences.append(_added(review, name, title.removeprefix("Without "), "the other predictors"))
        elif name == "score":
            sentences.append(_against(review, name, *[f"the score {title.removeprefix('Score: ')}"] * 2)[1])
        elif name != "network":
            learners.setdefault(_summary(review, name), []).append(title)
    parts = [f"{words} {listing(titles, 8)}" for words, titles in learners.items()]
    return sentences + [f"Among other models, it {'; it '.join(parts)}."] * bool(parts)


def _against(review: Review, name: str, opponent: str, briefly: str) -> tuple[Comparison, str]:
    pair, wins = review.pairings[name], wins_on(review, name)
    if pair.ranking.reason:
        return "unknown", f"It can’t be compared with {opponent}, as {pair.ranking.reason}."
    ranking, curves = _figures(pair)
    if wins == ["integrated_brier"]:
        return "better curves", f"Its curves beat those of {opponent} ({curves}); its ranking was level ({ranking})."
    side = standing(pair.curves, -1)
    remark = f" its curves were {_CURVES.get(side)} accurate ({curves})"
    if wins:
        return "better", f"It beat {opponent} ({ranking}){_joined(side, 'better', remark)}."
    if standing(pair.ranking) == "worse":
        worse = f"and in fact ranked patients worse ({ranking}){_joined(side, 'worse', remark)}"
        return "worse", f"It is no better than {briefly}, {worse}."
    return "no better", f"It is no better than {briefly} ({ranking}){f', and{remark}' * (side == 'worse')}."


def _joined(side: str, agreeing: str, remark: str) -> str:
    return "" if side == "level" else f", {'and' if side == agreeing else 'but'}{remark}"


def _added(review: Review, name: str, extra: str, base: str) -> str:
    pair, wins = review.pairings[name], wins_on(review, name)
    if pair.ranking.reason:
        return f"The gain from {extra} can’t be judged, as {pair.ranking.reason}."
    ranking, curves = _figures(pair)
    if wins == ["integrated_brier"]:
        return f"Adding {extra} to {base} improved the curves ({curves}), though not the ranking ({ranking})."
    effect = "made the ranking worse" if standing(pair.ranking) == "worse" else "gave no gain that these data can show"
    return f"Adding {extra} to {base} {'improved the ranking' if wins else effect} ({ranking})."


def _summary(review: Review, name: str) -> str:
    pair, wins = review.pairings[name], wins_on(review, name)
    if pair.ranking.reason:
        return "can’t be compared with"
    if standing(pair.ranking) == "worse":
        return "ranked patients worse than"
    if standing(pair.curves, -1) == "worse":
        return "ranked better but had less accurate curves than" if wins else "had less accurate curves than"
    return "had more accurate curves than" if wins == ["integrated_brier"] else "beat" if wins else "was level with"


def _figures(pair: Pairing) -> tuple[str, str]:
    ranking = "difference in C {:+.3f}, 95% interval {:+.3f} to {:+.3f}"
    curves = "difference in integrated Brier score {:+.4f}, 95% interval {:+.4f} to {:+.4f}"
    return ranking.format(*pair.ranking.numbers()), curves.format(*pair.curves.numbers())
