from argparse import ArgumentParser

import pytest

from survcore.cli.cohort_options import add_cohort_arguments, spec_from
from survcore.cli.main import main
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.tables.options import ReadOptions
from tests.data.tables import csv, patients, with_cells


def spec_of(options, base=None):
    add_cohort_arguments(parser := ArgumentParser())
    return spec_from(parser.parse_args(options.split()), base)


def test_inspect_prints_what_was_read_and_proposed(tmp_path, capsys):
    frame = patients(cause=lambda f: f["town"].where(f["event"] == 1))
    (tmp_path / "export.txt").write_bytes(csv(frame, "cp1252", sep=";", decimal=","))
    assert main(["inspect", str(tmp_path / "export.txt")]) == 0
    printed = capsys.readouterr().out
    assert "cp1252, separated by semicolons, decimal comma" in printed
    assert "--time time --event event" in printed
    assert "80  Patients analysed" in printed
    assert "Left out: cause\n    Gives the outcome away" in printed


def test_an_open_question_fails_inspect_only_once_the_outcome_is_named(tmp_path, capsys):
    (file := tmp_path / "export.csv").write_bytes(csv(with_cells(patients(), "age", ["<18"])))
    assert main(["inspect", str(file)]) == 0
    assert "Still to settle: Column “age”" in capsys.readouterr().out
    assert main(["inspect", str(file), "--time", "time", "--event", "event"]) == 2
    assert "--stray-text number" in capsys.readouterr().err


def test_options_become_a_spec():
    options = "--time a --time b --event s --event-value 2 --no-id --type x=category --separator tab --missing 999"
    assert spec_of(options) == CohortSpec(
        time="a",
        time_fallbacks=["b"],
        event="s",
        event_values=["2"],
        id="",
        types={"x": "category"},
        reading=ReadOptions(separator="\t", missing=["999"]),
    )


def test_options_overrule_a_stored_spec_and_drop_what_depended_on_them():
    base = CohortSpec(
        time="t", time_unit="days", event="s", event_values=["1"], censored_values=["0"], predictors=["x"]
    )
    assert spec_of("", base) == spec_of("--time t --event s", base) == base
    changed = spec_of("--time months --event died", base)
    assert (changed.time_unit, changed.event_values, changed.censored_values) == ("", None, None)
    assert changed.predictors == ("x",)


@pytest.mark.parametrize("options", ["--type x", "--type x=colour", "--study-end 01/02/2020", "--header-row 0"])
def test_bad_options_are_input_errors(options):
    with pytest.raises(InputError):
        spec_of(f"--time t --event s {options}")
