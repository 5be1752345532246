"""A run written out as a script and as a command, each of which repeats it exactly."""

import json
import shlex
from pprint import pformat

from survcore.models.registry import MODELS
from survcore.runs.plan import Plan

PLAN_FILE = "plan.json"
_MOST_LINES = 120


def as_python(plan: Plan, file: str, second: str | None = None, plan_file: str = PLAN_FILE) -> str:
    """A script that leaves the run in `result`. A plan too long to read is taken from `plan_file` instead."""
    choices = plan.model_dump(mode="json", exclude_defaults=True, exclude={"model", "seed"})
    arguments = "".join(
        f"    {name}={pformat(value, width=100, compact=True, sort_dicts=False)},".replace(
            "\n", "\n" + " " * (len(name) + 5)
        )
        + "\n"
        for name, value in ({"model": plan.model, "seed": plan.seed} | choices).items()
    )
    if arguments.count("\n") <= _MOST_LINES:
        planning = f"plan = survcore.Plan(\n{arguments})"
    else:
        planning = f"with open({plan_file!r}, 'rb') as file:\n    plan = survcore.Plan.from_json(file.read())"
    joining = f", second={second!r}" if second else ""
    return (
        "import survcore\nfrom survcore.report.outputs import write_outputs\n\n"
        f"{planning}\nresult = survcore.run({file!r}, plan{joining})\nwrite_outputs(result, 'results')\n"
    )


def as_command(plan: Plan, file: str, second: str | None = None, plan_file: str = PLAN_FILE) -> str:
    """For a POSIX shell, beside `plan_file`. The main settings are spelt out too, to be easy to change."""
    words = ["survcore", "fit", _as_path(file), *(["--join", _as_path(second)] if second else []), "--plan", plan_file]
    settings = plan.full_settings()
    for setting in MODELS[plan.model].settings:
        if setting.prominent:
            words += ["--set", f"{setting.name}={json.dumps(settings[setting.name])}"]
    return shlex.join([*words, "--seed", str(plan.seed), "--out", "results"])


def _as_path(name: str) -> str:
    """A leading hyphen would be read as an option."""
    return f"./{name}" if name.startswith("-") else name
