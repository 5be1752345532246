"""Who may use the dashboard: the account that started it, or signed-in users on an allow-list."""

import os
import time
from collections.abc import Mapping
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.ui.sign_in_setup import SIGN_IN_KEYS, allowed_users, is_complete, is_unreadable, uses_sign_in
from pages.ui.text import literal
from survcore.service.accounts import ANY_ACCOUNT, is_owners

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
SIGN_IN_HOURS = 10
SECONDS_BETWEEN_CHECKS = 60
NEEDS_SIGN_IN = f"""\
survcore is being served to other computers, on another address or through a proxy, and so needs sign-in.

To allow that, put these in .streamlit/secrets.toml and restart:
  under [auth], your OpenID Connect provider's {", ".join(SIGN_IN_KEYS)};
  under [survcore], allowed_users = ["someone@example.org"].
Then name the server with `survcore app --hostname NAME` (Streamlit's server.allowedHosts).
The whole set-up is in docs/deployment.md.
"""
INCOMPLETE = f"""\
Sign-in is only half set up, so survcore serves nobody. Check the spelling in .streamlit/secrets.toml, and restart:
  [auth] needs {", ".join(SIGN_IN_KEYS)};
  [survcore] needs allowed_users = ["someone@example.org"].
"""
UNREADABLE = """\
.streamlit/secrets.toml can't be read, so survcore can't tell who may sign in, and serves nobody.
Correct the typing mistake, save the file as UTF-8 without a byte-order mark (BOM), and restart.
"""
OTHER_ACCOUNT = """\
This survcore was started by another account on this computer, and holds that person's patient data.
Run `survcore` to get your own. To share one, set up sign-in as in docs/deployment.md.
If you did start it, and nobody else uses this computer, restart it with `survcore app --any-account`.
"""
UNKNOWN_HOST = "survcore is not served under this name. Add it with `survcore app --hostname NAME`.\n"
# Even if some text did slip through as an image or a link, the browser would fetch nothing from elsewhere.
RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
}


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
    if not is_complete():
        return UNREADABLE if is_unreadable() else INCOMPLETE
    named = any(fnmatchcase(_hostname(host), name.lower().strip("[]")) for name in st.get_option("server.allowedHosts"))
    return None if named and _hostname(origin) == _hostname(host) else UNKNOWN_HOST


async def _account_refusal(scope: Scope) -> str | None:
    # Streamlit's own scripts and fonts hold no data, and are most of the requests.
    if (
        uses_sign_in()
        or os.environ.get(ANY_ACCOUNT)
        or (scope["type"] == "http" and scope["path"].startswith("/static/"))
    ):
        return None
    client, server = scope.get("client"), scope.get("server")
    return None if client and server and await run_in_threadpool(is_owners, client, server) else OTHER_ACCOUNT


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
        if scope["type"] != "lifespan" and (reason := refusal(Headers(scope=scope)) or await _account_refusal(scope)):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_with_headers)


def _has_expired() -> bool:
    """Streamlit's cookie lasts 30 days. "iat", signed with the rest, is when the provider vouched for the user."""
    issued = st.user.get("iat")
    return not isinstance(issued, int | float) or time.time() - issued > SIGN_IN_HOURS * 3600


@st.fragment(run_every=SECONDS_BETWEEN_CHECKS)
def _leave_on_expiry() -> None:
    """So that a page left open does not go on showing patients."""
    if _has_expired():
        st.rerun()


def signed_in_user() -> str | None:
    """The user's lasting identity, or None on a private server. Stops the page for anyone who may not see it."""
    if not uses_sign_in():
        return None
    if not st.user.get("is_logged_in") or _has_expired():
        st.title("Sign in")
        if st.user.get("is_logged_in"):
            st.info(f"A sign-in lasts {SIGN_IN_HOURS} hours. Your work is kept: sign in again to carry on.")
        st.write("This server holds patient data. Each person sees only their own files, runs and models.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    email = str(st.user.get("email", "")).lower()
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    if not (email and verified and any(fnmatchcase(email, allowed) for allowed in allowed_users())):
        st.title("No access")
        st.write(f"{literal(email or 'This account')} is not a verified address on this server's list of users.")
        st.write("Ask whoever runs the server to add it to `allowed_users`.")
        st.button("Sign out", on_click=st.logout)
        st.stop()
    with st.sidebar:
        st.caption(f"Signed in as {literal(email)}")
        st.button("Sign out", on_click=st.logout, icon=":material/logout:", type="tertiary")
        _leave_on_expiry()
    return f"{st.user['iss']} {st.user['sub']}"
