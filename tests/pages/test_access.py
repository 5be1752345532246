import asyncio
import threading
import time

import pytest
import streamlit as st
from starlette.responses import PlainTextResponse
from streamlit.runtime.secrets import Secrets
from streamlit.testing.v1 import AppTest

from pages.ui import access, sign_in_setup
from pages.ui.access import INCOMPLETE, NEEDS_SIGN_IN, OTHER_ACCOUNT, UNKNOWN_HOST, UNREADABLE, Gate, refusal

AUTH = "[auth]\n" + "".join(f'{key} = "set"\n' for key in sign_in_setup.SIGN_IN_KEYS)
USERS = '[survcore]\nallowed_users = ["ann@ward.example"]\n'
LOCAL = {"host": "localhost:8501", "origin": "http://localhost:8501"}
PROXIED = {"host": "ward.example", "origin": "https://ward.example", "x-forwarded-for": "192.0.2.7"}


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Streamlit's own reader, on a real file."""
    file, get_option = tmp_path / "secrets.toml", st.config.get_option
    monkeypatch.setattr(sign_in_setup, "_ever_wanted", threading.Event())
    monkeypatch.setattr("streamlit.watcher.path_watcher.watch_file", lambda *arguments, **options: True)

    def write(secrets="", address="127.0.0.1", encoding="utf-8"):
        file.write_text(secrets, encoding) if secrets else file.unlink(missing_ok=True)
        options = {
            "server.address": address,
            "server.allowedHosts": ["localhost", "ward.example"],
            "secrets.files": [str(file)],
        }
        for module in (st, st.config):
            monkeypatch.setattr(
                module, "get_option", lambda name: options[name] if name in options else get_option(name)
            )
        monkeypatch.setattr(st, "secrets", Secrets())

    return write


@pytest.mark.parametrize(
    ("address", "secrets", "headers", "expected"),
    [
        ("127.0.0.1", "", LOCAL, None),
        ("127.0.0.1", '[another_app]\nclient_id = "x"', LOCAL, None),
        ("::1", "", {"host": "[::1]:8501"}, None),
        ("0.0.0.0", "", LOCAL, NEEDS_SIGN_IN),
        (None, "", LOCAL, NEEDS_SIGN_IN),
        ("127.0.0.1", "", PROXIED, NEEDS_SIGN_IN),
        ("127.0.0.1", "", LOCAL | {"origin": "https://ward.example"}, NEEDS_SIGN_IN),
        ("127.0.0.1", "", {"host": "localhost.ward.example"}, NEEDS_SIGN_IN),
        ("127.0.0.1", "", {"host": "[broken"}, NEEDS_SIGN_IN),
        ("127.0.0.1", AUTH, LOCAL, INCOMPLETE),
        ("127.0.0.1", USERS, LOCAL, INCOMPLETE),
        ("127.0.0.1", AUTH.replace("auth", "auht") + USERS.replace("survcore", "survcor"), LOCAL, INCOMPLETE),
        ("127.0.0.1", AUTH + "[survcore]\nallowed_users = 5", LOCAL, INCOMPLETE),
        ("127.0.0.1", AUTH + USERS.replace('"]', "]"), LOCAL, UNREADABLE),
        ("0.0.0.0", AUTH + USERS, PROXIED, None),
        ("0.0.0.0", AUTH + USERS, {"host": "elsewhere.example"}, UNKNOWN_HOST),
        ("0.0.0.0", AUTH + USERS, PROXIED | {"origin": "https://elsewhere.example"}, UNKNOWN_HOST),
    ],
)
def test_who_is_served(configure, address, secrets, headers, expected):
    configure(secrets, address)
    assert refusal(headers) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_closes_the_server(configure, encoding):
    configure(AUTH + USERS, encoding=encoding)
    assert refusal(LOCAL) == UNREADABLE


def test_losing_the_file_does_not_open_a_running_server(configure):
    configure(AUTH + USERS)
    assert refusal(LOCAL) is None
    configure()
    assert refusal(LOCAL) == INCOMPLETE


@pytest.mark.parametrize(
    ("kind", "secrets", "last_message"),
    [
        ("http", "", {"body": OTHER_ACCOUNT.encode()}),
        ("websocket", "", {"type": "websocket.close"}),
        ("http", AUTH + USERS, {"body": b"served"}),
    ],
)
def test_another_account_needs_sign_in(configure, monkeypatch, kind, secrets, last_message):
    configure(secrets)
    monkeypatch.setattr(access, "is_owners", lambda client, server: False)
    scope = {"type": kind, "path": "/", "headers": [], "client": ("127.0.0.1", 2), "server": ("127.0.0.1", 1)}
    sent = []

    async def send(message):
        sent.append(message)

    # Playwright may be running an event loop in this thread.
    thread = threading.Thread(target=asyncio.run, args=[Gate(PlainTextResponse("served"))(scope, None, send)])
    thread.start()
    thread.join()
    assert last_message.items() <= sent[-1].items()


@pytest.mark.parametrize(("hours_ago", "title"), [(9.9, "issuer ann"), (10.1, "Sign in"), (None, "Sign in")])
def test_a_sign_in_lasts_a_working_day(configure, monkeypatch, hours_ago, title):
    configure(AUTH + USERS)
    issued = {"iat": time.time() - 3600 * hours_ago} if hours_ago else {}
    user = {"is_logged_in": True, "email": "ann@ward.example", "iss": "issuer", "sub": "ann"} | issued
    monkeypatch.setattr(st, "user", user)
    page = AppTest.from_string(
        "import streamlit as st\nfrom pages.ui.access import signed_in_user\nst.title(signed_in_user())",
        default_timeout=60,
    )
    assert [each.value for each in page.run().title] == [title]
