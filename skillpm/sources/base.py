"""What a kind of source provides: a `Resolver`, which opens it as a `Snapshot`.

The HTTP client, the archive readers and the code for plugins are loaded here, when a source first needs them.
"""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillpm.content.discover import Finder
from skillpm.content.extract import extract
from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE
from skillpm.model.package import Pin
from skillpm.model.source import Revision, Selection, Source, SourceRules
from skillpm.sources.forks import refuse_commit_download
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq
from skillpm.util.paths import join
from skillpm.util.progress import Progress

if TYPE_CHECKING:
    from skillpm.content.plugin.marketplace import Marketplace
    from skillpm.content.plugin.membership import Membership
    from skillpm.sources.http import Web


@frozen_no_eq
class Context:
    """What the resolvers of one run share."""

    base: Path
    """What a relative path starts from."""
    progress: Progress
    offline: bool
    own_files: Callable[[], Collection[str]]
    """What skillpm itself writes, to leave out of a source that holds `base`."""
    in_project: bool = True
    """Whether `base` is a project's folder."""
    permit: Callable[[Source], None] = field(kw_only=True)
    """Called before any address is contacted, and raises to forbid that."""
    source_policies: Callable[[], tuple[SourceRules, ...]] = field(kw_only=True)
    """Gives the policies that `permit` goes by. With none, it forbids nothing."""
    preload: Sequence[str] = field(default=(), kw_only=True)
    """The modules that later stages will need, to import while the network is being waited for."""
    stack: ExitStack = field(default_factory=ExitStack)
    """Closed when the run ends."""

    @property
    def project(self) -> Path | None:
        return self.base if self.in_project else None

    @property
    def git_permit(self) -> Callable[[Source], None] | None:
        """Return `permit` if it can forbid anything, since showing it git's redirects costs requests."""
        return self.permit if self.source_policies() else None

    @cached_property
    def web(self) -> "Web":
        return self._open_web(self._permit_download)

    @cached_property
    def repository_web(self) -> "Web":
        """Return the client for a repository's own archives, whose commits are judged by its history."""
        return self._open_web(self.permit)

    def _open_web(self, permit: Callable[[Source], None]) -> "Web":
        from skillpm.sources.http import Web

        web = Web(self.progress, self.offline, permit=permit)
        self.stack.callback(web.close)
        return web

    def _permit_download(self, source: Source) -> None:
        self.permit(source)
        for policy in self.source_policies():
            refuse_commit_download(source, policy)


@frozen_no_eq
class Snapshot:
    """A source as it is at one moment."""

    source: Source
    select: Selection
    """With the ref and the path that a range or a pasted URL came to."""
    tree: Tree
    revision: Revision = field(default_factory=Revision)
    folder: Path | None = None
    """Where the tree's files lie, if they are plain files on this machine."""

    @property
    def descriptions(self) -> Mapping[str, str] | None:
        """Return each skill's description, if the source keeps an index of its own."""
        return None

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.tree, self.select.path or ".")

    def content(self, path: str, pinned: str | None = None) -> Content:
        """Return the skill in a folder. `pinned` is the hash that it is expected to have."""
        return extract(self.tree, path)

    @cached_property
    def marketplace(self) -> "Marketplace":
        from skillpm.content.plugin.marketplace import Marketplace

        return Marketplace(self.source, self.tree, self.select.path or ".")

    @cached_property
    def membership(self) -> "Membership | None":
        """Return which plugins the skills belong to, or None, without loading that code, if there is no sign of one."""
        if not any(path.endswith(("plugin.json", "marketplace.json")) for path in self.tree.entries):
            return None
        from skillpm.content.plugin.membership import Membership

        return Membership(self.source, self.tree)

    def plugin_content(self, path: str, skills: Collection[str], pinned: str | None = None) -> Content:
        """Return the plugin in a folder, which has its skills in those folders of its own."""
        from skillpm.content.plugin.files import extract_plugin

        return extract_plugin(*self.locate(path), skills)

    def pinned_content(self, pin: Pin) -> Content:
        """Return what is now at a pin's path."""
        if pin.layout:
            return self.plugin_content(pin.path, pin.layout.folders, pin.hash)
        return self.content(pin.path, pin.hash)

    def as_shared(self, path: str, content: Content) -> Content:
        """Return the content of that folder as teammates will get it, which is what a new pin must name."""
        return content

    def locate(self, path: str) -> tuple[Tree, str]:
        """Return the tree that has this folder, where a source is made of several, and its path there."""
        return self.tree, path

    def has_skill(self, path: str) -> bool:
        return join(path, SKILL_FILE) in self.tree.entries

    def revision_of(self, path: str) -> Revision:
        return self.revision

    def with_hash(self, name: str, hash: str) -> "Snapshot":
        """Return the snapshot with that skill at the version that has this hash, if the source lists its versions."""
        return self

    def still_has(self, revision: Revision) -> bool:
        """Return whether an earlier revision is still a part of the source, so that a pin may go on naming it."""
        return True

    def has_moved_tag(self, pin: Pin) -> bool:
        """Return whether the pin was taken from a tag that now names something else."""
        return False


class Yank(NamedTuple):
    """A publisher's withdrawal of a pinned version."""

    version: str
    reason: str
    has_replacement: bool


class Resolver(ABC):
    """One source, for the length of a run."""

    def __init__(self, source: Source, context: Context) -> None:
        self.source = source
        self.context = context

    @abstractmethod
    def open(self, select: Selection, revision: Revision | None) -> Snapshot:
        """Open the source at a revision, or else as it is now."""

    @classmethod
    def local_path(cls, source: Source, base: Path) -> Path | None:
        """Return where a followed source is on this machine."""
        return None

    @staticmethod
    def installed(base: Path) -> list[Source]:
        """Return the sources of this kind that a project has installed, and that may have skills."""
        return []

    def prefetch(self, pins: Sequence[Pin]) -> None:  # noqa: B027 - most kinds have nothing to do
        """Get ready to restore these, where doing so at once is cheaper than one by one."""

    def restore(self, pin: Pin) -> Content:
        """Return what is at a pin's revision and path. The caller checks the hash."""
        snapshot = self.open(Selection(), pin.revision)
        if pin.archive:
            snapshot = Snapshot(self.source, Selection(), unpack(snapshot.tree, pin.archive, self.context.stack))
        return snapshot.pinned_content(pin)

    def restore_afresh(self, pin: Pin) -> Content:
        """Restore a pin, but use a cached copy only if the source still vouches for it."""
        return self.restore(pin)

    def yank_of(self, pin: Pin) -> Yank | None:
        """Return the pin's yank, if it has one. Only a kind whose revisions `can_be_yanked` is asked."""
        return None

    # The rest is for kinds that have refs.

    def owns(self, revision: Revision, ref: str | None) -> bool:
        """Return whether a revision is in the source's own history, most likely under `ref`. Raise if that is unknown.

        A host may also serve revisions that are not, such as those of a fork.
        """
        return True

    def newer_version(self, select: Selection) -> str | None:
        """Return the newest release, if it lies above the selected range."""
        return None

    @staticmethod
    def comparison(source: Source, old: Revision, new: Revision) -> str | None:
        """Return the address of the host's own page for what changed between two revisions.

        It has only plain characters.
        """
        return None


def unpack(tree: Tree, path: str, stack: ExitStack) -> Tree:
    """Open an archive that lies inside a tree, until `stack` is closed."""
    label = f"{path} in {tree.label}"
    if path not in tree.entries or tree.entries[path].kind != "file":
        raise SkillpmError(f"{label} does not exist", "check the lock", kind=ErrorKind.NOT_FOUND)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "archive")
    fs.write_atomic(copy, tree.file(path).chunks())
    return open_archive(copy, label, path, stack)


def open_archive(file: Path, label: str, name: str, stack: ExitStack) -> Tree:
    """Open a file as a tree until `stack` is closed. Only now are the slow archive libraries loaded."""
    from skillpm.content.archive import open_file

    return open_file(file, label, name, stack)
