"""One commit of a repository, as a tree whose files are fetched when they are wanted."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from skillpm.resolvers.git.errors import GitError
from skillpm.skill.content import File, is_litter
from skillpm.skill.tree import Entry, Kind, Tree

if TYPE_CHECKING:
    from skillpm.resolvers.git.repository import Repository

_KINDS: dict[bytes, Kind] = {b"120000": "link", b"160000": "submodule"}


class Listing(NamedTuple):
    entries: dict[str, Entry]
    blobs: dict[str, str]
    """The id of each file and link."""
    submodules: dict[str, str]
    """The commit of each."""


def read_listing(output: bytes) -> Listing:
    """From `git ls-tree -r -z`."""
    listing = Listing({}, {}, {})
    for row in output.split(b"\0")[:-1]:
        details, _, name = row.partition(b"\t")
        mode, object_type, object_id = details.split()
        path = name.decode(errors="surrogateescape")
        if is_litter(path):
            continue
        kind: Kind = "duplicate" if path in listing.entries else _KINDS.get(mode, "file")
        listing.entries[path] = Entry(kind, executable=mode == b"100755")
        if object_type == b"blob":
            listing.blobs[path] = object_id.decode()
        elif kind == "submodule":
            listing.submodules[path] = object_id.decode()
    return listing


class GitTree(Tree):
    def __init__(self, repository: "Repository", listing: bytes) -> None:
        self._repository = repository
        entries, self.blobs, self.submodules = read_listing(listing)
        super().__init__(repository.source.label, repository.source.name, entries)

    def prefetch(self, paths: Iterable[str]) -> None:
        self._repository.prefetch([(self, paths)])

    def stream(self, path: str) -> Iterable[bytes]:
        self.prefetch([path])
        return self._repository.blob(self.blobs[path], f"{path} in {self.label}")

    def load(self, path: str) -> File:
        try:
            return super().load(path)
        except GitError:
            self._repository.heal()
            return super().load(path)
