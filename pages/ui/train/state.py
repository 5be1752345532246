"""The plan that the Train page stands at."""

from typing import Any

from pages.ui.choices import Choice, Keyed, Section


class ValidationState(Section):
    scheme: Choice[str]
    folds: Choice[int]
    test_fraction: Choice[float]
    resamples: Choice[int]
    repeat_search: Choice[bool]
    column: Choice[str | None]
    test_values: Keyed[Choice[list[str]]]  # by column


class ModelSettings(Section):
    """By setting, as a plan holds them."""

    values: Keyed[Choice[Any]]
    ranges: Keyed[Choice[Any]]  # for those that Tune searches


class RivalColumns(Section):
    score: Choice[str | None]
    without: Choice[list[str]]


class RivalsState(Section):
    learners: Choice[bool]
    columns: Keyed[RivalColumns]  # by the cohort's source


class TrainState(Section):
    cohort_of_run: Choice[str]  # a reopened run, whose patients stand in for the Data page's
    model: Choice[str]
    tune: Choice[bool]
    follow_sliders: Choice[bool]
    settings: Keyed[ModelSettings]  # by model
    validation: Keyed[ValidationState]  # by the cohort's source
    rivals: RivalsState
    seed: Choice[int]
