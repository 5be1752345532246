"""Open the dashboard."""

import argparse
import os
from pathlib import Path

from survcore.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="don't open a browser")
    parser.add_argument("--cluster", metavar="ADDRESS", help="send folds, trials and resamples to this Dask scheduler")
    parser.add_argument("--any-account", action="store_true", help="let other accounts on this computer in too")
    shared = parser.add_argument_group("serving others (needs sign-in: see docs/deployment.md)")
    shared.add_argument("--address", help="the address to listen on (default: 127.0.0.1, this machine alone)")
    shared.add_argument("--hostname", action="append", default=[], metavar="NAME", help="a name that users open it by")


def app_script() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "dashboard" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def execute(args: argparse.Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    from survcore.service.accounts import ANY_ACCOUNT

    if args.port is not None and not 0 < args.port < 2**16:
        raise InputError(f"--port must be between 1 and 65535, not {args.port}.")
    if args.cluster:
        os.environ["SURVCORE_CLUSTER"] = args.cluster
    if args.any_account:
        os.environ[ANY_ACCOUNT] = "1"
    settings = [("port", args.port), ("headless", args.no_browser), ("address", args.address)]
    if args.hostname:
        settings += [("allowedHosts", name) for name in [*args.hostname, "localhost", "127.0.0.1"]]
    flags = [f"--server.{name}={value}" for name, value in settings if value]
    streamlit(["run", str(app_script()), *flags], prog_name="streamlit")
