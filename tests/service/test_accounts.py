import os
import socket
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from survcore.service import accounts
from survcore.service.accounts import is_owners

ANN, BOB = 1234, 1235
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of sockets")
as_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="acts as other accounts")


@contextmanager
def acting_as(account):
    os.seteuid(account)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.fixture
def connect(monkeypatch):
    """Connect a socket to a listener of the test's own, and give both ends as the server sees them."""
    monkeypatch.delenv("SUDO_UID", raising=False)
    monkeypatch.setattr(accounts.platform, "release", lambda: "6.1.0")
    with ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))

        def ends(client, host="127.0.0.1"):
            sockets.enter_context(client).connect((host, listener.getsockname()[1]))
            accepted = sockets.enter_context(listener.accept()[0])
            return accepted.getpeername(), accepted.getsockname()

        yield ends


def test_the_owner_is_served(connect):
    assert is_owners(*connect(socket.socket()))


@as_root
@pytest.mark.parametrize(
    ("client", "sudo", "served"), [(ANN, ANN, True), (0, ANN, True), (BOB, ANN, False), (BOB, BOB, True)]
)
def test_only_the_owner_and_the_system_are_served(connect, monkeypatch, client, sudo, served):
    with acting_as(client):
        theirs = socket.socket()
    ends = connect(theirs)
    if sudo != ANN:
        monkeypatch.setenv("SUDO_UID", str(sudo))
    with acting_as(ANN):
        assert is_owners(*ends) == served


@on_linux
def test_a_connection_that_was_closed_or_is_not_listed_is_nobodys_except_under_wsl(connect, monkeypatch):
    client = socket.socket()
    ends, unlisted = connect(client), (("127.0.0.1", 1), ("127.0.0.1", 2))
    client.close()
    assert not is_owners(*ends)
    assert not is_owners(*unlisted)
    monkeypatch.setattr(accounts.platform, "release", lambda: "5.15.167.4-microsoft-standard-WSL2")
    assert is_owners(*unlisted)


@on_linux
@pytest.mark.parametrize(
    ("host", "listed"),
    [("::1", "00000000000000000000000001000000"), ("127.0.0.1", "0000000000000000FFFF00000100007F")],
)
@pytest.mark.parametrize(("account", "served"), [(0, True), (BOB, False)])
def test_ipv6_sockets_are_found(tmp_path, monkeypatch, host, listed, account, served):
    row = f"0: {listed}:C350 {listed}:2135 01 00000000:00000000 00:00000000 00000000 {account} 0 315 1"
    (tmp_path / "tcp6").write_text(f"heading\n{row}\n")
    monkeypatch.setattr(accounts, "_SOCKET_TABLES", [tmp_path / "tcp", tmp_path / "tcp6"])
    assert is_owners((host, 50000), (host, 8501)) == served


@pytest.mark.parametrize("sees_every_socket", [True, False])
def test_without_linuxs_table_the_connections_process_is_asked(connect, monkeypatch, sees_every_socket):
    def denied(*arguments):
        raise psutil.AccessDenied

    ends = connect(socket.socket())
    monkeypatch.setattr(accounts, "sys", type("System", (), {"platform": "darwin"}))
    if not sees_every_socket:
        monkeypatch.setattr(psutil, "net_connections", denied)
        monkeypatch.setattr(psutil, "process_iter", lambda: [psutil.Process()])
    assert is_owners(*ends)
    assert not is_owners(("127.0.0.1", 1), ends[1])
    monkeypatch.setattr(psutil.Process, "username", denied)
    assert not is_owners(*ends)
