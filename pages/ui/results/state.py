"""How one run's results are looked at."""

from pages.ui.choices import Choice, Section


class FindingsState(Section):
    subgroups: Choice[list[str]]
    subgroup_measure: Choice[str]


class ResultsState(FindingsState):
    patients: Choice[list[str]]
