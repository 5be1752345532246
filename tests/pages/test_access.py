import pytest

from pages.ui import access
from pages.ui.access import NEEDS_SIGN_IN, SIGN_IN_KEYS, UNKNOWN_HOST, refusal

AUTH, USERS = {"auth": dict.fromkeys(SIGN_IN_KEYS, "set")}, {"survcore": {"allowed_users": ["ann@ward.example"]}}
LOCAL = {"host": "localhost:8501", "origin": "http://localhost:8501"}
PROXIED = {"host": "ward.example", "origin": "https://ward.example", "x-forwarded-for": "192.0.2.7"}


@pytest.mark.parametrize(
    ("address", "secrets", "headers", "expected"),
    [
        ("127.0.0.1", {}, LOCAL, None),
        ("::1", {}, {"host": "[::1]:8501"}, None),
        ("0.0.0.0", {}, LOCAL, NEEDS_SIGN_IN),
        (None, {}, LOCAL, NEEDS_SIGN_IN),
        ("127.0.0.1", {}, PROXIED, NEEDS_SIGN_IN),
        ("127.0.0.1", {}, LOCAL | {"origin": "https://ward.example"}, NEEDS_SIGN_IN),
        ("127.0.0.1", {}, {"host": "localhost.ward.example"}, NEEDS_SIGN_IN),
        ("127.0.0.1", {}, {"host": "[broken"}, NEEDS_SIGN_IN),
        ("127.0.0.1", AUTH, LOCAL, NEEDS_SIGN_IN),
        ("127.0.0.1", USERS, LOCAL, NEEDS_SIGN_IN),
        ("0.0.0.0", AUTH | USERS, PROXIED, None),
        ("0.0.0.0", AUTH | USERS, {"host": "elsewhere.example"}, UNKNOWN_HOST),
        ("0.0.0.0", AUTH | USERS, PROXIED | {"origin": "https://elsewhere.example"}, UNKNOWN_HOST),
    ],
)
def test_who_is_served(monkeypatch, address, secrets, headers, expected):
    options = {"server.address": address, "server.allowedHosts": ["localhost", "ward.example"]}
    monkeypatch.setattr(access.st, "get_option", options.get)
    monkeypatch.setattr(access, "_secrets", lambda section: secrets.get(section, {}))
    assert refusal(headers) == expected
