"""The container of model files and stored results: a ZIP of versioned JSON and safetensors. It holds no code."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from survcore import __version__
from survcore.arrays import Arrays
from survcore.errors import InputError
from survcore.export import format_1
from survcore.formats import FORMAT

_DESCRIPTION, _ARRAYS, _CHECKSUMS = "description.json", "arrays.safetensors", "SHA256SUMS"
MOST_BYTES = {_DESCRIPTION: 64 * 2**20, _ARRAYS: 2 * 2**30, _CHECKSUMS: 1024}
# Learnt numbers hardly compress, so only a file made to exhaust memory unpacks to many times its size.
_MOST_GROWTH = 100


def pack(kind: str, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The same content always gives the same bytes."""
    header = {"kind": kind, "format": FORMAT, "survcore": __version__}
    members = {
        _DESCRIPTION: json.dumps({**header, **description}, indent=1).encode(),
        _ARRAYS: safetensors.numpy.save({name: np.ascontiguousarray(values) for name, values in arrays.items()}),
    }
    members[_CHECKSUMS] = _checksums(members)
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            if len(content) > MOST_BYTES[name]:
                raise InputError(f"This {kind} is over {MOST_BYTES[name] / 2**20:,.0f} MB, too large to save.")
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


@contextmanager
def unpacked(kind: str, source: str | Path | bytes) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The description and arrays. The block builds on them: whatever fails in it is the file's fault."""
    if not isinstance(source, bytes) and not Path(source).is_file():
        raise InputError(f"There is no {kind} file at {source}.")
    try:
        members = _members(kind, source)
        description = json.loads(members[_DESCRIPTION])
        if description["format"] > FORMAT:
            raise InputError(
                f"This {kind} file has format {description['format']}, and this survcore reads up to {FORMAT}. "
                "Upgrade to a newer survcore to open it."
            )
        if members.pop(_CHECKSUMS) != _checksums(members):
            raise InputError(f"This {kind} file was altered or damaged after it was saved. Get a new copy.")
        if description["kind"] != kind:
            raise InputError(f"This is not a survcore {kind} file.")
        arrays = safetensors.numpy.load(members.pop(_ARRAYS))
        yield format_1.upgraded(kind, description, arrays) if description["format"] == 1 else (description, arrays)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"This is not a survcore {kind} file, or it is incomplete or damaged. Get a new copy."
        ) from error


def _members(kind: str, source: str | Path | bytes) -> dict[str, bytes]:
    size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
    members = {}
    with zipfile.ZipFile(BytesIO(source) if isinstance(source, bytes) else source) as archive:
        for name, most in MOST_BYTES.items():
            entry = archive.getinfo(name)
            if entry.file_size > min(most, _MOST_GROWTH * size):
                raise InputError(
                    f"This file unpacks to {entry.file_size / 2**20:,.0f} MB, too large for a {kind} file."
                )
            # Only deflate is unpacked in bounded steps.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with archive.open(entry) as member:
                members[name] = member.read(entry.file_size)
    return members


def _checksums(members: Mapping[str, bytes]) -> bytes:
    return "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in members.items()).encode()
