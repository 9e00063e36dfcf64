"""Where a marketplace's entry says that its plugin is.

A marketplace is a stranger's file, so no entry leads to this machine's files or to a command.
"""

import re
from typing import NamedTuple

from skillpm.content.plugin.formats import Document, text_in
from skillpm.model.source import COMMIT, Selection, Source, Spec, clean_path
from skillpm.model.syntax import narrow, parse_source
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import join

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_REFUSED = {
    "npm": "comes from npm, whose packages may run scripts when they are installed",
    "command": "is made by running a command, and skillpm runs nothing from a source",
}


class Origin(NamedTuple):
    path: str
    """From the root of the source that has it."""
    source: Source | None = None
    """None if the plugin is in the same source as the marketplace."""
    ref: str | None = None
    sha256: str | None = None
    """Of an archive."""


def read_origin(value: object, marketplace: Source, root: str, plugin_root: str) -> Origin:
    """Parse a catalogue entry's `source`. An error's message is worded to follow the plugin's name."""
    if isinstance(value, str):
        is_bare_name = "/" not in value and value != "."
        if is_bare_name:
            return _inside(root, f"{plugin_root or '.'}/{value}")
        return _inside(root, value)
    if not isinstance(value, dict):
        raise _refusal("has no source")
    kind = text_in(value, "source")
    if kind in _REFUSED:
        raise _refusal(_REFUSED[kind])
    if kind == "local":
        return _inside(root, text_in(value, "path"))
    if kind == "archive":
        return _archive(value, marketplace)
    if kind in ("github", "url", "git-subdir"):
        return _repository(value, marketplace)
    raise _refusal(f"has a source of the kind {kind!r}, which skillpm does not know")


def _inside(root: str, path: str) -> Origin:
    if not path or _ABSOLUTE.match(path) or "://" in path or ".." in re.split(r"[/\\]", path):
        raise _refusal(f"is at {path!r}, which is not a folder of its source")
    return Origin(join(root, clean_path(path)))


def _repository(value: Document, marketplace: Source) -> Origin:
    address = text_in(value, "url") or text_in(value, "repo")
    if address.startswith(("https://", "http://")):
        address = f"git+{address}"  # with or without `.git`, it is a repository
    spec = _remote_spec(address, marketplace)
    if not spec.source.has_refs:
        raise _refusal(f"is at {spec.source.label}, which is not a repository")
    sha = text_in(value, "sha").lower()
    if sha and not COMMIT.fullmatch(sha):
        raise _refusal(f"has the sha {sha!r}, which is not 40 hex digits")
    ref = sha or text_in(value, "ref") or spec.select.ref
    narrow(spec, ref=ref)  # called only for its checks of the ref
    path = _inside(spec.select.path or ".", text_in(value, "path") or ".").path
    return Origin(path, spec.source, ref)


def _archive(value: Document, marketplace: Source) -> Origin:
    spec = _remote_spec(text_in(value, "url"), marketplace)
    sha256 = text_in(value, "sha256").lower()
    if sha256 and not _SHA256.fullmatch(sha256):
        raise _refusal(f"has the sha256 {sha256!r}, which is not 64 hex digits")
    if spec.source.has_refs or spec.select != Selection():
        raise _refusal(f"is at {spec.source.label}, which skillpm takes for a repository and not an archive")
    return Origin(".", spec.source, sha256=sha256 or None)


def _remote_spec(address: str, marketplace: Source) -> Spec:
    try:
        spec = parse_source(address)
    except SkillpmError as error:
        raise _refusal(f"cannot be fetched: {error.message}") from None
    source = spec.source
    # A server on this machine is within reach only of a marketplace that is on it too.
    is_marketplace_remote = marketplace.has_host and not marketplace.is_loopback
    if not source.has_host or (is_marketplace_remote and source.is_loopback):
        raise _refusal(f"is at {source.label}, which is on this machine")
    if source.private_url:
        raise _refusal(f"is at {source.label}, with a credential in its address")
    if spec.select.ref_and_path:
        raise _refusal(f"is at a page of {source.label}, where a repository belongs")
    return spec


def _refusal(cause: str) -> SkillpmError:
    return SkillpmError(cause, kind=ErrorKind.REFUSED)
