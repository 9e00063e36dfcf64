"""A skill's files and their hash. Bytes stay on disk, and are checked against their digest whenever they are read."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, Final, NamedTuple

from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.util import fs
from skillpm.util.errors import SkillpmError
from skillpm.util.fs import CHUNK

LITTER = frozenset({".git", "__pycache__", ".DS_Store", "Icon\r", "Thumbs.db", "__MACOSX"})
HAS_MODES = os.name != "nt"


class File(NamedTuple):
    digest: str
    size: int
    executable: bool
    stream: Callable[[], Iterable[bytes]]

    def chunks(self) -> Iterator[bytes]:
        check = hashlib.sha256()
        for chunk in self.stream():
            check.update(chunk)
            yield chunk
        if check.hexdigest() != self.digest:
            raise SkillpmError("a file changed while skillpm was reading it", "run the command again")

    def read(self) -> bytes:
        return b"".join(self.chunks())

    @property
    def head(self) -> bytes:
        """Return the first chunk, without checking its digest."""
        return next(iter(self.stream()), b"")


class Content:
    def __init__(self, files: Mapping[str, File]) -> None:
        self.files: Final = files
        """By path inside the skill, with forward slashes."""

    @cached_property
    def digests(self) -> Mapping[str, str]:
        return {path: file.digest for path, file in self.files.items()}

    @cached_property
    def paths(self) -> Sequence[str]:
        return sorted(self.files)

    @cached_property
    def hash(self) -> str:
        return hash_of(self.digests)

    @cached_property
    def executable(self) -> tuple[str, ...]:
        return tuple(sorted(path for path, file in self.files.items() if file.executable))

    def with_modes(self, executable: Collection[str]) -> "Content":
        wanted = set(executable)
        if wanted == set(self.executable):
            return self
        return Content({path: file._replace(executable=path in wanted) for path, file in self.files.items()})

    def with_file(self, path: str, data: bytes) -> "Content":
        old = self.files.get(path)
        file = from_bytes(data, executable=bool(old and old.executable))
        return Content({**self.files, path: file})

    def held(self) -> "Content":
        """Return it with its bytes in memory if it is small, for a caller that reads each file several times."""
        files = dict(self.files)
        if sum(file.size for file in files.values()) > CHUNK:
            return self
        return Content({path: file._replace(stream=partial(iter, list(file.chunks()))) for path, file in files.items()})


class FolderContent(Content):
    """A folder's files, where a copy must have all else that is in it too: litter, empty folders and modes."""

    def __init__(self, files: Mapping[str, File], folder: Path) -> None:
        super().__init__(files)
        self.folder: Final = folder


def hash_of(digests: Mapping[str, str]) -> str:
    """Return the hash of what `sha256sum` prints for the files, in byte order of their paths."""
    rows = sorted((path.encode(errors="surrogateescape"), digest.encode()) for path, digest in digests.items())
    listing = b"".join(b"%s  %s\n" % (digest, path) for path, digest in rows)
    return "sha256:" + hashlib.sha256(listing).hexdigest()


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of the paths, at any depth."""
    folders: set[str] = set()
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


def is_skill_or_plugin(paths: Collection[str]) -> bool:
    return SKILL_FILE in paths or PLUGIN_MANIFEST in paths


def is_litter(path: str) -> bool:
    return not LITTER.isdisjoint(path.split("/"))


def from_bytes(data: bytes, *, executable: bool = False) -> File:
    return File(hashlib.sha256(data).hexdigest(), len(data), executable, lambda: (data,))


def from_stream(stream: Callable[[], Iterable[bytes]], *, executable: bool = False) -> File:
    digest = hashlib.sha256()
    size = 0
    for chunk in stream():
        digest.update(chunk)
        size += len(chunk)
    return File(digest.hexdigest(), size, executable, stream)


def read_span(path: str | Path, offset: int = 0, size: int = 1 << 62) -> Iterator[bytes]:
    with open(fs.unlimited(path), "rb", buffering=0) as file:
        if offset:
            file.seek(offset)
        yield from next_chunks(file, size)


def next_chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield so many bytes of an open file, or as many as are left."""
    while size and (chunk := file.read(min(size, CHUNK))):
        size -= len(chunk)
        yield chunk


def is_executable(mode: int) -> bool:
    return HAS_MODES and bool(mode & stat.S_IXUSR)


def walk(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything below a folder except its subfolders and litter, following no link."""
    pending = [("", fs.unlimited(folder))]
    while pending:
        prefix, place = pending.pop()
        with os.scandir(place) as entries:
            for entry in entries:
                if entry.name in LITTER:
                    continue
                if fs.is_folder(entry):
                    pending.append((f"{prefix}{entry.name}/", entry.path))
                else:
                    yield prefix + entry.name, entry


def litter_in(folder: Path) -> list[str]:
    """Return the paths that `walk` passes over, each a file or a whole folder."""
    found = []
    for parent, folders, files in fs.walk(folder):
        for name in LITTER.intersection([*folders, *files]):
            found.append(Path(parent, name).relative_to(folder).as_posix())
        folders[:] = [name for name in folders if name not in LITTER]
    return sorted(found)


def read_folder(folder: Path) -> Content:
    """Read an installed skill from disk. A link or a device in it is never opened, and matches no real file."""
    files = {}
    for path, entry in walk(folder):
        if entry.is_file(follow_symlinks=False):
            mode = entry.stat(follow_symlinks=False).st_mode
            files[path] = from_stream(partial(read_span, entry.path), executable=is_executable(mode))
        else:
            target = fs.read_link(entry.path) if fs.is_link(entry) else ""
            files[path] = from_bytes(b"\0not a file\0" + os.fsencode(target))
    return Content(files)


def write_folder(content: Content, folder: Path) -> None:
    """Write a new folder, with modes 644 and 755 whatever the umask."""
    for inner in ["", *sorted(folders_of(content.files))]:
        place = fs.unlimited(os.path.join(folder, inner))
        os.mkdir(place)
        os.chmod(place, 0o755)
    for path, file in content.files.items():
        place = fs.unlimited(os.path.join(folder, path))
        with open(place, "xb") as output:
            output.writelines(file.chunks())
        os.chmod(place, 0o755 if file.executable else 0o644)
