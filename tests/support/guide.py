"""Runs a page of the manual as a test.

`follow(me, "monorepo.md", "Start a package")` takes the ```console blocks under that heading, runs each line that
begins with `$ `, and compares what it prints with the lines below it.

A plain `skillpm` command runs in this process, which is quicker. Any other but `cd FOLDER` goes to a shell that has
`skillpm` on its PATH. It must exit 0, unless its line ends in a comment such as `# exits 1`. In the output shown, `…`
stands for any text within a line and a line of only `…` for any lines, and a commit or hash stands for any other. Runs
of spaces count as one.
"""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from skillpm.cli.main import execute
from tests.support.needs import need

DOCS = Path(__file__).parents[2] / "docs"
HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}\b")
NEEDS_NO_SHELL = re.compile(r"skillpm( ([\w@:/.,=-]+|'[^']*'))*")


class Step(NamedTuple):
    command: str
    code: int
    shown: list[str]


def follow(machine, page, heading, cwd=None, env=None):
    """Returns the folder that the last `cd` left it in."""
    need("a POSIX shell")
    cwd = cwd or machine.project
    steps = steps_under(page, heading)
    assert steps, f"{page} has no console block under {heading!r}"
    for step in steps:
        if step.command.startswith("cd "):
            cwd = (cwd / step.command.removeprefix("cd ")).resolve()
            continue
        run = _run_in_process if NEEDS_NO_SHELL.fullmatch(step.command) else _run
        code, text = run(machine, step.command, cwd, env or {})
        text = text.replace(str(machine.home), "~")
        assert code == step.code, f"$ {step.command}\nexit {code}\n{text}"
        assert _matches(step.shown, text), f"{page} shows other output than this:\n$ {step.command}\n{text}"
    return cwd


def steps_under(page, heading):
    steps, fence, current = [], None, None
    for line in (DOCS / page).read_text("utf-8").splitlines():
        if fence is None and line.startswith("```"):
            fence = line
        elif fence is None and line.startswith("#"):
            current = line.lstrip("# ")
        elif fence is not None and line == fence.rstrip("abcdefghijklmnopqrstuvwxyz"):
            fence = None
        elif fence is not None and fence.endswith("console") and current == heading:
            _add_line(steps, line)
    return steps


def blocks_in(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"))


def _add_line(steps, line):
    if not line.startswith("$ "):
        steps[-1].shown.append(line)
        return
    command, _, comment = line.removeprefix("$ ").partition("  # ")
    exits = re.search(r"exits (\d)", comment)
    steps.append(Step(command.strip(), int(exits[1]) if exits else 0, []))


def _run_in_process(machine, command, cwd, env):
    screen = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True)
    with machine.entered(cwd, env), redirect_stdout(screen), redirect_stderr(screen):
        code = execute(shlex.split(command)[1:])
    return code, screen.detach().getvalue().decode()


def _run(machine, command, cwd, env):
    """Both streams go to one pipe, so that the order is the one that a reader sees."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{machine.env['PATH']}"
    author = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "test"), ("EMAIL", "test@example.com"))
    }
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=cwd,
        env=machine.env | author | {"PATH": path, "PYTHONUNBUFFERED": "1"} | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )
    return done.returncode, done.stdout


def _matches(shown, text):
    pattern = "".join(_pattern(line) for line in shown if line.strip())
    lines = [" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip()]
    return re.fullmatch(pattern, "".join(lines)) is not None


def _pattern(line):
    line = " ".join(line.split())
    if line == "…":
        return r"(?:.*\n)*"
    pieces = [".*".join(map(re.escape, piece.split("…"))) for piece in HASH.split(line)]
    return "[0-9a-f]{7,64}".join(pieces) + r"\n"
