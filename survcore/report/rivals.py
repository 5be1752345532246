"""What the methods and the notes say of a run's rivals."""

from survcore.evaluation.ratios.classical import LikelihoodRatio
from survcore.evaluation.ratios.display import p_text
from survcore.evaluation.review import Review
from survcore.messages import counted
from survcore.models.rivals.fitting import LEARNERS

_SAME_MODEL = {
    "network": "the blend’s network alone",
    "core": "the same model with only the core predictors",
    "without": "the same model without the chosen predictors",
    "score": "an existing score, whose risks came from a Cox regression on it alone, among the patients who had one",
}


def rival_methods(review: Review) -> str:
    """The methods' sentences on the comparisons."""
    words = _SAME_MODEL | {name: each.words for name, each in LEARNERS.items()}
    rivals = [words.get(name, f"the model “{title}”") for name, title in review.rivals.items()]
    sentences = [f"On the same patients we also judged {'; '.join(rivals)}."] * bool(rivals)
    outcome = review.cohort.outcome
    if review.rivals.keys() & LEARNERS.keys():
        sentences += ["The other learners were fitted to each cause in turn."] * outcome.has_competing
        sentences += ["They counted time from entry, with the time of entry as a predictor."] * (
            outcome.entry is not None
        )
    sentences.append(
        f"Models were compared by paired differences in {review.label('harrell_c')}, the AUC, the integrated Brier "
        "score and net benefit; a win needed a 95% interval for C or for that Brier score that excluded zero."
    )
    return " ".join(sentences)


def likelihood_ratio_words(title: str, test: LikelihoodRatio | None, obstacle: str) -> str:
    """For the predictors that the rival with this `title` lacks."""
    subject = f"likelihood-ratio test of {title.removeprefix('Without ')}"
    if test is None:
        return f"There is no {subject}: it needs the classical Cox fit, and {obstacle}."
    p_value = p_text(test.p_value).replace("<", "< ")
    return (
        f"The {subject} in the classical Cox regression on {counted(test.patients, 'patient')} gives "
        f"χ² = {test.chi_squared:.1f} on {counted(test.freedom, 'degree')} of freedom, "
        f"p {'= ' * p_value[0].isdigit()}{p_value}. It tests association, not better prediction."
    )
