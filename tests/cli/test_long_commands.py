import io
import os
import sys
from contextlib import contextmanager

import pytest

from survcore.cli import main as command
from survcore.cli import progress_display
from survcore.cli.progress_display import showing_progress
from survcore.progress import Epoch, Step
from survcore.runs import workflow
from survcore.service import resuming
from tests.evaluation.validations import simulated_table
from tests.waiting import wait_until

FIT = "fit patients.csv --time time --event dead --event-value 1 --model cox --folds 4 --workers 1 --out"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs the command, with Ctrl-C after so many folds; gives its status and the number of folds that it trained."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SURVCORE_HOME", "store")
    monkeypatch.setattr("survcore.report.outputs.report_html", lambda findings: b"")
    simulated_table(120).to_csv("patients.csv", index=False)
    run_tasks = workflow.run_tasks

    def run(out, stop_after=None):
        trained = []

        def counting(task, *arguments):
            def counted(shared, item):
                if len(trained) == stop_after:
                    raise KeyboardInterrupt
                trained.append(item)
                return task(shared, item)

            return run_tasks(counted, *arguments)

        monkeypatch.setattr(workflow, "run_tasks", counting)
        return command.main([*FIT.split(), out]), len(trained)

    return run


def test_an_interrupted_fit_goes_on_to_the_same_numbers_and_keeps_its_checkpoint_private(fit, tmp_path, capsys):
    _, every = fit("whole")
    assert fit("resumed", stop_after=3) == (130, 3)
    assert not (tmp_path / "resumed").exists()
    if os.name == "posix":
        assert not any(part.stat().st_mode & 0o077 for part in (tmp_path / "store").rglob("*"))
    assert "Going on" not in capsys.readouterr().out
    assert fit("resumed") == (0, every - 3)
    assert "Going on" in capsys.readouterr().out
    for name in ("metrics.json", "model.survcore"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert not list((tmp_path / "store/unfinished").iterdir())


def test_a_changed_table_starts_afresh_and_what_was_abandoned_is_forgotten(fit, tmp_path, monkeypatch):
    fit("run", stop_after=2)
    simulated_table(120, seed=1).to_csv("patients.csv", index=False)
    assert fit("run", stop_after=3) == (130, 3)
    assert len(list(tmp_path.rglob("*.pickle"))) == 2 + 3
    monkeypatch.setattr(resuming, "KEEP_SECONDS", -60)
    fit("run", stop_after=0)
    assert not list((tmp_path / "store/unfinished").iterdir())


def test_a_fit_needs_no_store(fit, tmp_path):
    (tmp_path / "store").write_text("not a folder")
    assert fit("run")[0] == 0


@contextmanager
def progress_into(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    with showing_progress() as progress:
        yield progress, stream


def test_a_log_gets_plain_lines_even_while_nothing_is_reported(monkeypatch):
    monkeypatch.setattr(progress_display, "SECONDS_BETWEEN_LOOKS", 0.01)
    with progress_into(monkeypatch, terminal=False) as (progress, log):
        wait_until(lambda: "Working\n" in log.getvalue())
        progress(Step("Validating", 2, 6))
        wait_until(lambda: "s] Validating: 2 of 6\n" in log.getvalue())
    assert "\r" not in log.getvalue()


def test_a_terminal_gets_bars(monkeypatch):
    with progress_into(monkeypatch, terminal=True) as (progress, screen):
        progress(Epoch(1, 50, {"loss": 2.0}))
    assert "\rTraining" in screen.getvalue()
