"""Answers a `sync` that has nothing to do, from what an earlier one recorded, before anything else is imported.

The record has that run's output and all that it depended on: see `idle_recorder.py`. As git does with its index, this
trusts a file whose inode, size and times are unchanged. It imports only what the interpreter has loaded already.
"""

import marshal
import os
import sys
import zlib
from os import access, lstat, stat  # as they are before the recorder watches them

from skillpm import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

Output = list[tuple[bool, str]]
"""What was printed, each piece with whether it went to standard error."""
Question = tuple[str, ...]
"""How something was looked at, its path or name, and for a whole folder the paths inside it."""
Facts = list[tuple[int, ...]]
"""For each of some files, what shows that it has changed. The time of its last change comes last."""

_FLAGS = ("-q", "--quiet", "-g", "--global", "--hook")
_OPTIONS = ("-C", "--start")


def is_served(argv: "Sequence[str]") -> bool:
    """Return whether this is a plain sync or a hook's. Windows has no time of last change to go by."""
    if os.name == "nt" or not argv or argv[0] != "sync":
        return False
    words = iter(argv[1:])
    return all(word in _FLAGS or (word in _OPTIONS and next(words, None) is not None) for word in words)


def recall(argv: "Sequence[str]") -> Output | None:
    """Return the recorded output of this command, if nothing that it depended on has changed."""
    try:
        call = describe_call(argv)
        with open(record_file(call), "rb") as file:
            recorded_call, output, count = marshal.load(file)
            if recorded_call == call and all(_still_holds(*marshal.load(file)) for _ in range(count)):
                return list(output)
    except (OSError, EOFError, ValueError, TypeError, AttributeError):
        pass
    return None


def _still_holds(question: bytes, answer: bytes) -> bool:
    return packed(look(marshal.loads(question))) == answer


def describe_call(argv: "Sequence[str]") -> str:
    code = look(("contents", __file__))
    terminals = [stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)]
    return ascii([__version__, code, sys.executable, os.getcwd(), os.geteuid(), terminals, list(argv)])


def look(question: Question) -> object:
    """Return a variable's value, or as much of a file's status as a way of looking at it can depend on."""
    how, name = question[:2]
    if how == "variable":
        return os.environ.get(name)
    if how == "access":
        return (access(name, os.R_OK), access(name, os.W_OK), access(name, os.X_OK))
    try:
        if how == "folder":
            return facts_of(statuses_in(name, question[2:]))
        status = lstat(name) if how == "lstat" else stat(name)
    except OSError as error:
        return error.errno
    is_folder = status.st_mode & 0o170000 == 0o040000
    if is_folder and how != "contents":
        # What else happens in a folder that was only passed through does not matter.
        return (status.st_ino, status.st_mode, status.st_uid)
    return facts_of([status])


def statuses_in(folder: str, paths: "Iterable[str]") -> list[os.stat_result]:
    """Return the status of a folder, and then of each path inside it. The recorder does not see these calls."""
    return [lstat(folder), *[lstat(f"{folder}/{path}") for path in paths]]


def facts_of(statuses: "Iterable[os.stat_result]") -> Facts:
    return [
        (each.st_ino, each.st_mode, each.st_uid, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses
    ]


def packed(value: object) -> bytes:
    """Return a value in a form that takes little memory. Version 2 gives equal values equal bytes."""
    return marshal.dumps(value, 2)  # type: ignore[arg-type]


def memos_folder() -> str:
    """Return the part of the user's cache whose files only save time, and never change an answer."""
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    cache = os.environ.get("XDG_CACHE_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(cache, "skillpm", "memos")


def record_file(call: str) -> str:
    return os.path.join(memos_folder(), f"idle-{zlib.crc32(call.encode()):08x}")
