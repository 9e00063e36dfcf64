"""Installed copies: what is at a skill's place on disk, and what state that is in."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillpm.content.as_written import match_endings, restore_copy, with_lost_modes, without_strays
from skillpm.content.files import HAS_MODES, Content, litter_in, read_folder
from skillpm.content.lint.permissions import exposed_inside
from skillpm.installer.stat_cache import StatCache
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.model.package import Artifact, Package
from skillpm.project.receipts import Receipt, Receipts, receipt_for
from skillpm.project.scope import Scope
from skillpm.sources.kinds import outside_path, own_work_path
from skillpm.util import fs


class Shape(Enum):
    FOLDER = auto()
    CLONE = auto()
    """A folder with a `.git` in it, which is the user's."""
    LINK = auto()
    """Never skillpm's."""
    LINK_TO_COPY = auto()
    """A link to another agent's copy of this skill. It holds nothing to lose."""
    OWN_LINK = auto()
    """The link of a skill that was editable, which is no longer wanted as it is."""
    SOURCE = auto()
    """A folder that holds a skill's source, and so is never touched."""
    OWN_SOURCE = auto()
    """This very skill's source."""
    EXPOSED = auto()
    """In a managed library, one with the right bytes that somebody besides root could change."""


class CopyState(StrEnum):
    OK = "ok"
    MISSING = "missing"
    STALE = "stale"
    """Not what is wanted, and nothing in it is the user's."""
    EDITED = "edited"
    FOREIGN = "foreign"


class Found(NamedTuple):
    files: Receipt
    """Less the differences that git's checkout or the filesystem made."""
    shape: Shape = Shape.FOLDER


class Copy(NamedTuple):
    path: Path
    artifact: Artifact | None
    """What belongs here. None, if nothing does."""
    found: Found | None
    receipt: Receipt | None
    name: str
    """Of the package that it is, or was, a copy of."""
    link: str = ""
    """The target of the link that belongs here, in place of files."""

    @property
    def is_link_to_copy(self) -> bool:
        return self.found is not None and self.found.shape is Shape.LINK_TO_COPY

    @property
    def state(self) -> CopyState:
        """Whether it is as wanted. `sync`, `verify` and `list` all go by this one judgement."""
        found, artifact, receipt = self.found, self.artifact, self.receipt
        if found is None:
            return CopyState.MISSING
        same_bytes = artifact is not None and found.files.hash == artifact.hash
        is_pinned = _matches(artifact, found.files)
        match found.shape:
            case Shape.FOLDER:
                pass  # first, since nearly all are
            case Shape.LINK_TO_COPY | Shape.OWN_LINK | Shape.EXPOSED:
                return CopyState.STALE
            case Shape.OWN_SOURCE if artifact and artifact.pin.editable:
                return CopyState.OK if found.files.digests else CopyState.MISSING
            case Shape.OWN_SOURCE:
                return CopyState.OK if same_bytes else CopyState.STALE
            case Shape.LINK | Shape.SOURCE:
                return CopyState.OK if same_bytes and not self.link else CopyState.FOREIGN
            case Shape.CLONE if receipt is None:
                return CopyState.FOREIGN
            case Shape.CLONE:
                return CopyState.OK if is_pinned else CopyState.EDITED
        is_unread_source = artifact is not None and not artifact.hash
        if is_pinned or (is_unread_source and found.files == receipt):
            return CopyState.STALE if self.link else CopyState.OK
        if receipt is None or receipt.link:
            return CopyState.STALE if same_bytes else CopyState.FOREIGN
        return CopyState.STALE if found.files == receipt else CopyState.EDITED


class Disk:
    """Looks at the places where skills belong, and reads each folder once."""

    def __init__(
        self,
        scope: Scope,
        receipts: Receipts,
        locked: Collection[Package],
        stamps: StatCache | None,
        also: Iterable[Package] = (),
    ) -> None:
        """Note which folders are sources of the `locked` packages, or of those in `also`, and must not be touched.

        Without `stamps`, every file is read and nothing is remembered.
        """
        self._receipts = receipts
        self._stamps = stamps
        self._scope = scope
        self._system = scope.kind == "system"
        self._can_link = cache(fs.can_link_in)
        self._root_of = cache(lambda source: own_work_path(source, scope.base))
        self._locked: dict[str, list[Artifact]] = {}
        """By the name of a copy's folder."""
        for package in locked:
            for artifact in package.artifacts:
                self._locked.setdefault(artifact.name, []).append(artifact)
        self._source_folders: set[str] = set()
        for package in (*locked, *also):
            for home in self.homes(package):
                self._source_folders.update(map(str, (home, *home.parents)))
        self._contents: dict[Path, Content | None] = {}
        self._links: set[Path] = set()
        """Among the paths that have been read."""

    def homes(self, package: Package) -> list[Path]:
        """Return the folders that a package is made from, if its source is the user's own work."""
        root = self._root_of(package.pin.source)
        if root is None:
            return []
        return [root / path for path in {package.pin.path, *(artifact.path for artifact in package.artifacts)}]

    def content(self, path: Path) -> Content | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def survey(
        self, wanted: Mapping[Path, Artifact], others: Iterable[Path] = (), adopted: Collection[Path] = ()
    ) -> list[Copy]:
        """Return the copy at each wanted or adopted path, and at each of the others that is skillpm's."""
        copies = [self._look(path, wanted) for path in sorted({*wanted, *others, *adopted}, key=str)]
        if self._stamps:
            self._stamps.save()
        return [
            copy for copy in copies if copy.artifact or copy.receipt or copy.is_link_to_copy or copy.path in adopted
        ]

    def _read(self, path: Path) -> Content | None:
        receipt = self._receipts.get(path)
        unchanged = self._stamps and receipt and self._stamps.recall(path, receipt)
        if unchanged:
            return unchanged
        try:
            mode = os.lstat(fs.unlimited(path)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_link = stat.S_ISLNK(mode) or (fs.WINDOWS and fs.is_link(path))
        if is_link:
            self._links.add(path)
        is_folder = stat.S_ISDIR(mode) and not is_link
        if not (is_folder or (path / SKILL_FILE).is_file() or (path / PLUGIN_MANIFEST).is_file()):
            return Content({})
        if self._stamps is None:
            return read_folder(path)
        return self._stamps.read(path, receipt)

    def _look(self, path: Path, wanted: Mapping[Path, Artifact]) -> Copy:
        artifact = wanted.get(path)
        receipt = self._receipts.get(path)
        content = self.content(path)
        locked = self._locked.get(path.name, [])
        found = None
        if content is not None:
            files = _as_written(content, receipt, [artifact, *locked] if artifact else locked)
            found = Found(files, self._shape(path, wanted, files, receipt))
            # A copy that equals what the lock pinned is as good as ours: it came with a clone or a pull.
            is_unrecorded = receipt is None or receipt.hash != files.hash
            if is_unrecorded and found.shape is Shape.FOLDER and any(files.hash == old.hash for old in locked):
                receipt = files
            if found.shape is Shape.OWN_LINK:
                receipt = Receipt(link=fs.read_link(path))
        owner = artifact or _written_from(locked, receipt)
        link = self._link_for(path, artifact, found) if artifact and artifact.pin.editable else ""
        return Copy(path, artifact, found, receipt, owner.package if owner else path.name, link)

    def _link_for(self, path: Path, artifact: Artifact, found: Found | None) -> str:
        """Return the target of an editable skill's link, or nothing where it must be a copy or is its own source."""
        if found and found.shape is Shape.OWN_SOURCE:
            return fs.read_link(path) if path in self._links else ""
        home = self._home_of(artifact)
        if home is None or not self._can_link(path.parent):
            return ""
        is_in_project = self._scope.kind == "project" and not outside_path(self._scope, artifact.pin.source)
        return os.path.relpath(home, path.parent) if is_in_project else str(home)

    def _home_of(self, artifact: Artifact) -> Path | None:
        root = self._root_of(artifact.pin.source)
        return root and root / artifact.path

    def _is_own_link(self, path: Path, target: Path, receipt: Receipt | None) -> bool:
        """Return whether a link is one that skillpm wrote, or that came with a clone as the lock has it."""
        homes = [self._home_of(old) for old in self._locked.get(path.name, ()) if old.pin.editable]
        return target in homes or (receipt is not None and receipt.link == fs.read_link(path))

    def _shape(self, path: Path, wanted: Mapping[Path, Artifact], files: Receipt, receipt: Receipt | None) -> Shape:
        artifact = wanted.get(path)
        is_link = path in self._links
        target = fs.real(path) if is_link else path
        is_as_wanted = artifact is not None and artifact.pin.editable and self._is_made_from(artifact, target)
        if is_link and not is_as_wanted and self._is_own_link(path, target, receipt):
            return Shape.OWN_LINK
        if str(target) in self._source_folders:
            return Shape.OWN_SOURCE if artifact and self._is_made_from(artifact, target) else Shape.SOURCE
        is_pinned = _matches(artifact, files)
        if not is_link:
            return self._folder_shape(path, is_pinned, receipt)
        if target.name == path.name and (target in self._receipts or (artifact and target in wanted)):
            return Shape.LINK_TO_COPY
        return Shape.EXPOSED if self._system and is_pinned else Shape.LINK

    def _is_made_from(self, artifact: Artifact, folder: Path) -> bool:
        return not artifact.is_altered and self._home_of(artifact) == folder

    def _folder_shape(self, path: Path, is_pinned: bool, receipt: Receipt | None) -> Shape:
        is_exposed = self._system and is_pinned and exposed_inside(path, system=True)
        # Looking for a .git is a second walk, which a copy that stays as it is does not need.
        stays = is_pinned and receipt is not None and not is_exposed
        if not stays and holds_git(path):
            return Shape.CLONE
        return Shape.EXPOSED if is_exposed else Shape.FOLDER


def holds_git(folder: Path) -> bool:
    return any(path.rpartition("/")[2] == ".git" for path in litter_in(folder))


def differences(have: Receipt, wanted: Receipt) -> list[str]:
    """Return the files that differ, each with how."""
    modes = set(have.executable) ^ set(wanted.executable)
    rows = []
    for path in sorted({*have.digests, *wanted.digests}):
        if path not in wanted.digests:
            rows.append(f"{path} added")
        elif path not in have.digests:
            rows.append(f"{path} deleted")
        elif have.digests[path] != wanted.digests[path]:
            rows.append(path)
        elif path in modes:
            rows.append(f"{path} mode changed")
    return rows


def _matches(artifact: Artifact | None, files: Receipt) -> bool:
    return artifact is not None and files.hash == artifact.hash and files.executable == artifact.executable


def _written_from(locked: Sequence[Artifact], receipt: Receipt | None) -> Artifact | None:
    """Return the locked artifact that a copy which is no longer wanted was most likely written from."""
    fitting = [artifact for artifact in locked if receipt and artifact.hash == receipt.hash]
    return next(iter(fitting or locked), None)


def _as_written(content: Content, receipt: Receipt | None, artifacts: Sequence[Artifact]) -> Receipt:
    """Return a copy's files, less the differences that git's checkout or the filesystem made."""
    matched = content
    if receipt:
        if content.digests != receipt.digests:
            matched = match_endings(without_strays(content, receipt.digests), receipt.digests)
        if matched.digests == receipt.digests:
            same_modes = not HAS_MODES or matched.executable == receipt.executable
            return receipt if same_modes else receipt_for(matched)
    for artifact in artifacts:
        restored = restore_copy(content, artifact.hash)
        if restored:
            return receipt_for(with_lost_modes(restored, artifact.executable))
    written = receipt or next(iter(artifacts), None)
    return receipt_for(with_lost_modes(matched, written.executable if written else ()))
