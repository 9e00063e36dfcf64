"""Running the user's git: in a clean environment, never waiting unseen, and never outliving skillpm's Ctrl-C."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from skillpm.sources.git.errors import GitError
from skillpm.util.errors import ErrorKind, SkillpmError

__all__ = ["INSTALL_GIT", "GitError", "find_git", "git_fault", "run", "start", "stop", "stop_all"]

_OLDEST_GIT = (2, 31)
INSTALL_GIT = "install git 2.31 or later"

# A git hook exports these, and they would point our commands at the caller's repository.
_LOCAL_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
# Git for Windows stops at 260 characters unless told otherwise, and the cache's paths can be longer.
_OPTIONS = ("-c", "core.longpaths=true") if os.name == "nt" else ()

_running: set[subprocess.Popen[bytes]] = set()
_starting = threading.Lock()
_stopped: set[threading.Thread] = set()


@cache
def find_git() -> str | None:
    # Windows looks in the current folder first, where a cloned project could have put a git.exe.
    path = shutil.which("git")
    return path if path and os.path.isabs(path) else None


@cache
def git_fault() -> str | None:
    """Return why git cannot fetch here, or None if it can. A Mac without developer tools has a git that only fails."""
    if find_git() is None:
        return "git is not on PATH"
    try:
        version = re.search(r"(\d{1,4})\.(\d{1,4})", run(["--version"]).decode(errors="replace"))
    except (GitError, OSError) as error:
        return f"the git on PATH does not run ({error})"
    if version is None:
        return "the git on PATH does not tell its version"
    if (int(version[1]), int(version[2])) < _OLDEST_GIT:
        return f"git {version[0]} is too old"
    return None


def start(args: Sequence[str], env: Mapping[str, str] = {}, *, attended: bool = False) -> subprocess.Popen[bytes]:
    git = find_git()
    if git is None:
        raise SkillpmError("this needs git, which is not on PATH", INSTALL_GIT)
    with _starting:
        if threading.current_thread() in _stopped:
            raise SkillpmError("interrupted", kind=ErrorKind.INTERRUPTED)
        process = subprocess.Popen(
            [git, *_OPTIONS, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**_environment(attended), **env},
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
    """Run git and return its output. `tick` is called while it runs, and may raise to stop it."""
    process = start(args, env, attended=attended)
    results: list[tuple[bytes, bytes]] = []
    # communicate() cannot go on writing its input after a timeout, so it gets a thread and no timeout.
    exchange = threading.Thread(target=lambda: results.append(process.communicate(stdin)), daemon=True)
    try:
        exchange.start()
        while exchange.is_alive():
            exchange.join(0.2)
            if exchange.is_alive():
                tick()
    finally:
        _kill(process)
    stdout, stderr = results[0]
    if process.returncode:
        raise GitError(process.returncode, stderr)
    return stdout


def stop(process: subprocess.Popen[bytes]) -> None:
    _kill(process)
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with suppress(OSError):
                pipe.close()


def stop_all(threads: Sequence[threading.Thread]) -> None:
    """End every git, and let these threads start no more."""
    with _starting:
        _stopped.update(threads)
        for process in list(_running):
            _kill(process)


def _environment(attended: bool) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
    env["LC_ALL"] = "C"  # git's messages are matched in English
    if not attended:
        env.update(_UNATTENDED)
    return env


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    _running.discard(process)
