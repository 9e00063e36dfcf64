"""One commit of a repository, as a tree whose files are fetched when they are wanted."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from skillpm.resolvers.git.errors import GitError
from skillpm.skill.content import File, is_litter
from skillpm.skill.tree import Entry, Kind, Tree

if TYPE_CHECKING:
    from skillpm.resolvers.git.repository import Repository

_KINDS: dict[bytes, Kind] = {b"120000": "link", b"160000": "submodule"}


class GitTree(Tree):
    def __init__(self, repository: "Repository", listing: bytes) -> None:
        """`listing` is the output of `git ls-tree -r -z`."""
        self._repository = repository
        self.blobs: dict[str, str] = {}
        """The id of each file and link."""
        self.submodules: dict[str, str] = {}
        """The commit of each."""
        entries = {}
        for row in listing.split(b"\0")[:-1]:
            details, _, name = row.partition(b"\t")
            mode, object_type, object_id = details.split()
            path = name.decode(errors="surrogateescape")
            if is_litter(path):
                continue
            kind: Kind = "duplicate" if path in entries else _KINDS.get(mode, "file")
            entries[path] = Entry(kind, executable=mode == b"100755")
            if object_type == b"blob":
                self.blobs[path] = object_id.decode()
            elif kind == "submodule":
                self.submodules[path] = object_id.decode()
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
