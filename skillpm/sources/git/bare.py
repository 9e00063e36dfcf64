"""A bare repository of skillpm's own, and what can be read from it with no server."""

import hashlib
import re
import subprocess
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from skillpm.sources.git import process as git_process
from skillpm.sources.git.errors import UnusableObject
from skillpm.util import fs
from skillpm.util.frozen import frozen
from skillpm.util.limits import SKILL_BYTES

# With these, git streams a large file and maps little of a pack at a time, so its memory does not grow with either.
_CONFIG = b"""[core]
    bare = true
    bigFileThreshold = 1m
    packedGitWindowSize = 1m
    packedGitLimit = 8m
"""
_HEAD = b"ref: refs/heads/none\n"
_MOST_AHEAD = 64
"""So many requests fit in any pipe, whether or not git is reading."""


@frozen
class Ancestry:
    """A commit and its ancestors, as far as they are known."""

    commits: frozenset[str] = frozenset()
    complete: bool = False

    def has_any(self, wanted: Collection[str]) -> bool | None:
        """Return whether any of the commits is in this history, or None if it takes more of the history to tell."""
        if not self.commits.isdisjoint(wanted):
            return True
        return False if self.complete else None


class BareRepository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader: subprocess.Popen[bytes] | None = None
        self._asked: deque[str] = deque()
        """The blobs whose replies are still to be read."""

    def create(self) -> None:
        # This is all that a bare repository needs, and it saves a process and the user's templates.
        for part in ("objects", "refs"):
            (self.path / part).mkdir(parents=True, exist_ok=True)
        for name, text in (("config", _CONFIG), ("HEAD", _HEAD)):
            if fs.read_bytes(self.path / name) != text:
                fs.write_atomic(self.path / name, text, shared=True)

    def remove(self) -> None:
        self.close()
        fs.remove(self.path)

    def close(self) -> None:
        self._asked.clear()
        if self._reader:
            git_process.stop(self._reader)
            self._reader = None

    def missing(self, objects: Collection[str]) -> list[str]:
        is_empty = not any((self.path / "objects").iterdir())
        if is_empty or not objects:
            return sorted(objects)
        replies = self._run(["cat-file", "--batch-check"], objects).decode().splitlines()
        return sorted(reply.split()[0] for reply in replies if reply.endswith(" missing"))

    def commit_named(self, name: str) -> str | None:
        reply = self._run(["cat-file", "--batch-check"], [f"{name}^{{commit}}"]).decode().split()
        return reply[0] if reply[1:2] == ["commit"] else None

    def listing(self, commit: str) -> bytes:
        return self._run(["ls-tree", "-r", "-z", commit])

    def has_every_file(self, commit: str) -> bool:
        objects = self._run(["rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit])
        return not any(line.startswith(b"?") for line in objects.splitlines())

    def ancestry(self, *tips: str) -> Ancestry:
        commits = set(self._run(["rev-list", "--stdin"], tips).decode().split())
        shallow = fs.read_bytes(self.path / "shallow") or b""
        edge = commits.intersection(shallow.decode(errors="replace").split())
        # Where a shallow history ends, the commits still name their parents.
        parents = self._parents(edge) if edge else set()
        return Ancestry(frozenset(commits | parents), complete=parents <= commits)

    def fetched_ref_kind(self) -> str | None:
        """Return `branch` or `tag`, if the last fetch that wrote FETCH_HEAD found one."""
        record = fs.read_bytes(self.path / "FETCH_HEAD") or b""
        kind = re.match(rb"\w+\t[\w-]*\t(branch|tag) '", record)
        return kind[1].decode() if kind else None

    def blob(self, blob: str, what: str) -> Iterator[bytes]:
        """Yield a blob's bytes, checked against its id."""
        whole = False
        try:
            replies = self._request(blob)
            yield from _read_blob(replies, blob, what)
            whole = True
        finally:
            # The rest of this reply would be taken for the next one.
            if not whole:
                self.close()

    def ask_ahead(self, blobs: Sequence[str]) -> None:
        """Ask at once for blobs that are about to be read in this order, which spares a wait for each."""
        if self._asked or not blobs:
            return
        if self._reader is None:
            self._reader = git_process.start([f"--git-dir={self.path}", "cat-file", "--batch"])
        requests = cast(IO[bytes], self._reader.stdin)
        self._asked.extend(blobs[:_MOST_AHEAD])
        with suppress(BrokenPipeError):
            requests.write("".join(f"{blob}\n" for blob in self._asked).encode())
            requests.flush()

    def _request(self, blob: str) -> IO[bytes]:
        if self._asked and self._asked[0] != blob:
            self.close()
        self.ask_ahead([blob])
        self._asked.popleft()
        assert self._reader
        return cast(IO[bytes], self._reader.stdout)

    def _parents(self, commits: Collection[str]) -> set[str]:
        replies = self._run(["cat-file", "--batch"], commits)
        parents = set()
        start = 0
        for _ in commits:
            body = replies.index(b"\n", start) + 1
            size = int(replies[start:body].split()[2])
            headers = replies[body : body + size].partition(b"\n\n")[0]
            parents.update(re.findall(r"^parent (\w+)$", headers.decode(errors="replace"), re.MULTILINE))
            start = body + size + 1
        return parents

    def _run(self, args: Sequence[str], lines: Iterable[str] = ()) -> bytes:
        stdin = "".join(f"{line}\n" for line in lines).encode()
        return git_process.run([f"--git-dir={self.path}", *args], stdin)


def _read_blob(replies: IO[bytes], blob: str, what: str) -> Iterator[bytes]:
    header = re.fullmatch(rb"\w+ blob (\d+)\n", replies.readline())
    if header is None:
        raise UnusableObject(f"{what} is damaged")
    left = int(header[1])
    if left > SKILL_BYTES.value:
        raise SKILL_BYTES.exceeded(what)

    check = hashlib.sha1(b"blob %d\0" % left, usedforsecurity=False)
    while left:
        chunk = replies.read(min(left, fs.CHUNK))
        if not chunk:
            break
        left -= len(chunk)
        check.update(chunk)
        yield chunk
    if replies.read(1) != b"\n" or check.hexdigest() != blob:
        raise UnusableObject(f"{what} is damaged")
