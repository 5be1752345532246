"""Where results may go. They appear whole or not at all, and replace nothing but earlier results of their own kind."""

import errno
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import SoftFileLock, Timeout

from survcore.errors import InputError
from survcore.files import DRAFT, building_folder, draft_folder, exchange_files, write_atomically
from survcore.messages import listing

METRICS = "metrics.json"
# A trial write of this size finds a full disk before the work is done, and not after.
_TRIAL_BYTES = 2**18
_SECONDS_FOR_ANOTHER_WRITER = 30
_CAUSES = {
    (errno.ENOSPC, errno.EDQUOT, errno.EFBIG): "the disk is full. Free some space, or choose another place",
    (errno.EACCES, errno.EPERM, errno.EROFS): (
        "it is read-only, or a file there is open in another program. Close that, or choose another place"
    ),
}


@dataclass(frozen=True)
class OutputKind:
    """What one kind of work leaves in a folder: metrics.json, and any of the files `names`."""

    title: str
    names: tuple[str, ...]


TRAINING = OutputKind(
    "a training run", ("model.survcore", "cox.survcore", "plan.json", "report.html", "hazard-ratios.csv")
)
VALIDATION = OutputKind("an external validation", ("recalibrated.survcore", "report.html"))


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's errors inside the block into an `InputError` that names `path`, the cause and the remedy."""
    try:
        yield
    except Timeout as error:
        raise InputError(f"Another survcore is writing to {path}. If none is, delete {error.lock_file}.") from error
    except OSError as error:
        other = f"{(error.strerror or str(error)).lower()}. Choose another place"
        cause = next((words for codes, words in _CAUSES.items() if error.errno in codes), other)
        raise InputError(f"Nothing was written to {path}: {cause}.") from error


def check_room(folder: Path) -> None:
    """Raise the error that writing in `folder` would meet. Nothing is left behind, not even the folder."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists() or place.is_symlink())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Choose another place for the results.")
    with draft_folder(nearest) as trial:
        write_atomically(trial / METRICS, bytes(_TRIAL_BYTES))


def check_not_input(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to replace a file that the work reads."""
    read = [path for path in inputs if path and Path(path).exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, read)):
            raise InputError(f"The results would overwrite the input {output}. Choose another place for them.")


def check_folder(folder: Path, kind: OutputKind, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse now, with an `InputError`, a folder that `write_folder` would refuse once the work is done."""
    with writing_to(folder):
        check_room(folder)
        check_not_input([folder / name for name in _earlier_files(folder, kind)], inputs)


def write_folder(folder: Path, kind: OutputKind, files: Mapping[str, bytes]) -> None:
    """Write `files` in the place of all that earlier work of this kind left. Other files in `folder` stay."""
    # metrics.json comes first and leaves last, so that whatever a kill leaves is known as ours.
    ordered = {name: files[name] for name in sorted(files, key=(METRICS, *kind.names).index)}
    with writing_to(folder):
        check_room(folder)
        if folder.exists():
            with SoftFileLock(folder / f"{DRAFT}lock", timeout=_SECONDS_FOR_ANOTHER_WRITER):
                exchange_files(folder, _earlier_files(folder, kind), ordered)
        else:
            with building_folder(folder) as draft:
                exchange_files(draft, [], ordered)


def _earlier_files(folder: Path, kind: OutputKind) -> list[str]:
    """The files in the way, if all are from earlier work of this kind."""
    present = [name for name in (*kind.names, METRICS) if (folder / name).exists() or (folder / name).is_symlink()]
    earlier, digest = _described_by(folder / METRICS)
    if earlier and earlier != kind:
        raise InputError(f"{folder} holds the results of {earlier.title}. Choose another folder for {kind.title}.")
    # A user may have put a file of their own under one of these everyday names.
    marks = {"report.html": digest, "plan.json": '"cohort"', "hazard-ratios.csv": "Hazard ratio"}
    if foreign := [name for name in present if not (earlier and _holds(folder / name, marks.get(name, "")))]:
        raise InputError(
            f"The results would overwrite {listing(foreign)} in {folder}, which did not come with earlier results "
            "there. Choose another folder, or move what is in the way."
        )
    return present


def _described_by(metrics: Path) -> tuple[OutputKind | None, str]:
    """The kind of results and the digest of their data, if this is a metrics.json of ours."""
    try:
        found = json.loads(metrics.read_bytes()) if metrics.is_file() else None
    except ValueError:
        return None, ""
    match found:
        case {"validation": str(scheme), "digest": str(digest), "verdict": dict()}:
            return VALIDATION if scheme == "external" else TRAINING, digest
    return None, ""


def _holds(path: Path, mark: str) -> bool:
    return path.is_file() and not path.is_symlink() and (not mark or mark.encode() in path.read_bytes())
