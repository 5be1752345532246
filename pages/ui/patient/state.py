"""The one patient who is looked at."""

from pages.ui.choices import Choice, Keyed, Section


class Values(Section):
    """By column. None is a value that is not known."""

    numbers: Keyed[Choice[float | None]]
    levels: Keyed[Choice[str | None]]


class FormState(Section):
    typed: Values
    change: Choice[str]
    changed_to: Values


class PatientState(Section):
    way: Choice[str]
    forms: Keyed[FormState]  # by the model's source, so that a run's models share one patient
