"""Guards for the commands that write an archive or a site, for others to have."""

from collections.abc import Collection, Iterable
from pathlib import Path

from skillpm.model.names import SKILL_FILE
from skillpm.model.package import Pin
from skillpm.project.scope import Scope
from skillpm.sources.git.sharing import GitStatus, git_status
from skillpm.sources.kinds import own_work_path
from skillpm.sources.secrets import refuse_private_files, untracked_secrets
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.paths import join


def archive_path(scope: Scope, file: Path, *, force: bool) -> Path:
    """Return where to write an archive. An earlier archive may be replaced; anything else there is somebody's work."""
    target = fs.real(scope.cwd / fs.expand_user(file))
    if target.exists() and not force:
        with target.open("rb") as old:
            start = old.read(2)
        if start not in (b"PK", b""):
            message = f"{file} exists and is not a ZIP"
            raise SkillpmError(message, "choose another name, or --force", kind=ErrorKind.COLLISION)
    return target


def refuse_secrets(name: str, folder: Path, paths: Iterable[str]) -> None:
    """Raise if a skill from a folder on this machine has an untracked file that is named like a secret."""
    secrets = untracked_secrets(folder, paths)
    if secrets:
        raise SkillpmError(
            f"{name} has {some(secrets)}, which is named like a secret, so it was not published",
            f"list it in a .gitignore in {fs.pretty(folder)} to leave it out; if it is no secret, have git track it",
            kind=ErrorKind.FINDING,
        )


def git_warnings(name: str, status: GitStatus) -> list[str]:
    """Name every file that is left out for git's sake, and every one that is published though git does not track it."""
    warnings = []
    if status.ignored:
        warnings.append(f"{name}: left out what git ignores: {', '.join(sorted(status.ignored))}")
    if status.untracked:
        warnings.append(f"{name}: includes what git does not track: {', '.join(sorted(status.untracked))}")
    return warnings


def check_pinned_files(scope: Scope, name: str, pin: Pin, paths: Collection[str]) -> list[str]:
    """Refuse a local pin with a file that must not be published, since its hash needs them all. Return the warnings."""
    root = own_work_path(pin.source, scope.base)
    if root is None:
        return []
    root = root.parent if root.name == SKILL_FILE else root
    home = root / pin.path
    refuse_secrets(name, home, paths)
    if pin.archive or not home.is_dir():
        return []
    status = git_status(root, [join(pin.path, path) for path in paths])
    ignored = [path for path in paths if join(pin.path, path) in status.ignored]
    if ignored:
        raise SkillpmError(
            f"{name} is pinned with {some(sorted(ignored))}, which git ignores, so it was not published",
            f"list it in a .gitignore in {fs.pretty(home)} and run {scope.command('sync')}; "
            "if it is no secret, have git track it with `git add -f`",
            kind=ErrorKind.FINDING,
        )
    refuse_private_files(home, paths)
    return git_warnings(name, status)


def refuse_secrets_in_patch(name: str, copy: Path, added: Collection[str]) -> None:
    """Raise if a patch would add a secret.

    A patch is committed and exported, though the copy that it was made from is not.
    """
    secrets, reason = untracked_secrets(copy, added), "is named like a secret"
    if not secrets and copy.is_dir():
        secrets, reason = sorted(git_status(copy, added).ignored), "git ignores"
    if secrets:
        raise SkillpmError(
            f"the patch of {name} would hand out {some(secrets)}, which {reason}",
            f"move it out of {fs.pretty(copy)}; if it is no secret, have git track it with `git add -f`",
            kind=ErrorKind.FINDING,
        )
    refuse_private_files(copy, added)
