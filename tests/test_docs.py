"""The examples in the README and docs run, and their links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import survcore
from survcore.cli.main import main
from survcore.data.examples import EXAMPLES

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[name].read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(name, "python")), name, "exec"), {})


def test_the_modules_that_the_docs_name_need_no_import_of_their_own(monkeypatch):
    for name in ("parallel", "progress"):
        monkeypatch.delattr(survcore, name)  # As after a bare `import survcore`.
        assert getattr(survcore, name).__name__ == f"survcore.{name}"


def test_command_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    EXAMPLES["gbsg2"].load().to_csv("patients.csv", index=False)
    (commands,) = blocks("command-line.md", "console")
    for command in commands.splitlines():
        assert main(shlex.split(command)[1:]) == 0, command


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    prose = re.sub(r"```.*?```", "", PAGES[name].read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


@pytest.mark.parametrize("name", survcore.__all__)
def test_examples_in_public_docstrings(name):
    public = getattr(survcore, name)
    for examples in doctest.DocTestFinder(recurse=False).find(public, name):
        assert not doctest.DocTestRunner().run(examples).failed
