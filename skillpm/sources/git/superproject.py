"""A commit together with its submodules. None of them is contacted until a path in it is asked for.

`.gitmodules` is untrusted, so an address on this machine is refused.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from skillpm.content.files import File, folders_of
from skillpm.content.tree import Tree
from skillpm.model.source import Selection, Source, redact
from skillpm.model.syntax import LOCAL, parse_source
from skillpm.sources.credentials import origin_of
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import join
from skillpm.util.regex import regex

GITMODULES = ".gitmodules"
_SECTION = regex(r'\s*\[\s*([\w.-]+)\s*(?:"(.*)")?\s*\]')
_SETTING = regex(r'\s*(path|url)\s*=((?:[^"#;\\]|\\.|"(?:[^"\\]|\\.)*")*)', re.IGNORECASE)
_QUOTING = regex(r'\\(.)|"')
_ADDRESS = regex(r"(?P<server>\w+://[^/]*/|[^/:]+:)(?P<path>.*)")


class Pointer(NamedTuple):
    """What a parent says of one submodule."""

    source: Source
    commit: str


class Superproject(Tree):
    """Its entries are the parent's, and those of each submodule that has been mounted."""

    def __init__(
        self, source: Source, parent: Tree, commits: Mapping[str, str], fetch: Callable[[Pointer], Tree]
    ) -> None:
        """Combine a tree with its submodules. `commits` maps each submodule's path to its commit."""
        super().__init__(parent.label, parent.name, parent.entries)
        self.parent = parent
        self.commits = commits
        self.mounted: dict[str, Tree] = {}
        self._source = source
        self._fetch = fetch

    def holder(self, path: str) -> str | None:
        """Return the submodule that is at this path, or above it."""
        return next((folder for folder in (path, *folders_of([path])) if folder in self.commits), None)

    def pointer(self, submodule: str) -> Pointer:
        return Pointer(submodule_source(self._source, submodule, self._urls.get(submodule)), self.commits[submodule])

    def pointers_to(self, source: Source) -> list[Pointer]:
        pointers = []
        for submodule in self.commits:
            with suppress(SkillpmError):  # raised again if that submodule is used
                pointers.append(self.pointer(submodule))
        return [pointer for pointer in pointers if pointer.source == source]

    def mount(self, path: str) -> None:
        """Fetch the listing of the submodule that holds this path, if one does."""
        submodule = self.holder(path)
        if submodule is None or submodule in self.mounted:
            return
        tree = self._fetch(self.pointer(submodule))
        self.mounted[submodule] = tree
        self.add_entries({join(submodule, inner): entry for inner, entry in tree.entries.items()})

    def locate(self, path: str) -> tuple[Tree, str]:
        """Return the tree of the repository that has this path, and the path within that tree."""
        submodule = self.holder(path)
        if submodule is None:
            return self.parent, path
        self.mount(submodule)
        return self.mounted[submodule], path[len(submodule) + 1 :] or "."

    def prefetch(self, paths: Iterable[str]) -> None:
        by_tree: dict[Tree, list[str]] = {}
        for path in paths:
            if path in self.entries and path not in self.commits:
                tree, inner = self.locate(path)
                by_tree.setdefault(tree, []).append(inner)
        for tree, inner_paths in by_tree.items():
            tree.prefetch(inner_paths)

    def stream(self, path: str) -> Iterable[bytes]:
        return self.file(path).chunks()

    def file(self, path: str) -> File:
        tree, inner = self.locate(path)
        return tree.file(inner)

    @cached_property
    def _urls(self) -> dict[str, str]:
        return submodule_urls(self.parent)


def submodule_urls(tree: Tree) -> dict[str, str]:
    entry = tree.entries.get(GITMODULES)
    if entry is None or entry.kind != "file":
        return {}
    return read_gitmodules(tree.file(GITMODULES).head)


def read_gitmodules(data: bytes) -> dict[str, str]:
    """Return the URL of each submodule, by path. Parsed here because a GitHub source can be read without git."""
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
