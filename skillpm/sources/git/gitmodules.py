"""Reading `.gitmodules`. The file is untrusted, so an address on this machine is refused."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from skillpm.model.source import Selection, Source, redact
from skillpm.model.syntax import LOCAL, parse_source
from skillpm.sources.credentials import origin_of
from skillpm.util.errors import ErrorKind, SkillpmError

GITMODULES = ".gitmodules"
_SECTION = re.compile(r'\s*\[\s*([\w.-]+)\s*(?:"(.*)")?\s*\]')
_SETTING = re.compile(r'\s*(path|url)\s*=((?:[^"#;\\]|\\.|"(?:[^"\\]|\\.)*")*)', re.IGNORECASE)
_QUOTING = re.compile(r'\\(.)|"')
_ADDRESS = re.compile(r"(?P<server>\w+://[^/]*/|[^/:]+:)(?P<path>.*)")


def read_gitmodules(data: bytes) -> dict[str, str]:
    """The URL of each submodule, by path. Parsed here because a GitHub source can be read without git."""
    sections: dict[str, dict[str, str]] = {}
    settings: dict[str, str] = {}
    for line in data.decode("utf-8-sig", errors="replace").splitlines():
        section = _SECTION.match(line)
        setting = _SETTING.match(line)
        if section and section[1].lower() == "submodule":
            settings = sections.setdefault(section[2], {})
        elif section:
            settings = {}
        elif setting:
            settings[setting[1].lower()] = _QUOTING.sub(r"\1", setting[2].strip())
    return {found["path"].rstrip("/"): found["url"] for found in sections.values() if len(found) == 2}


def submodule_source(parent: Source, path: str, url: str | None) -> Source:
    if not url:
        raise _refusal(parent, path, f"has no address in {GITMODULES}")
    address = _from_parent(parent.location, url) if url.startswith(("./", "../")) else url
    # Git takes anything with no host for a path, `owner/repo` too.
    is_path = LOCAL.match(address) or address.lower().startswith("file:") or not _ADDRESS.match(address)
    if is_path:
        raise _refusal(parent, path, f"is at {redact(url)}, which is on this machine")
    source = _repository_at(address)
    if source is None:
        raise _refusal(parent, path, f"is at {redact(url)}, which is not the HTTPS or SSH address of a repository")
    if source.is_loopback and not parent.is_loopback:
        raise _refusal(parent, path, f"is at {source.label}, which is on this machine")
    return _with_login_of(parent, source)


def _refusal(parent: Source, path: str, cause: str) -> SkillpmError:
    hint = "ask its author to fix that, or install from the submodule's own repository"
    return SkillpmError(f"the submodule {path} in {parent.label} {cause}", hint, kind=ErrorKind.REFUSED)


def _from_parent(location: str, url: str) -> str:
    """Resolve a relative URL as git does, with the parent's address as a folder. The server never changes."""
    parent = _ADDRESS.fullmatch(location)
    assert parent
    parts = parent["path"].rstrip("/").split("/")
    for part in url.split("/"):
        if part == ".." and parts:
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return parent["server"] + "/".join(parts)


def _repository_at(address: str) -> Source | None:
    if address.startswith(("github:", "gitlab:")):
        return None  # to git, these are hosts
    if address.startswith(("https://", "http://")):
        address = f"git+{address}"
    try:
        source, select = parse_source(address)
    except SkillpmError:
        return None
    is_plain = source.kind == "git" and source.has_host and select == Selection()
    if not is_plain or ".." in source.location.split("/"):
        return None
    return source


def _with_login_of(parent: Source, source: Source) -> Source:
    """Give the submodule the login from the parent's URL, but only if both are on the same server."""
    if source.private_url or not parent.private_url or origin_of(source.location) != origin_of(parent.location):
        return source
    login = urlsplit(parent.private_url).netloc.rpartition("@")[0]
    return replace(source, private_url=source.location.replace("://", f"://{login}@", 1))
