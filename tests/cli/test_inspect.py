import shlex
from argparse import ArgumentParser

import pytest

from survcore.cli.cohort_options import add_cohort_arguments, spec_from
from survcore.cli.main import main
from survcore.cli.wording import as_flags
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.tables.options import ReadOptions
from tests.data.tables import csv, patients, questions, with_cells


def spec_of(options, base=None):
    add_cohort_arguments(parser := ArgumentParser())
    return spec_from(parser.parse_args(shlex.split(options)), base)


def test_inspect_prints_what_was_read_and_proposed(tmp_path, capsys):
    frame = patients(cause=lambda f: f["town"].where(f["event"] == 1))
    (tmp_path / "export.txt").write_bytes(csv(frame, "cp1252", sep=";", decimal=","))
    assert main(["inspect", str(tmp_path / "export.txt")]) == 0
    printed = capsys.readouterr().out
    assert "separated by semicolons, decimal comma" in printed
    assert "cp1252" in printed
    assert "--time time --event event" in printed
    assert "80  Patients analysed" in printed
    assert "Left out: cause\n    Gives the outcome away" in printed


def test_an_open_question_fails_inspect_only_once_the_outcome_is_named(tmp_path, capsys):
    (file := tmp_path / "export.csv").write_bytes(csv(with_cells(patients(), "age", ["<18"])))
    assert main(["inspect", str(file)]) == 0
    assert "Still to settle: Column “age”" in capsys.readouterr().out
    assert main(["inspect", str(file), "--time", "time", "--event", "event"]) == 2
    assert "--stray-text age=number" in capsys.readouterr().err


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


def test_the_steps_become_a_spec():
    options = (
        "--time t --event s --or-event a b --competing-event c d 2 --where x>=1 --missing x=-9 --missing NK --core x "
        "--merge g:1=low --band age=70,50 --status-means 9=unknown --stray-text crp=number --stop-at 5 --entry e"
    )
    assert spec_of(options) == CohortSpec(
        time="t",
        event="s",
        or_events=[("a", "b")],
        competing_events=[("c", "d", 2)],
        where=["x>=1"],
        missing={"x": [-9]},
        reading={"missing": ["NK"]},
        core=["x"],
        merge={"g": {1: "low"}},
        bands={"age": [50, 70]},
        statuses={"9": "unknown"},
        stray_cells={"crp": "number"},
        stop_at=5,
        entry="e",
    )


def test_every_answer_can_be_typed_as_the_command_words_it():
    frame = patients(300, size_FU=lambda f: f["age"] % 5, x=lambda f: f["time"] * (f["age"] % 9) / 10)
    frame = with_cells(with_cells(with_cells(frame, "event", ["CL"] * 5), "age", [-9] * 4), "weight", ["<5"])
    base = CohortSpec(time="time", event="event", event_values=["1"])
    answers = [answer for question in questions(frame, event_values=["1"]) for answer in question.answers]
    assert len(answers) > 12
    for answer in answers:
        assert spec_of(as_flags(answer.changes), base) == answer.applied_to(base)


def test_an_option_that_takes_one_value_is_refused_a_second(capsys):
    assert main(["inspect", "any.csv", "--time", "t", "--event", "relapse", "--event", "death"]) == 2
    assert "--event takes one value, but was given relapse and death" in capsys.readouterr().err
