"""How one run's results are looked at."""

from pages.ui.choices import Choice, Keyed, Section


class RatiosState(Section):
    fit: Choice[str]
    levels: Keyed[Choice[str]]  # each column's menu
    reference: Choice[dict[str, str]]  # what they add up to


class FindingsState(Section):
    ratios: RatiosState
    subgroups: Choice[list[str]]
    subgroup_measure: Choice[str]
    changing: Choice[str]  # the predictor whose effect is drawn over time


class ResultsState(FindingsState):
    patients: Choice[list[str]]
    risk_cuts: Choice[tuple[float, ...]]
