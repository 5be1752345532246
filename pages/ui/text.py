"""Users' text in places that Streamlit renders as Markdown."""

import hashlib
import re

# Shows as nothing, but breaks up the links, emoji codes and arrows that are found after escapes are resolved.
_JOINER = "\u2060"


def literal(text: object) -> str:
    """Markdown that shows `text` as it is: no formatting, formula, image, link or icon."""
    plain = " ".join(str(text).splitlines()).strip()
    plain = re.sub(r"(:(?=\S)|@|(?i:www)(?=\.)|<(?=[-=])|[->~](?=[>=])|-(?=-))", rf"\1{_JOINER}", plain)
    # Screen readers speak a label's escapes, so round brackets have none, except where one would number a list.
    return re.sub(r"^(\d+)\)", r"\1\\)", re.sub(r"([!-'*-/:-@\[-`{-~])", r"\\\1", plain))


def short_digest(text: str) -> str:
    """A short name for a long text, such as a list of columns."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]
