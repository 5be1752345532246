"""Which account on this computer is at the other end of a loopback connection."""

import os
import platform
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any

import psutil

Address = tuple[str, int]
_End = tuple[IPv4Address | IPv6Address, int]

# Set by `survcore app --any-account`.
ANY_ACCOUNT = "SURVCORE_ANY_ACCOUNT"
_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
# Linux may skip a row of its table while other sockets come and go.
_READINGS = 3
_ROOT = 0


def is_owners(client: Address, server: Address) -> bool:
    """Whether the connection from `client` to `server` belongs to whoever started survcore, or to the system.

    An SSH tunnel's end belongs to the account that logged in. The system can read every file anyway, and it carries
    the owner's connections from Windows into WSL. A connection whose owner can't be found is not the owner's.
    """
    ends = _end(*client), _end(*server)
    return _by_socket_table(*ends) if sys.platform == "linux" else _by_process(*ends)


def _end(host: str | bytes, port: int) -> _End:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address, port


def _by_socket_table(client: _End, server: _End) -> bool:
    trusted = {_ROOT, os.geteuid(), int(os.environ.get("SUDO_UID", _ROOT))}
    for _ in range(_READINGS):
        for _, local, remote, _, _, _, _, account, _, inode, *_ in (rows := list(_socket_rows())):
            if local.endswith(f":{client[1]:04X}") and (_listed_end(local), _listed_end(remote)) == (client, server):
                # A socket that its process has closed has no inode, and is listed as root's.
                return inode != "0" and int(account) in trusted
    # WSL may share its network with Windows, whose sockets it does not list; some sandboxes list none at all.
    return not rows or "microsoft" in platform.release().lower()


def _socket_rows() -> Iterator[list[str]]:
    for table in _SOCKET_TABLES:
        with suppress(FileNotFoundError):
            yield from map(str.split, table.read_text("ascii").splitlines()[1:])


def _listed_end(text: str) -> _End:
    """The address is in hexadecimal 32-bit words of the machine's own byte order; see proc_net(5)."""
    host, port = text.split(":")
    words = [word for (word,) in struct.iter_unpack(">I", bytes.fromhex(host))]
    return _end(struct.pack(f"={len(words)}I", *words), int(port, 16))


def _by_process(client: _End, server: _End) -> bool:
    for pid, each in _connections():
        if pid and each.raddr and (_end(*each.laddr), _end(*each.raddr)) == (client, server):
            return _is_own_process(pid) or _is_windows_service(pid)
    return False


def _connections() -> Iterator[tuple[int | None, Any]]:
    try:
        yield from [(each.pid, each) for each in psutil.net_connections("tcp")]
    except psutil.AccessDenied:  # macOS shows an account only the sockets of its own processes.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                yield from [(process.pid, each) for each in process.net_connections("tcp")]


def _is_own_process(pid: int) -> bool:
    try:
        return psutil.Process(pid).username() in (psutil.Process().username(), os.environ.get("SUDO_USER"))
    except psutil.Error:
        return False


def _is_windows_service(pid: int) -> bool:
    """Only an administrator can install one, and a virus scanner's may relay the owner's browser."""
    for service in psutil.win_service_iter() if sys.platform == "win32" else ():
        with suppress(psutil.Error, OSError):
            if service.pid() == pid:
                return True
    return False
