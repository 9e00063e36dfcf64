"""Records all that a full `sync` looks at, so that `idle.py` can give its answer again while none of that changes.

It watches the calls to the system themselves, so no stage has to declare its inputs, and none can be forgotten. A run
that writes, starts a program, connects, asks or warns is not recorded.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from skillpm.util import fs
from skillpm.util.idle import Facts, Output, describe_call, look, memos_folder, packed, record_file

_WATCHED_CALLS = {"stat": "stat", "lstat": "lstat", "readlink": "lstat", "access": "access"}
_READING_EVENTS = ("open", "os.listdir", "os.scandir")
_WRITING_EVENTS = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.chmod", "os.utime")
_OUTSIDE_EVENTS = ("subprocess.Popen", "socket.connect", "socket.getaddrinfo", "builtins.input")
_EVENTS = frozenset([*_READING_EVENTS, *_WRITING_EVENTS, *_OUTSIDE_EVENTS])
_FINE_TICK_NS = 50 * 10**6
_COARSE_TICK_NS = 2 * 10**9


@dataclass
class _Recording:
    memos: str
    began: int = field(default_factory=time.time_ns)
    answers: dict[bytes, bytes] = field(default_factory=dict)
    """By question. Both are packed, since there may be 100,000 of them."""
    output: Output = field(default_factory=list)
    is_doubtful: bool = False

    def note(self, how: str, subject: object) -> None:
        """Look at a file or a variable just before the run first does, so that any later change shows."""
        if self.is_doubtful or not isinstance(subject, str | bytes | os.PathLike):
            return
        name = os.fsdecode(subject)
        question = packed((how, name))
        if question in self.answers or name.startswith((self.memos, "/proc/")):
            return
        self.answers[question] = b""  # first, since looking at a variable leads here again
        try:
            self.add(question, look((how, name)))
        except ValueError:  # no file can have that name
            del self.answers[question]

    def add(self, question: bytes, answer: object) -> None:
        self.answers[question] = packed(answer)
        if isinstance(answer, list) and not _have_settled(answer, self.began):
            self.is_doubtful = True


_recordings: list[_Recording] = []


def run_and_record(argv: Sequence[str], run: Callable[[], int]) -> int:
    """Run a command, and record it if it was clean."""
    with _recording() as recording:
        code = run()
    if code == 0 and not recording.is_doubtful:
        with suppress(OSError):  # the next run takes the full path again
            call = describe_call(argv)
            rows = [(call, recording.output, len(recording.answers)), *recording.answers.items()]
            fs.write_atomic(Path(record_file(call)), map(packed, rows), shared=True)
    return code


def note_output(text: str, *, err: bool) -> None:
    for recording in _recordings:
        recording.output.append((err, text))


def note_folder(folder: str, paths: Iterable[str], facts: Facts) -> None:
    """Note what `statuses_in` gave for a folder, which stands in for reading it."""
    for recording in _recordings:
        question = packed(("folder", folder, *paths))
        if not recording.is_doubtful and question not in recording.answers:
            recording.add(question, facts)


def doubt() -> None:
    """Keep the present run from being recorded."""
    for recording in _recordings:
        recording.is_doubtful = True


def _have_settled(files: Facts, began: int) -> bool:
    """Return False if a file changed so lately that it could have changed again, and kept its times."""
    for facts in files:
        changed = facts[-1]
        if changed >= began - (_FINE_TICK_NS if changed % 10**7 else _COARSE_TICK_NS):
            return False
    return True


@contextmanager
def _recording() -> Iterator[_Recording]:
    recording = _Recording(memos_folder())
    _listen_to_audit_events()
    with ExitStack() as stack:
        for name, how in _WATCHED_CALLS.items():
            stack.enter_context(_watching(os, name, partial(recording.note, how)))
        stack.enter_context(_watching(os.environ, "encodekey", partial(recording.note, "variable")))
        _recordings.append(recording)
        stack.callback(_recordings.remove, recording)
        yield recording


@contextmanager
def _watching(owner: object, name: str, note: Callable[..., None]) -> Iterator[None]:
    """Tell `note` the first argument of each call to a function."""
    function = getattr(owner, name)

    def watched(subject: object, *more: Any, **options: Any) -> Any:
        note(subject)
        return function(subject, *more, **options)

    setattr(owner, name, watched)
    try:
        yield
    finally:
        setattr(owner, name, function)


@cache
def _listen_to_audit_events() -> None:
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _recordings or _recordings[-1].is_doubtful or event not in _EVENTS:
        return
    recording = _recordings[-1]
    if event in _OUTSIDE_EVENTS:
        recording.is_doubtful = True
    elif sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
        return  # the code is covered by its version
    elif event in _READING_EVENTS:
        recording.note("contents", arguments[0])
    elif not (isinstance(arguments[0], int) or _is_on_the_way_to(recording.memos, os.fsdecode(arguments[0]))):
        recording.is_doubtful = True


def _is_on_the_way_to(folder: str, path: str) -> bool:
    return path.startswith(folder) or folder.startswith(path + os.sep)
