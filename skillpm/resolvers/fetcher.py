"""The way in to every kind of source. Each is fetched once a run, and different ones side by side."""

import importlib
import os
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast
from urllib.parse import unquote

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError, from_os
from skillpm.resolvers.folder import FolderTree
from skillpm.resolvers.progress import Progress
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.discover import Finder
from skillpm.skill.extract import extract, within_limits
from skillpm.skill.limits import Limit
from skillpm.skill.tree import Tree
from skillpm.source import Source

if TYPE_CHECKING:
    from skillpm.resolvers.git.github import ArchivedRepository
    from skillpm.resolvers.git.repository import Repository
    from skillpm.resolvers.http import Download, Web
    from skillpm.resolvers.site import Site

T = TypeVar("T")
_AT_ONCE = 8


@dataclass(frozen=True)
class Snapshot:
    """A source as it is at one moment."""

    source: Source
    tree: Tree
    commit: str | None = None
    exported: bool = False
    """Whether the tree went through `git archive`."""
    site: "Site | None" = None
    """The tree, if it is a site's."""

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.tree, self.source.path or ".")

    def content(self, path: str, pinned: str | None = None) -> Content:
        if self.site:
            return self.site.content(path)
        content = extract(self.tree, path)
        if self.exported and content.hash != pinned:
            from skillpm.resolvers.git.github import check_faithful

            check_faithful(self.tree, path)
        return content


def local_path(base: Path, source: Source) -> Path:
    text = unquote(source.location.removeprefix("file://")) if source.kind == "git" else source.location
    return fs.real(base / os.path.expanduser(text.replace("\\", "/")))


class Fetcher:
    def __init__(
        self,
        base: Path,
        progress: Progress,
        *,
        offline: bool,
        skip: Callable[[], Collection[str]],
        permit: Callable[[Source], None],
    ) -> None:
        """Local sources are relative to `base`. `skip` gives the paths to leave out of one that holds `base`.

        `permit` is called before any source is contacted, and raises to forbid that.
        """
        self._base, self._progress, self._skip, self._permit = base, progress, skip, permit
        self.offline = offline
        self.allowed: set[str] = set()
        """What the user has named or agreed to in this run, such as places outside the project."""
        self._stack = ExitStack()
        self._private: dict[str, str] = {}
        self._known: dict[object, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def open(self, source: Source, commit: str | None = None) -> Snapshot:
        """The source at `commit`, or as it is now."""
        source = self.introduce(source if source.version or not source.skill else replace(source, skill=None))
        return self._once((source, commit), lambda: self._open(source, commit))

    def refs(self, source: Source) -> Mapping[str, str]:
        return self._repository(self.introduce(source)).refs

    def download(self, source: Source, limit: Limit) -> "Download":
        self._permit(source)
        return self._web.get(source, limit=limit)

    def earlier(self, site: Source, file: str, digest: str) -> Content:
        from skillpm.resolvers.site import earlier_skill

        self._permit(site)
        return earlier_skill(self._web, self.introduce(site), file, digest)

    def unpack(self, snapshot: Snapshot, path: str) -> Snapshot:
        """An archive that lies inside a source."""
        import tempfile

        from skillpm.skill.archive import open_file

        label = f"{path} in {snapshot.tree.label}"
        if path not in snapshot.tree.entries or snapshot.tree.entries[path].kind != "file":
            raise SkillpmError(f"{label} does not exist", "check the lock", kind=ErrorKind.NOT_FOUND)
        copy = Path(self._stack.enter_context(tempfile.TemporaryDirectory()), "archive")
        fs.write_atomic(copy, snapshot.tree.file(path).chunks())
        return Snapshot(snapshot.source, open_file(copy, label, path, self._stack))

    def introduce(self, source: Source) -> Source:
        """A credential that came with one mention of a source serves every other, for this run."""
        if source.private_url:
            self._private[source.location] = source.private_url
        elif source.location in self._private:
            return replace(source, private_url=self._private[source.location])
        return source

    def warm(self, source: Source, wanted: Mapping[str, Iterable[str]]) -> None:
        """Fetch folders of several commits of one repository with two requests in all."""
        with suppress(SkillpmError):  # open() and extract() report it, for just the skills that it concerns
            repository = self._repository(self.introduce(source))
            trees = repository.trees(list(wanted))
            repository.prefetch([(trees[at], within_limits(trees[at], paths)) for at, paths in wanted.items()])

    def side_by_side(self, jobs: Mapping[Source, Callable[[], None]], preload: Iterable[str] = ()) -> None:
        """Run one job for each source. A job keeps its own expected errors.

        `preload` names modules that will be needed afterwards, to import while the network is being waited for.
        """
        queue = [job for source, job in jobs.items() if source.kind != "local"]
        failures: list[BaseException] = []

        def work() -> None:
            with suppress(IndexError):
                while not failures:
                    job = queue.pop(0)
                    try:
                        job()
                    except BaseException as error:  # noqa: BLE001 - raised again below
                        failures.append(error)

        # Daemon threads, because a pool would make Ctrl-C wait for a slow server.
        threads = [threading.Thread(target=work, daemon=True) for _ in queue[:_AT_ONCE]]
        try:
            for thread in threads:
                thread.start()
            for source, job in jobs.items():
                if source.kind == "local":
                    job()
            for thread in threads:
                thread.join(0.1)  # by then its request is under way
                for module in preload if thread.is_alive() else ():
                    importlib.import_module(module)
                thread.join()
        except BaseException as error:
            from skillpm.resolvers.git.process import stop_all

            failures.append(error)
            stop_all(threads)
            raise
        if failures:
            raise failures[0]

    @cached_property
    def _web(self) -> "Web":
        from skillpm.resolvers.http import Web

        self._stack.callback((web := Web(self._progress, self.offline)).close)
        return web

    def _open(self, source: Source, commit: str | None) -> Snapshot:
        if source.kind == "local":
            return Snapshot(source, self._once(source.location, lambda: self._local(source)))
        if source.kind == "url":
            from skillpm.resolvers.site import Site, open_url

            self._permit(source)
            tree = self._once(source.location, lambda: open_url(self._web, source, self._stack))
            return Snapshot(source, tree, site=tree if isinstance(tree, Site) else None)
        from skillpm.resolvers.git.process import find_git
        from skillpm.resolvers.git.refs import split_pasted

        repository = self._repository(source)
        if source.ref_and_path and not commit:
            source = replace(split_pasted(source, repository.refs), ref_and_path=None)
        if source.version and not commit:
            from skillpm.resolvers.git.versions import best_tag

            source = replace(source, ref=best_tag(source, repository.refs))
            commit = repository.refs[f"refs/tags/{source.ref}"]
        commit = commit or self._once((source.location, source.ref), lambda: repository.resolve(source.ref))
        return Snapshot(source, repository.trees([commit])[commit], commit, exported=find_git() is None)

    def _local(self, source: Source) -> Tree:
        self._permit(source)
        if (path := local_path(self._base, source)).is_dir():
            return FolderTree(path, source.label, self._skip() if fs.is_inside(fs.real(self._base), path) else ())
        if not path.is_file():
            raise SkillpmError(
                f"{source.label} is not a folder or a file here", "check the path", kind=ErrorKind.MISSING
            )
        if path.name in (SKILL_FILE, "skillpm.lock"):
            return FolderTree(path.parent, source.label)
        from skillpm.skill.archive import open_file

        return open_file(path, source.label, source.name, self._stack)

    def _repository(self, source: Source) -> "Repository | ArchivedRepository":
        def make() -> "Repository | ArchivedRepository":
            from skillpm.resolvers.git.process import find_git
            from skillpm.resolvers.git.repository import Repository

            self._permit(source)
            repository: Repository | ArchivedRepository
            if source.github and find_git() is None:
                from skillpm.resolvers.git import github

                repository = github.ArchivedRepository(source, self._web)
            else:
                repository = Repository(source, self._progress, self.offline)
            self._stack.callback(repository.close)
            return repository

        return self._once(("repository", source.location), make)

    def _once(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._known:
            try:
                self._known[key] = make()
            except SkillpmError as error:
                self._known[key] = error
            except OSError as error:
                self._known[key] = from_os(error)
        if isinstance(known := self._known[key], SkillpmError):
            raise known
        return cast(T, known)
