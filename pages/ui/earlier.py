"""Finding the work that a user left in another tab."""

from contextlib import suppress

from pages.ui.workspace import Workspace
from survcore.data.examples import EXAMPLES
from survcore.errors import InputError

_MOST_SEARCHED = 20


def earlier_work(ws: Workspace) -> tuple[str, str] | None:
    """For a workspace that is still empty, the name of the last other one that is not, and what that is about."""
    if not ws.files.workspaces.read(ws.name):
        for name in ws.files.workspaces.names()[:_MOST_SEARCHED]:
            if subject := _subject(Workspace(ws.store, name)):
                return name, subject
    return None


def _subject(ws: Workspace) -> str | None:
    state = ws.state
    with suppress(InputError):
        if run := ws.run:
            return run.record().title
    names = {upload.digest: upload.name for upload in ws.files.uploads.all()}
    for section in (state.data, state.model.file):
        if name := names.get(section.upload.get("")):
            return name
    example = EXAMPLES.get(state.data.example.get(""))
    return example.title if example else None
