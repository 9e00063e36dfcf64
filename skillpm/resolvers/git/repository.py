"""A git repository, fetched shallow and partial into a bare cache, and read without a checkout."""

import hashlib
import re
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import IO, TypeVar, cast

from skillpm import fs
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.cache import place_for
from skillpm.resolvers.git import process as git_process
from skillpm.resolvers.git.process import GitError
from skillpm.resolvers.git.refs import is_short_id, no_such_ref, parse_refs
from skillpm.resolvers.git.remote import NOT_BY_ID, Remote
from skillpm.resolvers.progress import Progress
from skillpm.skill.content import File, is_litter
from skillpm.skill.limits import SKILL_BYTES
from skillpm.skill.tree import Entry, Kind, Tree
from skillpm.source import COMMIT, Source

T = TypeVar("T")

_KINDS: dict[bytes, Kind] = {b"120000": "link", b"160000": "submodule"}
_PARTIAL = ("remote.skillpm.promisor=true", "remote.skillpm.partialclonefilter=blob:none")
# With these, git streams a large file and maps little of a pack at a time, so its memory does not grow with either.
_CONFIG = b"""[core]
    bare = true
    bigFileThreshold = 1m
    packedGitWindowSize = 1m
    packedGitLimit = 8m
"""
_EVERYTHING = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")


class Repository:
    def __init__(self, source: Source, progress: Progress, offline: bool) -> None:
        self.source = source
        self._offline = offline
        self._path = place_for("git", source.location)
        self._remote = Remote(source, self._path, progress, offline)
        self._reader: subprocess.Popen[bytes] | None = None
        self._trees: dict[str, GitTree] = {}
        self._present: set[str] = set()

    @cached_property
    def refs(self) -> dict[str, str]:
        """Branches and tags. The cache keeps the last answer, for --offline."""
        listing = self._path / "listing"
        if self._offline and listing.exists():
            return parse_refs(listing.read_bytes())
        self._create()
        try:
            output = self._remote.run(["ls-remote", "--heads", "--tags", "skillpm"])
        except GitError as error:
            raise self._remote.explain(error) from None
        fs.write_atomic(listing, output, shared=True)
        return parse_refs(output)

    def resolve(self, ref: str | None) -> str:
        """The commit that a ref names now."""
        if ref and COMMIT.fullmatch(ref):
            return ref
        name = ref or "HEAD"
        local = "refs/tips/" + hashlib.sha256(name.encode()).hexdigest()[:16]

        def attempt() -> str:
            if self._offline and (known := self._peel(local)):
                return known
            try:
                self._fetch([f"+{name}:{local}"])
            except GitError as error:
                if "does not support shallow" in error.text:
                    self._fetch([f"+{name}:{local}"], shallow=False)
                elif "couldn't find remote ref" not in error.text:
                    raise
                elif is_short_id(name):
                    self._fetch(_EVERYTHING, shallow=False)
                    if commit := self._peel(name):
                        return commit
                if "couldn't find remote ref" in error.text:
                    raise no_such_ref(self.source, ref, self.refs) from None
            if commit := self._peel(local):
                return commit
            raise GitError(1, f"{name} is not a commit".encode())

        self._present.add(commit := self._healing(attempt))
        return commit

    def trees(self, commits: Collection[str]) -> dict[str, Tree]:
        wanted = [commit for commit in commits if commit not in self._trees]

        def attempt() -> None:
            self._need_commits(wanted)
            for commit in wanted:
                listing = self._local(["ls-tree", "-r", "-z", commit])
                self._trees[commit] = GitTree(self, listing)

        if wanted:
            self._healing(attempt)
        return {commit: self._trees[commit] for commit in commits}

    def prefetch(self, wanted: Iterable[tuple[Tree, Iterable[str]]]) -> None:
        """Fetch these files of these trees, in one batch."""
        trees = [(cast(GitTree, tree), paths) for tree, paths in wanted]
        blobs = {tree.blobs[path] for tree, paths in trees for path in paths if path in tree.blobs} - self._present
        if not blobs:
            return

        def attempt() -> None:
            if not (missing := self._missing(blobs)):
                return
            try:
                self._fetch(missing, blobs=True)
            except GitError as error:
                if not NOT_BY_ID.search(error.text):
                    raise
                # This server filters, but serves no blob by its id. Start again with plain fetches.
                self._wipe()
                self._create()
                (self._path / "unfiltered").touch()
                self._need_commits(list(self._trees))

        self._healing(attempt)
        self._present |= blobs

    def blob(self, blob: str, what: str) -> Iterator[bytes]:
        """A blob's bytes, checked against its id."""
        if self._reader is None:
            self._reader = git_process.start([f"--git-dir={self._path}", "cat-file", "--batch"])
        requests, replies = cast(IO[bytes], self._reader.stdin), cast(IO[bytes], self._reader.stdout)
        whole = False
        try:
            with suppress(BrokenPipeError):
                requests.write(f"{blob}\n".encode())
                requests.flush()
            header = re.fullmatch(rb"\w+ blob (\d+)\n", replies.readline())
            left = int(header[1]) if header else 0
            if left > SKILL_BYTES.value:
                raise SKILL_BYTES.exceeded(what)
            check = hashlib.sha1(b"blob %d\0" % left, usedforsecurity=False)
            while left and (chunk := replies.read(min(left, fs.CHUNK))):
                left -= len(chunk)
                check.update(chunk)
                yield chunk
            whole = bool(header) and replies.read(1) == b"\n" and check.hexdigest() == blob
            if not whole:
                raise GitError(1, f"{what} is damaged".encode())
        finally:
            if not whole:
                self.close()

    def heal(self) -> None:
        self._wipe()
        self._healing(lambda: self._need_commits(list(self._trees)))

    def close(self) -> None:
        if self._reader:
            git_process.stop(self._reader)
            self._reader = None

    def _healing(self, attempt: Callable[[], T]) -> T:
        """Run under the repository's lock. If the fault may be the cache's own, drop the cache and try once more."""
        with fs.locked(self._path.with_suffix(".lock")):
            for last in (not self._path.exists(), True):
                try:
                    self._create()
                    return attempt()
                except GitError as error:
                    if last or self._offline:
                        raise self._remote.explain(error) from None
                    self._wipe()
        raise AssertionError("the last attempt returns or raises")

    def _need_commits(self, commits: Sequence[str]) -> None:
        if missing := self._missing(set(commits) - self._present):
            try:
                # Git tells a server only of commits that a ref names, and would be sent their trees again.
                self._fetch([f"+{commit}:refs/pins/{number}" for number, commit in enumerate(missing)])
            except GitError as error:
                if not NOT_BY_ID.search(error.text):
                    raise
                self._fetch(_EVERYTHING, shallow=False)
                if gone := self._missing(commits):
                    raise SkillpmError(
                        f"{self.source.label} does not have the commit {gone[0]}",
                        "if its history was rewritten, `skillpm update` moves the pin to what it has now",
                        kind=ErrorKind.NOT_FOUND,
                    ) from None

    def _fetch(self, wants: Sequence[str], *, shallow: bool = True, blobs: bool = False) -> None:
        args = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--stdin"]
        settings: list[str] = []
        if not (self._path / "unfiltered").exists():
            # Only a fetch is told of the promisor, so no other command can start fetching blob by blob.
            settings += _PARTIAL
            args.append("--filter=blob:none")
        if blobs:
            settings.append("fetch.negotiationAlgorithm=noop")
        elif shallow:
            args.append("--depth=1")
        elif (self._path / "shallow").exists():
            args.append("--unshallow")
        self._remote.run([*args, "skillpm"], "".join(f"{want}\n" for want in wants).encode(), settings)

    def _missing(self, objects: Collection[str]) -> list[str]:
        if not objects or not any((self._path / "objects").iterdir()):
            return sorted(objects)
        replies = self._local(["cat-file", "--batch-check"], "".join(f"{one}\n" for one in objects).encode())
        return sorted(line.split()[0] for line in replies.decode().splitlines() if line.endswith(" missing"))

    def _peel(self, name: str) -> str | None:
        reply = self._local(["cat-file", "--batch-check"], f"{name}^{{commit}}\n".encode()).decode().split()
        return reply[0] if reply[1:2] == ["commit"] else None

    def _local(self, args: Sequence[str], stdin: bytes = b"") -> bytes:
        return git_process.run([f"--git-dir={self._path}", *args], stdin)

    def _create(self) -> None:
        # This is all that a bare repository needs, and it saves a process and the user's templates.
        for part in ("objects", "refs"):
            (self._path / part).mkdir(parents=True, exist_ok=True)
        for name, text in (("config", _CONFIG), ("HEAD", b"ref: refs/heads/none\n")):
            if fs.read_bytes(self._path / name) != text:
                fs.write_atomic(self._path / name, text, shared=True)

    def _wipe(self) -> None:
        self.close()
        self._present.clear()
        fs.remove(self._path)


class GitTree(Tree):
    def __init__(self, repository: Repository, listing: bytes) -> None:
        self._repository = repository
        self.blobs: dict[str, str] = {}
        entries = {}
        for row in listing.split(b"\0")[:-1]:
            head, _, name = row.partition(b"\t")
            mode, kind, blob = head.split()
            if not is_litter(path := name.decode(errors="surrogateescape")):
                entries[path] = Entry("duplicate" if path in entries else _KINDS.get(mode, "file"), mode == b"100755")
                if kind == b"blob":
                    self.blobs[path] = blob.decode()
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
