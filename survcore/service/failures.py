"""Errors in words for the run's owner, and in the log without their messages, which may quote patients' values."""

import errno
import logging
import traceback
import warnings
from typing import Any

from survcore.errors import InputError

OUT_OF_MEMORY = "The computer ran out of memory. Close other programs, or use fewer columns or a smaller network."
GPU_FAILED = "The GPU ran out of memory or failed. To do without it, restart with CUDA_VISIBLE_DEVICES set to -1."


def known_reason(error: BaseException) -> str | None:
    """What to tell the user, unless the error is a fault of ours."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Free some space, for instance by deleting old runs, and try again."
    if isinstance(error, RuntimeError) and "CUDA" in str(error):
        return GPU_FAILED
    # torch reports a refused allocation as a RuntimeError.
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error) or "out of memory" in str(error):
        return OUT_OF_MEMORY
    return None


def without_message(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__} (its message is withheld)"


def keep_values_out_of_logs() -> None:
    """From now on, this process logs where each error and warning arose, but not what it said."""
    make_record = logging.getLogRecordFactory()

    def discreet_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = make_record(*arguments, **keywords)
        if record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, None if known_reason(error) else without_message(error)
            record.msg, record.args = f"{type(error).__name__} in {record.name}", ()
        return record

    def discreet_warning(message: Any, category: type[Warning], filename: str, lineno: int, line: Any = None) -> str:
        return f"{filename}:{lineno}: {category.__name__}\n"

    logging.setLogRecordFactory(discreet_record)
    warnings.formatwarning = discreet_warning
