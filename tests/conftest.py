import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _private_run_store(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SURVCORE_HOME", str(tmp_path_factory.getbasetemp() / "store"))
