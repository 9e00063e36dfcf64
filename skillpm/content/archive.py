"""Reads ZIP and tar files as trees, and writes a ZIP.

An archive is known by its content, and nothing is ever unpacked by its own names.
"""

import gzip
import os
import posixpath
import re
import stat
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from skillpm.content.files import File, is_litter, read_span
from skillpm.content.tree import EntryKind, Tree, TreeEntry
from skillpm.model.names import PLUGIN_CATALOGUE, SKILL_FILE
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.fs import CHUNK
from skillpm.util.limits import ARCHIVE_ENTRIES, DOWNLOAD_BYTES

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, gzip.BadGzipFile, EOFError, struct.error, ValueError)

_UNIX = 3


def open_file(path: Path, label: str, name: str, stack: ExitStack) -> Tree:
    """Open an archive, a lone SKILL.md or a marketplace's file as a tree. `stack` closes it."""
    file = stack.enter_context(path.open("rb"))
    head = file.read(512)
    file.seek(0)
    name = re.sub(r"(?i)\.(zip|skill|tar\.gz|tgz|tar|md)$", "", name)
    with _reading(label):
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _ZipTree(label, name, file)
        if head.startswith(b"\x1f\x8b"):
            return _TarTree(label, name, cast(IO[bytes], gzip.GzipFile(fileobj=file)))
        if head[257:262] == b"ustar":
            return _TarTree(label, name, file)
    if name == "skillpm.lock":
        return _LoneTree(label, name, path, name)
    text = head.decode("utf-8-sig", errors="replace").lstrip()
    if text.startswith("---"):
        return _LoneTree(label, name, path, SKILL_FILE)
    if text.startswith("{") and b'"plugins"' in file.read(CHUNK):
        return _LoneTree(label, name, path, PLUGIN_CATALOGUE)
    if not head:
        found = "empty"
    elif text.startswith("<"):
        found = "a web page"
    else:
        found = "something else"
    raise SkillpmError(
        f"{label} is {found}, not a ZIP, a tar.gz or a SKILL.md",
        "give the address of the file itself (a sign-in page looks like this); a git URL ends in .git",
        kind=ErrorKind.NOT_A_SKILL,
    )


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise SkillpmError(
            f"{label} has file names that are not UTF-8", "unpack it and install the folder", kind=ErrorKind.REFUSED
        ) from None
    except (*_DAMAGE, NotImplementedError, RuntimeError) as error:
        cause = f"is damaged or unreadable ({error})"
        # zipfile has no class of error for a password, only this wording.
        if "encrypted" in str(error):
            cause = "is protected by a password"
        hint = "get it again, or unpack it and install the folder"
        raise SkillpmError(f"the archive {label} {cause}", hint) from None


class _LoneTree(Tree):
    def __init__(self, label: str, name: str, path: Path, file_name: str) -> None:
        super().__init__(label, name, {file_name: TreeEntry("file", size=path.stat().st_size)})
        self._path = path
        self.has_folder = False

    def stream(self, path: str) -> Iterable[bytes]:
        return read_span(self._path)


class _ArchiveTree(Tree):
    def __init__(self, label: str, name: str, listing: Iterable[tuple[str, TreeEntry | None, Any]]) -> None:
        """Build the tree from each member's name, its entry (None for a folder) and the handle that reads it."""
        entries: dict[str, TreeEntry] = {}
        members: dict[str, Any] = {}
        most = ARCHIVE_ENTRIES.value
        for number, (raw, entry, member) in enumerate(listing):
            if number >= most:
                raise ARCHIVE_ENTRIES.exceeded(label)
            path = _member_path(raw, label)
            if entry and path and not is_litter(path):
                entries[path] = TreeEntry("duplicate") if path in entries else entry
                members[path] = member
        # A wrapping folder's name often holds a version, so it is no part of a skill's path.
        wrapper = self.wrapper = _wrapper(entries)
        self.has_folder = bool(wrapper)
        self.members = {path.removeprefix(wrapper): member for path, member in members.items()}
        entries = {path.removeprefix(wrapper): entry for path, entry in entries.items()}
        super().__init__(label, wrapper.removesuffix("/") or name, entries)


def _member_path(raw: str, label: str) -> str:
    parts = [part for part in raw.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"/.|[A-Za-z]:(/|$)", raw):
        raise SkillpmError(
            f"{label} has the entry {raw}, which leads out of the archive",
            "do not trust this archive; ask its author for a clean one",
            kind=ErrorKind.REFUSED,
        )
    return "/".join(parts)


def _wrapper(paths: Collection[str]) -> str:
    """Return the folder that holds all of the paths, with its slash. Empty if there is none."""
    top = next(iter(paths), "").partition("/")[0] + "/"
    if paths and all(path.startswith(top) for path in paths):
        return top
    return ""


class _ZipTree(_ArchiveTree):
    def __init__(self, label: str, name: str, file: IO[bytes]) -> None:
        # zipfile reads the whole listing into memory, so a huge one is refused from its ZIP64 record first.
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 70_000))
        record = re.search(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", file.read(), re.DOTALL)
        if record and int.from_bytes(record[1], "little") > ARCHIVE_ENTRIES.value:
            raise ARCHIVE_ENTRIES.exceeded(label)
        # Finder writes UTF-8 names without the flag that says so.
        self._zip = zipfile.ZipFile(file, metadata_encoding="utf-8")
        super().__init__(label, name, map(self._describe, self._zip.infolist()))

    @staticmethod
    def _describe(member: zipfile.ZipInfo) -> tuple[str, TreeEntry | None, zipfile.ZipInfo]:
        name = member.orig_filename.replace("\\", "/")
        mode = member.external_attr >> 16
        if name.endswith("/") or stat.S_ISDIR(mode):
            return name, None, member
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile unpacks the other methods with no bound on memory.
            raise NotImplementedError(f"{name} is compressed by a method other than deflate")
        kind: EntryKind = "link" if stat.S_ISLNK(mode) else "file"
        return name, TreeEntry(kind, bool(mode & stat.S_IXUSR), member.file_size), member

    def stream(self, path: str) -> Iterator[bytes]:
        with _reading(self.label), self._zip.open(self.members[path]) as file:
            yield from _chunks(file)


class _Bounded:
    """A reader that limits what tarfile takes, since tarfile reads a header of any claimed size into memory."""

    def __init__(self, file: IO[bytes], label: str) -> None:
        self._file = file
        self._label = label
        self._most = DOWNLOAD_BYTES.value
        self.tell = file.tell

    def read(self, size: int) -> bytes:
        if size > 4 * CHUNK:
            raise ValueError("a header is too large")
        self.check(self.tell() + size)
        return self._file.read(size)

    def seek(self, offset: int) -> int:
        self.check(offset)
        return self._file.seek(offset)

    def check(self, offset: int) -> None:
        if offset > self._most:
            raise DOWNLOAD_BYTES.exceeded(f"{self._label}, unpacked,")


class _TarTree(_ArchiveTree):
    def __init__(self, label: str, name: str, file: IO[bytes]) -> None:
        bounded = cast(IO[bytes], _Bounded(file, label))
        self._tar = tarfile.TarFile(fileobj=bounded, encoding="utf-8")
        super().__init__(label, name, map(self._describe, self._tar))
        # tarfile takes a cut-off or damaged header for the end. A real end is zeros, and gzip's checksum follows it.
        zeros = [not chunk.strip(b"\0") for chunk in _chunks(bounded)]
        if not (zeros and all(zeros)):
            raise ValueError("it ends early")

    @staticmethod
    def _describe(member: tarfile.TarInfo) -> tuple[str, TreeEntry | None, tarfile.TarInfo]:
        if member.isdir():
            return member.name, None, member
        kind: EntryKind = "device"
        if member.isreg():
            kind = "file"
        elif member.issym() or member.islnk():
            kind = "link"
        return member.name, TreeEntry(kind, bool(member.mode & stat.S_IXUSR), member.size), member

    def prefetch(self, paths: Iterable[str]) -> None:
        # Going backwards in a gzip stream means unpacking it again from the start.
        for path in sorted(paths, key=lambda path: self.members[path].offset):
            if self.entries[path].kind == "file":
                self.file(path)

    def stream(self, path: str) -> Iterator[bytes]:
        member = self.members[path]
        if member.isreg():
            with _reading(self.label):
                yield from _chunks(cast(IO[bytes], self._tar.extractfile(member)))
        else:
            # A hard link names its target from the archive's root.
            target = member.linkname
            if member.islnk() and not target.startswith("/"):
                target = posixpath.relpath(f"/top/{target}", f"/top/{posixpath.dirname(member.name)}")
            yield target.encode(errors="surrogateescape")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK), b"")


def zip_chunks(files: Mapping[str, File]) -> Iterator[bytes]:
    """Yield a ZIP whose bytes depend only on the files in it."""
    with tempfile.SpooledTemporaryFile(max_size=16 * CHUNK) as buffer:
        # Stored, because what deflate writes differs between builds of zlib.
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
            for path, file in sorted(files.items()):
                member = zipfile.ZipInfo(path)
                member.create_system = _UNIX
                member.file_size = file.size
                mode = 0o755 if file.executable else 0o644
                member.external_attr = (stat.S_IFREG | mode) << 16
                with archive.open(member, "w") as output:
                    output.writelines(file.chunks())
        buffer.seek(0)
        yield from iter(lambda: buffer.read(CHUNK), b"")
