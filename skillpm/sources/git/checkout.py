"""What git knows of the checkout that a folder lies in: what it tracks, ignores and converts to CRLF."""

import hashlib
import os
import posixpath
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from skillpm.content.files import HAS_MODES, is_litter
from skillpm.project.scope import git_root
from skillpm.sources.git import process as git_process
from skillpm.sources.git.index import read_index
from skillpm.util import fs

# A `.git` may have come in a ZIP, and its settings could name a program to run or a server to ask.
INERT = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never")
_MOST_PATHS = 50
_BATCH_FILES = (".bat", ".cmd")


def tracked_files(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Return the files at or below `paths` that git tracks, or none if git is absent or refuses the checkout."""
    return _files_at(folder, paths)


def ignored_files(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Return the files at or below `paths` that git would leave out of a commit, litter aside."""
    files = _files_at(folder, paths, "--others", "--ignored", "--exclude-standard")
    return [file for file in files if not is_litter(file.as_posix())]


def matched_by_ignore_rules(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Return the files, tracked or not, that `git add` may take only with -f."""
    return _files_at(folder, paths, "--cached", "--others", "--ignored", "--exclude-standard")


def committed_text(file: Path) -> str | None:
    """Return a file's text in the last commit, or None if that does not have it."""
    try:
        data = git_process.run([*INERT, "-C", str(file.parent), "cat-file", "blob", f"HEAD:./{file.name}"])
    except git_process.GitError:
        return None
    return data.decode(errors="replace")


def tracked_named(folder: Path, name: str) -> list[Path]:
    """Return the tracked files of this name in the folders below `folder`."""
    if git_root(folder) is None or git_process.find_git() is None:
        return []
    try:
        return [folder / path for path in _list_files(folder, "--", f"*/{name}", literal=False)]
    except git_process.GitError:
        return []


def tracked_below(folder: Path) -> set[str]:
    """Return the files that git tracks below `folder`, and their folders, as relative, `normalized` paths.

    Raises where git is absent or refuses the checkout.
    """
    paths: set[str] = set()
    for name in _list_files(folder):
        path = normalized(name)
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return paths


def normalized(path: str) -> str:
    """Normalize a path's Unicode, since on macOS git and the disk may spell an accent differently."""
    return unicodedata.normalize("NFC", path)


def _files_at(folder: Path, paths: Iterable[Path], *options: str) -> list[Path]:
    root = git_root(folder)
    if root is None or git_process.find_git() is None:
        return []
    inside = {path for path in paths if fs.is_inside(path, root)}
    if not inside:
        return []
    try:
        files = [root / name for name in _list_files(root, *options, "--", *_pathspecs(inside, root))]
    except git_process.GitError:
        return []
    return [file for file in files if file in inside or not inside.isdisjoint(file.parents)]


def _pathspecs(paths: set[Path], root: Path) -> list[str]:
    """Return pathspecs that fit on a command line: for many paths, the folders above them."""
    while len(paths) > _MOST_PATHS and root not in paths:
        deepest = max(len(path.parts) for path in paths)
        paths = {path.parent if len(path.parts) == deepest else path for path in paths}
    if root in paths:
        return []
    return sorted(path.relative_to(root).as_posix() for path in paths)


def _list_files(folder: Path, *arguments: str, literal: bool = True) -> list[str]:
    pathspecs = "--literal-pathspecs" if literal else "--no-literal-pathspecs"
    listing = git_process.run(["-C", str(folder), *INERT, pathspecs, "ls-files", "-z", *arguments])
    return [os.fsdecode(name) for name in listing.split(b"\0")[:-1]]


class Conversion:
    """For the files below `folder`, which is in `checkout`. Git is asked once, and only when it matters."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self._checkout = checkout
        self._folder = folder

    def is_converted(self, file: Path, data: bytes) -> bool:
        """Return whether the CRLF in `data`, the file's text, exists only on this machine."""
        path = file.relative_to(self._checkout).as_posix()
        if self._listing is None:
            return self._is_converted_by_default(path, data)
        if normalized(path) not in self._listing:
            return False
        in_index, on_disk, attributes = self._listing[normalized(path)]
        if "eol=crlf" in attributes or "-text" in attributes:
            return False
        if "text" in attributes:
            return True
        # Left to choose, git converts only what it takes for text, and has not been committed with CRLF.
        if on_disk == "-text" or in_index in ("crlf", "mixed"):
            return False
        return bool(attributes) or self._has_autocrlf

    def _is_converted_by_default(self, path: str, data: bytes) -> bool:
        """Guess without git whether it converts line ends.

        Git for Windows does unless told not to, and no other does.
        """
        if HAS_MODES or path.lower().endswith(_BATCH_FILES):
            return False
        tracked = read_index(self._checkout).get(path)
        blob = hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).digest()
        return tracked is None or tracked.blob != blob

    @cached_property
    def _listing(self) -> Mapping[str, tuple[str, str, list[str]]] | None:
        """Return each path's line ends in the index and on disk, and its attributes."""
        output = self._git("ls-files", "-z", "--eol", "--full-name", "--cached", "--others", "--exclude-standard")
        if output is None:
            return None
        listing = {}
        for row in output.split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            ends, _, attributes = facts.partition("attr/")
            in_index, on_disk = ends.split()
            listing[normalized(path)] = (in_index.removeprefix("i/"), on_disk.removeprefix("w/"), attributes.split())
        return listing

    @cached_property
    def _has_autocrlf(self) -> bool:
        setting = self._git("config", "--type=bool-or-str", "--get", "core.autocrlf") or ""
        return setting.strip() in ("true", "input")

    def _git(self, *arguments: str) -> str | None:
        if git_process.find_git() is None:
            return None
        try:
            return os.fsdecode(git_process.run(["-C", str(self._folder), *INERT, *arguments]))
        except git_process.GitError:
            return None
