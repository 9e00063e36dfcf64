"""A git repository, fetched shallow and partial into a bare cache, and read without a checkout."""

import hashlib
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from skillpm.content.tree import Tree
from skillpm.model.source import COMMIT, Source
from skillpm.sources import cache
from skillpm.sources.git import known
from skillpm.sources.git.bare import Ancestry, BareRepository
from skillpm.sources.git.errors import Cause, GitError, UnusableObject
from skillpm.sources.git.known import KnownHistory
from skillpm.sources.git.refs import is_short_id, no_such_ref, parse_refs
from skillpm.sources.git.remote import WHOLE_HISTORY, Remote
from skillpm.sources.git.tree import GitTree
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.progress import Progress

T = TypeVar("T")

_EVERYTHING = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
_NOT_SERVED = (Cause.NOT_BY_ID, Cause.NO_SUCH_REF)

# Empty files in the cached repository, which record what its server cannot do.
_NO_FILTERS = "unfiltered"
_NO_SHALLOW = "whole"
DEPTHS = (32, 1024, WHOLE_HISTORY)
"""How far back to look, in turn. Dates cannot say where to stop, since a commit may carry any date."""


class Repository:
    def __init__(
        self,
        source: Source,
        progress: Progress,
        offline: bool,
        project: Path | None = None,
        permit: Callable[[Source], None] | None = None,
    ) -> None:
        """Prepare to read a repository with the user's git settings for `project`."""
        self.source = source
        self._offline = offline
        self._path = cache.place_for("git", source.location)
        self._bare = BareRepository(self._path)
        self.remote = Remote(source, progress, offline, project, permit)
        if offline:
            self.remote.permit_cached(self._path)
        self._commit_search = CommitSearch(self.remote)
        self.history = KnownHistory(source.location, self._search_history)
        self._tips: dict[str | None, str] = {}
        self._trees: dict[str, GitTree] = {}
        self._present: set[str] = set()
        """The ids of objects that are known to be in the cache."""
        cache.note_use(self._path)

    @cached_property
    def refs(self) -> dict[str, str]:
        """Return the branches and tags. The cache keeps the last answer, for --offline."""
        saved = self._path / "listing"
        if self._offline and saved.exists():
            return parse_refs(saved.read_bytes())
        self._bare.create()
        try:
            listing = self.remote.list_refs(self._path)
        except GitError as error:
            raise self.remote.explain(error) from None
        fs.write_atomic(saved, listing, shared=True)
        refs = parse_refs(listing)
        known.remember_listing(self.source.location, refs)
        return refs

    @property
    def has_read_a_tree(self) -> bool:
        return bool(self._trees)

    def resolve(self, ref: str | None) -> str:
        """Return the commit that a ref names now."""
        if ref and COMMIT.fullmatch(ref):
            return ref
        if ref not in self._tips:
            self._tips[ref] = self._with_healing(lambda: self._fetch_ref(ref))
            self._present.add(self._tips[ref])
        return self._tips[ref]

    def is_fixed(self, ref: str) -> bool:
        return known.is_fixed(self.source.location, ref)

    def has_in_history(self, commit: str, tip: str) -> bool:
        """Return whether `commit` is `tip` or an ancestor of it.

        If that cannot be told, the answer is no, since a pin is safe at the tip. Offline it is yes, since the tip
        that the cache knows may be the older of the two.
        """
        found = self.history.has(commit, tip)
        return self._offline if found is None else found

    def any_ref_reaches(self, commit: str) -> bool | None:
        """Return whether a branch or a tag has `commit` in its history, or None if that cannot be told."""
        history = self._whole_history
        # The id may be an annotated tag's own, which came with that history.
        return history.has_any([self._bare.commit_named(commit) or commit])

    @cached_property
    def _whole_history(self) -> Ancestry:
        tips = set(self.refs.values())

        def fetch() -> Ancestry:
            self._fetch(_EVERYTHING, WHOLE_HISTORY)
            moved_since = self._bare.missing(tips)
            ancestry = self._bare.ancestry(*tips.difference(moved_since))
            return Ancestry(ancestry.commits, ancestry.complete and not moved_since)

        return self._with_healing(fetch) if tips else Ancestry(complete=True)

    def trees(self, commits: Collection[str]) -> dict[str, Tree]:
        unread = [commit for commit in commits if commit not in self._trees]
        if unread:
            self._with_healing(lambda: self._read_trees(unread))
        return {commit: self._trees[commit] for commit in commits}

    def prefetch(self, wanted: Iterable[tuple[Tree, Iterable[str]]]) -> None:
        """Fetch these files of these trees, in one batch."""
        blobs: set[str] = set()
        for tree, paths in wanted:
            ids = cast(GitTree, tree).blobs
            blobs.update(ids[path] for path in paths if path in ids)
        blobs = blobs - self._present
        if blobs:
            self._with_healing(lambda: self._fetch_blobs(blobs))
            self._present |= blobs

    def blob(self, blob: str, what: str) -> Iterator[bytes]:
        return self._bare.blob(blob, what)

    def ask_ahead(self, blobs: Sequence[str]) -> None:
        self._bare.ask_ahead(blobs)

    def heal(self) -> None:
        """Fetch anew the commits that are in use, after one of their files turned out to be damaged."""
        self._with_healing(self._start_again)

    def close(self) -> None:
        self._bare.close()

    def _with_healing(self, attempt: Callable[[], T]) -> T:
        """Run under the repository's lock. If the fault may be the cache's own, drop the cache and try once more."""
        with fs.locked(self._path.with_suffix(".lock")):
            may_be_damaged = self._path.exists() and not self._offline
            self._bare.create()
            try:
                return attempt()
            except GitError as error:
                if not may_be_damaged:
                    raise self.remote.explain(error) from None
            self._empty_cache()
            try:
                return attempt()
            except GitError as error:
                raise self.remote.explain(error) from None

    def _fetch_ref(self, ref: str | None) -> str:
        name = ref or "HEAD"
        local_name = "refs/tips/" + hashlib.sha256(name.encode()).hexdigest()[:16]
        if self._offline:
            last_seen = self._bare.commit_named(local_name)
            if last_seen:
                return last_seen

        try:
            self._fetch([f"+{name}:{local_name}"])
        except GitError as error:
            if error.cause is not Cause.NO_SUCH_REF:
                raise
            commit = self._find_short_id(name)
            if commit is None:
                raise no_such_ref(self.source, ref, self.refs) from None
            return commit

        commit = self._bare.commit_named(local_name)
        if commit is None:
            raise UnusableObject(f"{name} is not a commit")
        kind = self._bare.fetched_ref_kind()
        if ref and kind:
            known.remember_ref(self.source.location, ref, is_tag=kind == "tag")
        return commit

    def _find_short_id(self, name: str) -> str | None:
        if not is_short_id(name):
            return None
        self._fetch(_EVERYTHING, WHOLE_HISTORY)
        return self._bare.commit_named(name)

    def _read_trees(self, commits: Sequence[str]) -> None:
        self._fetch_commits(commits)
        for commit in commits:
            self._trees[commit] = GitTree(self, self._bare.listing(commit))

    def _fetch_commits(self, commits: Collection[str]) -> None:
        missing = self._bare.missing(set(commits) - self._present)
        if not missing:
            return
        # Git tells a server only of commits that a ref names, and would be sent their trees again.
        self._fetch_by_id([f"+{commit}:refs/pins/{number}" for number, commit in enumerate(missing)], commits)

    def _fetch_by_id(self, wants: Sequence[str], commits: Collection[str], depth: int = 1) -> None:
        """Fetch `wants`, or everything from a server that will not serve them, so as to have `commits`."""
        try:
            self._fetch(wants, depth)
            return
        except GitError as error:
            if error.cause not in _NOT_SERVED:
                raise
        self._fetch(_EVERYTHING, WHOLE_HISTORY)
        gone = self._bare.missing(commits)
        if gone:
            raise SkillpmError(
                f"{self.source.label} does not have the commit {gone[0]}",
                "if its history was rewritten, `skillpm update` moves the pin to what it has now",
                kind=ErrorKind.NOT_FOUND,
            )

    def _fetch_blobs(self, blobs: Collection[str]) -> None:
        missing = self._bare.missing(blobs)
        if not missing:
            return
        try:
            self.remote.fetch(self._path, missing, depth=None, filter=self._filter())
        except GitError as error:
            if error.cause not in _NOT_SERVED:
                raise
            # This server filters, but serves no blob by its id.
            self._start_again(_NO_FILTERS)

    def _search_history(self, wanted: Collection[str], tip: str) -> bool | None:
        return self._with_healing(lambda: self._find_in_history(wanted, tip))

    def _find_in_history(self, wanted: Collection[str], tip: str) -> bool | None:
        self._fetch_commits([tip])
        found = self._bare.ancestry(tip).has_any(wanted)
        if found is not None or self._offline:
            return found

        # If every file came along, the server may ignore filters, and would send them all again to a new repository.
        if not self._bare.has_every_file(tip):
            try:
                return self._commit_search.finds_any(wanted, tip)
            except GitError as error:
                if error.cause not in (Cause.FILTER_REFUSED, Cause.NO_SHALLOW, *_NOT_SERVED):
                    raise

        for depth in DEPTHS:
            self._fetch_by_id([f"+{tip}:refs/pins/history"], [tip], depth)
            found = self._bare.ancestry(tip).has_any(wanted)
            if found is not None:
                break
        return found

    def _fetch(self, wants: Sequence[str], depth: int = 1) -> None:
        """Fetch commits and their trees, with as little else as the server allows."""
        if not (self._path / _NO_SHALLOW).exists():
            try:
                # A depth is given even for the whole history. A static host refuses it at once, but not a filter.
                self.remote.fetch(self._path, wants, depth=depth, filter=self._filter())
                return
            except GitError as error:
                if error.cause is not Cause.NO_SHALLOW:
                    raise
            self._empty_cache(_NO_SHALLOW, _NO_FILTERS)
        # Git does not make this folder itself when it fetches a pack from a static host.
        (self._path / "objects" / "pack").mkdir(exist_ok=True)
        self.remote.fetch(self._path, wants, depth=None, filter=None)

    def _filter(self) -> str | None:
        return None if (self._path / _NO_FILTERS).exists() else "blob:none"

    def _start_again(self, *markers: str) -> None:
        self._empty_cache(*markers)
        self._fetch_commits(list(self._trees))

    def _empty_cache(self, *markers: str) -> None:
        self._present.clear()
        self._bare.remove()
        self._bare.create()
        for marker in markers:
            (self._path / marker).touch()


class CommitSearch:
    """Works in a temporary repository: in the cached one, a commit without its tree would pass for a whole one."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._fetched: dict[str, tuple[int, Ancestry]] = {}
        """For each tip, the depth that was fetched and what it showed."""

    def finds_any(self, wanted: Collection[str], tip: str) -> bool | None:
        for depth in DEPTHS:
            found = self._ancestry(tip, depth).has_any(wanted)
            if found is not None:
                return found
        return None

    def _ancestry(self, tip: str, depth: int) -> Ancestry:
        fetched_depth, ancestry = self._fetched.get(tip, (0, Ancestry()))
        if fetched_depth >= depth:
            return ancestry
        with tempfile.TemporaryDirectory(prefix="skillpm-commits-") as folder:
            bare = BareRepository(Path(folder))
            bare.create()
            self._remote.fetch(bare.path, [f"+{tip}:refs/tips/tip"], depth=depth, filter="tree:0")
            ancestry = bare.ancestry(tip)
        self._fetched[tip] = (depth, ancestry)
        return ancestry
