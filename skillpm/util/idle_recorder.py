"""Records all that a full `sync` looks at, so that `idle.py` can give its answer again while none of that changes.

It watches the calls to the system themselves, so no stage has to declare its inputs, and none can be forgotten. A run
that writes, starts a program, connects, asks or warns is not recorded.
"""

import marshal
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from skillpm.util import fs
from skillpm.util.idle import Output, describe_call, look, memos_folder, packed, record_file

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
    seen: set[int] = field(default_factory=set)
    """The hash of each question."""
    questions: bytearray = field(default_factory=bytearray)
    answers: bytearray = field(default_factory=bytearray)
    output: Output = field(default_factory=list)
    is_doubtful: bool = False

    def note(self, how: str, subject: object) -> None:
        """Look at a file or a variable just before the run first does, so that any later change shows."""
        if self.is_doubtful or not isinstance(subject, str | bytes | os.PathLike):
            return
        question = (how, os.fsdecode(subject))
        if hash(question) in self.seen or question[1].startswith((self.memos, "/proc/")):
            return
        self.seen.add(hash(question))  # first, since looking at a variable leads here again
        with suppress(ValueError):  # no file can have that name
            answer = look(question)
            self.questions += os.fsencode(f"{how}\0{question[1]}\0")
            self.answers += packed(answer)
            if not _has_settled(answer, self.began):
                self.is_doubtful = True


_recordings: list[_Recording] = []


def run_and_record(argv: Sequence[str], run: Callable[[], int]) -> int:
    """Run a command, and record it if it was clean."""
    with _recording() as recording:
        code = run()
    if code == 0 and not recording.is_doubtful:
        with suppress(OSError):  # the next run takes the full path again
            call = describe_call(argv)
            data = marshal.dumps((call, recording.questions, recording.answers, recording.output), 2)
            fs.write_atomic(Path(record_file(call)), data, shared=True)
    return code


def note_output(text: str, *, err: bool) -> None:
    for recording in _recordings:
        recording.output.append((err, text))


def note_listings(folders: Iterable[str]) -> None:
    """Note folders whose times stand in for a listing of them."""
    for recording in _recordings:
        for folder in folders:
            recording.note("contents", folder)


def doubt() -> None:
    """Keep the present run from being recorded."""
    for recording in _recordings:
        recording.is_doubtful = True


def _has_settled(answer: object, began: int) -> bool:
    """Return False for a file that changed so lately that it could have changed again, and kept its times."""
    if not isinstance(answer, tuple) or len(answer) < 6:
        return True
    changed = answer[-1]
    return bool(changed < began - (_FINE_TICK_NS if changed % 10**7 else _COARSE_TICK_NS))


@contextmanager
def _recording() -> Iterator[_Recording]:
    recording = _Recording(memos_folder())
    _listen_to_audit_events()
    with ExitStack() as stack:
        for name, how in _WATCHED_CALLS.items():
            stack.enter_context(_watching(os, name, lambda path, how=how: recording.note(how, path)))
        stack.enter_context(_watching(os.environ, "encodekey", lambda name: recording.note("variable", name)))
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
    if not _recordings or event not in _EVENTS:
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
