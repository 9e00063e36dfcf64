"""Running the user's git: in a clean environment, never waiting unseen, and never outliving skillpm's Ctrl-C."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.source import redact

# A git hook exports these, and they would point our commands at the caller's repository.
_LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES"),
        *("NAMESPACE", "PREFIX", "SHALLOW_FILE", "GRAFT_FILE", "QUARANTINE_PATH", "REPLACE_REF_BASE", "CONFIG"),
    )
)
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}

_running: set["subprocess.Popen[bytes]"] = set()
_starting = threading.Lock()
_stopped: "set[threading.Thread]" = set()


class GitError(SkillpmError):
    def __init__(self, status: int, stderr: bytes) -> None:
        self.status = status
        self.text = redact(stderr.decode(errors="replace"))
        lines = [line.removeprefix("fatal: ").removeprefix("error: ") for line in self.text.splitlines()]
        causes = [line.strip() for line in lines if line.strip() and not line.lower().startswith(("warning", "hint"))]
        super().__init__(causes[0][:300] if causes else f"git ended with status {status}")


@cache
def find_git() -> str | None:
    # Windows looks in the current folder first, where a cloned project could have put a git.exe.
    path = shutil.which("git")
    return path if path and os.path.isabs(path) else None


def start(args: Sequence[str], env: Mapping[str, str] = {}, *, attended: bool = False) -> "subprocess.Popen[bytes]":
    git = find_git()
    if git is None:
        raise SkillpmError("this needs git, which is not on PATH", "install git 2.31 or later")
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
    with _starting:
        if threading.current_thread() in _stopped:
            raise SkillpmError("interrupted", kind=ErrorKind.INTERRUPTED)
        process = subprocess.Popen(
            [git, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, "LC_ALL": "C", **({} if attended else _UNATTENDED), **env},
            # With no controlling terminal, ssh fails at once where it would have asked.
            start_new_session=not attended,
        )
        _running.add(process)
    return process


def run(
    args: Sequence[str],
    stdin: bytes = b"",
    env: Mapping[str, str] = {},
    *,
    attended: bool = False,
    tick: Callable[[], None] = lambda: None,
) -> bytes:
    """Git's output. `tick` is called while it runs, and may raise to stop it."""
    process = start(args, env, attended=attended)
    results: list[tuple[bytes, bytes]] = []
    # communicate() cannot go on writing its input after a timeout, so it gets a thread and no timeout.
    talk = threading.Thread(target=lambda: results.append(process.communicate(stdin)), daemon=True)
    try:
        talk.start()
        while talk.is_alive():
            talk.join(0.2)
            if talk.is_alive():
                tick()
    finally:
        _kill(process)
    stdout, stderr = results[0]
    if process.returncode:
        raise GitError(process.returncode, stderr)
    return stdout


def stop(process: "subprocess.Popen[bytes]") -> None:
    _kill(process)
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        with suppress(OSError):
            pipe.close()


def stop_all(threads: Sequence[threading.Thread]) -> None:
    """End every git, and let these threads start no more."""
    with _starting:
        _stopped.update(threads)
        for process in list(_running):
            _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    _running.discard(process)
