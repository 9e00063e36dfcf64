"""The source around a pinned skill: what is there, and how each skill there would be installed."""

import json
import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm.content.discover import Finder
from skillpm.content.files import read_span
from skillpm.content.frontmatter import declared_name
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, install_name
from skillpm.model.package import Pin
from skillpm.model.source import Revision, Selection, Source
from skillpm.project.scope import Scope
from skillpm.sources.base import Snapshot
from skillpm.sources.commands import path_as_typed, source_as_typed
from skillpm.sources.store import ContentStore
from skillpm.util.errors import SkillpmError
from skillpm.util.paths import is_below, join


class Address(NamedTuple):
    """A skill, in the words that `install` takes."""

    source: str
    ref: str | None
    word: str | None
    """For `-s`. None where the source is the skill itself."""
    name: str | None
    """What it calls itself. None where that could not be read."""


class Upstream:
    """The source of a pinned skill.

    Paths are from the source's root. A local folder's may leave it, since its neighbours can be installed too.
    """

    def __init__(self, scope: Scope, snapshot: Snapshot) -> None:
        self._scope = scope
        self._snapshot = snapshot
        self._tree = snapshot.tree
        self._plugin_names: dict[str, str] = {}

    def has(self, path: str) -> bool:
        if _leaves(path):
            return self._snapshot.folder is not None and os.path.exists(self._on_disk(path))
        return path in self._tree.entries or bool(self._tree.below(path))

    def has_skill(self, folder: str, inside: str = "") -> bool:
        """Return whether this folder is a skill, with that path inside it."""
        if not self.has(join(folder, SKILL_FILE)):
            return False
        # A source with an index of its own lists its skills, and not their files.
        return not inside or self.has(join(folder, inside)) or self._snapshot.descriptions is not None

    def hash_at(self, folder: str) -> str | None:
        """Return the hash of the skill in a folder, or None if some of its files are not available."""
        try:
            return self._snapshot.content(folder).hash
        except (SkillpmError, OSError):
            return None

    def folder_called(self, name: str, *, near: str) -> str | None:
        """Return the skill whose folder has this name: the one beside `near`, or else the only one of that name."""
        beside = posixpath.normpath(f"{near}/../{name}")
        if self.has_skill(beside):
            return beside
        likely = self._finder.likely(name) if install_name(name) == name else []
        return likely[0] if len(likely) == 1 else None

    def folder_of(self, name: str, *, near: str) -> str | None:
        """Find a skill's folder as `folder_called` does, or else by its declared name. This may read every SKILL.md."""
        folder = self.folder_called(name, near=near)
        if folder is None:
            with suppress(SkillpmError, OSError):
                return self._finder.find(name).path
        return folder

    def skills_called(self, name: str) -> list[str]:
        return self._by_folder_name.get(name, [])

    def plugin_folder(self, path: str) -> str | None:
        """Return the nearest folder that holds this path and is a plugin."""
        folders = [path]
        while folders[-1] != "." and not _leaves(path):
            folders.append(posixpath.dirname(folders[-1]) or ".")
        if self._snapshot.folder:
            folders += ["..", "../.."]
        return next((folder for folder in folders if self.has(join(folder, PLUGIN_MANIFEST))), None)

    def plugin_with(self, skill: str, path: str) -> str | None:
        """Return the name that installs a plugin which has both this skill and that path."""
        membership = self._snapshot.membership
        if membership is None or _leaves(path):
            return None
        with suppress(SkillpmError, OSError):
            for entry in membership.plugins_of(skill):
                if entry.location and is_below(path, entry.location.path):
                    return entry.name
        return None

    def folder_name(self, folder: str) -> str:
        if _leaves(folder):
            return self._on_disk(folder).name
        return self._tree.name if folder == "." else posixpath.basename(folder)

    def plugin_name(self, folder: str) -> str:
        """Return the name of the plugin in a folder. This may fetch its manifest."""
        if folder not in self._plugin_names:
            self._plugin_names[folder] = self.folder_name(folder)
            with suppress(SkillpmError, OSError, ValueError, LookupError, TypeError, RecursionError):
                name = json.loads(self._head(join(folder, PLUGIN_MANIFEST)))["name"]
                self._plugin_names[folder] = install_name(name) or self.folder_name(folder)
        return self._plugin_names[folder]

    def fetch_names(self, folders: list[str]) -> None:
        """Fetch the SKILL.md of these folders in one request, for `address`."""
        with suppress(SkillpmError, OSError):
            self._tree.prefetch([join(folder, SKILL_FILE) for folder in folders if not _leaves(folder)])

    def address(self, folder: str, ref: str | None) -> Address:
        name = None
        with suppress(SkillpmError, OSError):
            name = self._name_of(folder)
        if _leaves(folder):
            return Address(path_as_typed(self._scope, self._on_disk(folder)), None, None, name)
        source = source_as_typed(self._scope, self._snapshot.source)
        likely = self._finder.likely(name) if name else []
        if len(likely) == 1 and is_same_skill(likely[0], folder):
            return Address(source, ref, name, name)
        is_plain_path = "/" in folder and not folder.startswith("-")
        return Address(source, ref, folder if is_plain_path else f"./{folder}", name)

    def _name_of(self, folder: str) -> str | None:
        if _leaves(folder):
            declared = declared_name(self._head(join(folder, SKILL_FILE)))
            return install_name(declared) or install_name(self.folder_name(folder))
        skill = self._finder.at(folder)
        return skill.name if skill else None

    def _head(self, path: str) -> bytes:
        if not _leaves(path):
            return self._tree.file(path).head
        file = self._on_disk(path)
        return next(read_span(file), b"") if file.is_file() else b""

    def _on_disk(self, path: str) -> Path:
        assert self._snapshot.folder
        return Path(os.path.normpath(self._snapshot.folder / path))

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._tree)

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder in self._finder.folders:
            folders.setdefault(self.folder_name(folder), []).append(folder)
        return folders


class Upstreams:
    """The source of each pin, from what this run has opened or else through a store that is offline."""

    def __init__(
        self, offline: ContentStore, scope: Scope, opened: Mapping[tuple[Source, Revision], Snapshot] = {}
    ) -> None:
        self._offline = offline
        self._scope = scope
        self._opened = opened
        self._known: dict[tuple[Source, Revision], Upstream | None] = {}

    def of(self, name: str, pin: Pin) -> Upstream | None:
        """Return the pin's source, or None if it is not available."""
        if pin.archive:
            return None
        key = (pin.source, pin.revision)
        if key not in self._known:
            snapshot = self._opened.get(key) or self._open(name, pin)
            self._known[key] = Upstream(self._scope, snapshot) if snapshot else None
        return self._known[key]

    def _open(self, name: str, pin: Pin) -> Snapshot | None:
        try:
            self._offline.admit(name, pin.source)
            return self._offline.fetcher.open(pin.source, Selection(), pin.revision)
        except (SkillpmError, OSError):
            return None


def is_same_skill(folder: str, other: str) -> bool:
    """Return whether two folders are one skill. Those of one name in two agents' folders are builds of one skill."""
    are_builds = folder.startswith(".") and other.startswith(".")
    return folder == other or (are_builds and posixpath.basename(folder) == posixpath.basename(other))


def _leaves(path: str) -> bool:
    return path.partition("/")[0] == ".."
