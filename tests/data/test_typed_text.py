import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survcore.data.spec import DAYS_PER_UNIT
from survcore.data.typed_text import read_number, read_time
from survcore.errors import InputError
from survcore.evaluation.horizon import round_times, time_in_words

NUMBERS = {"7,5": 7.5, " 7.5 ": 7.5, "−,5": -0.5, "1,000": 1000, "0,125": 0.125, "1.250": 1.25, "3e-5": 3e-5}
NUMBERS |= {"1 000": 1000, "1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "12'500": 12500}


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_numbers_are_read_as_people_write_them(text, number):
    assert read_number(text) == number


def test_two_readings_are_settled_by_what_is_likely_or_else_both_are_offered():
    assert read_number("1,250", (0.4, 9)) == 1.25
    assert read_number("1,250", (100, 2000)) == 1250
    assert read_number("1,000", (1, 1.03)) == 1
    for text, likely in [("1,250", (0, 2000)), ("1.250", (100, 2000))]:
        with pytest.raises(InputError, match=r"could mean 1250 or 1\.25\. Type 1250 or 1\.2500"):
            read_number(text, likely)


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "7,5,1", "1_000", "12 5", "<5", "5 mm"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError, match="not a number"):
        read_number(text)


@pytest.mark.parametrize(
    ("text", "unit", "time"),
    [
        ("1,000", "days", 1000),
        ("1,826 days", "days", 1826),
        ("4 years", "days", 1461),
        ("5-year", "days", 1826),
        ("1,5 yrs", "months", 18),
        ("18m", "years", 1.5),
        ("3 cycles", "cycles", 3),
    ],
)
def test_times_are_converted_to_the_unit_of_the_data(text, unit, time):
    assert read_time(text, unit, 2 * time) == time


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [("soon", "days", "not a time"), ("2 moons", "days", "not a unit"), ("2y", "", "stated")],
)
def test_a_time_that_cannot_be_converted_says_why(text, unit, message):
    with pytest.raises(InputError, match=message):
        read_time(text, unit, 1000)


@pytest.mark.parametrize("unit", DAYS_PER_UNIT)
def test_each_round_time_reads_back_from_its_words_and_from_years(unit):
    times = round_times(unit)
    for years, time in zip((0.25, 0.5, 1, 2, 3, 5, 10), times, strict=True):
        assert read_time(time_in_words(time, unit), unit, times[-1]) == time == read_time(f"{years} y", unit, times[-1])


@settings(derandomize=True, max_examples=60)
@given(st.floats(-1e9, 1e9))
def test_any_number_reads_back_in_either_convention(number):
    english = f"{number:,.2f}"
    assert read_number(english) == read_number(english.translate(str.maketrans(",.", ".,"))) == round(number, 2)
