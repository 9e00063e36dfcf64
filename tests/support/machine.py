"""A person's machine: a scratch home and a project, and skillpm run there."""

import io
import json
import os
import re
import select
import shlex
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from skillpm.cli.main import execute
from skillpm.project.scope import user_config, user_state
from skillpm.sources.cache import cache_folder
from skillpm.sources.git.process import find_git, git_fault
from tests.support import builders, direct_git
from tests.support.needs import WINDOWS, need

# Without these, Windows starts no program and opens no socket.
_SYSTEM_NAMES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
# Wine gives no random numbers without WINEUSERNAME. OpenSSL asks for new ones only after some sixty threads have used
# it, so HTTPS would work at first, and then fail for the rest of the run.
_SYSTEM = {name: value for name, value in os.environ.items() if name in _SYSTEM_NAMES or name.startswith("WINE")}
_PATH = f"{os.environ['PATH']}{os.pathsep}{Path(__file__).with_name('bin')}"


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def environment(home, port, authority):
    """Every host name leads to the test's own server, so nothing can leave the machine."""
    programs = direct_git.programs_folder(authority)
    return {
        "PATH": _PATH,
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "XDG_CONFIG_DIRS": str(home.parent / "etc"),
        "XDG_DATA_DIRS": str(home.parent / "share"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_SSH_COMMAND": "false",
        "GIT_SSL_CAINFO": str(authority),
        # Else each git process reads the system's authorities too, which is most of its time.
        "GIT_SSL_CAPATH": str(authority.parent),
        "SSL_CERT_FILE": str(authority),
        "https_proxy": f"http://127.0.0.1:{port}",
        "no_proxy": "127.0.0.1,localhost",
        **({"GIT_EXEC_PATH": str(programs)} if programs.exists() else {}),
        **(_SYSTEM | windows_folders(home) if WINDOWS else {}),
    }


def windows_folders(home):
    return {
        "USERPROFILE": str(home),
        # Windows keeps these folders in its registry, and platformdirs has its own way to name others.
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home / "AppData/Local"),
        "WIN_PD_OVERRIDE_COMMON_APPDATA": str(home.parent / "etc"),
    }


def words_of(line):
    """On Windows, a backslash is a part of a path and escapes nothing."""
    if not WINDOWS:
        return shlex.split(line)
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)


class Machine:
    def __init__(self, root, port, authority):
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.home.mkdir(parents=True)
        self.project.mkdir()
        self.env = environment(self.home, port, authority)
        with mock.patch.dict(os.environ, self.env, clear=True):
            self.cache, self.config, self.state = cache_folder(), user_config(), user_state()
        assert self.config.is_relative_to(self.home), "the tests need a newer platformdirs, to keep off the real home"

    @contextmanager
    def entered(self, cwd=None, env=None):
        """Give this process the machine's environment and folder. On another PATH, skillpm looks for git anew."""
        env = self.env | (env or {})
        with ExitStack() as stack:
            if env["PATH"] != _PATH:
                _forget_git()
                stack.callback(_forget_git)
            stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
            stack.enter_context(chdir(cwd or self.project))
            yield

    def __call__(self, line, code=0, cwd=None, env=None):
        """Run the command in this process, which is quicker."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n") for _ in range(2))
        with self.entered(cwd, env), redirect_stdout(out), redirect_stderr(err):
            status = execute(words_of(line))
        return _checked(Result(status, *(one.detach().getvalue().decode() for one in (out, err))), code)

    def start(self, line, cwd=None, env=None, prelude="", **options):
        """Start a real process. `prelude` is Python that runs in it first."""
        program = f"{prelude}\nfrom skillpm.__main__ import main\nmain()"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if options.get("text", True):
            streams["encoding"] = "utf-8"
        return subprocess.Popen(
            [sys.executable, "-P", "-c", program, *words_of(line)],
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            **streams | options,
        )

    def spawn(self, line, code=0, **options):
        process = self.start(line, **options)
        out, err = process.communicate(timeout=120)
        return _checked(Result(process.returncode, out, err), code)

    def at_terminal(self, line, *dialogue, code=0, columns=120):
        """Run on a terminal. Each step of the dialogue is text to wait for, then keys or a function that gives them."""
        need("a terminal")
        ours, theirs = os.openpty()
        prelude = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)"
        env = {"TERM": "xterm", "COLUMNS": str(columns), "PAGER": "cat", "PROMPT_TOOLKIT_NO_CPR": "1"}
        process = self.start(
            line, env=env, prelude=prelude, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        screen, position, steps, deadline = b"", 0, list(dialogue), time.monotonic() + 60
        try:
            while (ready := select.select([ours], [], [], 0.05)[0]) or process.poll() is None:
                assert time.monotonic() < deadline, screen
                screen += os.read(ours, 65536) if ready else b""
                if steps and steps[0][0].encode() in screen[position:]:
                    keys, position = steps.pop(0)[1], len(screen)
                    os.write(ours, (keys() if callable(keys) else keys).encode())
        finally:
            process.kill()
            os.close(ours), os.close(theirs)
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", screen.decode(errors="replace"))
        assert not steps, text
        return _checked(Result(process.wait(), text, ""), code)

    def is_pending(self):
        """Whether a change to the project has begun and not ended."""
        return any(self.project.glob("**/.skillpm/journal*.json"))

    def write(self, files):
        builders.write(self.project, files)

    def git(self, *args, check=True):
        return builders.git(self.project, *args, check=check, env=self.env)

    def commit(self):
        if not (self.project / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def clone(self, other):
        self.git("clone", "-q", other.project, ".")
        return self

    def copy(self, name, folder=".claude/skills"):
        return self.project / folder / name

    def body(self, name):
        """The body of a skill's SKILL.md, which must be the same for both default agents."""
        [text] = {
            (self.copy(name, one) / "SKILL.md").read_text("utf-8") for one in (".claude/skills", ".agents/skills")
        }
        return text.split("---\n", 2)[2]

    def installed(self, folder=".claude/skills"):
        return sorted(path.parent.name for path in (self.project / folder).glob("*/SKILL.md"))

    def snapshot(self):
        return builders.read(self.project)

    @property
    def manifest(self):
        return tomllib.loads((self.project / "skillpm.toml").read_text("utf-8-sig"))

    @property
    def lock(self):
        return tomllib.loads((self.project / "skillpm.lock").read_text("utf-8"))

    @property
    def pins(self):
        return self.lock.get("skills", {})

    def edit(self, name, old, new):
        path = self.project / name
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8", newline="\n")


def _forget_git():
    find_git.cache_clear()
    git_fault.cache_clear()


def _checked(result, code):
    assert "Traceback" not in result.text, result.text
    assert code is None or result.code == code, f"exit {result.code}\n{result.text}"
    return result
