"""One commit of a repository, as a tree whose files are fetched when they are wanted."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from skillpm.content.files import File, is_litter
from skillpm.content.tree import EntryKind, Tree, TreeEntry
from skillpm.model.source import Source
from skillpm.sources.git.errors import GitError

_KINDS: dict[bytes, EntryKind] = {b"120000": "link", b"160000": "submodule"}


class Listing(NamedTuple):
    entries: dict[str, TreeEntry]
    blobs: dict[str, str]
    """The id of each file and link."""
    submodules: dict[str, str]
    """The commit of each."""


def read_listing(output: bytes) -> Listing:
    """Parse the output of `git ls-tree -r -z`."""
    listing = Listing({}, {}, {})
    for row in output.split(b"\0")[:-1]:
        details, _, name = row.partition(b"\t")
        mode, object_type, object_id = details.split()
        path = name.decode(errors="surrogateescape")
        if is_litter(path):
            continue
        kind: EntryKind = "duplicate" if path in listing.entries else _KINDS.get(mode, "file")
        listing.entries[path] = TreeEntry(kind, executable=mode == b"100755")
        if object_type == b"blob":
            listing.blobs[path] = object_id.decode()
        elif kind == "submodule":
            listing.submodules[path] = object_id.decode()
    return listing


class Blobs(Protocol):
    """What a tree needs of its repository."""

    source: Source

    def prefetch(self, wanted: "Iterable[tuple[GitTree, Iterable[str]]]", /) -> None: ...

    def blob(self, id: str, label: str, /) -> Iterable[bytes]: ...

    def ask_ahead(self, ids: Sequence[str], /) -> None: ...

    def heal(self) -> None: ...


class GitTree(Tree):
    def __init__(self, repository: Blobs, listing: bytes) -> None:
        self._repository = repository
        entries, self.blobs, self.submodules = read_listing(listing)
        super().__init__(repository.source.label, repository.source.name, entries)

    def prefetch(self, paths: Iterable[str]) -> None:
        self._repository.prefetch([(self, paths)])

    def read_ahead(self, paths: Collection[str]) -> None:
        self.prefetch(paths)
        unread = [path for path in dict.fromkeys(paths) if path in self.blobs and path not in self._files]
        self._repository.ask_ahead([self.blobs[path] for path in unread])

    def stream(self, path: str) -> Iterable[bytes]:
        self.prefetch([path])
        return self._repository.blob(self.blobs[path], f"{path} in {self.label}")

    def load(self, path: str) -> File:
        try:
            return super().load(path)
        except GitError:
            self._repository.heal()
            return super().load(path)
