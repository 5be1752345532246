"""Telling a file's format, and refusing a damaged one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from survcore.errors import InputError

_SIGNATURES = {
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}


def binary_format(data: bytes) -> str | None:
    """Told by the first bytes, since exports often carry the wrong extension. None for text."""
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, data)), None)


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """The libraries raise errors of many classes on a damaged file, and calamine's panics are not even Exceptions."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The file can't be opened as {kind}: it may be damaged, protected by a password, or something else. "
            "Export it again, as CSV if you can."
        ) from error
