"""The `survcore` command. Each subcommand imports its libraries only when it runs, so that --help is quick."""

import atexit
import gc
import sys
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Any, NoReturn

from survcore import __version__
from survcore.cli import export, fit, inspect, launcher, predict, validate
from survcore.cli.progress_display import showing_progress
from survcore.cli.wording import in_command_words
from survcore.errors import InputError

_COMMANDS = {
    "app": launcher,
    "inspect": inspect,
    "fit": fit,
    "predict": predict,
    "validate": validate,
    "export": export,
}
_BAD_INPUT, _INTERRUPTED = 2, 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Once(Action):
    """Stores an option's one value. A second would otherwise replace the first without a word."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            several = " For the first of several endpoints, use --or-event" if self.dest == "event" else " Keep one"
            parser.error(f"{flag} takes one value, but was given {given[self.dest]} and {value}.{several}")
        setattr(namespace, self.dest, value)


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _spare_collections() -> None:
    """Imports make a million lasting objects. Searching them for garbage, then and at exit, would take a second."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit status."""
    parser = _Parser(prog="survcore", description="Survival prediction. Without a command, open the dashboard.")
    parser.add_argument("--version", action="version", version=f"survcore {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in _COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    if isinstance(sys.stdout, TextIOWrapper):
        # Column names may hold letters that a pipe's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "app")
    try:
        args = parser.parse_args(words)
        if args.command == "app":
            launcher.execute(args)
        else:
            args.own_process = arguments is None
            if args.own_process:
                _spare_collections()
            with showing_progress() as args.progress:
                _COMMANDS[args.command].execute(args)
    except (InputError, OSError) as error:
        print(f"survcore: {in_command_words(error)}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
