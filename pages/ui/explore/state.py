"""The questions put to one run's models, or to one model file."""

from pages.ui.choices import Choice, Keyed, Section


class TreatmentState(Section):
    option: Choice[str]
    comparator: Choice[str]
    randomised: Choice[str | None]


class ExploreState(Section):
    effect: Choice[str]
    surface: Choice[str]
    colour: Choice[str]
    treatment: Choice[str | None]
    treatments: Keyed[TreatmentState]  # by column
    stability: Keyed[Choice[bool]]  # by model: whether it was asked for
