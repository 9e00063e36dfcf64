"""How a lock names the state of each kind of source. A revision's fields are its keys in the lock."""

import re

from skillpm.model.requirement import read_spec
from skillpm.model.source import COMMIT, HASH, Revision, Source
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex
from skillpm.util.toml import Table

RELEASE = regex(r"\w[\w.+!-]{0,99}", re.ASCII)


@frozen
class Commit(Revision):
    commit: str

    @property
    def id(self) -> str:
        return self.commit


@frozen
class SubmoduleCommit(Commit):
    """The parent's commit, and what that says of the submodule that holds the skill."""

    submodule: Source
    submodule_commit: str

    @property
    def draws_on(self) -> Source:
        return self.submodule

    @property
    def lock_keys(self) -> dict[str, str]:
        address = self.submodule.location if self.submodule.github else self.submodule.label
        return {"commit": self.commit, "submodule": address, "submodule-commit": self.submodule_commit}


@frozen
class SiteFile(Revision):
    file: str | None
    """From the site's address, or from its origin if it starts with a slash. It may outlast its place in the index."""
    digest: str | None
    """Of that file, as the index gave it."""

    can_be_yanked = True

    @property
    def id(self) -> str | None:
        return self.digest


@frozen
class Release(Revision):
    """A library's version. It has no `id`, since an editable install changes under one version."""

    release: str


def site_revision(file: str | None, digest: str | None) -> Revision:
    return SiteFile(file, digest) if file or digest else Revision()


def read_revision(source: Source, entry: Table) -> Revision:
    """Read the keys of a lock's entry that belong to its kind of source."""
    match source.traits.revision:
        case "commit":
            return _read_commit(entry)
        case "digest":
            return site_revision(entry.text("file"), entry.text("digest", HASH))
        case "release":
            return Release(entry.need("release", RELEASE))
        case None:
            return Revision()


def _read_commit(entry: Table) -> Commit:
    commit = entry.need("commit", COMMIT)
    if entry.text("submodule") is None:
        return Commit(commit)
    return SubmoduleCommit(commit, read_spec(entry, "submodule").source.public, entry.need("submodule-commit", COMMIT))
