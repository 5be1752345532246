"""A sweep being set up, and the runs being compared or repeated."""

from pages.ui.choices import Choice, Keyed, Section


class AxisState(Section):
    setting: Choice[str]
    low: Keyed[Choice[float]]  # by setting
    high: Keyed[Choice[float]]
    steps: Choice[int]


class SweepState(Section):
    down: AxisState
    across: AxisState


class RunState(Section):
    cell: Choice[tuple[int, int]]
    trial: Choice[int]
    table: Choice[str]
    second_table: Choice[str]


class ResearchState(Section):
    model: Choice[str]
    folds: Choice[int]
    sweeps: Keyed[SweepState]  # by model
    compared: Choice[list[str]]
    runs: Keyed[RunState]  # by run
