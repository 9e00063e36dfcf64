"""Which files of a checkout have CRLF only on this machine, so that a teammate's clone has LF."""

import hashlib
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from skillpm.content.files import HAS_MODES
from skillpm.sources.git import process as git_process
from skillpm.sources.git.checkout import INERT, normalized
from skillpm.sources.git.index import read_index

_BATCH_FILES = (".bat", ".cmd")


class Conversion:
    """For the files below `folder`, which is in `checkout`. Git is asked once, and only when it matters."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self._checkout = checkout
        self._folder = folder

    def is_converted(self, file: Path, data: bytes) -> bool:
        """`data` is the file's text, which has CRLF."""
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
        """With no git to ask. Git for Windows converts unless told not to, and no other git does."""
        if HAS_MODES or path.lower().endswith(_BATCH_FILES):
            return False
        tracked = read_index(self._checkout).get(path)
        blob = hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).digest()
        return tracked is None or tracked.blob != blob

    @cached_property
    def _listing(self) -> Mapping[str, tuple[str, str, list[str]]] | None:
        """By path, the line ends in the index and on disk, and the attributes."""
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
