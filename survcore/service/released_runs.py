"""Runs from survcore 0.1 have no number, and claim every upload that was in their tab. This puts both right, once."""

from collections.abc import Iterable
from contextlib import suppress

from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.service.store import Store
from survcore.service.uploads import Upload, Uploads
from survcore.tables.options import ReadOptions
from survcore.tables.reading import read_table


def upgrade_records(store: Store, uploads: Uploads) -> None:
    """Number such runs, oldest first, and tie each to the files that its cohort came from."""
    for run in reversed(store.runs()):
        with suppress(InputError, OSError):  # The Runs page reports a damaged run.
            if (record := run.record()).number is None:
                claimed = [upload for upload in uploads.all() if upload.digest in record.uploads]
                cohort = run.cohort()
                sources = tuple(upload.digest for upload in _sources(cohort, claimed))
                run.amend(number=store.next_number(), uploads=sources, cohort=cohort.digest)


def _sources(cohort: Cohort, claimed: Iterable[Upload]) -> list[Upload]:
    """The table of the cohort's name, then a joined one: that which holds columns that the first lacks."""
    first = next((upload for upload in claimed if upload.name == cohort.name), None)
    others = [upload for upload in claimed if upload != first]
    if first is None or not others:
        return [first] if first else []
    own = _names(first, cohort.spec.reading)
    joined = cohort.kinds.keys() - own if own else set()
    return [first, *(upload for upload in others if joined and joined & _names(upload, cohort.spec.join_reading))]


def _names(upload: Upload, options: ReadOptions) -> set[str]:
    """Of its columns and, as a table of genes may lie on its side, of its rows. Nothing for a model file."""
    try:
        frame = read_table(upload.path, options, upload.name).frame
    except InputError:
        return set()
    return {*frame.columns, *map(str, frame.iloc[:, 0])}
