"""Which credential goes with a source. Each is bound to one origin, and lives only in memory."""

import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from skillpm.source import Source

_GITHUB_HOSTS = ("github.com", "api.github.com", "codeload.github.com", "raw.githubusercontent.com", "gist.github.com")


@dataclass(frozen=True)
class Login:
    user: str = field(repr=False)
    password: str = field(repr=False)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def github_token(url: str) -> str | None:
    if origin_of(url) in [f"https://{host}" for host in _GITHUB_HOSTS]:
        return os.environ.get("GH_TOKEN", "").strip() or os.environ.get("GITHUB_TOKEN", "").strip() or None
    return None


def login_for(source: Source) -> Login | None:
    """What was typed into the URL, else the GitHub token if this is GitHub."""
    given = urlsplit(source.private_url or "")
    if given.username is not None:
        return Login(unquote(given.username), unquote(given.password or ""))
    token = github_token(source.location)
    return Login("x-access-token", token) if token else None
