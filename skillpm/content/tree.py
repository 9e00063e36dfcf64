"""A source's listing, with its bytes on demand. Folders, archives and git commits all look like this."""

import bisect
import io
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from skillpm.content.files import File, from_stream
from skillpm.util.fs import CHUNK
from skillpm.util.limits import SKILL_BYTES

EntryKind = Literal["file", "link", "submodule", "device", "duplicate"]


class TreeEntry(NamedTuple):
    kind: EntryKind
    executable: bool = False
    size: int = 0
    """0 where only fetching it would tell."""


class Tree(ABC):
    has_folder = True
    """Whether `name` is the name of a folder, and not just of the file that the tree came in."""
    wrapper = ""
    """The one folder that an archive had around all these paths, with its slash."""
    skipped: Sequence[str] = ()
    """Why each skill that the source lists, but the tree lacks, was left out."""
    digest: str | None = None
    """The SHA-256 of the file that it was downloaded as."""

    def __init__(self, label: str, name: str, entries: Mapping[str, TreeEntry]) -> None:
        self.label = label
        self.name = name
        """What a skill at the root is called if it does not say."""
        self.entries = entries
        self._files: dict[str, File] = {}

    @abstractmethod
    def stream(self, path: str) -> Iterable[bytes]:
        """Return a file's bytes, or the target of a link."""

    def prefetch(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Get ready to read these paths, where doing so at once is cheaper than one by one."""

    def read_ahead(self, paths: Collection[str]) -> None:
        """Get ready for these paths, which are about to be read in this order."""
        self.prefetch(paths)

    def file(self, path: str) -> File:
        if path not in self._files:
            if self.entries[path].size > SKILL_BYTES.value:
                raise SKILL_BYTES.exceeded(f"{path} in {self.label}")
            self._files[path] = self.load(path)._replace(executable=self.entries[path].executable)
        return self._files[path]

    def load(self, path: str) -> File:
        return self._spool.add(self.stream(path))

    def knows_mode(self, path: str) -> bool:
        """Return whether the entry's `executable` is known. A Windows disk does not record it."""
        return True

    def below(self, folder: str) -> list[str]:
        if folder == ".":
            return self._sorted
        start = bisect.bisect_left(self._sorted, folder + "/")
        end = bisect.bisect_left(self._sorted, folder + "0")  # the character after "/"
        return self._sorted[start:end]

    def add_entries(self, entries: Mapping[str, TreeEntry]) -> None:
        self.entries = {**self.entries, **entries}
        self._sorted = sorted(self.entries)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.entries)

    @cached_property
    def _spool(self) -> "Spool":
        return Spool()


class Spool:
    """Unpacked bytes, in a nameless temporary file that lives as long as a File refers to it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=CHUNK)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, chunks: Iterable[bytes]) -> File:
        offset = self._file.seek(0, io.SEEK_END)

        def copy() -> Iterator[bytes]:
            for chunk in chunks:
                self._file.write(chunk)
                yield chunk

        file = from_stream(copy)
        return file._replace(stream=_Span(self, offset, file.size))

    def read(self, start: int, size: int) -> Iterator[bytes]:
        end = start + size
        for offset in range(start, end, CHUNK):
            self._file.seek(offset)
            yield self._file.read(min(CHUNK, end - offset))


class _Span:
    """A file's stream. It is far smaller than a `partial`, and there may be 20,000."""

    __slots__ = ("_size", "_spool", "_start")

    def __init__(self, spool: Spool, start: int, size: int) -> None:
        self._spool, self._start, self._size = spool, start, size

    def __call__(self) -> Iterator[bytes]:
        return self._spool.read(self._start, self._size)
