"""Who may use the dashboard: this machine alone, or signed-in users on an allow-list."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.ui.text import literal

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
SIGN_IN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
NEEDS_SIGN_IN = f"""\
survcore is being served to other computers, on another address or through a proxy, and so needs sign-in.

To allow that, put these in .streamlit/secrets.toml and restart:
  under [auth], your OpenID Connect provider's {", ".join(SIGN_IN_KEYS)};
  under [survcore], allowed_users = ["someone@example.org"].
Then name the server with `survcore app --hostname NAME` (Streamlit's server.allowedHosts).
The whole set-up is in docs/deployment.md.
"""
UNKNOWN_HOST = "survcore is not served under this name. Add it with `survcore app --hostname NAME`.\n"
# Even if some text did slip through as an image or a link, the browser would fetch nothing from elsewhere.
RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
}


def _secrets(section: str) -> Mapping[str, Any]:
    return st.secrets.get(section, {}) if st.secrets.load_if_toml_exists() else {}


def _allowed_users() -> list[str]:
    users = _secrets("survcore").get("allowed_users", [])
    return [user.strip().lower() for user in ([users] if isinstance(users, str) else users)]


def uses_sign_in() -> bool:
    """Half a set-up counts, so that a slip in it closes the server and doesn't open it."""
    return bool(_secrets("auth") or _allowed_users())


def _hostname(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def refusal(headers: Mapping[str, str]) -> str | None:
    """Why a request with these headers can't be served at all."""
    host = headers.get("host", "localhost")
    origin = headers.get("origin", f"//{host}")
    if not uses_sign_in():
        private = st.get_option("server.address") in LOOPBACK and _hostname(host) in LOOPBACK
        direct = origin.partition("//")[2] == host and not any(name in headers for name in PROXY_HEADERS)
        return None if private and direct else NEEDS_SIGN_IN
    if not (_allowed_users() and all(_secrets("auth").get(key) for key in SIGN_IN_KEYS)):
        return NEEDS_SIGN_IN
    named = any(fnmatchcase(_hostname(host), name.lower().strip("[]")) for name in st.get_option("server.allowedHosts"))
    return None if named and _hostname(origin) == _hostname(host) else UNKNOWN_HOST


class Gate:
    """Refuses requests before Streamlit sees them: it checks only web sockets, and looks up origins on the internet."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        answer = self.app
        if scope["type"] != "lifespan" and (reason := refusal(Headers(scope=scope))):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_with_headers)


def signed_in_user() -> str | None:
    """The user's lasting identity, or None on a private server. Stops the page for anyone who may not see it."""
    if not uses_sign_in():
        return None
    if not st.user.get("is_logged_in"):
        st.title("Sign in")
        st.write("This server holds patient data. Each person sees only their own files, runs and models.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    email = str(st.user.get("email", "")).lower()
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    if not (email and verified and any(fnmatchcase(email, allowed) for allowed in _allowed_users())):
        st.title("No access")
        st.write(f"{literal(email or 'This account')} is not a verified address on this server's list of users.")
        st.write("Ask whoever runs the server to add it to `allowed_users`.")
        st.button("Sign out", on_click=st.logout)
        st.stop()
    with st.sidebar:
        st.caption(f"Signed in as {literal(email)}")
        st.button("Sign out", on_click=st.logout, icon=":material/logout:", type="tertiary")
    return f"{st.user['iss']} {st.user['sub']}"
