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
    from collections.abc import Sequence

Output = list[tuple[bool, str]]
"""What was printed, each piece with whether it went to standard error."""
Question = tuple[str, str]
"""How something was looked at, and its path or name."""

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
            recorded_call, questions, answers, output = marshal.loads(file.read())
        if recorded_call == call and _still_hold(questions, answers):
            return list(output)
    except (OSError, EOFError, ValueError, TypeError, AttributeError):
        pass
    return None


def _still_hold(questions: bytes, answers: bytes) -> bool:
    """Return whether each question has its old answer. Both are joined, since there may be 100,000 of them."""
    words = iter(os.fsdecode(questions).split("\0"))
    position = 0
    for question in zip(words, words, strict=False):
        answer = packed(look(question))
        if not answers.startswith(answer, position):
            return False
        position += len(answer)
    return position == len(answers)


def describe_call(argv: "Sequence[str]") -> str:
    code = look(("contents", __file__))
    terminals = [stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)]
    return ascii([__version__, code, sys.executable, os.getcwd(), os.geteuid(), terminals, list(argv)])


def look(question: Question) -> object:
    """Return a variable's value, or as much of a file's status as a way of looking at it can depend on."""
    how, name = question
    if how == "variable":
        return os.environ.get(name)
    if how == "access":
        return [access(name, mode) for mode in (os.R_OK, os.W_OK, os.X_OK)]
    try:
        status = lstat(name) if how == "lstat" else stat(name)
    except OSError as error:
        return error.errno
    identity = (status.st_ino, status.st_mode, status.st_uid)
    is_folder = status.st_mode & 0o170000 == 0o040000
    if is_folder and how != "contents":
        return identity  # what else happens in a folder that was only passed through does not matter
    return (*identity, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def packed(answer: object) -> bytes:
    """Return an answer in a form that takes little memory. Version 2 gives equal values equal bytes."""
    return marshal.dumps(answer, 2)  # type: ignore[arg-type]


def memos_folder() -> str:
    """Return the part of the user's cache whose files only save time, and never change an answer."""
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    cache = os.environ.get("XDG_CACHE_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(cache, "skillpm", "memos")


def record_file(call: str) -> str:
    return os.path.join(memos_folder(), f"idle-{zlib.crc32(call.encode()):08x}")
