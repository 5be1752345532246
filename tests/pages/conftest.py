import pytest

from pages.ui import server, workspace
from tests.pages.dashboard import JobsOnTheSpot, Tab


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """A browser tab on an empty store."""
    monkeypatch.setenv("SURVCORE_HOME", str(tmp_path / "store"))
    for module in (server, workspace):
        monkeypatch.setattr(module, "jobs", JobsOnTheSpot)
    monkeypatch.setattr(server, "import_libraries", lambda: None)
    return Tab()
