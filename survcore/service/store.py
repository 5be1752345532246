"""The run store: each user's runs on disk.

A run's folder appears whole, with `run.json`, its plan and its cohort. `ending.json` is written last of all, so a run
without one was interrupted, and a finished run is complete.
"""

import hashlib
import json
import os
import re
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import platformdirs
from pydantic import BaseModel, ValidationError

from survcore.errors import InputError
from survcore.files import DRAFT, building_folder, move, private_folder, remove, write_atomically
from survcore.formats import FORMAT
from survcore.progress import Cell, Epoch, Event, Step, Trial

if TYPE_CHECKING:
    from survcore.data.cohort import Cohort
    from survcore.runs.plan import Plan
    from survcore.runs.result import Result
    from survcore.runs.sweep import Sweep

_EVENT_TYPES = {kind.__name__: kind for kind in (Step, Epoch, Trial, Cell)}
_counting = threading.Lock()


def home() -> Path:
    return Path(os.environ.get("SURVCORE_HOME") or platformdirs.user_data_path("survcore", appauthor=False)).absolute()


class Record(BaseModel, frozen=True):
    """What is known of a run from its start. `uploads` are the digests of the files that it came from."""

    format: int = FORMAT
    number: int | None = None  # never given twice in one store
    name: str
    created: datetime
    kind: Literal["fit", "sweep"]
    model: str
    patients: int
    events: int
    uploads: tuple[str, ...] = ()
    cohort: str = ""  # its digest
    trial: bool = False  # started by a slider, and not kept

    @property
    def short_title(self) -> str:
        """Tells this run from every other, even from one of the same name."""
        return f"{'Trial run' if self.trial else 'Run'} {self.number or self.created.strftime('of %d %b, %H.%M.%S')}"

    @property
    def title(self) -> str:
        """Such as "Run 3: DeepSurv on lung.csv"."""
        return f"{self.short_title}: {self.name}"


class Ending(BaseModel, frozen=True):
    """`reason` says why a run failed, and `headline` what a finished one found."""

    state: Literal["finished", "failed", "cancelled"]
    headline: str = ""
    reason: str = ""
    hopeless: bool = False  # the same plan and cohort would fail again


def event_line(event: Event) -> str:
    return json.dumps([type(event).__name__, asdict(event)]) + "\n"


@dataclass(frozen=True)
class Run:
    """One run's folder. Its contents are imported on use, as they bring in torch."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def events_file(self) -> Path:
        return self.folder / "events.jsonl"

    def exists(self) -> bool:
        return self.folder.is_dir()

    def record(self) -> Record:
        try:
            fields = json.loads((self.folder / "run.json").read_bytes())
            newer = fields["format"] > FORMAT
            if not newer:
                return Record.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError("This run's files are missing or damaged. Delete it and train again.") from error
        raise InputError("This run was saved by a newer survcore. Upgrade survcore to open it.")

    def amend(self, **changes: object) -> None:
        """Change fields of its record, such as its `name`."""
        record = Record.model_validate(dict(self.record()) | changes)
        write_atomically(self.folder / "run.json", record.model_dump_json().encode())

    def ending(self) -> Ending | None:
        try:
            return Ending.model_validate_json((self.folder / "ending.json").read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            return Ending(state="failed", reason="This run's files are damaged.", hopeless=True)

    def end(self, ending: Ending) -> None:
        write_atomically(self.folder / "ending.json", ending.model_dump_json().encode())

    def reopen(self) -> None:
        """Drop what an earlier attempt left behind, but for the tasks that it finished."""
        for part in [self.folder / "result", *self.folder.glob(f"{DRAFT}*")]:
            remove(part)
        remove(self.events_file)
        remove(self.folder / "ending.json")

    def events(self) -> list[Event]:
        """Everything reported so far; the last line may still be half written."""
        try:
            *lines, _ = self.events_file.read_text("utf-8").split("\n")
        except FileNotFoundError:
            return []
        return [_EVENT_TYPES[kind](**fields) for kind, fields in json.loads(f"[{','.join(lines)}]")]

    def plan(self) -> "Plan":
        from survcore.runs.plan import Plan

        return Plan.from_json((self.folder / "plan.json").read_text("utf-8"))

    def sweep(self) -> "Sweep":
        from survcore.runs.sweep import Sweep

        return Sweep.model_validate_json((self.folder / "sweep.json").read_bytes())

    def cohort(self) -> "Cohort":
        from survcore.data.cohort_file import load_cohort

        return load_cohort(self.folder / "cohort")

    def result(self) -> "Result":
        from survcore.runs.result_file import load_result

        self.record()
        return load_result(self.folder / "result", self.cohort())

    def save(self, result: "Result") -> None:
        from survcore.runs.result_file import save_result

        with building_folder(self.folder / "result") as draft:
            save_result(result, draft)


@dataclass(frozen=True)
class Store:
    """One user's part of the store."""

    folder: Path

    @classmethod
    def of(cls, user: str | None = None) -> Self:
        """The store of a signed-in user, or with none that of whoever sits at this machine."""
        name = hashlib.sha256(user.encode()).hexdigest()[:32] if user else "local"
        return cls(private_folder(home() / "users" / name))

    @classmethod
    def all(cls) -> list[Self]:
        return [cls(folder) for folder in (home() / "users").glob("*") if folder.is_dir()]

    def run(self, run_id: str) -> Run:
        if not re.fullmatch(r"[\w-]+", run_id):
            raise InputError("There is no such run. Choose one on the Runs page.")
        return Run(self.folder / "runs" / run_id)

    def runs(self) -> list[Run]:
        """Newest first."""
        return [Run(path) for path in sorted(self.folder.glob("runs/[0-9]*"), reverse=True)]

    def records(self) -> dict[Run, Record]:
        """Of the runs that can be read, newest first."""
        found = {}
        for run in self.runs():
            with suppress(InputError):
                found[run] = run.record()
        return found

    def create(
        self,
        name: str,
        cohort: "Cohort",
        plan: "Plan",
        sweep: "Sweep | None" = None,
        uploads: Iterable[str] = (),
        trial: bool = False,
    ) -> Run:
        """A run that is yet to be carried out. `uploads` are the digests of its table, then of a joined one."""
        from survcore.data.cohort_file import save_cohort

        now = datetime.now(UTC)
        record = Record(
            number=self.next_number(),
            name=name,
            created=now,
            kind="sweep" if sweep else "fit",
            model=plan.model,
            patients=len(cohort),
            events=cohort.outcome.events,
            uploads=tuple(uploads),
            cohort=cohort.digest,
            trial=trial,
        )
        run = self.run(f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(3)}")
        with building_folder(run.folder) as draft:
            (draft / "run.json").write_text(record.model_dump_json(), "utf-8")
            (draft / "plan.json").write_text(plan.to_json(), "utf-8")
            if sweep:
                (draft / "sweep.json").write_text(sweep.model_dump_json(), "utf-8")
            save_cohort(cohort, private_folder(draft / "cohort"))
        return run

    def delete(self, run: Run) -> None:
        """Renamed first, so that a kill leaves no half run: only a draft, which is cleared away later."""
        with suppress(FileNotFoundError):
            move(run.folder, draft := run.folder.with_name(DRAFT + run.id))
            remove(draft)

    def next_number(self) -> int:
        """One more than any run here has had."""
        counter = private_folder(self.folder) / "runs-started"
        with _counting:
            number = int(counter.read_text()) + 1 if counter.exists() else 1
            write_atomically(counter, str(number).encode())
        return number
