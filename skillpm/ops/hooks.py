"""`hooks`: have git run a quiet sync after checkout, merge and rebase."""

import os
import re
import shutil
import sys
from pathlib import Path

from skillpm.ops.run import Run
from skillpm.sources.git import process as git_process
from skillpm.sources.git.errors import GitError
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex

_HOOKS = ("post-checkout", "post-merge", "post-rewrite")
_SHELL = regex(rb"#!.*\b(ba|da|z)?sh\b.*\n")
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
_OURS = regex(rb"^# skillpm: start\n.*?^# skillpm: end\n", re.MULTILINE | re.DOTALL)
_CHAIN = b'exec "$0.before-skillpm" "$@"\n'


@frozen
class Hooks(Outcome):
    enabled: bool
    files: list[str]


def set_hooks(run: Run, *, enable: bool) -> Hooks:
    if run.scope.kind != "project":
        raise SkillpmError("hooks belong to a project", "run this inside one", kind=ErrorKind.USAGE)
    root = run.scope.root
    project = _project_key(root)
    files, is_husky = _hook_files(root)

    _try_config(root, "--local", "--fixed-value", "--unset-all", "skillpm.project", project)
    if enable:
        _turn_on(root, project)
        for file in files:
            (_add_to_husky if is_husky else _add_block)(file)
    else:
        _clean_up_if_unused(root, files)
    return Hooks(enable, [str(file) for file in files])


def is_turned_on(root: Path) -> bool:
    projects = _try_config(root, "--local", "--get-all", "skillpm.project").splitlines()
    return bool(projects) and _project_key(root) in projects


def why_broken(root: Path) -> str | None:
    """Return why git's hooks would not sync a project that has them turned on."""
    files, is_husky = _hook_files(root)
    for file in files:
        if not _OURS.search(fs.read_bytes(file) or b""):
            return f"skillpm's lines are gone from {fs.pretty(file)}"
        if not (is_husky or os.access(file, os.X_OK)):
            return f"{fs.pretty(file)} is not executable"
    python = _try_config(root, "--local", "skillpm.python")
    return None if shutil.which(python) else f"the Python that its hooks run is gone: {python or 'none is set'}"


def _project_key(root: Path) -> str:
    return "./" + _git(root, "rev-parse", "--show-prefix")


def _hook_files(root: Path) -> tuple[list[Path], bool]:
    """Return the scripts that take the block, and whether they are Husky's."""
    folder = fs.real(root / _git(root, "rev-parse", "--git-path", "hooks"))
    # Husky writes its `_` folder anew at each `npm install`. The hooks there run the user's scripts in the one above.
    is_husky = folder.name == "_" and (folder / "h").is_file()
    if is_husky:
        folder = folder.parent
    return [folder / name for name in _HOOKS], is_husky


def _turn_on(root: Path, project: str) -> None:
    _git(root, "config", "--local", "--add", "skillpm.project", project)
    _git(root, "config", "--local", "skillpm.python", Path(sys.executable).as_posix())


def _clean_up_if_unused(root: Path, files: list[Path]) -> None:
    other_projects = _try_config(root, "--local", "--get-all", "skillpm.project")
    if other_projects:
        return
    _try_config(root, "--local", "--remove-section", "skillpm")
    # Hooks that other repositories share may be turned on there.
    if _try_config(root, "--global", "core.hooksPath") and not _try_config(root, "--local", "core.hooksPath"):
        return
    for file in files:
        _remove_block(file)


def _git(root: Path, *args: str) -> str:
    try:
        return _output_of(root, *args)
    except GitError as error:
        raise SkillpmError(f"hooks need a git repository: {error.message}", "run `git init` first") from None


def _try_config(root: Path, *args: str) -> str:
    """Run `git config` and return its output, which is empty for a key that is not set."""
    try:
        return _output_of(root, "config", *args)
    except GitError:
        return ""


def _output_of(root: Path, *args: str) -> str:
    output = git_process.run(["-C", str(root), *args])
    return os.fsdecode(output).rstrip("\n")


def _add_block(hook: Path) -> None:
    old = _OURS.sub(b"", fs.read_bytes(hook) or _SHEBANG)
    shebang = _SHELL.match(old)
    if hook.exists() and not os.access(hook, os.X_OK):
        # Git ignores a hook that is not executable, and it must stay ignored.
        _move_aside(hook)
        new = _SHEBANG + _BLOCK
    elif shebang is None or fs.is_link(hook):
        _move_aside(hook)
        new = _SHEBANG + _BLOCK + _CHAIN
    else:
        # First, since the rest may end in exec or exit.
        new = shebang[0] + _BLOCK + old[shebang.end() :]
    fs.write_atomic(hook, new)
    hook.chmod(hook.stat().st_mode | 0o111)


def _add_to_husky(script: Path) -> None:
    """Add the block to a script that Husky gives to `sh`, whatever its mode and its first line."""
    if fs.is_link(script):
        raise SkillpmError(f"{script} is a link", "make it a file, and run the command again", kind=ErrorKind.REFUSED)
    old = _OURS.sub(b"", fs.read_bytes(script) or b"")
    shebang = _SHELL.match(old)
    start = shebang.end() if shebang else 0
    fs.write_atomic(script, old[:start] + _BLOCK + old[start:])


def _remove_block(hook: Path) -> None:
    old = fs.read_bytes(hook) or b""
    rest = _OURS.sub(b"", old)
    if rest == old:
        return
    is_all_ours = rest in (b"", _SHEBANG, _SHEBANG + _CHAIN)
    if not is_all_ours:
        fs.write_atomic(hook, rest)
    elif os.path.lexists(_aside(hook)):
        _aside(hook).replace(hook)
    else:
        hook.unlink()


def _move_aside(hook: Path) -> None:
    aside = _aside(hook)
    if os.path.lexists(aside):
        raise SkillpmError(f"{aside} is in the way", "move it, and run the command again", kind=ErrorKind.COLLISION)
    hook.rename(aside)


def _aside(hook: Path) -> Path:
    """Return where a hook that cannot take our block is kept."""
    return hook.with_name(f"{hook.name}.before-skillpm")
