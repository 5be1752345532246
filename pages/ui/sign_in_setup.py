"""What secrets.toml says about sign-in. Any doubt counts as sign-in wanted, so that a slip closes the server."""

import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import streamlit as st

SIGN_IN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
# Wherever one of these stands, sign-in was meant. The file may also be another Streamlit app's, with none of them.
_TELLTALES = {"auth", "survcore", "allowed_users", "cookie_secret", "server_metadata_url"}
_ever_wanted = threading.Event()


def _secrets() -> Mapping[str, Any] | None:
    """None if there is a file that can't be read, which Streamlit treats as if there were no file."""
    try:
        if st.secrets.load_if_toml_exists():
            return st.secrets
        return None if any(Path(file).exists() for file in st.get_option("secrets.files")) else {}
    except (OSError, UnicodeError):
        return None


def _section(name: str) -> Mapping[str, Any]:
    section = (_secrets() or {}).get(name)
    return section if isinstance(section, Mapping) else {}


def _names(table: Mapping[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        yield name.lower()
        if isinstance(value, Mapping):
            yield from _names(value)


def is_unreadable() -> bool:
    """Whether a secrets.toml exists that is not valid TOML in UTF-8, or that the server may not open."""
    return _secrets() is None


def uses_sign_in() -> bool:
    """Whether sign-in is wanted, even if half set up. Only a restart turns it off: a file may be emptied by a slip."""
    secrets = _secrets()
    if secrets is None or _TELLTALES.intersection(_names(secrets)):
        _ever_wanted.set()
    return _ever_wanted.is_set()


def allowed_users() -> list[str]:
    """The addresses, or patterns with `*`, in lower case."""
    users = _section("survcore").get("allowed_users", [])
    return [user.strip().lower() for user in (users if isinstance(users, list) else [users]) if isinstance(user, str)]


def is_complete() -> bool:
    """Whether the provider and the list of users are both given."""
    return bool(allowed_users()) and all(map(_section("auth").get, SIGN_IN_KEYS))
