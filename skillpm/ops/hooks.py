"""`hooks`: have git run a quiet sync after checkout, merge and rebase."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome
from skillpm.resolvers.git import process as git_process
from skillpm.resolvers.git.process import GitError

_HOOKS = ("post-checkout", "post-merge", "post-rewrite")
_SHELL = re.compile(rb"#!.*\b(ba|da|z)?sh\b.*\n")
_SHEBANG = b"#!/bin/sh\n"
# The hook itself may be shared or committed. What turns it on is the repository's own config, which no clone brings.
# -P keeps a folder called skillpm in the checkout from being imported. A rebase must not find the lock rewritten.
_BLOCK = b"""# skillpm: start
git config --local --get-all skillpm.project 2>/dev/null | while IFS= read -r project; do
    [ -f "$project/skillpm.toml" ] || [ -d "$project/.skillpm" ] || continue
    [ -d "$(git rev-parse --git-path rebase-merge)" ] && locked=--locked || locked=
    "$(git config --local skillpm.python)" -P -m skillpm sync --hook $locked -q -C "$project" </dev/null || :
done || :
# skillpm: end
"""
_OURS = re.compile(rb"^# skillpm: start\n.*?^# skillpm: end\n", re.MULTILINE | re.DOTALL)
_CHAIN = b'exec "$0.before-skillpm" "$@"\n'


@dataclass(frozen=True)
class Hooks(Outcome):
    enabled: bool
    files: list[str]


def set_hooks(run: Run, *, enable: bool) -> Hooks:
    root = run.scope.root

    def git(*args: str, optional: bool = False) -> str:
        try:
            return os.fsdecode(git_process.run(["-C", str(root), *args])).rstrip("\n")
        except GitError as error:
            if optional:
                return ""
            raise SkillpmError(f"hooks need a git repository: {error.message}", "run `git init` first") from None

    if run.scope.kind != "project":
        raise SkillpmError("hooks belong to a project", "run this inside one", kind=ErrorKind.USAGE)
    project = "./" + git("rev-parse", "--show-prefix")
    folder = fs.real(root / git("rev-parse", "--git-path", "hooks"))
    git("config", "--local", "--fixed-value", "--unset-all", "skillpm.project", project, optional=True)
    if enable:
        git("config", "--local", "--add", "skillpm.project", project)
        git("config", "--local", "skillpm.python", Path(sys.executable).as_posix())
        for name in _HOOKS:
            _add(folder / name)
    elif not git("config", "--local", "--get-all", "skillpm.project", optional=True):
        git("config", "--local", "--remove-section", "skillpm", optional=True)
        # Hooks that other repositories share may be turned on there.
        if not git("config", "--global", "core.hooksPath", optional=True) or git(
            "config", "--local", "core.hooksPath", optional=True
        ):
            for name in _HOOKS:
                _remove(folder / name)
    return Hooks(enable, [str(folder / name) for name in _HOOKS])


def _add(path: Path) -> None:
    old = _OURS.sub(b"", fs.read_bytes(path) or _SHEBANG)
    shebang = _SHELL.match(old)
    # Git ignores a hook that is not executable, and it must stay ignored.
    dormant = path.exists() and not os.access(path, os.X_OK)
    if shebang is None or path.is_symlink() or dormant:
        if os.path.lexists(aside := _aside(path)):
            raise SkillpmError(f"{aside} is in the way", "move it, and run the command again", kind=ErrorKind.COLLISION)
        path.rename(aside)
        text = _SHEBANG + _BLOCK + (b"" if dormant else _CHAIN)
    else:
        # First, since the rest may end in exec or exit.
        text = shebang[0] + _BLOCK + old[shebang.end() :]
    fs.write_atomic(path, text)
    path.chmod(path.stat().st_mode | 0o111)


def _remove(path: Path) -> None:
    old = fs.read_bytes(path) or b""
    if (rest := _OURS.sub(b"", old)) == old:
        return
    if rest not in (_SHEBANG, _SHEBANG + _CHAIN):
        fs.write_atomic(path, rest)
    elif os.path.lexists(_aside(path)):
        _aside(path).replace(path)
    else:
        path.unlink()


def _aside(path: Path) -> Path:
    return path.with_name(f"{path.name}.before-skillpm")
