"""Which credential goes with a source. Each is bound to one origin, and lives only in memory."""

import os
from dataclasses import field
from urllib.parse import unquote, urlsplit

from skillpm.model.source import Source
from skillpm.util.frozen import frozen

_GITHUB_ORIGINS = (
    "https://github.com",
    "https://api.github.com",
    "https://codeload.github.com",
    "https://raw.githubusercontent.com",
    "https://gist.github.com",
)


@frozen
class Login:
    user: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def is_name_only(self) -> bool:
        """Return whether this is `NAME@host`, which either picks a stored login or is itself a token."""
        return not self.password


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    host_and_port = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host_and_port.lower()}"


def github_token(url: str) -> str | None:
    if origin_of(url) not in _GITHUB_ORIGINS:
        return None
    for variable in ("GH_TOKEN", "GITHUB_TOKEN"):
        token = os.environ.get(variable, "").strip()
        if token:
            return token
    return None


def login_for(source: Source) -> Login | None:
    """Return the login that was typed into the URL, else the GitHub token if this is GitHub."""
    given = urlsplit(source.private_url or "")
    if given.username is not None:
        return Login(unquote(given.username), unquote(given.password or ""))
    token = github_token(source.location)
    return Login("x-access-token", token) if token else None
