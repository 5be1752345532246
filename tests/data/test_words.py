import pytest

from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES
from survcore.data.spec import CohortSpec

SPEC = CohortSpec(time="t", event="e")


def test_a_column_is_called_by_its_label_and_unit():
    spec = SPEC.but(labels={"tsize": "Tumour size", "wt": "Weight (kg)"}, units={"tsize": "mm", "wt": "kg", "a": "%"})
    names = ["tsize", "wt", "a", "b"]
    assert [spec.column_in_words(name) for name in names] == ["Tumour size (mm)", "Weight (kg)", "a (%)", "b"]
    assert spec.column_in_words("tsize", with_unit=False) == "Tumour size"


def test_the_event_is_called_by_its_name():
    assert (SPEC.event_in_words, SPEC.but(event_name="relapse").event_in_words) == ("the event", "relapse")


@pytest.mark.parametrize(
    ("unit", "last", "axis"),
    [
        ("days", 2659, ("Time (years)", 365.25)),
        ("days", 700, ("Time (days)", 1)),
        ("months", 60, ("Time (years)", 12)),
        ("cycles", 5000, ("Time (cycles)", 1)),
        ("", 5000, ("Time", 1)),
    ],
)
def test_time_axes_are_in_years_once_follow_up_runs_to_years(unit, last, axis):
    assert SPEC.but(time_unit=unit).time_axis(last) == axis


@pytest.mark.parametrize("key", [key for key in EXAMPLES if key != "motion"])
def test_each_example_has_words_for_its_event_and_every_predictor(key):
    cohort = build_cohort(EXAMPLES[key].load(), EXAMPLES[key].spec)
    assert cohort.spec.event_name
    assert set(cohort.spec.labels) == set(cohort.predictors)


def test_another_event_does_not_inherit_the_name():
    named = SPEC.but(event_name="relapse", event_values=["1"])
    others = [named.with_event("e", ("1",)), named.with_event("e", ("2",)), named.with_event("died", None)]
    assert [each.event_name for each in others] == ["relapse", "", ""]
